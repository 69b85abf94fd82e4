// Makes one phase of what the worker threads did side by side.

import { LatencyHistogram, type StoredHistogram } from "../../../results/histogram.ts";
import type { Metric } from "../../../results/metrics.ts";
import type { Figures } from "../phases/gauges.ts";
import { entriesOf, type OperationTally, type PhaseTally } from "../phases/tally.ts";
import { mergeTimelines } from "./merge-timelines.ts";

export function mergeTallies(tallies: readonly PhaseTally[]): PhaseTally {
  const first = tallies[0]!;
  const longest = (pick: (times: PhaseTally["times"]) => number | null) =>
    Math.max(...tallies.map(({ times }) => pick(times) ?? 0));
  const total = (name: keyof PhaseTally["work"]) => sum(tallies.map(({ work }) => work[name]));
  return {
    ...first,
    isRepeatable: tallies.every(({ isRepeatable }) => isRepeatable),
    marks: [...new Set(tallies.flatMap(({ marks }) => marks))],
    times: {
      elapsedMs: longest((times) => times.elapsedMs),
      deferredMs: longest((times) => times.deferredMs),
      finalSyncMs: first.times.finalSyncMs === null ? null : longest((times) => times.finalSyncMs),
    },
    work: {
      appendedBytes: total("appendedBytes"),
      readBytes: total("readBytes"),
      engineMs: total("engineMs"),
      busyMs: total("busyMs"),
      idleCpuMs: total("idleCpuMs"),
    },
    operations: mergeOperations(tallies.flatMap(({ operations }) => operations)),
    counted: mergeFigures(
      tallies.map(({ counted }) => counted),
      () => false,
    ),
    observed: mergeFigures(
      tallies.map(({ observed }) => observed),
      (metric) => first.isProcessWide || metric === "pipe_time",
    ),
    timeline: mergeTimelines(tallies.map(({ timeline }) => timeline)),
    // Only the engine knows which of its figures add up, so each is that of the average worker.
    details: Object.fromEntries(
      Object.keys(first.details).map((name) => [
        name,
        sum(tallies.map(({ details }) => details[name] ?? 0)) / tallies.length,
      ]),
    ),
  };
}

function mergeOperations(all: OperationTally[]): OperationTally[] {
  return [...new Set(all.map(({ operation }) => operation))].map((operation) => {
    const parts = all.filter((part) => part.operation === operation);
    const services = parts.flatMap(({ service }) => service ?? []);
    return {
      operation,
      completed: sum(parts.map(({ completed }) => completed)),
      operations: sum(parts.map(({ operations }) => operations)),
      missed: sum(parts.map(({ missed }) => missed)),
      latency: merged(parts.map(({ latency }) => latency)),
      service: services.length === 0 ? null : merged(services),
    };
  });
}

/** `overlaps` tells the metrics that each worker sees whole, so that adding would count them twice. */
function mergeFigures(parts: Figures[], overlaps: (metric: Metric) => boolean): Figures {
  const figures: Figures = {};
  for (const [metric, value] of parts.flatMap(entriesOf)) {
    const known = figures[metric] ?? 0;
    figures[metric] = overlaps(metric) ? Math.max(known, value) : known + value;
  }
  return figures;
}

function merged(histograms: StoredHistogram[]): StoredHistogram {
  return LatencyHistogram.merge(histograms).store();
}

function sum(values: number[]): number {
  return values.reduce((total, value) => total + value, 0);
}
