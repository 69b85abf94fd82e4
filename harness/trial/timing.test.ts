// Ways in which benchmark harnesses have got their numbers wrong. Time here is a test's own.

import { describe, expect, test } from "vitest";
import { LatencyHistogram } from "../../results/histogram.ts";
import { costing, hooked, nullEngine, TestClock, trialOf } from "./trial.fixture.ts";

async function runWith(phase, costs, earlier = []) {
  const clock = new TestClock();
  const workload = { phases: [...earlier, { name: "test", ...phase }] };
  return (await trialOf(workload, costing(clock, costs), { clock })).test;
}

const fill = (records) => [{ name: "fill", measured: false, produce: { records } }];

describe("at a fixed rate", () => {
  const fiveSeconds = { duration: "5s", produce: { rate: 1000, batch: 1 } };
  const stallOnce = { append: (call) => (call === 2000 ? 1000 : 0.01) };

  test("one stall of a second in five makes a fifth of the operations late", async () => {
    const result = await runWith(fiveSeconds, stallOnce);
    const latency = LatencyHistogram.merge([result.latencies[0].latency]);
    expect(latency.count).toBe(5000);
    expect(latency.percentileMicroseconds(79)).toBeLessThan(20);
    expect(latency.percentileMicroseconds(81)).toBeGreaterThan(10_000);
    expect(result.figure("append", "latency_p99") / 1e6).toBeCloseTo(0.95, 1);
    expect(result.figure("append", "service_p99")).toBeCloseTo(10, 0);
    expect(result.marks).toEqual([]);
  });

  test("an interval with no operations is a gap, not a zero", async () => {
    const { intervalMs, operations } = (await runWith(fiveSeconds, stallOnce)).timeline;
    const duringStall = Math.floor(2500 / intervalMs);
    expect(operations[0].completed[duringStall]).toBeNull();
    expect(operations[0].maxLatencyMicroseconds[duringStall]).toBeNull();
    expect(operations[0].completed.reduce((sum, count) => sum + count)).toBe(5000);
  });

  test("an engine that cannot keep up is saturated, and what never ran still counts", async () => {
    const result = await runWith({ ...fiveSeconds, consume: true }, { append: () => 4 });
    expect(result.marks).toEqual(["saturated"]);
    expect(result.elapsedMs).toBeLessThan(6300);
    expect(result.figure("append", "throughput")).toBeCloseTo(250, 0);
    const missed = result.figure("append", "operations_missed");
    expect(result.figure("append", "operations") + missed).toBe(5000);
    expect(result.latencies.find((each) => each.operation === "end-to-end").latency.count).toBe(
      5000,
    );
    expect(result.figure("append", "latency_p50")).toBeGreaterThan(2e6);
  });

  test("consumers that cannot keep up saturate the engine too", async () => {
    const phase = { ...fiveSeconds, consume: { fetchBytes: 100 } };
    const result = await runWith(phase, { read: () => 10 });
    expect(result.marks).toEqual(["saturated"]);
    expect(result.figure(null, "consumer_lag")).toBeGreaterThan(4000);
  });

  test("end-to-end latency runs from due to consumed, for each group", async () => {
    const phase = { duration: "1s", produce: { rate: 100, batch: 1 }, consume: { groups: 2 } };
    const result = await runWith(phase, { append: () => 1, read: () => 2 });
    expect(result.figure("end-to-end", "operations")).toBe(200);
    expect(result.figure("end-to-end", "latency_p50") / 1000).toBeCloseTo(3, 1);
    expect(result.figure("end-to-end", "latency_max") / 1000).toBeCloseTo(5, 1);
  });

  test("what retention deletes before a group reads it is marked, and counts as missed", async () => {
    const phase = {
      ...fiveSeconds,
      consume: { fetchBytes: 100 },
      retention: { bytes: 1000, everyRecords: 10 },
    };
    const result = await runWith(phase, { read: () => 10 });
    expect(result.marks).toEqual(["records-skipped"]);
    expect(result.figure("end-to-end", "operations_missed")).toBe(
      result.figure(null, "records_skipped"),
    );
    expect(result.figure(null, "records_skipped")).toBeGreaterThan(4000);
  });

  test("a trillion missed operations are counted without a turn for each", async () => {
    const phase = { duration: "1000s", lookup: { by: "offset", rate: "1000M" } };
    const result = await runWith(phase, { read: () => 1000 }, fill(100));
    expect(result.figure("offset-lookup", "operations_missed")).toBe(1e12 - 1250);
    expect(result.figure("offset-lookup", "latency_p50") / 750e6).toBeCloseTo(1, 2);
  });

  test("consumers that fell behind in one phase do not burden the next", async () => {
    const consume = { fetchBytes: 100 };
    const overload = {
      name: "overload",
      duration: "1s",
      produce: { rate: 1000, batch: 1 },
      consume,
    };
    const phase = { duration: "1s", produce: { rate: 50, batch: 1 }, consume };
    const result = await runWith(phase, { read: () => 10 }, [overload]);
    expect(result.marks).toEqual([]);
    expect(result.figure(null, "consumer_lag")).toBe(1);
  });

  test("lookups in an empty log are not charged with the wait for its first batch", async () => {
    const lookup = { by: "offset", rate: 50 };
    const phase = { duration: "10s", produce: { rate: 100, batch: 100 }, lookup };
    const result = await runWith(phase, { append: () => 0.01, read: () => 0.01 });
    expect(result.figure("offset-lookup", "operations")).toBe(500);
    // The 50 that were waiting still queue behind each other.
    expect(result.figure("offset-lookup", "latency_max") / 1000).toBeCloseTo(0.5, 1);
  });

  test("lookups count their wait as well", async () => {
    const phase = { duration: "1s", lookup: { by: "offset", rate: 1000 } };
    const result = await runWith(phase, { read: (call) => (call === 100 ? 200 : 0) }, fill(100));
    expect(result.figure("offset-lookup", "latency_p99") / 1000).toBeCloseTo(190, -1);
  });

  test("a backlog that never drains ends at its deadline, kept and marked", async () => {
    const phase = {
      duration: "2s",
      untilDrained: "100%",
      produce: { rate: 1000, batch: 1 },
      consume: { fetchBytes: 100 },
    };
    const result = await runWith(phase, { read: () => 2 }, fill(1000));
    expect(result.marks).toEqual(["backlog-not-drained"]);
    expect(result.elapsedMs).toBeCloseTo(2000, -1);
    expect(result.figure("scan", "throughput")).toBeCloseTo(500, -1);
  });

  test("a backlog that drains ends the phase", async () => {
    const phase = {
      duration: "60s",
      untilDrained: "100%",
      produce: { rate: 100, batch: 1 },
      consume: { fetchBytes: 100 },
    };
    const result = await runWith(phase, { read: () => 2 }, fill(1000));
    expect(result.marks).toEqual([]);
    // Reading 500 a second gains 400 a second on the producer.
    expect(result.elapsedMs).toBeCloseTo(2500, -2);
  });
});

describe("flat out", () => {
  test("a 5 µs operation with a 50 ms stall every 1,000 runs at about 18,000 a second", async () => {
    const stalls = { append: (call) => (call % 1000 === 0 ? 50.005 : 0.005) };
    const result = await runWith({ produce: { records: 200_000, batch: 1 } }, stalls);
    expect(result.figure("append", "throughput")).toBeCloseTo(18_182, -1);
    expect(result.figure("append", "operations")).toBe(200_000);
  });

  test.each([70_000, 3_600_000])("a latency of %i ms is recorded as it was", async (latencyMs) => {
    const result = await runWith({ produce: { records: 1 } }, { append: () => latencyMs });
    expect(result.figure("append", "latency_max")).toBe(latencyMs * 1000);
    expect(result.figure("append", "latency_p50") / (latencyMs * 1000)).toBeCloseTo(1, 2);
  });

  test("throughput includes deferred work, and the durable rate a final sync too", async () => {
    const clock = new TestClock();
    let stepsOwed = 10;
    const engine = hooked(costing(clock, { append: () => 100, sync: () => 2000 }), {
      maintain() {
        clock.timeMs += 100;
        return --stepsOwed > 0;
      },
    });
    const workload = { phases: [{ name: "test", produce: { records: 1000, batch: 100 } }] };
    const result = (await trialOf(workload, engine, { clock })).test;
    expect(result.figure("append", "throughput")).toBe(500);
    expect(result.figure("append", "throughput_durable")).toBe(250);
    expect(result.figure(null, "deferred_time")).toBe(1000);
  });

  test.each([
    ["batch", 10, 6000],
    ["250 records", 3, 1000],
    ["4ms", 2, 1000],
  ])("sync policy %s syncs %i times", async (sync, syncs, latencyMicroseconds) => {
    const phase = { sync, produce: { records: 1000, batch: 100 } };
    const result = await runWith(phase, { append: () => 1, sync: () => 5 });
    expect(result.figure("sync", "operations")).toBe(syncs);
    expect(result.figure("append", "latency_max")).toBe(latencyMicroseconds);
  });

  test("lookups at a fixed rate end with the producers, and do not set their throughput", async () => {
    const lookup = { by: "offset", rate: 100, count: 1000 };
    const result = await runWith(
      { produce: { records: 1000, batch: 1 }, lookup },
      { append: () => 1 },
    );
    expect(result.figure("append", "throughput")).toBeCloseTo(1000, 0);
    expect(result.figure("offset-lookup", "operations")).toBe(100);
    expect(result.marks).toEqual([]);
  });

  test("groups rewind while the producers work, and not only after", async () => {
    const phase = { duration: "1s", produce: true, consume: { rewind: 20 } };
    const result = await runWith(phase, { append: () => 10, read: () => 1 }, fill(100));
    const seeks = result.timeline.operations.find(({ operation }) => operation === "time-lookup");
    expect(result.figure("time-lookup", "operations")).toBe(20);
    expect(seeks.completed.findLastIndex(Boolean) * result.timeline.intervalMs).toBeLessThan(500);
  });

  test("work that time cuts short is marked", async () => {
    const phase = { duration: "1s", produce: { records: 1_000_000, batch: 1 } };
    const result = await runWith(phase, { append: () => 1 });
    expect(result.marks).toEqual(["cut-short"]);
    expect(result.figure("append", "operations")).toBe(1000);
  });

  test("producers stop before the disk is full", async () => {
    const workload = { phases: [{ name: "test", duration: "1h", produce: true }] };
    const { test: result } = await trialOf(workload, nullEngine, {
      hasRoom: (records) => records < 500,
    });
    expect(result.marks).toEqual(["disk-budget"]);
    expect(result.figure("append", "operations")).toBe(5);
  });
});

describe("a rate search", () => {
  const search = (produce, append) =>
    runWith({ duration: "40s", produce: { rate: "search", ...produce } }, { append });

  test.each([50, 7000, 300_000])("converges near a capacity of %i a second", async (capacity) => {
    const batch = Math.ceil(capacity / 1000);
    const result = await search({ batch }, (_, records) => (records.length * 1000) / capacity);
    expect(result.figure("append", "sustainable_rate") / capacity).toBeGreaterThan(0.93);
    expect(result.figure("append", "sustainable_rate") / capacity).toBeLessThan(1.06);
    expect(result.marks).toEqual([]);
  });

  test("finds a limit far below flat out, where lingering makes batches small", async () => {
    // At 2 ms a call, only the full batches of flat out are fast; a 1 ms linger never fills them.
    const result = await search({ batch: 1000, linger: "1ms" }, () => 2);
    expect(result.figure("append", "sustainable_rate")).toBeGreaterThan(350);
    expect(result.figure("append", "sustainable_rate")).toBeLessThan(530);
  });

  test("gives no rate if none held", async () => {
    const result = await search({ batch: 1 }, () => 4000);
    expect(result.figure("append", "sustainable_rate")).toBeNull();
    expect(result.marks).toContain("saturated");
  });

  test("does not stick at zero when the first step stalls", async () => {
    const result = await search({ batch: 1 }, (call) => (call === 1 ? 30_000 : 1));
    expect(result.figure("append", "sustainable_rate")).toBeGreaterThan(700);
  });
});
