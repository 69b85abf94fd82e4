// Each design's prices for its own work. What the real disk took beyond a simulation without any
// such prices is processor time, and is shared out among the calls, records and bytes of each phase.

import { geometricMean, sum } from "simple-statistics";
import type { Metric, Operation } from "../../../results/metrics.ts";
import { type PhaseSummary, valueIn } from "../../../results/phase-summary.ts";
import type { PhaseResult } from "../../../results/run.ts";
import { clampCost } from "../../devices/load-profile.ts";
import {
  LEAST_CALL_MS,
  NO_COSTS,
  type ProcessorCosts,
  type Work,
  WORK_NAMES,
} from "../../devices/processor.ts";
import { engineMs, type Workloads } from "./engine-trials.ts";

const FITTING_PASSES = 5000;

/** No segment fills, so retention frees no file of the logs, and what is left of it is their own work. */
function fitting(valueBytes: number, records: number, batch: number) {
  return {
    partitions: 2,
    valueBytes,
    phases: [
      { name: "batches", produce: { records, batch } },
      { name: "lookups", lookup: { by: "offset", count: 15_000 } },
      { name: "popular lookups", lookup: { by: "offset", count: 15_000, access: "recent" } },
      { name: "time lookups", lookup: { by: "time", count: 10_000 } },
      { name: "scan", consume: true },
      { name: "single records", produce: { records: 30_000, batch: 1 } },
      { name: "retention", retention: { keep: "60%", steps: 1 } },
    ],
  };
}

/** Small and large records, in small and large batches, tell the prices apart. Both outgrow the cache. */
export const FITTING: Workloads = {
  "small records": fitting(60, 700_000, 50),
  "large records": fitting(1000, 70_000, 25),
};

/** One phase: how much it had of each kind of work, and its time. */
export interface Sample {
  work: Record<Work, number>;
  measuredMs: number;
  processorMs: number;
}

/** `unpriced` are the same phases, simulated with no processor costs. */
export function fitProcessor(
  measured: readonly PhaseSummary[],
  unpriced: readonly PhaseSummary[],
): Record<string, ProcessorCosts> {
  const samplesOf = (engine: string) =>
    measured.map((summary, at): Sample => {
      const simulated = unpriced[at]!.results(engine)[0]!;
      const calls = sum(simulated.latencies.map(({ latency }) => latency.count));
      const ioMs = simulated.elapsedMs - calls * LEAST_CALL_MS;
      const measuredMs = geometricMean(summary.results(engine).map(engineMs));
      return { work: workIn(simulated), measuredMs, processorMs: measuredMs - ioMs };
    });
  return Object.fromEntries(measured[0]!.engines.map((id) => [id, fitCosts(samplesOf(id))]));
}

function workIn(result: PhaseResult): Sample["work"] {
  const count = (operation: Operation | null, metric: Metric) =>
    valueIn(result, operation, metric) ?? 0;
  const records = (operation: Operation) =>
    (count(operation, "throughput") * result.elapsedMs) / 1000;
  return {
    append: count("append", "operations"),
    appendedRecord: records("append"),
    read: count("offset-lookup", "operations") + count("scan", "operations"),
    readRecord: records("offset-lookup") + records("scan"),
    timeLookup: count("time-lookup", "operations"),
    deletedRecord: records("retention"),
    fileRead: count(null, "read_calls"),
    readKiB: count(null, "bytes_read") / 1024,
    writtenKiB: count(null, "bytes_written") / 1024,
  };
}

/** Least squares on relative errors, with no price below 0: each in turn is set to its best value. */
export function fitCosts(samples: readonly Sample[]): ProcessorCosts {
  const costs = { ...NO_COSTS };
  const weighted = (term: (sample: Sample) => number) =>
    sum(samples.map((sample) => term(sample) / sample.measuredMs ** 2));
  const unexplainedMs = ({ work, processorMs }: Sample) =>
    processorMs - sum(WORK_NAMES.map((name) => work[name] * costs[name]));
  for (let pass = 0; pass < FITTING_PASSES; pass++) {
    for (const name of WORK_NAMES) {
      const weight = weighted(({ work }) => work[name] ** 2);
      const change = weighted((sample) => sample.work[name] * unexplainedMs(sample)) / weight;
      if (weight > 0) costs[name] = Math.max(0, costs[name] + change);
    }
  }
  for (const name of WORK_NAMES) costs[name] = clampCost(costs[name]);
  return costs;
}
