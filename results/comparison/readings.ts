// One side's trials, turned from phases of measurements into a series of values for each metric.

import { mean } from "simple-statistics";
import { grouped } from "../grouped.ts";
import { LatencyHistogram } from "../histogram.ts";
import { type Metric, type Operation, PERCENTILES } from "../metrics.ts";
import type { Measurement, PhaseResult, Trial } from "../run.ts";
import type { ByTrial } from "../statistics.ts";
import { ROLES } from "./metric-roles.ts";

/** Stands where a phase's name would, for the counts from making a store to closing it. */
export const WHOLE_TRIAL = "(whole trial)";

export interface Reading {
  phase: string;
  operation: Operation | null;
  metric: Metric;
  /** One for each trial that has it. */
  values: ByTrial;
  /** The trials together. */
  value: number;
  /** Why another trial might give another value, or null if it is exact. */
  doubt: "measured" | "clock" | "varied" | null;
  /** Counted from outside the engine, in a few untimed passes. */
  isObserved?: boolean;
}

/** By `readingKey`. */
export type Readings = Map<string, Reading>;

export function readingKey(reading: Pick<Reading, "phase" | "operation" | "metric">): string {
  return JSON.stringify([reading.phase, reading.operation, reading.metric]);
}

export function readingsOf(trials: readonly Pick<Trial, "number" | "phases">[]): Readings {
  const measured = trials.flatMap(({ number, phases }) =>
    phases.flatMap((phase) =>
      phase.measurements.map((measurement) => ({ number, phase, measurement })),
    ),
  );
  const byKey = grouped(measured, ({ phase, measurement }) =>
    readingKey({ ...measurement, phase: phase.name }),
  );
  const readings: Readings = new Map();
  for (const [key, all] of byKey) {
    const { operation, metric, value: first } = all[0]!.measurement;
    const phases = all.map(({ phase }) => phase);
    const values = new Map(all.map(({ number, measurement }) => [number, measurement.value]));
    const doubt = all.map((each) => doubtAbout(each.measurement, each.phase)).find(Boolean);
    const hasVaried = all.some(({ measurement }) => measurement.value !== first);
    readings.set(key, {
      phase: phases[0]!.name,
      operation,
      metric,
      values,
      // Only what is shown is merged, since that is slow.
      get value() {
        return mergedPercentile(phases, operation, metric) ?? centerOf([...values.values()]);
      },
      doubt: doubt ?? (hasVaried ? "varied" : null),
    });
  }
  return readings;
}

/** As in `estimate`, without the cost of an interval. */
export function centerOf(values: number[]): number {
  if (values.every((value) => value === values[0])) return values[0]!;
  return values.every((value) => value > 0) ? Math.exp(mean(values.map(Math.log))) : mean(values);
}

/** A virtual clock repeats, but where it ends a phase the faster engine does more work. */
function doubtAbout({ metric, source }: Measurement, phase: PhaseResult): Reading["doubt"] {
  if (source !== "simulated") return source === "counted" ? null : "measured";
  const hadASay = phase.measurements.some(
    (other) => other.metric === "live_bytes" && other.source !== "counted",
  );
  return hadASay && ROLES[metric].kind !== "timing" ? "clock" : null;
}

function mergedPercentile(phases: PhaseResult[], operation: Operation | null, metric: Metric) {
  const percentile = PERCENTILES[metric];
  if (percentile === undefined || phases.length === 1) return null;
  const parts = phases.flatMap(
    ({ latencies }) =>
      latencies.find((each) => each.operation === operation)?.[percentile.kind] ?? [],
  );
  if (parts.length === 0) return null;
  const merged = LatencyHistogram.merge(parts);
  const { percent } = percentile;
  return percent === 100 ? merged.maxMicroseconds : merged.percentileMicroseconds(percent);
}
