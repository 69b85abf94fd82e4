// What `loglab run --json` prints: the trials already combined. `run.json` has each one.

import { type Metric, type Operation, unitOf } from "../../results/metrics.ts";
import { type PhaseSummary, summarize } from "../../results/phase-summary.ts";
import type { Run } from "../../results/run.ts";

export function runJson(run: Run, folder: string, report: string) {
  return {
    status: run.status,
    folder,
    report,
    results: summarize(run).flatMap((summary) =>
      summary.engines.flatMap((engine) => resultsOf(summary, engine)),
    ),
    unfinished: run.trials
      .filter(({ status }) => status !== "ok")
      .map(({ workload, engine, number, status, reason }) => ({
        workload,
        engine,
        trial: number,
        status,
        reason,
      })),
    warnings: run.warnings,
  };
}

function resultsOf(summary: PhaseSummary, engine: string) {
  const measurements = summary.results(engine).flatMap((result) => result.measurements);
  const distinct = new Map(measurements.map((each) => [`${each.operation} ${each.metric}`, each]));
  return Array.from(distinct.values(), ({ operation, metric }) => {
    const estimate = summary.estimate(engine, operation, metric)!;
    const merged = mergedLatency(summary, engine, operation, metric);
    return {
      workload: summary.workload.name,
      engine,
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

const PERCENTILES: Partial<Record<Metric, ["latency" | "service", number]>> = {
  latency_p50: ["latency", 50],
  latency_p99: ["latency", 99],
  latency_p999: ["latency", 99.9],
  latency_max: ["latency", 100],
  service_p50: ["service", 50],
  service_p99: ["service", 99],
};

function mergedLatency(
  summary: PhaseSummary,
  engine: string,
  operation: Operation | null,
  metric: Metric,
): number | null {
  const percentile = PERCENTILES[metric];
  if (percentile === undefined || operation === null) return null;
  const [kind, percent] = percentile;
  return summary.latency(engine, operation, kind)?.percentileMicroseconds(percent) ?? null;
}
