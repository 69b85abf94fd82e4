// What a release has read, every later one reads alike. A new key gets a new file in kept-files/,
// and a format that an older release could misread gets a new version.

import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { z } from "zod";
import { type Schema, unwrap } from "../../workloads/format/expand.ts";
import { loadWorkload } from "../../workloads/load.ts";
import { loadScenario } from "../../harness/experiments/cluster/scenario.ts";
import { checkWorkloadOptions } from "../../harness/experiments/engine-options.ts";
import { loadProfile } from "../../harness/devices/load-profile.ts";
import { valuesOf } from "../../harness/devices/profile.ts";
import { FORMATS } from "../../tools/schemas/json-schemas.ts";
import { KIND_NAMES } from "./kinds.fixture.ts";

const kept = (...names: string[]) => join(import.meta.dirname, "kept-files", ...names);

test.each([
  ["workload/every-key.yaml", "bf8520482f39fa3b"],
  ["workload/short-forms.yaml", "c17d11078f6b9eb1"],
  ["workload/encoded.yaml", "7db677db61e69875"],
  ["workload/repeated.yaml", "9b1aa6cf028d438a"],
  ["device/processor.yaml", "c9ab3a5114864c00"],
  ["device/every-key.yaml", "53691fe85919a2ad"],
  ["scenario/every-key.yaml", "860dec7ef89257ba"],
])("%s has not been edited", (name, digest) => {
  const actual = createHash("sha256")
    .update(readFileSync(kept(name)))
    .digest("hex");
  expect(actual.slice(0, 16)).toBe(digest);
});

function pathsInFormat(wrapped: Schema): string[] {
  const schema = unwrap(wrapped);
  if (schema instanceof z.ZodArray) return pathsInFormat(schema.element);
  if (!(schema instanceof z.ZodObject)) return [];
  return Object.entries<Schema>(schema.shape).flatMap(([key, child]) => [
    key,
    ...pathsInFormat(child).map((path) => `${key}.${path}`),
  ]);
}

function pathsInFile(value: unknown): string[] {
  if (Array.isArray(value)) return value.flatMap(pathsInFile);
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap(([key, child]) => [
    key,
    ...pathsInFile(child).map((path) => `${key}.${path}`),
  ]);
}

test.each(KIND_NAMES)("the kept files use every key of a %s", (kind) => {
  // All figures of a device have the same four keys.
  const general = (path: string) => (kind === "device" ? path.split(".").at(-1) : path);
  const files = readdirSync(kept(kind)).filter((name) => name.endsWith(".yaml"));
  const contents = files.map((name): unknown => parse(readFileSync(kept(kind, name), "utf8")));
  const used = new Set(pathsInFile(contents).map(general));
  expect(pathsInFormat(FORMATS[kind]).filter((path) => !used.has(general(path)))).toEqual([]);
});

test("a workload with every key is read as it was", async () => {
  const loaded = loadWorkload(kept("workload", "every-key.yaml"));
  await checkWorkloadOptions(loaded);
  expect(loaded.warnings).toEqual([]);
  expect(loaded.workload).toMatchObject({
    name: "kept",
    topics: 2,
    partitions: 4,
    spread: "uniform",
    workers: 2,
    valueBytes: { min: 50, max: 2048, distribution: "zipf" },
    payload: { randomRatio: 0.5, poolSize: 1000 },
    keys: { count: 5000, bytes: 12, distribution: "round-robin" },
    timestamps: { recordsPerSecond: 20_000, disorder: 0.02, maxDelayMs: 3000 },
    cacheBytes: 6e6,
    delivery: { kind: "offsets", acknowledgeEvery: 50, failures: 0.01, cacheBytes: 2e6 },
    engineOptions: {
      "segmented-log": { indexIntervalBytes: 512 },
      btree: { granularity: "batch" },
    },
    phases: [
      {
        cache: "cold",
        durationMs: 90_000,
        sync: { kind: "records", every: 1000 },
        produce: { records: 10_000, rate: 5000, batch: 20, lingerMs: 5, producers: 2 },
        consume: [{ groups: 3, consumers: 1, from: "position", fetchBytes: 2 ** 20 }],
        lookups: [
          { by: "offset", count: 200, rate: "max", access: "recent" },
          { by: "time", count: 100 },
        ],
      },
      {
        durationMs: 120_000,
        untilDrained: 0.9,
        cache: "as-is",
        sync: { kind: "interval", everyMs: 100 },
        produce: { records: 2000, rate: 1000, batch: 7, lingerMs: 2, producers: 1 },
        consume: [
          {
            name: "audit",
            groups: 2,
            consumers: 4,
            from: "start",
            fetchBytes: 65_536,
            rewind: { times: 3, access: "zipf" },
          },
        ],
        lookups: [{ by: "time", count: 90, rate: 100, access: "uniform" }],
        retention: { ageMs: 604_800_000, bytes: 1e9, keep: 0.5, everyRecords: 500 },
      },
      { name: "trim", measured: false, retention: { keep: 0.25, steps: 5 } },
    ],
  });
});

test("a workload of short forms is read as it was", () => {
  const fill = { produce: { records: 1000, rate: "max", batch: 100 }, sync: { kind: "batch" } };
  expect(loadWorkload(kept("workload", "short-forms.yaml")).workload).toMatchObject({
    name: "short-forms",
    valueBytes: { min: 10, max: 10 },
    payload: { kind: "file" },
    keys: { count: 100, bytes: 16, distribution: "uniform" },
    phases: [
      fill,
      { name: "again", ...fill },
      { cache: "warm", consume: [{ rewind: { times: 2 } }], lookups: [{ count: 40 }] },
      { produce: { rate: "search" }, consume: [{ groups: 2 }] },
    ],
  });
});

test("a workload of encoded batches is read as it was", () => {
  expect(loadWorkload(kept("workload", "encoded.yaml")).workload).toMatchObject({
    encoded: true,
    phases: [{ produce: { records: 1000, batch: 100 } }, { consume: [{ groups: 1 }] }],
  });
});

test("a workload with a repeated phase is read as it was", () => {
  expect(loadWorkload(kept("workload", "repeated.yaml")).workload).toMatchObject({
    pageCacheBytes: 64 * 2 ** 20,
    phases: [{}, { minDurationMs: 500 }],
  });
});

test("a device profile with the processor's prices is read as it was", () => {
  const profile = loadProfile(kept("device", "processor.yaml"));
  expect(valuesOf(profile)).toMatchObject({ readPageMs: 0.007, modelError: 0.2 });
  expect(profile.processor).toMatchObject({
    "segmented-log": { append: 0.001, appendedRecord: 0.0001, read: 0.002 },
    "hash-index": { readRecord: 0.0002, timeLookup: 0.003 },
    btree: { deletedRecord: 0.0003, fileRead: 0.004 },
    lsm: { readKiB: 0.0004, writtenKiB: 0.005 },
  });
});

test("a device profile with every key is read as it was", () => {
  const profile = loadProfile(kept("device", "every-key.yaml"));
  expect(profile.figures).toMatchObject({
    readBytesPerSecond: { basis: "source", note: "A data sheet" },
    writeBytesPerSecond: { basis: "measured" },
    readIops: { basis: "assumed" },
  });
  expect(valuesOf(profile)).toMatchObject({
    readBytesPerSecond: 200e6,
    writeBytesPerSecond: 100 * 2 ** 20,
    readIops: 400,
    writeIops: 300,
    readLatencyMs: 10,
    writeLatencyMs: 11,
    largestRequestBytes: 2 ** 20,
    turnMs: 6,
    shortestSeekMs: 0.5,
    flushMs: 2,
    journalCommitMs: 9,
    callMs: 0.0009,
    writeCallMs: 0.005,
    readCopyBytesPerSecond: 5e9,
    fillBytesPerSecond: 30e9,
    writeCopyBytesPerSecond: 2e9,
    createMs: 0.04,
    deleteMs: 0.05,
    freeMs: 0,
    freeBytesPerSecond: 500e9,
    dropBytesPerSecond: 7e9,
    readAheadBytes: 262_144,
    backgroundDirtyShare: 0.05,
    dirtyLimitShare: 0.3,
    dirtyExpiryMs: 15_000,
  });
});

test("a scenario with every key is read as it was", () => {
  expect(loadScenario(kept("scenario", "every-key.yaml"))).toMatchObject({
    name: "kept",
    brokers: 5,
    topics: 2,
    partitions: 10,
    replicas: 4,
    placement: "ring",
    acks: "1",
    minInSync: 2,
    sync: "batch",
    durationMs: 20_000,
    rate: 1000,
    batch: 5,
    valueBytes: 1024,
    delayMs: 2,
    bytesPerSecond: 1.25e9,
    detectionMs: 3000,
    electionMs: 50,
    maxLagMs: 10_000,
    events: [
      { atMs: 1000, action: "kill", broker: 0 },
      { atMs: 2500, action: "powerCut", broker: 3 },
      { atMs: 2500, action: "powerCut", broker: 4 },
      { atMs: 9000, action: "restart", broker: 0 },
      { atMs: 9000, action: "restart", broker: 3 },
    ],
  });
});
