// A run with its trials combined: one value for each workload, engine, phase, operation and metric.

import type { Quantity } from "./metrics.ts";
import { type Combined, type PhaseSummary, summarize } from "./phase-summary.ts";
import {
  hasReachedEnd,
  type PhaseMark,
  type Run,
  type RunEngine,
  type RunWorkload,
} from "./run.ts";

export interface Reading extends Quantity, Combined {
  workload: RunWorkload;
  engine: RunEngine;
  phase: string;
  marks: PhaseMark[];
  /** False once a clock has had a say in how much the phase did. */
  isFixedWork: boolean;
}

/** A percentile with too few samples is left out. */
export function readingsOf(run: Run): Reading[] {
  return summarize(run).flatMap((summary) =>
    run.engines.flatMap((engine) => readingsIn(summary, engine)),
  );
}

function readingsIn(summary: PhaseSummary, engine: RunEngine): Reading[] {
  const measurements = summary.results(engine.id).flatMap((result) => result.measurements);
  const distinct = new Map(measurements.map((one) => [`${one.operation} ${one.metric}`, one]));
  const found = [...distinct.values()].flatMap(({ operation, metric }) => {
    const combined = summary.read(engine.id, operation, metric);
    return combined === null ? [] : { operation, metric, ...combined };
  });
  const shared = {
    workload: summary.workload,
    engine,
    phase: summary.phase.name,
    marks: summary.marks(engine.id),
    isFixedWork: found.some(({ source }) => source === "counted"),
  };
  return found.map((each) => ({ ...shared, ...each }));
}

/**
 * How programs are told which workload something is about; null is all of them. The stored name has
 * the point and the device in it, where they get each in a field of its own.
 */
export function subjectOf({ workloads }: Run, storedName: string | null) {
  const workload = workloads.find(({ name }) => name === storedName);
  return {
    workload: workload?.baseName ?? storedName,
    parameters: { ...workload?.parameters },
    device: workload?.device.name ?? null,
  };
}

/** What a reader of the readings should know that they lack, a sentence each. */
export function shortfallsOf(run: Run): string[] {
  const { trials } = run;
  const failed = trials.filter((trial) => trial.status === "failed");
  const engines = [...new Set(failed.map(({ engine }) => engine))].join(", ");
  return [
    ...(hasReachedEnd(run) ? [] : ["The run did not finish: only its finished trials count."]),
    ...(failed.length === 0
      ? []
      : [`${failed.length} of ${trials.length} trials failed (${engines}) and gave no numbers.`]),
  ];
}
