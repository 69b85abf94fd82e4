// What `loglab run --json` prints: the trials already combined. `run.json` has each one.

import { absentShards } from "../../results/merge.ts";
import { unitOf } from "../../results/metrics.ts";
import { type Reading, readingsOf, subjectOf } from "../../results/phase-summary.ts";
import type { Run } from "../../results/run.ts";

export function runJson(run: Run, folder: string, report: string) {
  return {
    status: run.status,
    folder,
    report,
    results: readingsOf(run).map(resultOf),
    unfinished: run.trials
      .filter(({ status }) => status !== "ok")
      .map(({ workload, engine, number, status, reason }) => ({
        ...subjectOf(run, workload),
        engine,
        trial: number,
        status,
        reason,
      })),
    ...(run.sweep && {
      shards: { present: run.sweep.shards.map(({ index }) => index), ...absentShards(run) },
    }),
    warnings: run.warnings.map((warning) => ({ ...warning, ...subjectOf(run, warning.workload) })),
  };
}

function resultOf(reading: Reading) {
  const { workload, engine, phase, operation, metric, value, interval, trials, source } = reading;
  return {
    workload: workload.baseName,
    parameters: workload.parameters,
    device: workload.device.name,
    engine: engine.id,
    phase,
    operation,
    metric,
    value,
    interval,
    trials,
    unit: unitOf(metric, operation),
    source,
  };
}
