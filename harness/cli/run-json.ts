// What `loglab run --json` prints: the trials already combined. `run.json` has each one.

import { absentShards } from "../../results/merge.ts";
import { type Metric, type Operation, PERCENTILES, unitOf } from "../../results/metrics.ts";
import { type PhaseSummary, summarize } from "../../results/phase-summary.ts";
import type { Run } from "../../results/run.ts";

export function runJson(run: Run, folder: string, report: string) {
  return {
    status: run.status,
    folder,
    report,
    results: summarize(run).flatMap((summary) =>
      summary.engines.flatMap((engine) => resultsOf(summary, engine, run.sweep !== null)),
    ),
    unfinished: run.trials
      .filter(({ status }) => status !== "ok")
      .map(({ workload, engine, device, number, status, reason }) => ({
        workload,
        engine,
        device,
        trial: number,
        status,
        reason,
      })),
    ...(run.sweep && {
      shards: { present: run.sweep.shards.map(({ index }) => index), ...absentShards(run) },
    }),
    warnings: run.warnings,
  };
}

function resultsOf(summary: PhaseSummary, engine: string, isSweep: boolean) {
  const measurements = summary.results(engine).flatMap((result) => result.measurements);
  const distinct = new Map(measurements.map((each) => [`${each.operation} ${each.metric}`, each]));
  return Array.from(distinct.values(), ({ operation, metric }) => {
    const estimate = summary.estimate(engine, operation, metric)!;
    const merged = mergedLatency(summary, engine, operation, metric);
    return {
      workload: summary.workload.baseName,
      engine,
      device: summary.workload.device.name,
      ...(isSweep && { parameters: summary.workload.parameters }),
      phase: summary.phase.name,
      operation,
      metric,
      value: merged ?? estimate.value,
      interval: merged === null ? estimate.interval : null,
      trials: estimate.trials,
      unit: unitOf(metric, operation),
      source: summary.source(engine, operation, metric),
    };
  });
}

function mergedLatency(
  summary: PhaseSummary,
  engine: string,
  operation: Operation | null,
  metric: Metric,
): number | null {
  const percentile = PERCENTILES[metric];
  if (percentile === undefined || operation === null) return null;
  const { kind, percent } = percentile;
  return summary.latency(engine, operation, kind)?.percentileMicroseconds(percent) ?? null;
}
