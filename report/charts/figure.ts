// What all figures share. A figure is laid out for the room that it is given, in the light theme.

import type { Config, TopLevelSpec } from "vega-lite";
import { type Operation, unitOf } from "../../results/metrics.ts";
import type { PhaseSummary } from "../../results/phase-summary.ts";
import type { StyledEngine } from "../engine-style.ts";
import { absence, type Measure, read } from "../measure.ts";
import { captionTermsOf, markLabels } from "../caveats.ts";
import { asLiteral, FONT, wrap } from "./text.ts";
import { GRID, INK, MUTED, PAPER } from "./theme.ts";

export interface Room {
  width: number;
  /** On a slide, height is scarce and width is not. */
  isSlide: boolean;
}

/** One drawing serves every screen: the page sets three side by side where they fit. */
export const PHONE: Room = { width: 356, isSlide: false };
export const LABEL_SIZE = 11;
export const PANEL_GAP = 10;
/** The opacity of a rate that only the page cache allows. Nothing else in a chart is pale. */
export const PALE = 0.42;
export const PALE_REMARK = "A pale mark is a rate that only the page cache allows.";

export interface Figure extends Heading {
  /** Sentences on where its engines' terms differ. The description ends with them. */
  terms: string[];
  data: DataRow[];
  /** A spec that stands alone: it holds its data, its title and, as `description`, its caption. */
  draw: (room: Room) => TopLevelSpec;
}

/**
 * The numbers behind a figure, one value a row. A spec holds what is drawn, which may be clipped,
 * rounded or in pixels; these rows hold what was found.
 */
export type DataRow = Record<string, string | number | boolean | null>;

export type Layer = Extract<TopLevelSpec, { layer: unknown }>["layer"][number];
export type Panel = Extract<TopLevelSpec, { vconcat: unknown }>["vconcat"][number];

export interface Heading {
  title: string;
  /** What tells it from other figures of the same title, such as "device=hdd". */
  variant?: string;
  /** Where the numbers come from, and how to read the axis. */
  subtitle: string;
  caption: string;
}

const TITLE_SIZE = 13;
const SLIDE_TITLE_SIZE = 17;

const CONFIG: Config = {
  font: FONT,
  background: PAPER,
  padding: 2,
  // The page describes each figure once; a label on every mark would double the file.
  aria: false,
  view: { stroke: null },
  concat: { spacing: PANEL_GAP },
  title: {
    anchor: "start",
    color: INK,
    offset: 10,
    subtitleColor: MUTED,
    subtitleFontSize: LABEL_SIZE,
    subtitlePadding: 4,
  },
  axis: {
    domain: false,
    ticks: false,
    gridColor: GRID,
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

export function figure(
  heading: Heading,
  engines: readonly StyledEngine[],
  data: DataRow[],
  body: (room: Room) => Panel,
): Figure {
  const terms = captionTermsOf([...engines]);
  const description = [heading.caption, ...terms].join(" ").trim();
  const draw = (room: Room) => {
    const fontSize = room.isSlide ? SLIDE_TITLE_SIZE : TITLE_SIZE;
    const title = {
      text: wrap(heading.title, room.width, fontSize, true).map(asLiteral),
      subtitle: wrap(heading.subtitle, room.width, LABEL_SIZE).map(asLiteral),
      fontSize,
      frame: "bounds" as const,
    };
    return { ...body(room), title, description, config: CONFIG } as TopLevelSpec;
  };
  return { ...heading, terms, data, draw };
}

/** The first columns of every row, as in measurements.csv, and a column for each swept parameter. */
export function subjectOf(
  { workload, phase }: PhaseSummary,
  engine: string | null,
  operation: Operation | null,
): DataRow {
  return {
    workload: workload.baseName,
    engine,
    device: workload.device.name,
    phase: phase.name,
    operation,
    ...workload.parameters,
  };
}

export function readingRow(measure: Measure, engine: string): DataRow {
  const { summary, operation, metric } = measure;
  const reading = read(measure, engine);
  const marks = markLabels(summary, engine);
  return {
    ...subjectOf(summary, engine, operation),
    metric,
    value: reading?.value ?? null,
    unit: unitOf(metric, operation),
    source: reading?.source ?? null,
    interval_low: reading?.interval?.low ?? null,
    interval_high: reading?.interval?.high ?? null,
    trials: reading?.trials ?? null,
    note: [...(reading === null ? [absence(measure, engine)] : []), ...marks].join("; "),
  };
}
