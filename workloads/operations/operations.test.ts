import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { batchRecords } from "../workload.ts";
import { drawPlace, drawSize, meanSize, Random } from "../random.ts";
import { loadWorkload } from "../load.ts";
import { PartitionOrder, partitionShares } from "./batch-order.ts";
import { RecordSource, retentionGoal } from "./record-source.ts";

const workloadWith = (...set) => loadWorkload("append", { set }).workload;
const repeat = (count, draw) => Array.from({ length: count }, draw);
const shareOf = (values, matches) => values.filter(matches).length / values.length;

describe("payloads", () => {
  const gzipRatio = (batch, ...set) => {
    const source = new RecordSource(workloadWith(`batch=${batch}`, ...set), 1);
    const bytes = Buffer.concat(source.batchAt(0, 20_000, batch).map((record) => record.value));
    return gzipSync(bytes).length / bytes.length;
  };

  test.each([100, 50_000])("a default batch of %i barely shrinks through gzip", (batch) => {
    expect(gzipRatio(batch)).toBeGreaterThan(0.99);
  });

  test("half random shrinks to about half", () => {
    expect(gzipRatio(100, "payload.randomRatio=50%")).toBeCloseTo(0.55, 1);
  });

  test("a seed decides them, and partitions differ", () => {
    const valueAt = (seed, partition) =>
      new RecordSource(workloadWith("partitions=2"), seed).batchAt(partition, 0, 1)[0].value;
    expect(valueAt(1, 0)).toEqual(valueAt(1, 0));
    expect(valueAt(1, 0)).not.toEqual(valueAt(2, 0));
    expect(valueAt(1, 0)).not.toEqual(valueAt(1, 1));
  });
});

describe("worked-out answers agree with a plain walk over the records", () => {
  const workload = workloadWith(
    "partitions=3",
    "spread=zipf",
    "valueBytes={min: 1, max: 4000}",
    "keys=true",
    "timestamps={recordsPerSecond: 7000, disorder: 30%, maxDelay: 50ms}",
  );
  const source = new RecordSource(workload, 5);
  const end = 10_000;
  const records = repeat(end, (_, offset) => ({ ...source.batchAt(1, offset, 1)[0] }));
  const bytesOf = (some) =>
    some.reduce((sum, { key, value }) => sum + key.length + value.length, 0);
  const offsets = fc.nat(end - 1);
  const holds = (...property) => fc.assert(fc.property(...property), { seed: 1 });

  test("the disorder is as asked", () => {
    const isLate = (record, offset) => record.timestamp < source.clockAt(1, offset);
    expect(shareOf(records, isLate)).toBeCloseTo(0.3, 1);
  });

  test("bytes between offsets", () => {
    holds(offsets, offsets, (one, other) => {
      const [from, to] = [Math.min(one, other), Math.max(one, other)];
      expect(source.bytesBetween(1, from, to)).toBe(bytesOf(records.slice(from, to)));
    });
  });

  test("offset for a time", () => {
    holds(offsets, offsets, fc.integer({ min: -60, max: 60 }), (start, near, shiftMs) => {
      const time = records[near].timestamp + shiftMs;
      const found = records.findIndex(
        (record, offset) => offset >= start && record.timestamp >= time,
      );
      expect(source.offsetForTime(1, time, start, end)).toBe(found === -1 ? null : found);
    });
  });

  test("retention keeps what its strictest rule allows", () => {
    const goal = (rules) =>
      retentionGoal({ ageMs: null, bytes: null, keep: null, ...rules }, source, 1, 0, end);
    expect(goal({ keep: 0.25 })).toBe(7500);
    const bySize = goal({ bytes: 100_000, keep: 0.25 });
    expect(bytesOf(records.slice(bySize))).toBeLessThanOrEqual(100_000);
    expect(bytesOf(records.slice(bySize - 1))).toBeGreaterThan(100_000);
    const oldestKept = source.clockAt(1, end) - 500;
    expect(goal({ ageMs: 500 })).toBe(
      records.findIndex(({ timestamp }) => timestamp >= oldestKept),
    );
  });
});

describe("distributions", () => {
  const places = (access) => {
    const random = new Random(1);
    return repeat(20_000, () => drawPlace(random, access, 100_000));
  };
  const isNewest = (place) => place >= 99_000;

  test("uniform, recent and Zipf access differ as their names say", () => {
    expect(shareOf(places("uniform"), isNewest)).toBeCloseTo(0.01, 2);
    expect(shareOf(places("recent"), isNewest)).toBeCloseTo(0.6, 1);
    expect(shareOf(places("zipf"), isNewest)).toBeLessThan(0.05);
    expect(new Set(places("zipf")).size).toBeLessThan(new Set(places("uniform")).size / 2);
  });

  test.each(["uniform", "zipf"])(
    "%s sizes stay in range, around their stated mean",
    (distribution) => {
      const sizes = { distribution, min: 50, max: 5000 };
      const random = new Random(1);
      const drawn = repeat(50_000, () => drawSize(random, sizes));
      expect(shareOf(drawn, (size) => size >= 50 && size <= 5000)).toBe(1);
      expect(drawn.reduce((sum, size) => sum + size) / drawn.length / meanSize(sizes)).toBeCloseTo(
        1,
        1,
      );
    },
  );

  test.each(["round-robin", "uniform", "zipf"])(
    "a %s spread gives each partition its share",
    (spread) => {
      const workload = workloadWith("topics=2", "partitions=3", `spread=${spread}`);
      const order = new PartitionOrder(workload, 3, new Random(1));
      const chosen = repeat(60_000, () => order.next());
      for (let partition = 0; partition < 6; partition++) {
        expect(shareOf(chosen, (each) => each === partition)).toBeCloseTo(
          partitionShares(workload)[partition],
          2,
        );
      }
    },
  );
});

test.each([
  [["rate=50k"], 50],
  [["rate=50k", "producers=5"], 10],
  [["rate=50k", "partitions=10"], 50],
  [["rate=50k", "partitions=10", "keys=true"], 5],
  [["rate=10"], 1],
  [["rate=1M"], 100],
])("lingering 1 ms with %j makes batches of %i", (set, expected) => {
  const workload = workloadWith("linger=1ms", ...set);
  expect(batchRecords(workload, workload.phases[0].produce)).toBe(expected);
});
