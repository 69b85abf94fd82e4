// What all figures share. Each is as wide as a phone, so that one drawing serves every screen: the
// page sets three side by side where there is room.

import type { Config, TopLevelSpec } from "vega-lite";
import type { StyledEngine } from "../engine-style.ts";
import { termsOf } from "../verdicts/caveats.ts";
import { FONT, wrap } from "./text.ts";

export const FIGURE_WIDTH = 356;
export const LABEL_SIZE = 11;
export const INK = "#1c2128";
export const MUTED = "#59616c";
/** A page that sets this gets marks that only carry tooltips, which would bloat a static SVG. */
export const LIVE_SIGNAL = "isLive";

/** A chart that stands alone: its spec holds its data, its title and, as `description`, its caption. */
export interface Figure {
  title: string;
  caption: string;
  /** Sentences on where its engines' terms differ. The description ends with them. */
  terms: string[];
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
    columnPadding: 10,
  },
  text: { color: INK, fontSize: LABEL_SIZE, baseline: "middle" },
  point: { filled: true, opacity: 1 },
  line: { strokeWidth: 1.6, strokeJoin: "round", invalid: "break-paths-filter-domains" },
};

export function figure(heading: Heading, engines: readonly StyledEngine[], body: Panel): Figure {
  const terms = termsOf([...engines]);
  const description = [heading.caption, ...terms].join(" ").trim();
  const title = {
    text: wrap(heading.title, FIGURE_WIDTH, TITLE_SIZE, true),
    subtitle: wrap(heading.subtitle, FIGURE_WIDTH, LABEL_SIZE),
    frame: "bounds" as const,
  };
  const params = [{ name: LIVE_SIGNAL, value: false }];
  const spec = { ...body, title, description, params, config: CONFIG } as TopLevelSpec;
  return { title: heading.title, caption: heading.caption, terms, spec };
}
