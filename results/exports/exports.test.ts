import { describe, expect, it } from "vitest";
import { z } from "zod";
import { inventAwkwardRun, inventRun } from "../../report/run.fixture.ts";
import { readingsCsv } from "../csv.ts";
import { runAt } from "../history/history.fixture.ts";
import { bencherMetrics, githubActionBenchmark } from "./formats.ts";
import { followedReadings } from "./followed.ts";
import { readingsOf, shortfallsOf } from "../phase-summary.ts";

const run = inventRun(
  [
    { name: "append", engines: { lsm: { rate: [900, 1000, 1100], latencyMs: [1, 1, 100] } } },
    { name: "reopen", operations: ["open"], engines: { lsm: { durationMs: [3, 3, 3] } } },
  ],
  { repeat: 3 },
);
const readings = followedReadings(run);

function runOf(...measurements) {
  const one = runAt(1);
  one.trials[0].phases[0].measurements = measurements.map(([operation, metric, source]) => {
    return { operation, metric, source, value: 5 };
  });
  return one;
}

describe("readings", () => {
  it("take a percentile from the merged histograms", () => {
    // Three quarters of the two fast trials' samples lie below it. The trials' mean median is 48 ms.
    const { value, interval } = readings.find(({ metric }) => metric === "latency_p50");
    expect(value / 1000).toBeCloseTo(2, 1);
    expect(interval).toBeNull();
  });

  it("leave out a percentile that has too few samples", () => {
    const few = inventRun([{ name: "append", engines: { lsm: { samples: 20 } } }], { repeat: 1 });
    const metrics = readingsOf(few).map(({ metric }) => metric);
    expect(metrics.filter((metric) => metric.startsWith("latency"))).toEqual(["latency_p50"]);
  });

  it("follow a total only where the work was fixed", () => {
    const bytes = [null, "bytes_written", "measured"];
    expect(followedReadings(runOf(bytes))).toEqual([]);
    expect(followedReadings(runOf(bytes, [null, "live_bytes", "counted"]))).toHaveLength(1);
  });

  it("follow a whole process's time, which is all that Node's own start has", () => {
    const start = runOf([null, "duration", "measured"]);
    expect(followedReadings(start)).toEqual([]);
    start.workloads[0].resolved = { suite: "startup", sizes: [0] };
    expect(followedReadings(start)).toHaveLength(1);
  });

  it("say what an interrupted run with a failed trial lacks", () => {
    const trials = [...run.trials, { engine: "btree", status: "failed" }];
    expect(shortfallsOf(run)).toEqual([]);
    expect(shortfallsOf({ ...run, status: "interrupted", trials })).toEqual([
      expect.stringContaining("did not finish"),
      expect.stringContaining("1 of 4 trials failed (btree)"),
    ]);
  });
});

describe("github-action-benchmark", () => {
  it("has a file for each direction, and no name twice", () => {
    const files = githubActionBenchmark(readings);
    expect(files["bigger-is-better.json"]).toEqual([
      {
        name: "demo / lsm / append / throughput",
        unit: "records/s",
        value: expect.closeTo(996.66, 1),
        range: "776.7 to 1279",
        extra: "measured, 3 trials",
      },
    ]);
    const names = files["smaller-is-better.json"].map(({ name }) => name);
    expect(names).toContain("demo / lsm / reopen / open / duration");
    expect(new Set(names).size).toBe(readings.length - 1);
  });

  it("takes calls and bandwidth for rates", () => {
    const rates = runOf(["call", "throughput", "measured"], [null, "bandwidth", "measured"]);
    const files = githubActionBenchmark(followedReadings(rates));
    expect(files["bigger-is-better.json"].map(({ unit }) => unit)).toEqual(["calls/s", "bytes/s"]);
  });
});

describe("Bencher", () => {
  it("has every reading in version 1's shape, with times in nanoseconds", () => {
    const benchmarks = bencherMetrics(readings);
    const variant = z.strictObject({
      measures: z.record(z.string(), z.record(z.string(), z.number())),
    });
    z.record(z.string(), z.tuple([variant])).parse(benchmarks);
    const { latency, throughput } = benchmarks["demo / lsm / append"][0].measures;
    expect(latency.value / 1e6).toBeCloseTo(2, 1);
    expect(throughput.lower_value).toBeCloseTo(776.7, 0);
    expect(throughput.upper_value).toBeCloseTo(1279, 0);
    expect(benchmarks["demo / lsm / reopen / open"][0].measures.latency.value).toBe(3e6);
    expect(
      Object.values(benchmarks).flatMap(([{ measures }]) => Object.keys(measures)),
    ).toHaveLength(readings.length);
  });

  it("keeps long names within its limit, and apart", () => {
    const long = ["a", "b"].map((end) => ({ ...readings[0], phase: "é".repeat(600) + end }));
    const lengths = Object.keys(bencherMetrics(long)).map((name) => Buffer.byteLength(name));
    expect(lengths).toHaveLength(2);
    expect(Math.max(...lengths)).toBeLessThanOrEqual(1024);
  });
});

describe("combined CSV", () => {
  it("has a row for each reading, and a column for each swept parameter", () => {
    const point = runOf([null, "bandwidth", "measured"]);
    point.workloads[0].parameters = { sync: false };
    point.sweep = { axes: [{ name: "sync" }] };
    expect(readingsCsv(point, readingsOf(point))).toBe(
      "workload,engine,device,phase,operation,metric,value,unit,source,interval_low,interval_high,trials,marks,sync\n" +
        "demo,btree,real,append,,bandwidth,5,bytes/s,measured,,,1,,false\n",
    );
  });

  it("gives a spreadsheet no formula", () => {
    const awkward = inventAwkwardRun();
    expect(readingsCsv(awkward, readingsOf(awkward)).split("\n")[1]).toMatch(/^"'=/);
  });
});
