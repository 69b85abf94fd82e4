// Charts that tell engines apart by a legend: what all of those share, curves against a parameter,
// and the scatter plot.

import type { SweepAxis } from "../../results/run.ts";
import type { StyledEngine } from "../engine-style.ts";
import type { Plotted } from "../measure.ts";
import { LABEL_SIZE, type Layer, type Panel, PHONE, type Room } from "./figure.ts";
import {
  INTERVAL_REACH,
  labelExprOf,
  position,
  type Scale,
  scaleOver,
  type ValueAxis,
  valuePosition,
} from "./scales.ts";
import { asLiteral, textWidth, wrap } from "./text.ts";
import { amountTip, intervalTip, TIP } from "./tips.ts";
import { arrowLayers, CUT_REMARK, isCut, whiskerOf } from "./whiskers.ts";

/** The room for the labels of the vertical axis. */
export const GUTTER = 58;
const LEGEND_SYMBOL_WIDTH = 24;

export function plotWidth({ width }: Room): number {
  return width - GUTTER;
}

/** What a row holds in `engine`: the label, as the legend's lines. */
export function seriesName({ label }: StyledEngine): string {
  return asLiteral(wrap(label, plotWidth(PHONE) - LEGEND_SYMBOL_WIDTH, LABEL_SIZE).join("\n"));
}

/** The layers that draw a line for each engine, with its shape on the rows that `isMarked`. */
export function seriesLayers(
  engines: readonly StyledEngine[],
  room: Room,
  strokeWidth = 1.6,
): Layer[] {
  const { color, shape } = seriesChannels(engines, room);
  // Vega-Lite merges the legends of one field, so the lines, which have none, use a copy of it.
  const stroke = { ...color, field: "line", legend: null };
  const dashes = engines.map(({ dash }) => dash);
  const strokeDash = { ...stroke, scale: { ...stroke.scale, range: dashes } };
  return [
    {
      transform: [{ calculate: "datum.engine", as: "line" }],
      mark: { type: "line", strokeWidth },
      encoding: { stroke, strokeDash },
    },
    {
      transform: [{ filter: "datum.isMarked" }],
      mark: { type: "point", size: 56 },
      encoding: { color, shape },
    },
  ];
}

/** Colour and shape by the field `engine`. */
export function seriesChannels(engines: readonly StyledEngine[], room: Room) {
  const domain = engines.map(seriesName);
  const legend = legendFor(domain, room);
  const channel = (range: string[]) => ({
    field: "engine",
    type: "nominal" as const,
    scale: { domain, range },
    legend,
  });
  return {
    color: channel(engines.map(({ color }) => color)),
    shape: channel(engines.map(({ shape }) => shape)),
  };
}

/** A vertical axis of fixed width, with its title level above it, where it costs no width. */
export function verticalAxis<Channel extends { axis: object }>(channel: Channel): Channel {
  const placement = {
    minExtent: GUTTER,
    maxExtent: GUTTER,
    titleAngle: 0,
    titleAlign: "left",
    titleBaseline: "bottom",
    titleX: -GUTTER,
    titleY: -9,
  };
  return { ...channel, axis: { ...channel.axis, ...placement } };
}

function legendFor(names: string[], room: Room) {
  const widths = names.map((name) => textWidth(name.trim(), LABEL_SIZE) + LEGEND_SYMBOL_WIDTH);
  const fitsOneRow = widths.reduce((sum, width) => sum + width, 0) <= plotWidth(room);
  return {
    title: null,
    columns: fitsOneRow ? 0 : Math.max(1, Math.floor(plotWidth(room) / Math.max(...widths))),
    labelExpr: "split(trim(datum.value), '\\n')",
  };
}

interface Curve {
  engine: StyledEngine;
  /** `step` is a place among the parameter's values. A null reading is a gap. */
  points: { step: number; reading: Plotted | null; notes: string[] }[];
}

const LOG_SPAN = 8;
/** Keeps the outermost marks and labels inside the plot. */
const MARGIN_SHARE = 0.08;
/** Of the plot's height. A whisker cut any shorter would hide its arrow behind its own symbol. */
const SHORTEST_CUT_SHARE = 0.1;

/** Lines with whiskers. The vertical scale takes in `scaleValues`, so that several charts can share one. */
export function curveChart(
  curves: Curve[],
  across: SweepAxis,
  axis: ValueAxis,
  scaleValues: number[],
) {
  const scale = scaleOver(scaleValues, axis.base, 1.15);
  const { places, channelIn } = horizontal(across);
  const values = curves.flatMap(({ engine, points }) =>
    points.map(({ step, reading, notes }) => {
      const place = `${across.name}: ${across.values[step]!.label}`;
      return {
        engine: seriesName(engine),
        at: places[step]!,
        value: reading?.value ?? null,
        ...whiskerOf(reading?.interval ?? null, ...whiskerReach(reading?.value ?? 0, scale)),
        isMarked: true,
        tip: reading && [
          [engine.label, ...notes].join(" · "),
          amountTip(axis, reading.value),
          place,
          intervalTip(reading, axis.format),
        ],
      };
    }),
  );
  const engines = curves.map(({ engine }) => engine);
  const y = verticalAxis(valuePosition("value", scale, axis));
  const body = (room: Room): Panel => {
    const { color } = seriesChannels(engines, room);
    return {
      width: plotWidth(room),
      height: room.isSlide ? 160 : 170,
      data: { values },
      encoding: { x: channelIn(room), y },
      layer: [
        {
          mark: "rule",
          encoding: { y: { ...y, field: "low" }, y2: { field: "high" }, color },
        },
        ...seriesLayers(engines, room),
        ...arrowLayers("y", { y, color }),
      ],
    };
  };
  const remarks = [
    values.some(({ low, high }) => low !== high) && "Whiskers are 95% intervals.",
    values.some(isCut) && CUT_REMARK,
  ];
  return { body, remark: remarks.filter(Boolean).join(" ") };
}

function whiskerReach(value: number, { type, low, high }: Scale): [least: number, most: number] {
  const moved = (share: number) =>
    type === "log" ? value * (high / low) ** share : value + (high - low) * share;
  return [
    Math.max(low, Math.min(value / INTERVAL_REACH, moved(-SHORTEST_CUT_SHARE))),
    Math.min(high, Math.max(value * INTERVAL_REACH, moved(SHORTEST_CUT_SHARE))),
  ];
}

/** Numbers lie on a true scale, and anything else at even steps. */
function horizontal({ name, values }: SweepAxis) {
  const numbers = values.map(({ value }) => value).filter((value) => typeof value === "number");
  const isNumeric = numbers.length === values.length;
  const isLog = isNumeric && numbers[0]! > 0 && numbers.at(-1)! / numbers[0]! >= LOG_SPAN;
  const places = isNumeric
    ? numbers.map((value) => (isLog ? Math.log10(value) : value))
    : values.map((_, index) => index);
  const margin =
    (places.at(-1)! - places[0]!) * (isNumeric ? MARGIN_SHARE : 0.5 / (values.length - 1)) || 1;
  const scale = {
    type: "linear" as const,
    low: places[0]! - margin,
    high: places.at(-1)! + margin,
    ticks: places,
  };
  const channel = position("at", scale, String, isLog ? `${name}, log scale` : name);
  const channelIn = (room: Room) => {
    const width = Math.max(plotWidth(room) / values.length - 6, 48);
    const labels = values.map(({ label }) => wrap(label, width, LABEL_SIZE));
    const axis = { ...channel.axis, labelExpr: labelExprOf(places, labels), labelFlush: false };
    return { ...channel, scale: { ...channel.scale, zero: false }, axis };
  };
  return { places, channelIn };
}

interface Dot {
  engine: StyledEngine;
  x: Plotted;
  y: Plotted;
}

/** Engines placed by two numbers at once. */
export function scatterChart(dots: Dot[], horizontal: ValueAxis, vertical: ValueAxis) {
  const channel = (field: "x" | "y", axis: ValueAxis) => {
    const values = dots.map((dot) => dot[field].value);
    return valuePosition(field, scaleOver(values, axis.base, 1.1), axis);
  };
  const values = dots.map(({ engine, x, y }) => ({
    engine: seriesName(engine),
    x: x.value,
    y: y.value,
    tip: [
      engine.label,
      amountTip(horizontal, x.value),
      intervalTip(x, horizontal.format),
      amountTip(vertical, y.value),
      intervalTip(y, vertical.format),
    ],
  }));
  const body = (room: Room): Panel => ({
    width: plotWidth(room),
    height: room.isSlide ? 160 : 200,
    data: { values },
    layer: [
      {
        mark: { type: "point", size: 110 },
        encoding: {
          x: channel("x", horizontal),
          y: verticalAxis(channel("y", vertical)),
          ...seriesChannels(
            dots.map(({ engine }) => engine),
            room,
          ),
          tooltip: TIP,
        },
      },
    ],
  });
  return { body, remark: "" };
}
