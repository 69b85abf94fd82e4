import { execFile } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll, beforeAll, onTestFinished } from "vitest";
import { resolveOptions } from "../../../options.ts";
import { loopbackAddress } from "../definition.ts";
import { Brokers, kafkaCommand } from "./brokers.ts";
import { KAFKA } from "./kafka.ts";

export const isKafkaSkipped = KAFKA.missing() !== null && process.env.LOGLAB_PEERS !== "required";

const QUICK_JVM = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"];
/** So that a death is noticed, a group formed and a segment deleted without the usual waiting. */
const IMPATIENT = {
  "broker.session.timeout.ms": 4000,
  "broker.heartbeat.interval.ms": 300,
  "group.initial.rebalance.delay.ms": 0,
  "log.initial.task.delay.ms": 0,
  "log.retention.check.interval.ms": 200,
  "log.segment.delete.delay.ms": 0,
};

export function useSmallJvms() {
  process.env.KAFKA_HEAP_OPTS = "-Xmx400m";
  process.env.KAFKA_JVM_PERFORMANCE_OPTS = QUICK_JVM.join(" ");
}

/** Brokers for all the tests of a block. The fields are there once the first test runs. */
export function sharedBrokers(request) {
  const shared = {};
  beforeAll(async () => {
    useSmallJvms();
    shared.dir = mkdtempSync(join(tmpdir(), "loglab-test-"));
    shared.cluster = await Brokers.start({ dir: shared.dir, settings: IMPATIENT, ...request });
    shared.first = shared.cluster.brokers[0];
    shared.address = loopbackAddress(shared.first.port);
  });
  afterAll(async () => {
    await shared.cluster?.stop();
    rmSync(shared.dir, { recursive: true, force: true });
  });
  return shared;
}

let requestCount = 0;

/** For the topic `events`, under a prefix of its own. */
export function requestWith({ options = {}, ...rest } = {}) {
  return {
    options: { ...resolveOptions("kafka", KAFKA.options, {}), ...options },
    sync: "never",
    isPrivate: false,
    prefix: `test${++requestCount}_`,
    topics: ["events"],
    partitions: 1,
    groups: [],
    largestBatch: { records: 100, bytes: 10_000 },
    timeoutMs: 60_000,
    ...rest,
  };
}

export async function connect(address, request = requestWith()) {
  const engine = await KAFKA.connect(address, request);
  onTestFinished(() => engine.close());
  const indexes = Array.from({ length: request.partitions }, (_, index) => index);
  const partitions = await Promise.all(
    indexes.map(async (index) => engine.partition("events", index)),
  );
  return { engine, partitions, partition: partitions[0], topic: `${request.prefix}events` };
}

export function numbered(first, count) {
  return Array.from({ length: count }, (_, place) => ({
    timestamp: 1000 + first + place,
    value: Buffer.from(`value ${first + place}`),
  }));
}

export const textOf = (bytes) => (bytes === null ? null : Buffer.from(bytes).toString());

/** By partition, the records of polls until there are `count` in all. */
export async function pollFor(consumer, count) {
  const partitions = [];
  while (partitions.flat().length < count) {
    for (const { index, records } of await consumer.poll())
      (partitions[index] ??= []).push(...records);
  }
  return partitions;
}

/** Runs one of Kafka's own tools, and gives what it printed. */
export async function kafkaTool(dir, className, args) {
  const command = kafkaCommand(dir, [...QUICK_JVM, `org.apache.kafka.tools.${className}`, ...args]);
  return (await promisify(execFile)(command.program, command.args, { maxBuffer: 2 ** 26 })).stdout;
}
