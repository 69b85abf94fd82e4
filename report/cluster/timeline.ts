// A scenario as it unfolded: what the producers saw, above the state of each broker. A band behind
// the lines marks the time in which some partition took no records.

import { sum } from "simple-statistics";
import { CLUSTER_PHASE, type ClusterHistory, spansOf } from "../../results/cluster.ts";
import { formatCount, formatMicroseconds, formatMilliseconds } from "../../results/format.ts";
import type { PhaseResult, RunWorkload } from "../../results/run.ts";
import { type Figure, figure, type Panel } from "../charts/figure.ts";
import { regroup } from "../charts/timeline.ts";
import { linearScale, logScale, pixels, position, valuePosition } from "../charts/scales.ts";
import { GUTTER, plotWidth, verticalAxis } from "../charts/lines.ts";
import { EMPTY, GRID, MUTED } from "../charts/theme.ts";
import type { StyledEngine } from "../engine-style.ts";

const LANE_HEIGHT = 14;
const STATE_COLORS = { "in-sync": GRID, "catching-up": "#e69f00", down: "#cc3311" };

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
  isLog: boolean;
  format: (value: number) => string;
  points: { ms: number; value: number | null }[];
}

interface Span {
  ms: number;
  untilMs: number;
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
      "acknowledged, and counts from when it was due.",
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

function linesOf({ result }: ClusterTrial): Line[] {
  const { intervalMs, operations } = result.timeline;
  const { completed = [], maxLatencyMicroseconds = [] } = operations[0] ?? {};
  return [
    {
      metric: "throughput",
      unit: "records/s",
      title: "acknowledged, records/s",
      isLog: false,
      format: formatCount,
      points: regroup(result, completed, intervalMs).map(({ ms, values, lengthMs }) => ({
        ms,
        value: Math.round((sum(values) * 1000) / lengthMs),
      })),
    },
    {
      metric: "latency_max",
      unit: "us",
      title: `worst latency in each ${formatMilliseconds(intervalMs)}`,
      isLog: true,
      format: formatMicroseconds,
      points: regroup(result, maxLatencyMicroseconds, intervalMs).map(({ ms, values }) => ({
        ms,
        value: values.length > 0 ? Math.max(...values) : null,
      })),
    },
  ];
}

function linePanel(line: Line, outages: Span[], x: TimeChannel, color: string): Panel {
  const values = line.points.flatMap(({ value }) => value ?? []);
  const scale = line.isLog ? logScale(values) : linearScale(Math.max(0, ...values) * 1.05);
  const y = verticalAxis(valuePosition("value", scale, line));
  return {
    height: 72,
    layer: [
      {
        data: { values: outages },
        mark: { type: "rect", color: EMPTY },
        encoding: { x, x2: { field: "untilMs" } },
      },
      {
        data: { values: line.points },
        // A value between two gaps has no line to show it.
        mark: { type: "line", color, point: { color, size: 5 } },
        encoding: { x, y },
      },
    ],
  };
}

function lanePanel(lanes: (Span & { broker: number; state: string })[], x: TimeChannel): Panel {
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
        data: { values: lanes.map((lane) => ({ ...lane, y: middleOf(lane.broker) })) },
        mark: { type: "rule", strokeWidth: LANE_HEIGHT - 4 },
        encoding: {
          x,
          x2: { field: "untilMs" },
          y: pixels("y"),
          color: { field: "state", scale, legend: { title: null, symbolStrokeWidth: 8 } },
          tooltip: ["broker", "state", "ms", "untilMs"].map((field) => ({ field })),
        },
      },
    ],
  };
}
