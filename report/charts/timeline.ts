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
import { TIP } from "./tips.ts";

/** Splits and evictions are too many to mark, and a move costs nothing. */
const MARKED_EVENTS = ["roll", "flush", "compaction", "checkpoint", "deletion"];
const LANE_HEIGHT = 11;
const MARKS_PER_LINE = 3;
export const LINE_WIDTH = 1.1;

/** A rate over a sliver of time is noise, so a last interval this short joins the one before. */
const SHORTEST_SHARE = 0.25;
const FEWEST_INTERVALS = 12;
/** With fewer in an interval, its rate would mostly show where the boundaries happened to fall. */
const OPERATIONS_PER_INTERVAL = 3;

interface Trace {
  engine: StyledEngine;
  result: PhaseResult;
  /** The same for all the traces of a figure. */
  intervalMs: number;
}

export interface Interval {
  /** Of its middle, since the phase began. */
  ms: number;
  lengthMs: number;
  /** The stored values that it covers. There are none if nothing completed in it. */
  values: number[];
}

/** What one panel follows over time. */
interface Track {
  metric: string;
  unit: string;
  title: string;
  /** What follows a value in its tip. */
  meaning: string;
  format: (value: number) => string;
  series: (result: PhaseResult) => (number | null)[];
  /** Null where it has no value. The line then runs on to the next. */
  combine: (interval: Interval) => number | null;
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
      meaning: rateUnit({ operation, metric: "throughput" })!,
      format: formatCount,
      series: (result) => seriesIn(result)!.completed,
      combine: rateIn,
    },
    {
      metric: "latency_max",
      unit: "us",
      title: `worst latency in each ${formatMilliseconds(intervalMs)}`,
      meaning: "(worst latency)",
      format: formatMicroseconds,
      series: (result) => seriesIn(result)!.maxLatencyMicroseconds,
      combine: worstIn,
    },
    {
      metric: "consumer_lag",
      unit: "records",
      title: "worst consumer lag, records",
      meaning: "records (worst consumer lag)",
      format: formatCount,
      // With no producer to fall behind, it would only count the records still to be read.
      series: (result) => (operation === "append" ? result.timeline.consumerLag : []),
      combine: worstIn,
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
  const caption =
    "Where throughput drops to zero, nothing completed. A line ends when its engine has finished.";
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
          const value = combine(interval);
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
        ...linePanel(traces, track, isLowest ? time : bareTime, room),
      };
    });
    const events = lanes.length > 0 ? [{ width, ...eventPanel(lanes, engines, time, room) }] : [];
    return { columns, concat: [...panels, ...events] };
  });
}

function linePanel(traces: Trace[], track: Track, x: TimeChannel, room: Room): Panel {
  const rows = traces.flatMap((trace) => points(trace, track));
  const all = rows.map(({ value }) => value);
  // A log scale has no zero to drop to.
  const isRate = track.combine === rateIn;
  const scale = isRate ? linearScale(Math.max(...all) * 1.05) : scaleOver(all, 1000, 1.05);
  // Dashes would look like gaps in a line with this much detail.
  const engines = traces.map(({ engine }) => ({ ...engine, dash: [] }));
  return {
    height: room.isSlide ? 60 : isRate ? 110 : 72,
    data: { values: rows },
    encoding: { x, y: verticalAxis(valuePosition("value", scale, track)) },
    layer: seriesLayers(engines, room, LINE_WIDTH),
  };
}

function points({ engine, result, intervalMs }: Trace, track: Track) {
  const { series, combine, format, meaning } = track;
  const known = regroup(result, series(result), intervalMs).flatMap((interval) => {
    const value = combine(interval);
    return value === null ? [] : { interval, value };
  });
  const stride = Math.ceil(known.length / MARKS_PER_LINE);
  return known.map(({ interval, value }, index) => ({
    engine: seriesName(engine),
    ms: interval.ms,
    value: Number(value.toPrecision(4)),
    isMarked: index % stride === Math.floor(stride / 2),
    tip: [engine.label, `${format(value)} ${meaning}`, spanTip(interval)],
  }));
}

export function rateIn({ values, lengthMs }: Interval): number {
  return lengthMs > 0 ? (sum(values) * 1000) / lengthMs : 0;
}

export function worstIn({ values }: Interval): number | null {
  return values.length > 0 ? Math.max(...values) : null;
}

/** By its start and its length, since both ends of a short interval may round to the same. */
export function spanTip({ ms, lengthMs }: Pick<Interval, "ms" | "lengthMs">): string {
  const startMs = Math.round((ms - lengthMs / 2) * 1000) / 1000;
  const start = startMs > 0 ? formatMilliseconds(startMs) : "the start";
  return `In the ${formatMilliseconds(lengthMs)} from ${start}, in one trial`;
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
    intervals.map((interval, index) => ({
      engine: seriesName(trace.engine),
      event,
      ms: interval.ms,
      y,
      isMarked: index === 0,
      tip: [
        trace.engine.label,
        `${event} × ${formatCount(sum(interval.values))}`,
        spanTip(interval),
      ],
    })),
  );
  const { color, shape } = seriesChannels(engines, room);
  return {
    height: lanes.length * LANE_HEIGHT,
    layer: [
      {
        data: {
          values: lanes.map(({ trace, event, y }) => ({
            engine: seriesName(trace.engine),
            event,
            y,
          })),
        },
        mark: { type: "text", x: -5, align: "right", fontSize: 10, color: MUTED, limit: GUTTER },
        encoding: { y: pixels("y"), text: { field: "event" } },
      },
      {
        data: { values: rows },
        encoding: { x, y: pixels("y"), color },
        layer: [
          // Symbols would run into each other, so only the first says whose lane it is.
          {
            mark: { type: "tick", orient: "vertical", size: 6, thickness: 1, opacity: 1 },
            encoding: { tooltip: TIP },
          },
          {
            transform: [{ filter: "datum.isMarked" }],
            mark: { type: "point", size: 56 },
            encoding: { shape },
          },
        ],
      },
    ],
  };
}

/**
 * One length for all the results: the finest that all have stored, unless that would leave intervals
 * empty without a stall. A short trial stores finer intervals than a long one, and the worst latency
 * in 5 ms cannot be compared with the worst in 80 ms.
 */
export function commonIntervalMs(results: readonly PhaseResult[], operation: Operation): number {
  const samples = results
    .flatMap(({ latencies }) => latencies.filter((entry) => entry.operation === operation))
    .map(({ latency }) => latency.count);
  const filled = Math.min(...samples) / OPERATIONS_PER_INTERVAL;
  const most = Math.max(FEWEST_INTERVALS, filled);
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
      ms: Number((index * stepMs + lengthMs / 2).toFixed(4)),
      lengthMs,
      values: covered.filter((value) => value !== null),
    };
  });
}
