import { expect, test } from "vitest";
import { batchRecords } from "./workload.ts";
import { describeWorkload } from "./describe.ts";
import { refusal } from "./load.fixture.ts";
import { loadWorkload } from "./load.ts";
import { PartitionOrder, partitionShares } from "./operations/batch-order.ts";
import { WORKLOAD_FILES } from "./presets.ts";
import { Random } from "./random.ts";
import { shareOf } from "./shares.ts";

function divide(preset, ...set) {
  const whole = loadWorkload(preset, { set }).workload;
  const shares = Array.from({ length: whole.workers }, (_, worker) => shareOf(whole, worker));
  return { whole, shares };
}

function amounts({ topics, partitions, timestamps, cacheBytes, phases }) {
  const ofPhases = phases.flatMap(({ produce, sync, lookups, retention }) => [
    produce?.records,
    produce?.rate,
    sync.every,
    produce && retention?.everyRecords,
    ...lookups.flatMap(({ count, rate }) => [count, rate]),
  ]);
  const all = [topics * partitions, timestamps.recordsPerSecond, cacheBytes, ...ofPhases];
  return all.filter((amount) => typeof amount === "number");
}

test.each(WORKLOAD_FILES.builtIn.names)("the shares of %s add up to the whole", (preset) => {
  for (const [workers, topics, partitions] of [
    [2, 1, 8],
    [3, 1, 7],
    [4, 3, 3],
    [11, 10, 7],
  ]) {
    const set = [`workers=${workers}`, `topics=${topics}`, `partitions=${partitions}`];
    const { whole, shares } = divide(preset, ...set, "sync=1001 records");
    const sums = shares.map(amounts).reduce((sum, own) => sum.map((each, at) => each + own[at]));
    expect(sums).toEqual(amounts(whole));
    for (const share of shares) {
      expect(share.workers).toBe(1);
      expect(share.phases.map(({ name }) => name)).toEqual(whole.phases.map(({ name }) => name));
    }
  }
});

test("a worker with more partitions gets more records", () => {
  const { shares } = divide("append", "workers=2", "partitions=3", "records=300");
  expect(shares.map(({ partitions }) => partitions)).toEqual([2, 1]);
  expect(shares.map(({ phases }) => phases[0].produce.records)).toEqual([200, 100]);
});

test("a linger gathers the same batches in a share as in the whole", () => {
  const { whole, shares } = divide("tail", "workers=2", "keys=none", "linger=0.4ms");
  const batchOf = (workload) => batchRecords(workload, workload.phases[0].produce);
  expect([whole, ...shares].map(batchOf)).toEqual([20, 20, 20]);
});

test("under zipf, each partition is as busy in its share as in the whole", () => {
  const { whole, shares } = divide("many-partitions", "workers=2", "partitions=5", "records=20k");
  const received = [0, 0, 0, 0, 0];
  for (const [worker, share] of shares.entries()) {
    const order = new PartitionOrder(share, 1, new Random(1));
    const { records } = share.phases[0].produce;
    for (let count = 0; count < records; count++) received[order.next() * 2 + worker]++;
  }
  for (const [partition, expected] of partitionShares(whole).entries()) {
    expect(received[partition] / 20_000).toBeCloseTo(expected, 1.7);
  }
});

test("the summary names workers only if there are several", () => {
  expect(describeWorkload(divide("every-operation", "workers=2").whole)[0]).toContain(
    "2 worker threads",
  );
  expect(describeWorkload(divide("every-operation").whole)[0]).not.toContain("worker");
});

test.each([
  [
    "append",
    ["workers=2"],
    "--set workers=2: 1 partition cannot be divided among 2 workers. Add --set partitions=2",
  ],
  ["many-partitions", ["workers=65"], "over the limit of 64"],
  ["tail", ["workers=2", "rate=search"], "search for a rate of its own"],
  ["every-operation", ["workers=4", "records=3"], '"append" has too few records for 4 workers'],
  ["every-operation", ["workers=4", "lookups=3"], '"offset-lookup" has too few lookups'],
])("%s with %j is refused", (preset, set, message) => {
  expect(refusal(() => loadWorkload(preset, { set }))).toContain(message);
});
