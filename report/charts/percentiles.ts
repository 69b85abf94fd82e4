// Latency by percentile on a "nines" axis, where 90%, 99% and 99.9% stand equally far apart.

import { formatCount, formatMicroseconds } from "../../results/format.ts";
import { LatencyHistogram } from "../../results/histogram.ts";
import type { Operation } from "../../results/metrics.ts";
import type { PhaseSummary } from "../../results/phase-summary.ts";
import type { StyledEngine } from "../engine-style.ts";
import { marksOf, sourceLabel } from "../caveats.ts";
import { type Figure, figure, subjectOf } from "./figure.ts";
import { logScale, position } from "./scales.ts";
import { plotWidth, seriesLayers, seriesName, verticalAxis } from "./lines.ts";

const MEDIAN = Math.log10(2);
const STEPS_PER_NINE = 4;
const MOST_NINES = 6;

const WHAT_IS_TIMED: Partial<Record<Operation, string>> = {
  append: "The time to append one batch.",
  scan: "The time of one fetch.",
  retention: "The time of one deletion.",
  "end-to-end": "From when a record was due until it was consumed.",
};

/** Null if no engine has the samples for even a median. */
export function percentileFigure(
  summary: PhaseSummary,
  operation: Operation,
  title: string,
  allEngines: readonly StyledEngine[],
): Figure | null {
  const engines = allEngines.filter(({ id }) => summary.latency(id, operation)?.resolves(50));
  if (engines.length === 0) return null;
  const rows = engines.flatMap((engine) => {
    const merged = summary.latency(engine.id, operation)!;
    const trials = summary
      .results(engine.id)
      .flatMap(({ latencies }) => latencies.filter((entry) => entry.operation === operation))
      .map(({ latency }) => LatencyHistogram.merge([latency]));
    return curve(merged).map((row) => ({
      ...row,
      engine: seriesName(engine),
      tip: [engine.label, ...tipOf(percentAt(row.nines), merged, trials)],
    }));
  });

  const high = Math.max(1, ...rows.map(({ nines }) => nines));
  const ticks = [MEDIAN, ...Array.from({ length: Math.floor(high) }, (_, index) => index + 1)];
  const nines = { type: "linear" as const, low: MEDIAN - 0.08, high: high + 0.08, ticks };
  const latencies = logScale(rows.flatMap(({ microseconds }) => microseconds ?? []));
  const source = summary.source(engines[0]!.id, operation, "latency_p50") ?? "measured";
  const isSearch = summary.phase.load === "search";
  const heading = {
    title,
    subtitle: `${sourceLabel([summary.workload.device.name], [source])} · ${isSearch ? "not comparable" : "lower is better"} · all trials merged`,
    caption: [
      WHAT_IS_TIMED[operation] ?? "",
      isSearch ? "Each engine ran at its own rate." : "",
      "A line ends where its samples run out.",
      ...marksOf(summary, engines),
    ].join(" "),
  };
  const data = engines.flatMap(({ id }) => {
    const histogram = summary.latency(id, operation)!;
    return curve(histogram).map(({ nines, microseconds }) => ({
      ...subjectOf(summary, id, operation),
      percentile: percentAt(nines),
      metric: "latency",
      value: microseconds ?? 0,
      unit: "us",
      source: summary.source(id, operation, "latency_p50") ?? source,
      samples: histogram.count,
    }));
  });
  return figure(heading, engines, data, (room) => ({
    width: plotWidth(room),
    height: room.isSlide ? 160 : 190,
    data: { values: rows },
    encoding: {
      x: position("nines", nines, (value) => String(percentAt(value)), "percentile (%)"),
      y: verticalAxis(
        position("microseconds", latencies, formatMicroseconds, "latency, log scale"),
      ),
    },
    layer: seriesLayers(engines, room),
  }));
}

function curve(histogram: LatencyHistogram) {
  const steps = Array.from(
    { length: MOST_NINES * STEPS_PER_NINE - 1 },
    (_, index) => (index + 2) / STEPS_PER_NINE,
  );
  const resolved = [MEDIAN, ...steps].filter((nines) => histogram.resolves(percentAt(nines)));
  return resolved.map((nines, index) => {
    const microseconds = histogram.percentileMicroseconds(percentAt(nines));
    return {
      nines,
      // A log scale has no place for a latency too short for the clock.
      microseconds: microseconds > 0 ? microseconds : null,
      isMarked: index === 0 || index === resolved.length - 1 || Number.isInteger(nines),
    };
  });
}

/** A percentile of merged samples has no 95% interval. The range of the single trials stands for one. */
function tipOf(percent: number, merged: LatencyHistogram, trials: LatencyHistogram[]): string[] {
  const value = formatMicroseconds(merged.percentileMicroseconds(percent));
  const each = trials.map((trial) => trial.percentileMicroseconds(percent));
  const range = [Math.min(...each), Math.max(...each)].map(formatMicroseconds).join(" to ");
  const hasRange = trials.length > 1 && trials.every((trial) => trial.resolves(percent));
  return [
    `${value} (p${percent} latency, of ${formatCount(merged.count)} samples)`,
    hasRange
      ? `Range of the ${trials.length} trials: ${range}`
      : `No interval (${trials.length > 1 ? "too few samples in each trial" : "1 trial"})`,
  ];
}

/** Two nines are 99. */
function percentAt(nines: number): number {
  return Number((100 - 100 * 10 ** -nines).toFixed(Math.max(0, Math.ceil(nines) - 1)));
}
