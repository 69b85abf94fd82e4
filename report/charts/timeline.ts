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
import {
  commonIntervalMs,
  type Interval,
  LINE_WIDTH,
  rateIn,
  regroup,
  spanTip,
  timePoints,
  withBurstsCut,
  worstIn,
} from "./intervals.ts";
import { GUTTER, seriesChannels, seriesLayers, seriesName, verticalAxis } from "./lines.ts";
import { linearScale, pixels, position, scaleOver, valuePosition } from "./scales.ts";
import { MUTED } from "./theme.ts";
import { TIP } from "./tips.ts";
import { arrowLayers, CUT_REMARK } from "./whiskers.ts";

/** Splits and evictions are too many to mark, and a move costs nothing. */
const MARKED_EVENTS = ["roll", "flush", "compaction", "checkpoint", "deletion"];
const LANE_HEIGHT = 11;
const MARKS_PER_LINE = 3;
const STRIP_HEIGHT = 36;

interface Trace {
  engine: StyledEngine;
  result: PhaseResult;
  /** The same for all the traces of a figure. */
  intervalMs: number;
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
  /** Null where it has no value. */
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
  const [rate, ...others] = tracks as [Track, ...Track[]];
  const strips = traces.map((trace) => withBurstsCut(points(trace, rate)));
  const caption =
    "Each engine's throughput has its own scale. Where it drops to zero, nothing completed. " +
    "A line ends when its engine has finished.";
  const heading = {
    title,
    subtitle: `${sourceLabel([summary.workload.device.name], [source])} · each engine's trial of median length`,
    caption: [
      caption,
      ...(strips.some(({ isCut }) => isCut) ? [CUT_REMARK] : []),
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
  // Dashes would look like gaps in a line with this much detail.
  const solid = engines.map((engine) => ({ ...engine, dash: [] }));
  return figure(heading, engines, data, (room) => {
    const rates = strips.map(
      (strip, index) => (x: TimeChannel) =>
        stripPanel(strip, index === 0 ? rate.title : null, solid, x, room),
    );
    const rest = [
      ...others
        .filter((track) => drawn.includes(track))
        .map((track) => (x: TimeChannel) => linePanel(traces, track, solid, x, room)),
      ...(lanes.length > 0 ? [(x: TimeChannel) => eventPanel(lanes, engines, x, room)] : []),
    ];
    // One column is too tall for a slide. In two, the events still stand under the latency.
    const columns = room.isSlide && rest.length > 0 ? [rates, rest] : [[...rates, ...rest]];
    const width = (room.width + PANEL_GAP) / columns.length - PANEL_GAP - GUTTER;
    const stacked = columns.map((panels) => ({
      vconcat: panels.map((panel) => ({
        width,
        ...panel(panel === panels.at(-1) ? time : bareTime),
      })),
    }));
    return { hconcat: stacked };
  });
}

/** Lines that keep dropping to zero would hide each other, so each has a strip of its own. */
function stripPanel(
  { scale, rows }: ReturnType<typeof withBurstsCut>,
  title: string | null,
  engines: StyledEngine[],
  x: TimeChannel,
  room: Room,
): Panel {
  const y = verticalAxis(
    position("value", { ...scale, ticks: [0, scale.ticks.at(-1)!] }, formatCount, title),
  );
  return {
    height: room.isSlide ? 24 : STRIP_HEIGHT,
    data: { values: rows },
    encoding: { x, y },
    layer: [...seriesLayers(engines, room, LINE_WIDTH), ...arrowLayers("y", { y })],
  };
}

function linePanel(
  traces: Trace[],
  track: Track,
  engines: StyledEngine[],
  x: TimeChannel,
  room: Room,
): Panel {
  const rows = traces.flatMap((trace) => points(trace, track));
  const scale = scaleOver(
    rows.map(({ value }) => value),
    1000,
    1.05,
  );
  return {
    height: room.isSlide ? 60 : 72,
    data: { values: rows },
    encoding: { x, y: verticalAxis(valuePosition("value", scale, track)) },
    layer: seriesLayers(engines, room, LINE_WIDTH),
  };
}

function points(
  { engine, result, intervalMs }: Trace,
  { series, combine, format, meaning }: Track,
) {
  const intervals = regroup(result, series(result), intervalMs);
  const all = timePoints(
    engine.label,
    intervals,
    combine,
    (value) => `${format(value)} ${meaning}`,
  );
  const stride = Math.ceil(all.length / MARKS_PER_LINE);
  const name = seriesName(engine);
  return all.map((point, index) => ({
    ...point,
    engine: name,
    isMarked: index % stride === Math.floor(stride / 2),
  }));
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
