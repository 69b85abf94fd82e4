// The queues and the exchange of one trial. Their names are new, so nothing of anyone else's is touched.

import { randomUUID } from "node:crypto";
import type { Channel, ChannelModel } from "amqplib";
import type { BrokerAddress } from "./broker-url.ts";
import { messageOf, withConnection } from "./connection.ts";

export type QueueType = "classic" | "stream";

export interface Topology {
  type: QueueType;
  exchange: string;
  /** A classic queue for each group, or one stream for them all. */
  queues: string[];
}

export interface Shape {
  type: QueueType;
  groups: number;
  queueArguments?: object;
}

/** Declares a topology, and removes it again however `use` ends. */
export async function withTopology<Result>(
  address: BrokerAddress,
  { type, groups, queueArguments = {} }: Shape,
  use: (topology: Topology) => Promise<Result>,
): Promise<Result> {
  const exchange = `loglab-${randomUUID()}`;
  const length = type === "classic" ? groups : 1;
  const topology = {
    type,
    exchange,
    queues: Array.from({ length }, (_, at) => `${exchange}-${at}`),
  };
  let mayExist = false;
  try {
    await withConnection(address, async (connection) => {
      const channel = await openChannel(connection);
      await channel.assertExchange(exchange, "fanout", { durable: true }).then(
        () => (mayExist = true),
        (error: unknown) => {
          // A refusal has a code from AMQP. After anything else, the exchange may be there.
          mayExist = typeof (error as { code?: unknown }).code !== "number";
          throw error;
        },
      );
      await declareQueues(channel, topology, { ...queueArguments, "x-queue-type": type });
    });
    return await use(topology);
  } finally {
    if (mayExist) await remove(address, topology);
  }
}

async function declareQueues(
  channel: Channel,
  { exchange, queues }: Topology,
  queueArguments: object,
): Promise<void> {
  for (const queue of queues) {
    await channel.assertQueue(queue, { durable: true, arguments: queueArguments });
    await channel.bindQueue(queue, exchange, "");
  }
}

/** On a new connection, since whatever went wrong may have broken the old one. */
async function remove(address: BrokerAddress, { exchange, queues }: Topology): Promise<void> {
  try {
    await withConnection(address, async (connection) => {
      const channel = await openChannel(connection);
      await channel.deleteExchange(exchange);
      for (const queue of queues) await channel.deleteQueue(queue);
    });
  } catch (error) {
    throw new Error(
      `the exchange and queues whose names begin with ${exchange} could not be removed, so delete them by hand: ${messageOf(error)}`,
    );
  }
}

async function openChannel(connection: ChannelModel): Promise<Channel> {
  // The call that the broker refused fails with the same error.
  return (await connection.createChannel()).on("error", () => {});
}
