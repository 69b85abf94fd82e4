import type { Measurement, PhaseResult } from "../../../results/run.ts";

/** A phase that is only a few readings of a clock, with no latencies and no course over time. */
export function timedPhase(
  name: string,
  elapsedMs: number,
  readings: Omit<Measurement, "source">[],
): PhaseResult {
  return {
    name,
    elapsedMs,
    marks: [],
    measurements: readings.map((reading) => ({ ...reading, source: "measured" })),
    latencies: [],
    timeline: { intervalMs: elapsedMs, operations: [], events: {}, consumerLag: [] },
    io: null,
    details: {},
  };
}
