// Simulated against measured time, for every design on work that no figure was fitted to.

import { geometricMean, median } from "simple-statistics";
import { type PhaseSummary, valueIn } from "../../../results/phase-summary.ts";
import type { PhaseResult } from "../../../results/run.ts";
import { engineMs, type Workloads } from "./engine-trials.ts";

const DURABLE_PHASES = { atEnd: "append, sync at the end", each: "sync every batch" };
const SEGMENTS = { segmentBytes: "8MiB" };

/** Its values, batches, partitions, segments, syncs and caches all differ from those that were fitted on. */
export const UNSEEN: Workloads = {
  unseen: {
    partitions: 4,
    valueBytes: 250,
    batch: 40,
    engineOptions: { "segmented-log": SEGMENTS, "hash-index": SEGMENTS },
    phases: [
      { name: DURABLE_PHASES.atEnd, produce: 400_000 },
      { name: "cold lookups", cache: "cold", lookup: { by: "offset", count: 1500 } },
      { name: "cold scan", cache: "cold", consume: true },
      { name: "warm lookups", lookup: { by: "offset", count: 20_000 } },
      { name: "append pairs of records", produce: { records: 60_000, batch: 2 } },
      { name: DURABLE_PHASES.each, sync: "batch", produce: 12_000 },
      { name: "retention", retention: { keep: "30%", steps: 3 } },
    ],
  },
};

interface Times {
  engine: string;
  workload: string;
  measuredMs: number;
  predictedMs: number;
}

export interface Validation {
  rounds: number;
  /** An `error` is the predicted time over the measured, less 1. */
  predictions: (Times & { error: number })[];
  /** Of the errors without their signs: all of them, and those of the appends that are about syncs. */
  medianError: number;
  durableError: number;
}

export function validate(
  measured: readonly PhaseSummary[],
  simulated: readonly PhaseSummary[],
): Validation {
  const timeMs = (result: PhaseResult) =>
    engineMs(result) + (valueIn(result, null, "final_sync_time") ?? 0);
  const times = measured[0]!.engines.flatMap((engine) =>
    measured.map((summary, at) => ({
      engine,
      workload: summary.phase.name,
      measuredMs: geometricMean(summary.results(engine).map(timeMs)),
      predictedMs: timeMs(simulated[at]!.results(engine)[0]!),
    })),
  );
  return errorsOf(times, measured[0]!.workload.repeat);
}

export function errorsOf(times: readonly Times[], rounds: number): Validation {
  const predictions = times.map((each) => ({
    ...each,
    error: each.predictedMs / each.measuredMs - 1,
  }));
  const medianOf = (some: typeof predictions) => median(some.map(({ error }) => Math.abs(error)));
  const durable = predictions.filter(({ workload }) =>
    Object.values(DURABLE_PHASES).includes(workload),
  );
  return {
    rounds,
    predictions,
    medianError: medianOf(predictions),
    durableError: medianOf(durable),
  };
}
