// A phase as it unfolded: throughput, worst latency, consumer lag and the engines' own events, one
// above the other on one time axis, so that a stall can be traced to its cause.

import { sum } from "simple-statistics";
import { formatCount, formatMicroseconds, formatMilliseconds } from "../../results/format.ts";
import { type Operation, unitOf } from "../../results/metrics.ts";
import type { PhaseSummary } from "../../results/phase-summary.ts";
import type { PhaseResult } from "../../results/run.ts";
import { marksOf, sourceLabel } from "../caveats.ts";
import type { StyledEngine } from "../engine-style.ts";
import { rateUnit } from "../measure.ts";
import { type Figure, figure, type Panel, PANEL_GAP, type Room, subjectOf } from "./figure.ts";
import { GUTTER, seriesChannels, seriesLayers, seriesName, verticalAxis } from "./lines.ts";
import { linearScale, pixels, position, scaleOver, valuePosition } from "./scales.ts";
import { MUTED } from "./theme.ts";

/** Splits and evictions are too many to mark, and a move costs nothing. */
const MARKED_EVENTS = ["roll", "flush", "compaction", "checkpoint", "deletion"];
const LANE_HEIGHT = 11;
const MARKS_PER_LINE = 3;

/** A rate over a sliver of time is noise, so a last interval this short joins the one before. */
const SHORTEST_SHARE = 0.25;
const MOST_INTERVALS = 50;
const FEWEST_INTERVALS = 12;
/** With fewer in an interval, its rate would mostly show where the boundaries happened to fall. */
const OPERATIONS_PER_INTERVAL = 3;

interface Trace {
  engine: StyledEngine;
  result: PhaseResult;
  /** The same for all the traces of a figure. */
  intervalMs: number;
}

interface Interval {
  /** Of its middle, since the phase began. */
  ms: number;
  lengthMs: number;
  /** The stored values that it covers. None makes it a gap. */
  values: number[];
}

/** What one panel follows over time. */
interface Track {
  metric: string;
  unit: string;
  title: string;
  format: (value: number) => string;
  series: (result: PhaseResult) => (number | null)[];
  combine: (interval: Interval) => number;
}

/** One kind of event in one engine, and the intervals in which it happened. */
interface Lane {
  trace: Trace;
  event: string;
  intervals: Interval[];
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
  const typical = allEngines.flatMap((engine) => {
    const result = summary.typicalResult(engine.id);
    return result !== null && seriesIn(result) ? [{ engine, result }] : [];
  });
  if (!typical.some(({ result }) => seriesIn(result)!.completed.length > 2)) return null;
  const intervalMs = commonIntervalMs(
    typical.map(({ result }) => result),
    operation,
  );
  const traces = typical.map((trace) => ({ ...trace, intervalMs }));

  const tracks: Track[] = [
    {
      metric: "throughput",
      unit: unitOf("throughput", operation),
      title: `throughput, ${rateUnit({ operation, metric: "throughput" })}`,
      format: formatCount,
      series: (result) => seriesIn(result)!.completed,
      combine: ({ values, lengthMs }) => (sum(values) * 1000) / lengthMs,
    },
    {
      metric: "latency_max",
      unit: "us",
      title: `worst latency in each ${formatMilliseconds(intervalMs)}`,
      format: formatMicroseconds,
      series: (result) => seriesIn(result)!.maxLatencyMicroseconds,
      combine: ({ values }) => Math.max(...values),
    },
    {
      metric: "consumer_lag",
      unit: "records",
      title: "worst consumer lag, records",
      format: formatCount,
      // With no producer to fall behind, it would only count the records still to be read.
      series: (result) => (operation === "append" ? result.timeline.consumerLag : []),
      combine: ({ values }) => Math.max(...values),
    },
  ];
  const drawn = tracks.filter(({ series }) =>
    traces.some(({ result }) => series(result).some(Boolean)),
  );
  if (drawn.length === 0) return null;

  const scale = linearScale(Math.max(...traces.map(({ result }) => result.elapsedMs)));
  const time = position("ms", scale, formatMilliseconds, "time since the phase began");
  const bareTime = { ...time, axis: { ...time.axis, labels: false, title: null } };
  const lanes = eventLanes(traces);
  const source = summary.source(traces[0]!.engine.id, operation, "throughput") ?? "measured";
  const engines = traces.map(({ engine }) => engine);
  const caption = "A line ends with its engine's last operation. In a gap, none completed.";
  const heading = {
    title,
    subtitle: `${sourceLabel([summary.workload.device.name], [source])} · each engine's trial of median length`,
    caption: [
      caption,
      ...(summary.phase.load === "search" ? ["Each engine ran at its own rate."] : []),
      ...marksOf(summary, engines),
    ].join(" "),
  };
  const rowOf = ({ engine }: Trace, { ms, lengthMs }: Interval) => ({
    ...subjectOf(summary, engine.id, operation),
    middle_ms: ms,
    length_ms: lengthMs,
  });
  const data = [
    ...drawn.flatMap(({ metric, unit, series, combine }) =>
      traces.flatMap((trace) =>
        regroup(trace.result, series(trace.result), intervalMs).map((interval) => {
          const value = interval.values.length > 0 ? combine(interval) : null;
          return { ...rowOf(trace, interval), metric, value, unit, source };
        }),
      ),
    ),
    ...lanes.flatMap(({ trace, event, intervals }) =>
      intervals.map((interval) => {
        const value = sum(interval.values);
        return { ...rowOf(trace, interval), metric: event, value, unit: "events", source };
      }),
    ),
  ];
  return figure(heading, engines, data, (room) => {
    const count = drawn.length + Number(lanes.length > 0);
    // Four panels are too tall for a slide. In two columns the events still stand under the latency.
    const columns = room.isSlide && count === 4 ? 2 : 1;
    const width = (room.width + PANEL_GAP) / columns - PANEL_GAP - GUTTER;
    const panels = drawn.map((track, index) => {
      const isLowest = index >= count - columns;
      return {
        width,
        ...linePanel(traces, track, isLowest ? time : bareTime, index === 0, room),
      };
    });
    const events = lanes.length > 0 ? [{ width, ...eventPanel(lanes, engines, time, room) }] : [];
    return { columns, concat: [...panels, ...events] };
  });
}

function linePanel(
  traces: Trace[],
  track: Track,
  x: TimeChannel,
  isFirst: boolean,
  room: Room,
): Panel {
  const { title } = track;
  const rows = traces.flatMap((trace) => points(trace, track));
  const all = rows.flatMap(({ value }) => value ?? []);
  const scale = scaleOver(all, 1000, 1.05);
  const engines = traces.map(({ engine }) => engine);
  const tooltip = [{ field: "engine" }, { field: "ms" }, { field: "amount", title }];
  return {
    height: room.isSlide ? 60 : 72,
    data: { values: rows },
    encoding: { x, y: verticalAxis(valuePosition("value", scale, track)) },
    layer: seriesLayers(engines, tooltip, isFirst, room),
  };
}

function points({ engine, result, intervalMs }: Trace, { series, combine, format }: Track) {
  const intervals = regroup(result, series(result), intervalMs);
  const hasData = (index: number) => (intervals[index]?.values.length ?? 0) > 0;
  const stride = Math.ceil(intervals.length / MARKS_PER_LINE);
  return intervals.map((interval, index) => {
    const value = hasData(index) ? Number(combine(interval).toPrecision(4)) : null;
    // A point between two gaps has no line to show it.
    const isAlone = !hasData(index - 1) && !hasData(index + 1);
    return {
      engine: seriesName(engine),
      ms: interval.ms,
      value,
      isMarked: isAlone || index % stride === Math.floor(stride / 2),
      amount: value === null ? null : format(value),
    };
  });
}

function eventLanes(traces: Trace[]): Lane[] {
  return MARKED_EVENTS.flatMap((event) =>
    traces.map((trace) => {
      const { result, intervalMs } = trace;
      const all = regroup(result, result.timeline.events[event] ?? [], intervalMs);
      return { trace, event, intervals: all.filter(({ values }) => sum(values) > 0) };
    }),
  ).filter(({ intervals }) => intervals.length > 0);
}

function eventPanel(unplaced: Lane[], engines: StyledEngine[], x: TimeChannel, room: Room): Panel {
  const lanes = unplaced.map((lane, index) => ({ ...lane, y: (index + 0.5) * LANE_HEIGHT }));
  const rows = lanes.flatMap(({ trace, event, intervals, y }) =>
    intervals.map(({ ms, values }) => ({
      engine: seriesName(trace.engine),
      event,
      count: sum(values),
      ms,
      y,
    })),
  );
  return {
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
          ...seriesChannels(engines, room),
          tooltip: ["engine", "ms", "event", "count"].map((field) => ({ field })),
        },
      },
    ],
  };
}

/**
 * One length for all the results: no finer than any stored, nor than a small chart can show. A short
 * trial stores finer intervals than a long one, and the worst latency in 5 ms cannot be compared with
 * the worst in 80 ms.
 */
function commonIntervalMs(results: readonly PhaseResult[], operation: Operation): number {
  const samples = results
    .flatMap(({ latencies }) => latencies.filter((entry) => entry.operation === operation))
    .map(({ latency }) => latency.count);
  const filled = Math.min(...samples) / OPERATIONS_PER_INTERVAL;
  const most = Math.min(MOST_INTERVALS, Math.max(FEWEST_INTERVALS, filled));
  const longestMs = Math.max(...results.map(({ elapsedMs }) => elapsedMs));
  let intervalMs = Math.max(...results.map(({ timeline }) => timeline.intervalMs));
  while (longestMs / intervalMs > most) intervalMs *= 2;
  return intervalMs;
}

export function regroup(
  { timeline, elapsedMs }: PhaseResult,
  series: readonly (number | null)[],
  intervalMs: number,
): Interval[] {
  const stored = Math.max(1, Math.round(intervalMs / timeline.intervalMs));
  const stepMs = stored * timeline.intervalMs;
  const count = Math.max(1, Math.ceil(elapsedMs / stepMs - SHORTEST_SHARE));
  return Array.from({ length: count }, (_, index) => {
    const isLast = index === count - 1;
    const lengthMs = isLast ? elapsedMs - index * stepMs : stepMs;
    const covered = series.slice(index * stored, isLast ? undefined : (index + 1) * stored);
    return {
      ms: Number((index * stepMs + lengthMs / 2).toPrecision(4)),
      lengthMs,
      values: covered.filter((value) => value !== null),
    };
  });
}
