// A scenario as it unfolded: what the producers saw, above the state of each broker. A band behind
// the lines marks the time in which some partition took no records.

import { CLUSTER_PHASE, type ClusterHistory, spansOf } from "../../results/cluster.ts";
import { formatCount, formatMicroseconds, formatMilliseconds } from "../../results/format.ts";
import type { PhaseResult, RunWorkload } from "../../results/run.ts";
import { type Figure, figure, type Panel } from "../charts/figure.ts";
import {
  commonIntervalMs,
  type Interval,
  LINE_WIDTH,
  rateIn,
  regroup,
  timePoints,
  withBurstsCut,
  worstIn,
} from "../charts/intervals.ts";
import {
  linearScale,
  logScale,
  pixels,
  position,
  type Scale,
  valuePosition,
} from "../charts/scales.ts";
import { GUTTER, plotWidth, verticalAxis } from "../charts/lines.ts";
import { EMPTY, MUTED } from "../charts/theme.ts";
import { TIP } from "../charts/tips.ts";
import { arrowLayers, CUT_REMARK } from "../charts/whiskers.ts";
import type { StyledEngine } from "../engine-style.ts";

const LANE_HEIGHT = 14;
const STATE_COLORS = { "in-sync": MUTED, "catching-up": "#e69f00", down: "#cc3311" };

/** One scenario on one engine and device. */
export interface ClusterTrial {
  /** The scenario's name, and the engine's where there are several. */
  title: string;
  workload: RunWorkload;
  engine: StyledEngine;
  result: PhaseResult;
  /** On real brokers, and not in the model. */
  isReal: boolean;
  /** Absent if the run was killed before it could be saved. */
  history: ClusterHistory | undefined;
}

interface Line {
  metric: string;
  unit: string;
  title: string;
  format: (value: number) => string;
  /** As found. */
  points: { ms: number; value: number | null }[];
  /** As drawn. */
  rows: object[];
  scale: Scale;
  isCut: boolean;
}

interface Span {
  ms: number;
  untilMs: number;
}

interface Lane extends Span {
  broker: number;
  state: string;
}

type TimeChannel = ReturnType<typeof position>;

export function clusterTimeline(trial: ClusterTrial, history: ClusterHistory): Figure {
  const { workload, engine, result } = trial;
  const lines = linesOf(trial);
  const spans = spansOf(history.health, result.elapsedMs);
  const outages = spans
    .filter(({ unavailable }) => unavailable > 0)
    .map(({ atMs, untilMs, unavailable }) => ({ ms: atMs, untilMs, unavailable }));
  const lanes = (spans[0]?.brokers ?? []).flatMap((_, broker) => {
    const changes = spans.filter(
      (span, at) => span.brokers[broker] !== spans[at - 1]?.brokers[broker],
    );
    return spansOf(changes, result.elapsedMs).map(({ atMs, untilMs, brokers }) => ({
      broker,
      state: brokers[broker]!,
      // A page singles out the rows that have an entry of the legend as their `engine`.
      engine: brokers[broker]!,
      ms: atMs,
      untilMs,
    }));
  });
  const row = (metric: string, value: string | number | null, unit: string, span: Span) => ({
    workload: workload.baseName,
    engine: engine.id,
    device: workload.device.name,
    phase: CLUSTER_PHASE,
    from_ms: span.ms,
    until_ms: span.untilMs,
    metric,
    value,
    unit,
    source: trial.isReal ? "measured" : "simulated",
  });
  const data = [
    ...lines.flatMap(({ metric, unit, points }) =>
      points.map(({ ms, value }) => row(metric, value, unit, { ms, untilMs: ms })),
    ),
    ...outages.map((span) => row("unavailable", span.unavailable, "partitions", span)),
    ...lanes.map((span) => row(`broker ${span.broker}`, span.state, "state", span)),
  ];
  const heading = {
    title: `${trial.title} over time`,
    subtitle: trial.isReal
      ? `real brokers · Kafka ${engine.version}`
      : `simulated cluster · ${engine.label} on ${workload.device.name}`,
    caption:
      "In a shaded band, some partition took no records. Latency is drawn when a batch was " +
      "acknowledged, and counts from when it was due." +
      (lines.some(({ isCut }) => isCut) ? ` ${CUT_REMARK}` : ""),
  };
  const time = position("ms", linearScale(result.elapsedMs), formatMilliseconds, "time");
  const bareTime = { ...time, axis: { ...time.axis, labels: false, title: null } };
  return figure(heading, [engine], data, (room) => {
    const panels = [
      ...lines.map((line) => linePanel(line, outages, bareTime, engine.color)),
      lanePanel(lanes, time),
    ];
    return { vconcat: panels.map((panel) => ({ width: plotWidth(room), ...panel })) };
  });
}

function linesOf({ engine, result }: ClusterTrial): Line[] {
  const intervalMs = commonIntervalMs([result], "append");
  const { completed = [], maxLatencyMicroseconds = [] } = result.timeline.operations[0] ?? {};
  const follow = (
    series: (number | null)[],
    valueOf: (interval: Interval) => number | null,
    describe: (value: number) => string,
  ) => {
    const intervals = regroup(result, series, intervalMs);
    return {
      points: intervals.map((interval) => ({ ms: interval.ms, value: valueOf(interval) })),
      rows: timePoints(engine.label, intervals, valueOf, describe),
    };
  };
  const rate = follow(
    completed,
    (interval) => Math.round(rateIn(interval)),
    (value) => `${formatCount(value)} records/s acknowledged`,
  );
  const latency = follow(
    maxLatencyMicroseconds,
    // A log scale has no place for zero.
    (interval) => worstIn(interval) || null,
    (value) => `${formatMicroseconds(value)} (worst latency)`,
  );
  return [
    {
      metric: "throughput",
      unit: "records/s",
      title: "acknowledged, records/s",
      format: formatCount,
      points: rate.points,
      ...withBurstsCut(rate.rows),
    },
    {
      metric: "latency_max",
      unit: "us",
      title: `worst latency in each ${formatMilliseconds(intervalMs)}`,
      format: formatMicroseconds,
      ...latency,
      scale: logScale(latency.rows.map(({ value }) => value)),
      isCut: false,
    },
  ];
}

function linePanel(line: Line, outages: Span[], x: TimeChannel, color: string): Panel {
  const y = verticalAxis(valuePosition("value", line.scale, line));
  return {
    height: 72,
    layer: [
      {
        data: { values: outages },
        mark: { type: "rect", color: EMPTY },
        encoding: { x, x2: { field: "untilMs" } },
      },
      {
        data: { values: line.rows },
        encoding: { x, y },
        layer: [
          { mark: { type: "line", color, strokeWidth: LINE_WIDTH } },
          ...arrowLayers("y", { y }),
        ],
      },
    ],
  };
}

function tipOf({ broker, state, ms, untilMs }: Lane): string[] {
  const start = ms > 0 ? formatMilliseconds(ms) : "the start";
  return [`broker ${broker}`, state, `From ${start} to ${formatMilliseconds(untilMs)}`];
}

function lanePanel(lanes: Lane[], x: TimeChannel): Panel {
  const brokers = [...new Set(lanes.map(({ broker }) => broker))];
  const middleOf = (broker: number) => (broker + 0.5) * LANE_HEIGHT;
  const scale = { domain: Object.keys(STATE_COLORS), range: Object.values(STATE_COLORS) };
  return {
    height: brokers.length * LANE_HEIGHT,
    layer: [
      {
        data: { values: brokers.map((id) => ({ name: `broker ${id}`, y: middleOf(id) })) },
        mark: { type: "text", x: -5, align: "right", color: MUTED, limit: GUTTER },
        encoding: { y: pixels("y"), text: { field: "name" } },
      },
      {
        data: {
          values: lanes.map((lane) => ({ ...lane, y: middleOf(lane.broker), tip: tipOf(lane) })),
        },
        mark: { type: "rule", strokeWidth: LANE_HEIGHT - 4 },
        encoding: {
          x,
          x2: { field: "untilMs" },
          y: pixels("y"),
          color: { field: "state", scale, legend: { title: null, symbolStrokeWidth: 8 } },
          tooltip: TIP,
        },
      },
    ],
  };
}
