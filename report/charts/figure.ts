// What all figures share. Each is as wide as a phone, so that one drawing serves every screen: the
// page sets three side by side where there is room.

import type { Config, TopLevelSpec } from "vega-lite";
import type { StyledEngine } from "../engine-style.ts";
import { termsOf } from "../verdicts/caveats.ts";
import { FONT, textWidth, wrap } from "./text.ts";

export const FIGURE_WIDTH = 356;
export const LABEL_SIZE = 11;
export const INK = "#1c2128";
export const MUTED = "#59616c";

/** A chart that stands alone: its spec holds its data, its title and, as `description`, its caption. */
export interface Figure {
  title: string;
  caption: string;
  spec: TopLevelSpec;
}

export type Layer = Extract<TopLevelSpec, { layer: unknown }>["layer"][number];
export type Panel = Extract<TopLevelSpec, { vconcat: unknown }>["vconcat"][number];

export interface Heading {
  title: string;
  /** Where the numbers come from, and how to read the axis. */
  subtitle: string;
  caption: string;
}

const TITLE_SIZE = 13;
const LEGEND_SYMBOL_WIDTH = 26;

const CONFIG: Config = {
  font: FONT,
  background: "white",
  padding: 2,
  // The page describes each figure once; a label on every mark would double the file.
  aria: false,
  view: { stroke: null },
  concat: { spacing: 10 },
  title: {
    anchor: "start",
    color: INK,
    fontSize: TITLE_SIZE,
    offset: 10,
    subtitleColor: MUTED,
    subtitleFontSize: LABEL_SIZE,
    subtitlePadding: 4,
  },
  axis: {
    domain: false,
    ticks: false,
    gridColor: "#e6e9ed",
    labelColor: MUTED,
    labelFontSize: LABEL_SIZE,
    labelPadding: 5,
    titleColor: MUTED,
    titleFontSize: LABEL_SIZE,
    titleFontWeight: "normal",
  },
  axisX: { labelFlush: true, labelOverlap: "greedy", labelSeparation: 6 },
  legend: {
    orient: "bottom",
    offset: 10,
    labelColor: INK,
    labelFontSize: LABEL_SIZE,
    labelLimit: 0,
    symbolSize: 80,
    symbolOpacity: 1,
    rowPadding: 4,
  },
  text: { color: INK, fontSize: LABEL_SIZE, baseline: "middle" },
  point: { filled: true, opacity: 1 },
  line: { strokeWidth: 1.6, strokeJoin: "round", invalid: "break-paths-filter-domains" },
};

export function figure(heading: Heading, engines: readonly StyledEngine[], body: Panel): Figure {
  const caption = [heading.caption, ...termsOf([...engines])].join(" ").trim();
  const title = {
    text: wrap(heading.title, FIGURE_WIDTH, TITLE_SIZE, true),
    subtitle: wrap(heading.subtitle, FIGURE_WIDTH, LABEL_SIZE),
    frame: "bounds" as const,
  };
  const spec = { ...body, title, description: caption, config: CONFIG } as TopLevelSpec;
  return { title: heading.title, caption, spec };
}

/**
 * The layers that draw a line for each engine, with its shape on the rows that `isMarked`. Rows
 * name their engine in `engine`. Of a figure's panels, exactly one `ownsLegend`.
 */
export function seriesLayers(engines: readonly StyledEngine[], ownsLegend: boolean): Layer[] {
  const { color, shape, opacity } = seriesChannels(engines);
  // Vega-Lite merges the legends of one field, so the lines, which have none, use a copy of it.
  const stroke = { ...color, field: "line", legend: null };
  const dashes = engines.map(({ dash }) => dash);
  const strokeDash = { ...stroke, scale: { ...stroke.scale, range: dashes } };
  const filter = { name: "chosen", select: { type: "point" as const, fields: ["engine"] } };
  return [
    {
      transform: [{ calculate: "datum.engine", as: "line" }],
      mark: "line",
      encoding: { stroke, strokeDash, opacity },
    },
    {
      ...(ownsLegend && { params: [{ ...filter, bind: "legend" }] }),
      transform: [{ filter: "datum.isMarked" }],
      mark: { type: "point", size: 42 },
      encoding: { color, shape, opacity },
    },
  ];
}

/** Colour and shape by the field `engine`, faded unless chosen in the legend. */
export function seriesChannels(engines: readonly StyledEngine[]) {
  const domain = engines.map(({ label }) => label);
  const legend = legendFor(domain);
  const channel = (range: string[]) => ({
    field: "engine",
    type: "nominal" as const,
    scale: { domain, range },
    legend,
  });
  return {
    color: channel(engines.map(({ color }) => color)),
    shape: channel(engines.map(({ shape }) => shape)),
    opacity: { condition: { param: "chosen", value: 1 }, value: 0.08 },
  };
}

/** The room that a line chart leaves for the labels of its vertical axis. */
export const GUTTER = 58;
export const PLOT_WIDTH = FIGURE_WIDTH - GUTTER;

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

function legendFor(labels: string[]) {
  const room = PLOT_WIDTH - LEGEND_SYMBOL_WIDTH;
  const widths = labels.map((label) => textWidth(label, LABEL_SIZE) + LEGEND_SYMBOL_WIDTH);
  const fitsOneRow = widths.reduce((sum, width) => sum + width, 0) <= PLOT_WIDTH;
  const lines = labels.map((label) => wrap(label, room, LABEL_SIZE));
  return {
    title: null,
    columns: fitsOneRow ? 0 : Math.max(1, Math.floor(PLOT_WIDTH / Math.max(...widths))),
    labelExpr: `${JSON.stringify(lines)}[indexof(${JSON.stringify(labels)}, datum.value)]`,
  };
}
