import { readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { stringify } from "yaml";
import { batchRecords } from "./workload.ts";
import { refusal, writeFiles } from "./load.fixture.ts";
import { type LoadOptions, loadWorkload } from "./load.ts";

const BASE = {
  name: "Two topics",
  topics: 2,
  partitionsPerTopic: 4,
  messageSize: 1024,
  payloadFile: "payload/1k.data",
  subscriptionsPerTopic: 2,
  consumerPerSubscription: 3,
  producersPerTopic: 5,
  producerRate: 10_000,
  consumerBacklogSizeGB: 0,
  testDurationMinutes: 5,
};

function load(changes: object = {}, options: LoadOptions = {}) {
  const path = writeFiles({
    "workloads/two.yaml": stringify({ ...BASE, ...changes }),
    "payload/1k.data": "x".repeat(1024),
  });
  return loadWorkload(path, options);
}

test("a plain file is a warm-up and a test", () => {
  const { workload, warnings } = load();
  const clients = {
    produce: { records: null, rate: 10_000, producers: 5, batch: 128, lingerMs: 1 },
    consume: [{ groups: 2, consumers: 3, from: "position" }],
  };
  expect(warnings).toEqual([]);
  expect(workload).toMatchObject({
    name: "two",
    description: "Two topics",
    topics: 2,
    partitions: 4,
    keys: null,
    payload: { kind: "file" },
    timestamps: { recordsPerSecond: 10_000 },
    phases: [
      { name: "warm-up", measured: false, durationMs: 60_000, ...clients },
      { name: "test", measured: true, durationMs: 300_000, ...clients },
    ],
  });
});

test("a backlog counts once for each subscription, and is built, drained and followed", () => {
  const { phases } = load({ consumerBacklogSizeGB: 1, backlogDrainRatio: 0.9 }).workload;
  expect(phases.slice(1)).toMatchObject([
    { name: "build-backlog", produce: { records: 2 ** 19 }, consume: [], durationMs: null },
    { name: "drain-backlog", produce: { records: null }, untilDrained: 0.9, durationMs: 157_287 },
    { name: "test", durationMs: 300_000 },
  ]);
});

test("rate 0 is one search that includes the warm-up, and ten million is flat out", () => {
  expect(load({ producerRate: 0 }).workload.phases).toMatchObject([
    { durationMs: 360_000, produce: { rate: "search" } },
  ]);
  expect(load({ producerRate: 10_000_000 }).workload.phases[1]?.produce?.rate).toBe("max");
});

test("keys, random payloads, no consumers and no warm-up", () => {
  const { workload } = load({
    keyDistributor: "KEY_ROUND_ROBIN",
    useRandomizedPayloads: true,
    randomBytesRatio: 0.5,
    randomizedPayloadPoolSize: 1000,
    subscriptionsPerTopic: 0,
    warmupDurationMinutes: 0,
    backlogDrainRatio: null,
  });
  expect(workload).toMatchObject({
    keys: { distribution: "round-robin", count: 10_000, bytes: 10 },
    payload: { kind: "random", randomRatio: 0.5, poolSize: 1000 },
    phases: [{ name: "test", consume: [] }],
  });
});

test("a fork's own key is a warning", () => {
  expect(load({ tenantCount: 2 }).warnings).toEqual([
    expect.stringContaining("two.yaml:12:1: tenantCount: unknown OpenMessaging key"),
  ]);
});

test.each([
  "drainProducerRate",
  "producerRateList",
  "partitionsPerTopicList",
  "producersPerTopicList",
  "batchSize",
])("a fork's %s is no misspelling of a key that the file has, or may not have", (key) => {
  const { workload, warnings } = load({ [key]: [[1, 0, 500]] });
  expect(warnings).toEqual([expect.stringContaining(`${key}: unknown OpenMessaging key, which`)]);
  expect(workload.phases).toEqual(load().workload.phases);
});

test("with a drain ratio of 0, the test begins on the whole backlog", () => {
  const { phases } = load({ consumerBacklogSizeGB: 1, backlogDrainRatio: "0.0" }).workload;
  expect(phases.slice(1)).toMatchObject([
    { name: "build-backlog", produce: { records: 2 ** 19 } },
    { name: "test", untilDrained: null, consume: [{ from: "position" }] },
  ]);
  expect(load({ backlogDrainRatio: "0.0" }).workload.phases).toEqual(load().workload.phases);
});

test.each([
  [{ producerRate: 10_000_000 }, [], 1024],
  [{ producerRate: 0 }, [], 1024],
  [{ producerRate: 5_000_000 }, [], 500],
  [{}, ["linger=200ms"], 200],
  [{}, ["linger=2s"], 1024],
])("%j with %j gives batches of up to 1 MiB", (changes, set, records) => {
  const { workload } = load(changes, { set });
  expect(batchRecords(workload, workload.phases.at(-1).produce)).toBe(records);
});

test("a driver file is refused as one", () => {
  const path = writeFiles({ "broker.yaml": "name: Broker\ndriverClass: a.B\ntopics: 1\n" });
  expect(refusal(() => loadWorkload(path))).toMatch(/:2:1: .*driver file.*workloads\//);
});

test.each([
  [{ topics: 1_000_000 }, "2:1: topics: 1,000,000 is over the limit"],
  [{ keyDistributer: "x" }, 'key "keyDistributer". Did you mean "keyDistributor"?'],
  [{ sync: "batch" }, "12:1: sync: this is loglab's key"],
  [{ Topics: 3 }, '12:1: Topics: "topics" is given twice'],
  [{ partitionsPerTopic: 0 }, "3:1: partitionsPerTopic: must be more than 0"],
  [{ partitionsPerTopic: 20_000 }, "3:1: partitionsPerTopic: 20,000 is over the limit"],
  [{ messageSize: 100 }, "4:1: messageSize: the size of values must be that of"],
  [{ messageSize: undefined }, 'the key "messageSize" is missing'],
  [{ payloadFile: "absent.data" }, "5:1: payloadFile: "],
  [{ subscriptionsPerTopic: 500_000 }, "6:1: subscriptionsPerTopic: 500,000 groups"],
  [{ producerRate: -1 }, '9:1: producerRate: "-1" is negative'],
  [{ producerRate: 0, consumerBacklogSizeGB: 1 }, "10:1: consumerBacklogSizeGB: a backlog needs"],
  [{ subscriptionsPerTopic: 0, consumerBacklogSizeGB: 1 }, "needs a subscription"],
  [{ testDurationMinutes: 0 }, "11:1: testDurationMinutes: must be more than 0"],
])("%j is refused by its own key and line", (changes, message) => {
  expect(refusal(() => load(changes))).toContain(message);
});

test("--set takes the keys of both formats", () => {
  const set = ["consumerBacklogSizeGB=1", "valueBytes=512", "groups=1", "batch=50", "sync=batch"];
  const { workload, warnings } = load({}, { set });
  expect(workload.payload.kind).toBe("random");
  expect(warnings).toEqual([expect.stringContaining("values are random bytes")]);
  expect(workload.phases[1]).toMatchObject({
    produce: { records: 2 ** 21, batch: 50, lingerMs: null },
    sync: { kind: "batch" },
  });
});

test.each([
  ["producerRat=5", 'Did you mean "producerRate"?'],
  ["partitions=0", "must be more than 0"],
  ["lookups=5", "changes nothing"],
  ["backlogDrainRatio=0.5", "changes nothing"],
  ["randomBytesRatio=0.5", "changes nothing"],
])("--set %s is refused", (set, cause) => {
  const message = refusal(() => load({}, { set: [set] }));
  expect(message).toContain(`--set ${set}: `);
  expect(message).toContain(cause);
});

const fixtures = process.env.LOGLAB_FIXTURES;

describe.skipIf(fixtures === undefined)("OpenMessaging's own files", () => {
  test("all scale to 5 s, but for a million topics", () => {
    const folder = join(fixtures ?? "", "openmessaging", "workloads");
    const isHuge = (file: string) => file.startsWith("1m-topic");
    const files = readdirSync(folder);
    for (const file of files.filter((name) => !isHuge(name))) {
      const { workload, warnings } = loadWorkload(join(folder, file), { durationMs: 5000 });
      const times = workload.phases.map(
        ({ durationMs, produce }) =>
          durationMs ?? (1000 * Number(produce?.records)) / Number(produce?.rate),
      );
      expect(warnings).toEqual([]);
      expect(times.reduce((sum, time) => sum + time)).toBeCloseTo(5000, -1);
    }
    const huge = join(folder, files.find(isHuge) ?? "");
    expect(refusal(() => loadWorkload(huge))).toContain("topics: 1,000,000 is over the limit");
  });
});
