// A run's readings as other tools take them: Bencher, and github-action-benchmark.

import { createHash } from "node:crypto";
import { ROLES } from "../comparison/metric-roles.ts";
import { unitOf } from "../metrics.ts";
import type { Reading } from "../phase-summary.ts";
import { benchmarkName } from "./followed.ts";

/** Bencher refuses a whole report over one name that is longer. */
const LONGEST_NAME_BYTES = 1024;

/** Bencher's built-in `latency` is in nanoseconds, and our other times follow it. */
const NANOSECONDS: Record<string, number> = { us: 1e3, ms: 1e6 };

type Measures = Record<string, { value: number; lower_value?: number; upper_value?: number }>;

/** One variant without parameters, which is also where Bencher keeps the results of version 0. */
type Benchmarks = Record<string, [{ measures: Measures }]>;

/** The Bencher Metric Format, version 1: benchmarks, each with a list of variants and their measures. */
export function bencherMetrics(readings: readonly Reading[]): Benchmarks {
  const benchmarks: Benchmarks = {};
  for (const reading of readings) {
    const { operation, metric, value, interval } = reading;
    const factor = NANOSECONDS[unitOf(metric, operation)] ?? 1;
    const [{ measures }] = (benchmarks[shortened(benchmarkName(reading))] ??= [{ measures: {} }]);
    measures[slugOf(reading)] = {
      value: value * factor,
      ...(interval && { lower_value: interval.low * factor, upper_value: interval.high * factor }),
    };
  }
  return benchmarks;
}

function slugOf({ operation, metric }: Reading): string {
  const isLatency = metric === (operation === "open" ? "duration" : "latency_p50");
  return isLatency ? "latency" : metric.replaceAll("_", "-");
}

function shortened(name: string): string {
  if (Buffer.byteLength(name) <= LONGEST_NAME_BYTES) return name;
  const hash = ` ${createHash("sha256").update(name).digest("hex").slice(0, 12)}`;
  const room = new Uint8Array(LONGEST_NAME_BYTES - hash.length);
  return name.slice(0, new TextEncoder().encodeInto(name, room).read) + hash;
}

/** The input of github-action-benchmark's tools `customBiggerIsBetter` and `customSmallerIsBetter`. */
interface Benchmark {
  name: string;
  unit: string;
  value: number;
  range?: string;
  extra: string;
}

/** By file name. The action takes one direction for a whole file. */
export function githubActionBenchmark(readings: readonly Reading[]): Record<string, Benchmark[]> {
  const where = (better: "higher" | "lower") =>
    readings.filter(({ metric }) => ROLES[metric].better === better).map(benchmarkOf);
  return { "bigger-is-better.json": where("higher"), "smaller-is-better.json": where("lower") };
}

function benchmarkOf(reading: Reading): Benchmark {
  const { operation, metric, value, interval, trials, source, marks } = reading;
  const rounded = (bound: number) => Number(bound.toPrecision(4));
  const isSpread = interval !== null && interval.low < interval.high;
  return {
    name: `${benchmarkName(reading)} / ${metric}`,
    unit: unitOf(metric, operation),
    value,
    // The action shows this as it is. Our interval is not symmetric, so "±" would misstate it.
    ...(isSpread && { range: `${rounded(interval.low)} to ${rounded(interval.high)}` }),
    extra: [source, trials === 1 ? "1 trial" : `${trials} trials`, ...marks].join(", "),
  };
}
