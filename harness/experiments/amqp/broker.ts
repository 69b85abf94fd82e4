// What the run itself does on a broker: it checks it beforehand, and declares and removes the queues of each trial.

import { randomUUID } from "node:crypto";
import { type Channel, type ChannelModel, connect } from "amqplib";
import { InputError } from "../../../workloads/input-error.ts";
import { type BrokerAddress, parseBrokerUrl, redactUrl } from "./broker-url.ts";

const CONNECT_DEADLINE_MS = 10_000;
const JOB_DEADLINE_MS = 30_000;
const INTERRUPTIONS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** It holds the password, so it belongs in no output. */
export interface CheckedBroker {
  address: BrokerAddress;
  version: string;
}

/** Finds out, before anything runs, whatever would keep the experiments from running. */
export async function checkBroker(
  url: string,
  deadlineMs = CONNECT_DEADLINE_MS,
): Promise<CheckedBroker> {
  const address = parseBrokerUrl(url);
  const refuse = (problem: string) => new InputError(`--amqp ${redactUrl(url)}: ${problem}`);
  const { product, version } = await withConnection(
    address,
    async ({ connection }) => connection.serverProperties,
    deadlineMs,
  ).catch((error: unknown) => {
    throw refuse(whyNotConnected(messageOf(error)));
  });
  if (!hasStreams(product, version)) {
    throw refuse(`this is ${product} ${version}, and streams need RabbitMQ 3.9 or later.`);
  }
  const probe = () => withTopology(address, { type: "stream", groups: 1 }, async () => {});
  await uninterrupted(probe).catch((error: unknown) => {
    throw refuse(
      `a stream could not be made (${messageOf(error)}). The broker needs the feature flag ` +
        "stream_queue, and the user all permissions on names that begin with loglab-.",
    );
  });
  return { address, version };
}

/** An older broker would make a classic queue where a stream is asked for, and say nothing. */
export function hasStreams(product: string, version: string): boolean {
  return /RabbitMQ/.test(product) && isAtLeast(version, 3, 9);
}

/**
 * How a classic queue is declared, and what its confirms then mean. Version 1 of its storage syncs
 * a small message before it confirms, and version 2 does not. RabbitMQ 3.10 to 3.13 have both, and
 * a client cannot see which one a policy or setting chose, so it asks for their default by name.
 */
export function classicQueueOf(version: string): { arguments: object; syncs: boolean } {
  if (isAtLeast(version, 4, 0)) return { arguments: {}, syncs: false };
  return { arguments: isAtLeast(version, 3, 10) ? { "x-queue-version": 1 } : {}, syncs: true };
}

function isAtLeast(version: string, leastMajor: number, leastMinor: number): boolean {
  const [major = 0, minor = 0] = String(version).split(".").map(Number);
  return major > leastMajor || (major === leastMajor && minor >= leastMinor);
}

function whyNotConnected(message: string): string {
  if (message.includes("ACCESS-REFUSED")) return "the broker refused the user name or password.";
  if (message.includes("ConnectionOpenOk")) {
    return "the broker refused the vhost. Check that it exists, and that this user may use it.";
  }
  return `could not connect (${message}). Check that RabbitMQ listens for AMQP there.`;
}

/** Holds Ctrl-C back until the work has cleared up after itself. */
async function uninterrupted(work: () => Promise<void>): Promise<void> {
  const held: NodeJS.Signals[] = [];
  const hold = (signal: NodeJS.Signals) => held.push(signal);
  for (const name of INTERRUPTIONS) process.on(name, hold);
  try {
    await work();
  } finally {
    for (const name of INTERRUPTIONS) process.off(name, hold);
    if (held[0] !== undefined) process.kill(process.pid, held[0]);
  }
}

export type QueueType = "classic" | "stream";

/** The queues and the exchange of one trial. Their names are new, so nothing of anyone else's is touched. */
export interface Topology {
  type: QueueType;
  exchange: string;
  /** A classic queue for each group, or one stream for them all. */
  queues: string[];
}

interface Shape {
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

/** Connects, does one short job and disconnects, all within a deadline. */
export async function withConnection<Result>(
  address: BrokerAddress,
  job: (connection: ChannelModel) => Promise<Result>,
  deadlineMs = JOB_DEADLINE_MS,
): Promise<Result> {
  const hangUp = new AbortController();
  let timer: NodeJS.Timeout | undefined;
  const deadline = new Promise<never>((_, reject) => {
    timer = setTimeout(reject, deadlineMs, new Error(`no answer within ${deadlineMs / 1000} s`));
  });
  const attempt = async () => {
    const socketOptions = { noDelay: true, signal: hangUp.signal };
    const connection = await connect(address, socketOptions);
    // The call that is waiting fails too, and says more.
    connection.on("error", () => {});
    try {
      return await job(connection);
    } finally {
      await connection.close().catch(() => {});
    }
  };
  try {
    return await Promise.race([attempt(), deadline]);
  } finally {
    clearTimeout(timer);
    hangUp.abort();
  }
}

/** Node reports a host with several addresses as one error with no message of its own. */
export function messageOf(error: unknown): string {
  if (error instanceof AggregateError) return error.errors.map(messageOf).join("; ");
  return error instanceof Error ? error.message : String(error);
}
