// One number from commit to commit, a line for each engine.

import { median } from "simple-statistics";
import { ROLES } from "../../results/comparison/metric-roles.ts";
import { phaseLabel } from "../../results/exports/followed.ts";
import { grouped } from "../../results/grouped.ts";
import type { Revision } from "../../results/history/revisions.ts";
import type { ChangePoint, Series } from "../../results/history/trends.ts";
import type { CaptionedFigure } from "../charts/caption.ts";
import { figure, LABEL_SIZE, type Layer, type Room } from "../charts/figure.ts";
import { labelExprOf, position, scaleOver, valuePosition } from "../charts/scales.ts";
import { plotWidth, seriesLayers, seriesName, verticalAxis } from "../charts/lines.ts";
import { textWidth } from "../charts/text.ts";
import { INK } from "../charts/theme.ts";
import { amountTip } from "../charts/tips.ts";
import type { StyledEngine } from "../engine-style.ts";
import { axisOf, metricName, rateUnit } from "../measure.ts";
import { shortened } from "../prose.ts";

/** About one for every three pixels. */
const MOST_POINTS = 100;
const MOST_SYMBOLS = 12;
const LONGEST_TICK_LABEL = 20;

export interface Line {
  series: Series;
  engine: StyledEngine;
}

interface Trend {
  /** Of one workload, phase and metric. */
  lines: Line[];
  revisions: readonly Revision[];
  /** The places of the first and the last revision to show. */
  span: [number, number];
  variant: string[];
  caption: string;
  /** Drawn as its two levels. */
  changePoint?: ChangePoint;
}

export function trendFigure(trend: Trend): CaptionedFigure {
  const { lines, revisions, span, variant, changePoint } = trend;
  const { series } = lines[0]!;
  const axis = axisOf(series, rateUnit(series) ?? metricName(series.metric));
  const stride = Math.ceil((span[1] - span[0] + 1) / MOST_POINTS);
  const rows = lines.flatMap(({ series, engine }, seat) => {
    const points = thinned(series, span, stride);
    const symbolStride = Math.ceil(points.length / MOST_SYMBOLS);
    return points.map(({ first, last, value }, index) => {
      const commit = [...new Set([first, last])]
        .map((place) => revisions[place]!.label)
        .join(" to ");
      const what = first === last ? "At" : "The median of";
      return {
        engine: seriesName(engine),
        at: (first + last) / 2,
        value,
        isMarked: (index + seat) % symbolStride === 0,
        commit,
        tip: [engine.label, amountTip(axis, value), `${what} ${commit} (${series.source})`],
      };
    });
  });

  const levels = changePoint ? [changePoint.step.before, changePoint.step.after] : [];
  const all = [...rows.map(({ value }) => value), ...levels];
  const y = verticalAxis(valuePosition("value", scaleOver(all, axis.base, 1.15), axis));
  const better = `${ROLES[series.metric].better} is better`;
  const thinning = stride > 1 ? `A point is the median of up to ${stride} commits.` : "";
  const heading = {
    title: `${series.workload} / ${phaseLabel(series)}: ${metricName(series.metric)}`,
    subtitle: [series.source, ...variant, better].join(", "),
    caption: `${trend.caption} ${thinning}`.trim(),
  };
  const engines = lines.map(({ engine }) => engine);
  const data = rows.map(({ engine, commit, value }) => ({ engine: engine.trim(), commit, value }));
  const drawn = figure(heading, engines, data, (room) => ({
    width: plotWidth(room),
    height: 150,
    data: { values: rows },
    encoding: { x: commitAxis(trend, room), y },
    layer: [...seriesLayers(engines, room), ...(changePoint ? [stepLayer(changePoint, span)] : [])],
  }));
  const origin = series.machine === null ? `Seed: ${series.seed}.` : `Machine: ${series.machine}.`;
  return { ...drawn, subject: series.workload, origin };
}

function thinned({ places, values }: Series, [from, to]: Trend["span"], stride: number) {
  const shown = [...places.keys()].filter(
    (index) => places[index]! >= from && places[index]! <= to,
  );
  const buckets = grouped(shown, (index) => Math.floor((to - places[index]!) / stride));
  return Array.from(buckets.values(), (indexes) => ({
    first: places[indexes[0]!]!,
    last: places[indexes.at(-1)!]!,
    value: median(indexes.map((index) => values[index]!)),
  }));
}

function stepLayer({ series, step }: ChangePoint, [from, to]: Trend["span"]): Layer {
  const edge = series.places[step.index]! - 0.5;
  const corners = [
    [from, step.before],
    [edge, step.before],
    [edge, step.after],
    [to, step.after],
  ];
  return {
    data: { values: corners.map(([at, value], order) => ({ at, value, order })) },
    mark: { type: "line", color: INK, strokeWidth: 1, strokeDash: [4, 3] },
    encoding: { order: { field: "order", type: "quantitative" } },
  };
}

/** Commits lie at even steps, and a few are named with their dates. */
function commitAxis({ revisions, span: [from, to], changePoint }: Trend, room: Room) {
  const middle = changePoint?.series.places[changePoint.step.index] ?? Math.round((from + to) / 2);
  const labelOf = (place: number) => {
    const { commit, label, date } = revisions[place]!;
    const name = commit === null ? date.slice(11, 19) : label.replace(/\s/g, " ");
    return [shortened(name, LONGEST_TICK_LABEL), date.slice(0, 10)];
  };
  const widthOf = (place: number) =>
    Math.max(...labelOf(place).map((line) => textWidth(line, LABEL_SIZE)));
  const margin = Math.max((to - from) * 0.02, to === from ? 1 : 0);
  const pixels = plotWidth(room) / (to - from + 2 * margin);
  const isClear = (end: number) =>
    Math.abs(end - middle) * pixels > (widthOf(end) + widthOf(middle)) * 0.8;
  const ticks = [middle, ...[from, to].filter(isClear)].sort((left, right) => left - right);
  const channel = position(
    "at",
    { type: "linear", low: from - margin, high: to + margin, ticks },
    String,
    null,
  );
  const labelExpr = labelExprOf(ticks, ticks.map(labelOf));
  return {
    ...channel,
    scale: { ...channel.scale, zero: false },
    axis: { ...channel.axis, labelExpr, labelFlush: 30, labelOverlap: false },
  };
}
