// The Bencher Metric Format, version 1: benchmarks, each with a list of variants and their measures.

import { createHash } from "node:crypto";
import { unitOf } from "../metrics.ts";
import { benchmarkName } from "./names.ts";
import type { Reading } from "../readings.ts";

/** Bencher refuses a whole report over one name that is longer. */
const LONGEST_NAME_BYTES = 1024;

/** Bencher's built-in `latency` is in nanoseconds, and our other times follow it. */
const NANOSECONDS: Record<string, number> = { us: 1e3, ms: 1e6 };

type Measures = Record<string, { value: number; lower_value?: number; upper_value?: number }>;

/** One variant without parameters, which is also where Bencher keeps the results of version 0. */
type Benchmarks = Record<string, [{ measures: Measures }]>;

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
