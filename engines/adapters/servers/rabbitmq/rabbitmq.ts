// RabbitMQ as an engine: a classic queue, a quorum queue or a stream for each partition.

import { EngineError } from "../../../errors.ts";
import type {
  Conditions,
  ServerAddress,
  ServerDefinition,
  ServerDescription,
} from "../definition.ts";
import { forgetOffsets, PREFETCH, QueueEngine, stemOf } from "../queue-engine.ts";
import { Connection, openClient, removeAll } from "./client.ts";
import { installedVersion, missing, start } from "./private-server.ts";
import {
  confirmTerm,
  limitsOfSync,
  limitsOfType,
  QUEUE_TYPES,
  type QueueType,
  whyNotOffered,
} from "./queue-types.ts";

const DESCRIBE_DEADLINE_MS = 10_000;

const typeOf = ({ options }: Conditions) => options.type as QueueType;

export const RABBITMQ: ServerDefinition = {
  name: "rabbitmq",
  summary: "RabbitMQ with persistent messages: a classic queue, a quorum queue or a stream",
  options: {
    type: { kind: "choice", help: "The type of its queues", choices: QUEUE_TYPES },
    prefetch: PREFETCH,
  },
  schemes: { amqp: { defaultPort: 5672, isTls: false }, amqps: { defaultPort: 5671, isTls: true } },
  client: "amqplib@2",
  // Erlang compiles its code as it loads it, and loads it on first use.
  warmUpMs: 500,
  missing,
  installedVersion,
  start,
  describe,
  stemOf,

  limits(conditions) {
    const type = typeOf(conditions);
    const ofSync = conditions.isPrivate && limitsOfSync(type, installedVersion(), conditions.sync);
    return { ...limitsOfType(type), ...ofSync };
  },

  terms(conditions) {
    const type = typeOf(conditions);
    return [
      ...(conditions.isPrivate ? [confirmTerm(type, installedVersion())] : []),
      "each record is a persistent message with a confirm of its own, so a batch is not atomic",
      ...(type === "stream"
        ? [
            "it is used through AMQP, which is slower than its own protocol, and a lookup is a short subscription",
          ]
        : []),
    ];
  },

  async connect(address, request) {
    return new QueueEngine(await openClient(address, request), address, request);
  },

  async remove(address, request) {
    forgetOffsets(address, request);
    await removeAll(address, request);
  },
};

export async function describe(
  address: ServerAddress,
  conditions: Conditions,
  deadlineMs = DESCRIBE_DEADLINE_MS,
): Promise<ServerDescription> {
  const type = typeOf(conditions);
  const connection = await Connection.open(address, deadlineMs);
  const { product, version } = connection;
  await connection.close();
  const refusal = whyNotOffered(type, product, version);
  if (refusal !== null) throw new EngineError("INVALID", refusal);
  const limits = limitsOfSync(type, version, conditions.sync);
  return { version, terms: [confirmTerm(type, version)], limits };
}
