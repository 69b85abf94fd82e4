// A phase as it unfolded: throughput, worst latency, consumer lag and the engines' own events, one
// above the other on one time axis, so that a stall can be traced to its cause.

import { formatCount, formatMicroseconds } from "../../results/format.ts";
import { type Operation, unitOf } from "../../results/metrics.ts";
import type { PhaseSummary } from "../../results/phase-summary.ts";
import type { PhaseResult } from "../../results/run.ts";
import type { StyledEngine } from "../engine-style.ts";
import {
  type Figure,
  figure,
  GUTTER,
  MUTED,
  type Panel,
  PLOT_WIDTH,
  seriesChannels,
  seriesLayers,
  verticalAxis,
} from "./figure.ts";
import { linearScale, logScale, needsLog, pixels, position } from "./scales.ts";

/** Splits and evictions are too many to mark, and a move costs nothing. */
const MARKED_EVENTS = ["roll", "flush", "compaction", "checkpoint", "deletion"];
const LANE_HEIGHT = 11;
const MARKS_PER_LINE = 4;

interface Trace {
  engine: StyledEngine;
  result: PhaseResult;
}

interface Quantity {
  title: string;
  format: (value: number) => string;
  values: (result: PhaseResult) => (number | null)[];
}

type TimeChannel = ReturnType<typeof position>;

/** Null if the phase was too short for any engine to draw a line. */
export function timelineFigure(
  summary: PhaseSummary,
  operation: Operation,
  title: string,
  allEngines: readonly StyledEngine[],
): Figure | null {
  const seriesIn = (result: PhaseResult) =>
    result.timeline.operations.find((series) => series.operation === operation);
  const traces = allEngines.flatMap((engine) => {
    const result = summary.typicalResult(engine.id);
    return result !== null && seriesIn(result) ? [{ engine, result }] : [];
  });
  if (!traces.some(({ result }) => seriesIn(result)!.completed.length > 1)) return null;

  const quantities: Quantity[] = [
    {
      title: `throughput, ${unitOf("throughput", operation)}`,
      format: formatCount,
      values: (result) => seriesIn(result)!.completed.map((count, i) => rate(result, count, i)),
    },
    {
      title: "worst latency in each interval",
      format: formatMicroseconds,
      values: (result) => seriesIn(result)!.maxLatencyMicroseconds,
    },
    {
      title: "consumer lag, records",
      format: formatCount,
      values: (result) => result.timeline.consumerLag,
    },
  ];
  const drawn = quantities.filter(({ values }) =>
    traces.some(({ result }) => values(result).some(Boolean)),
  );
  if (drawn.length === 0) return null;

  const scale = linearScale(Math.max(...traces.map(({ result }) => result.elapsedMs)));
  const time = position("ms", scale, formatMilliseconds, "time since the phase began");
  const bareTime = { ...time, axis: { ...time.axis, labels: false, title: null } };
  const events = eventPanel(traces, time);
  const panels = drawn.map((quantity, index) => {
    const isLast = events === null && index === drawn.length - 1;
    return linePanel(traces, quantity, isLast ? time : bareTime, index === 0);
  });
  const source = summary.source(traces[0]!.engine.id, operation, "throughput") ?? "measured";
  const heading = {
    title,
    subtitle: `${source} · each engine's trial of median length`,
    caption: "A line ends when its engine finished; a gap is an interval with no data.",
  };
  const engines = traces.map(({ engine }) => engine);
  return figure(heading, engines, { vconcat: events === null ? panels : [...panels, events] });
}

function linePanel(traces: Trace[], quantity: Quantity, x: TimeChannel, isFirst: boolean): Panel {
  const { title, format, values } = quantity;
  const all = traces.flatMap(({ result }) => values(result)).filter((value) => value !== null);
  const scale = needsLog(all) ? logScale(all) : linearScale(Math.max(...all) * 1.05);
  const rows = traces.flatMap(({ engine, result }) =>
    values(result).map((value, index, series) => {
      const stride = Math.ceil(series.length / MARKS_PER_LINE);
      // A point between two gaps has no line to show it.
      const isAlone = (series[index - 1] ?? series[index + 1] ?? null) === null;
      return {
        engine: engine.label,
        ms: middleOf(result, index),
        value,
        isMarked: isAlone || index % stride === Math.floor(stride / 2),
        amount: value === null ? null : format(value),
      };
    }),
  );
  const axisTitle = scale.type === "log" ? `${title}, log scale` : title;
  const engines = traces.map(({ engine }) => engine);
  const tooltip = [{ field: "engine" }, { field: "ms" }, { field: "amount", title }];
  return {
    width: PLOT_WIDTH,
    height: 72,
    data: { values: rows },
    encoding: { x, y: verticalAxis(position("value", scale, format, axisTitle)), tooltip },
    layer: seriesLayers(engines, isFirst),
  };
}

/** A lane for each kind of event in each engine. Null if there were none. */
function eventPanel(traces: Trace[], x: TimeChannel): Panel | null {
  const lanes = MARKED_EVENTS.flatMap((event) =>
    traces
      .map((trace) => ({ ...trace, event, counts: trace.result.timeline.events[event] ?? [] }))
      .filter(({ counts }) => counts.some((count) => count > 0)),
  ).map((lane, index) => ({ ...lane, y: (index + 0.5) * LANE_HEIGHT }));
  if (lanes.length === 0) return null;
  const rows = lanes.flatMap(({ engine, result, event, counts, y }) =>
    counts
      .map((count, index) => ({
        engine: engine.label,
        event,
        count,
        ms: middleOf(result, index),
        y,
      }))
      .filter(({ count }) => count > 0),
  );
  return {
    width: PLOT_WIDTH,
    height: lanes.length * LANE_HEIGHT,
    layer: [
      {
        data: { values: lanes.map(({ event, y }) => ({ event, y })) },
        mark: { type: "text", x: -5, align: "right", fontSize: 10, color: MUTED, limit: GUTTER },
        encoding: { y: pixels("y"), text: { field: "event" } },
      },
      {
        data: { values: rows },
        mark: { type: "point", size: 30 },
        encoding: {
          x,
          y: pixels("y"),
          ...seriesChannels(traces.map(({ engine }) => engine)),
          tooltip: ["engine", "ms", "event", "count"].map((field) => ({ field })),
        },
      },
    ],
  };
}

/** The last interval ends with the phase. */
function lengthOf({ timeline, elapsedMs }: PhaseResult, index: number): number {
  return Math.max(0, Math.min(timeline.intervalMs, elapsedMs - index * timeline.intervalMs));
}

function middleOf(result: PhaseResult, index: number): number {
  const ms = index * result.timeline.intervalMs + lengthOf(result, index) / 2;
  return Number(Math.min(ms, result.elapsedMs).toPrecision(4));
}

function rate(result: PhaseResult, count: number | null, index: number): number | null {
  const ms = lengthOf(result, index);
  return count === null || ms === 0 ? null : Number(((count * 1000) / ms).toPrecision(4));
}

function formatMilliseconds(ms: number): string {
  return formatMicroseconds(ms * 1000);
}
