// Apache Kafka, or any server that speaks its protocol: its options, its terms, and how to start it.
//
//   kafka.ts → brokers.ts                                          a private cluster
//            → kafka-engine.ts → producer.ts, consumer.ts, admin.ts → cluster.ts      the client

import zlib from "node:zlib";
import type { OptionsOf, OptionTable } from "../../../options.ts";
import {
  type Conditions,
  type ConnectRequest,
  type Limits,
  loopbackAddress,
  type ServerAddress,
  type ServerDefinition,
  type ServerOptions,
} from "../definition.ts";
import { fetchJars, KAFKA_JARS, missingJars } from "../jars.ts";
import { Brokers, kafkaVersion } from "./brokers.ts";
import type { Cluster, ClusterAccess } from "./cluster.ts";
import type { KafkaSettings } from "./kafka-engine.ts";

const OPTIONS = {
  brokers: { kind: "count", help: "Private brokers to start", default: 1, minimum: 1, maximum: 9 },
  replicas: {
    kind: "count",
    help: "Copies of each partition; 0 is one on each private broker up to 3, or a cluster's own default",
    default: 0,
    minimum: 0,
    maximum: 9,
  },
  acks: {
    kind: "choice",
    help: "Who has a batch before it is acknowledged: all replicas in sync, or the leader",
    choices: ["all", "1"],
  },
  compression: {
    kind: "choice",
    help: "The producer's codec",
    choices: ["none", "gzip", "snappy", "lz4", "zstd"],
  },
  batchBytes: {
    kind: "bytes",
    help: "Appends that wait to be sent share a batch up to this size, as Kafka's batch.size",
    default: 128 * 1024,
    minimum: 0,
    maximum: 2 ** 20,
  },
  sasl: {
    kind: "choice",
    help: "How the user and password of a URL are proved",
    choices: ["plain", "scram-sha-256", "scram-sha-512"],
  },
} as const satisfies OptionTable;

const TOPIC_SETTING = /^[a-z][a-z\d]*(\.[a-z\d]+)+$|^preallocate$/;
const NO_LIMIT = String(2n ** 63n - 1n);

/**
 * Our timestamps follow a logical clock, and every record is checked. So the broker must not stamp,
 * refuse, expire or compact records by its own clock.
 */
const KEEP_EVERYTHING = {
  "cleanup.policy": "delete",
  "retention.ms": "-1",
  "retention.bytes": "-1",
  "message.timestamp.type": "CreateTime",
  "message.timestamp.before.max.ms": NO_LIMIT,
  "message.timestamp.after.max.ms": NO_LIMIT,
};

/** Kafka's default for `max.message.bytes`, without its header. */
const DEFAULT_MESSAGE_BYTES = 2 ** 20;
/** More than a record or a header takes beside its bytes, even after a codec that gains nothing. */
const RECORD_FRAMING_BYTES = 64;
const DESCRIBE_TIMEOUT_MS = 10_000;
/** Long enough for an election, which begins only when a leader has been silent for 9 s. */
const RETRY_MS = 30_000;

export const KAFKA: ServerDefinition = {
  name: "kafka",
  summary: "An Apache Kafka broker in KRaft mode",
  options: OPTIONS,
  openOptions: { pattern: TOPIC_SETTING, help: "Any topic setting, such as segment.bytes" },
  encoded: {
    terms: [
      "encoded batches are sent as they are, so they are never joined or compressed, and carry no producer id",
    ],
    idleOptions: ["compression", "batchBytes"],
  },
  schemes: {
    kafka: { defaultPort: 9092, isTls: false },
    kafkas: { defaultPort: 9093, isTls: true },
  },
  client: "@platformatic/kafka@1",
  warmUpMs: 10_000,

  missing: () => missingJars("kafka", KAFKA_JARS),
  setUp: () => fetchJars(KAFKA_JARS),
  installedVersion: () => (KAFKA.missing() === null ? kafkaVersion() : null),
  limits,
  terms,

  async start({ dir, options, sync, heartbeat }) {
    // Our topics have this setting themselves. Here it reaches the topic of the groups' offsets.
    const settings = { "log.flush.interval.messages": sync === "never" ? NO_LIMIT : 1 };
    const count = ownOptions(options).brokers;
    const cluster = await Brokers.start({ dir, count, settings, heartbeat });
    return {
      address: loopbackAddress(cluster.brokers[0]!.port),
      pids: cluster.pids,
      dataDirs: cluster.brokers.map(({ logDir }) => logDir),
      stop: () => cluster.stop(),
    };
  },

  describe: (address, { options }) =>
    withCluster(accessTo(address, options, DESCRIBE_TIMEOUT_MS), async (cluster) => ({
      // The protocol does not tell it.
      version: null,
      terms: [await describeDefaults(cluster)],
    })),

  async connect(address, request) {
    const { KafkaEngine } = await import("./kafka-engine.ts");
    const access = accessTo(address, request.options, request.timeoutMs);
    return KafkaEngine.connect(access, settingsFor(request));
  },

  async remove(address, { options, prefix, timeoutMs }) {
    const { removeAll } = await import("./admin.ts");
    await withCluster(accessTo(address, options, timeoutMs), (cluster) =>
      removeAll(cluster, prefix),
    );
  },
};

function ownOptions(options: ServerOptions): OptionsOf<typeof OPTIONS> {
  return options as OptionsOf<typeof OPTIONS>;
}

/** -1 leaves it to a user's cluster. */
function replicasOf({ options, isPrivate }: Conditions): number {
  const { replicas, brokers } = ownOptions(options);
  return replicas || (isPrivate ? Math.min(3, brokers) : -1);
}

function topicConfigs(conditions: Conditions): Record<string, string> {
  const given = Object.entries(conditions.options).filter(([name]) => TOPIC_SETTING.test(name));
  return {
    ...KEEP_EVERYTHING,
    ...(conditions.sync !== "never" && { "flush.messages": "1" }),
    // What Kafka's documentation advises with three replicas.
    ...(replicasOf(conditions) >= 3 && { "min.insync.replicas": "2" }),
    ...Object.fromEntries(given.map(([name, value]) => [name, String(value)])),
  };
}

function settingsFor(request: ConnectRequest): KafkaSettings {
  const { prefix, topics, partitions, largestBatch } = request;
  const { acks, compression, batchBytes } = ownOptions(request.options);
  const appendBytes = largestBatch.bytes + RECORD_FRAMING_BYTES * largestBatch.records;
  const messageBytes = Math.ceil(1.25 * Math.max(appendBytes, batchBytes));
  const configs = {
    ...(messageBytes > DEFAULT_MESSAGE_BYTES && { "max.message.bytes": String(messageBytes) }),
    ...topicConfigs(request),
  };
  const replicas = replicasOf(request);
  return { prefix, topics, partitions, replicas, configs, acks, compression, batchBytes };
}

function limits(conditions: Conditions): Limits {
  const workload = whyUnsupported(conditions);
  if (workload !== null) return { workload };
  if (syncsEachBatch(conditions)) return {};
  return { sync: "Kafka cannot be asked to sync" };
}

function syncsEachBatch(conditions: Conditions): boolean {
  return topicConfigs(conditions)["flush.messages"] === "1";
}

function whyUnsupported(conditions: Conditions): string | null {
  const { brokers, replicas, compression } = ownOptions(conditions.options);
  const configs = topicConfigs(conditions);
  for (const [name, needed] of Object.entries(KEEP_EVERYTHING)) {
    if (configs[name] === needed) continue;
    return `${name} must stay ${needed}, since timestamps follow a logical clock and every record is checked`;
  }
  if (conditions.sync !== "never" && !syncsEachBatch(conditions)) {
    return "Kafka cannot be asked to sync, so a workload that syncs needs flush.messages=1";
  }
  if (conditions.isPrivate && replicas > brokers) {
    return `${replicas} replicas need brokers=${replicas}`;
  }
  if (!conditions.isPrivate && brokers > 1) return "the option brokers is for a private cluster";
  if (compression === "zstd" && !("zstdCompressSync" in zlib)) {
    return "compressing with zstd needs Node 22.15 or later";
  }
  return null;
}

function terms(conditions: Conditions): string[] {
  const { acks, brokers } = ownOptions(conditions.options);
  const replicas = replicasOf(conditions);
  const who =
    replicas === 1 ? "the broker" : acks === "1" ? "the leader" : "every replica that is in sync";
  const meaning = syncsEachBatch(conditions)
    ? "has synced the batch (flush.messages=1)"
    : "has written the batch, which need not have left the page cache";
  return [
    `an acknowledgement means that ${who} ${meaning}`,
    ...(conditions.sync === "at-times"
      ? [
          "it cannot be asked to sync, so it syncs every batch, which is more than the workload asks",
        ]
      : []),
    "appends that wait to be sent share a batch and a request, as in Kafka's own producer",
    "deleting records moves the start offset, and the broker frees their segments minutes later",
    ...(brokers > 1 ? [`its ${brokers} brokers share this machine's cores and disk`] : []),
  ];
}

async function describeDefaults(cluster: Cluster): Promise<string> {
  const { brokerSettings } = await import("./admin.ts");
  const names = [
    "default.replication.factor",
    "min.insync.replicas",
    "log.flush.interval.messages",
  ];
  const size = `the cluster has ${cluster.brokers.length} broker${cluster.brokers.length === 1 ? "" : "s"}`;
  try {
    const settings = await brokerSettings(cluster, names);
    const shown = names.map((name) => `${name}=${settings.get(name) ?? "unknown"}`);
    return `${size}, and these defaults: ${shown.join(", ").replace(NO_LIMIT, "never")}`;
  } catch {
    return `${size}, and its defaults for replicas and syncs could not be read`;
  }
}

function accessTo(
  address: ServerAddress,
  options: ServerOptions,
  timeoutMs: number,
): ClusterAccess {
  const { host, port, tls, username, password } = address;
  const { sasl } = ownOptions(options);
  const mechanism = sasl.toUpperCase() as Uppercase<typeof sasl>;
  return {
    bootstrap: [{ host, port }],
    timeoutMs: Math.max(RETRY_MS, timeoutMs),
    unreachableMs: timeoutMs,
    ...(tls !== null && { tls }),
    ...(username !== "" && { sasl: { mechanism, username, password } }),
  };
}

async function withCluster<Result>(
  access: ClusterAccess,
  work: (cluster: Cluster) => Promise<Result>,
): Promise<Result> {
  const cluster = await (await import("./cluster.ts")).Cluster.connect(access);
  try {
    return await work(cluster);
  } finally {
    cluster.close();
  }
}
