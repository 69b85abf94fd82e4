// Rows of bars: each with its name above them and the numbers at their right. A name on a line of
// its own may be as long as it likes. On a slide the names stand at the left.

import { markLabels, sourceLabel } from "../caveats.ts";
import type { StyledEngine } from "../engine-style.ts";
import {
  absence,
  axisOf,
  formatInterval,
  isCacheRate,
  type Measure,
  type Plotted,
  read,
} from "../measure.ts";
import {
  type Figure,
  figure,
  LABEL_SIZE,
  type Layer,
  PALE,
  PALE_REMARK,
  type Panel,
  PHONE,
  readingRow,
  type Room,
} from "./figure.ts";
import {
  INTERVAL_REACH,
  linearScale,
  logScale,
  needsLog,
  pixels,
  type position,
  type Scale,
  type ValueAxis,
  valuePosition,
} from "./scales.ts";
import { textWidth, wrap } from "./text.ts";
import { INK, MUTED, PAPER } from "./theme.ts";
import { amountTip, intervalTip, TIP } from "./tips.ts";
import { arrowLayers, CUT_REMARK, isCut, whiskerOf } from "./whiskers.ts";

export const HIGHER = "higher is better";
export const LOWER = "lower is better";

/** Engines side by side in one phase. */
export interface Comparison {
  title: string;
  caption: string;
  axisTitle: string;
  direction: string;
  /** A bar in each row, all of one unit. `tag` tells them apart, after the number. */
  bars: {
    measure: Measure;
    tag: string;
    /** Only in the rows that have it. */
    isOptional?: boolean;
  }[];
}

/** Bars and charts for which no engine has data are left out. */
export function comparisonFigures(
  charts: Comparison[],
  engines: readonly StyledEngine[],
): Figure[] {
  const hasReading = ({ measure }: { measure: Measure }) =>
    engines.some(({ id }) => read(measure, id) !== null);
  return charts
    .map((chart) => ({ ...chart, bars: chart.bars.filter(hasReading) }))
    .filter(({ bars }) => bars.length > 0)
    .map((chart) => comparisonFigure(chart, engines));
}

function comparisonFigure(chart: Comparison, engines: readonly StyledEngine[]): Figure {
  const { measure } = chart.bars[0]!;
  const rows = engines.map((engine) => {
    const marks = new Set(chart.bars.flatMap((bar) => markLabels(bar.measure.summary, engine.id)));
    const bars = chart.bars.map(({ measure: own, tag, isOptional }) => {
      const reading = read(own, engine.id);
      const isCached = isCacheRate(own, engine.id);
      return reading === null && isOptional
        ? null
        : {
            tag: isCached ? "page cache" : tag,
            isCacheRate: isCached,
            reading,
            absence: absence(own, engine.id),
          };
    });
    return { engine, notes: [...marks], bars };
  });
  const sources = rows.flatMap(({ bars }) => bars.flatMap((bar) => bar?.reading?.source ?? []));
  const { body, hasIntervals, remark } = barChart(rows, axisOf(measure, chart.axisTitle));
  const subtitle = [
    sourceLabel([measure.summary.workload.device.name], sources),
    chart.direction,
    hasIntervals && "95% intervals",
  ];
  const caption = `${chart.caption} ${remark}`.trim();
  const heading = { title: chart.title, subtitle: subtitle.filter(Boolean).join(" · "), caption };
  const data = rows.flatMap(({ engine, bars }) =>
    chart.bars.filter((_, index) => bars[index]).map((bar) => readingRow(bar.measure, engine.id)),
  );
  return figure(heading, engines, data, body);
}

interface BarRow {
  engine: StyledEngine;
  /** Set after its name. */
  notes: string[];
  /** All rows have as many. Null leaves one out. */
  bars: (Bar | null)[];
}

interface Bar {
  /** Tells the bars of a row apart, after the number. */
  tag: string;
  /** Makes it pale. */
  isCacheRate?: boolean;
  reading: Plotted | null;
  /** Stands in the number's place where there is no reading. */
  absence: string;
}

const LINE_HEIGHT = 15;
const ROW_GAP = 9;
const NAME_INDENT = 14;
const WIDEST_TAG = 92;
const WIDEST_NAME_SHARE = 0.3;
/** A baseline further than this above the best engine is cut off, and does not squash the rest. */
const BASELINE_REACH = 4;

export function barChart(rows: BarRow[], axis: ValueAxis) {
  const readings = (chosen: BarRow[]) =>
    chosen.flatMap((row) => row.bars.flatMap((bar) => bar?.reading ?? []));
  const scale = scaleFor(
    readings(rows.filter(({ engine }) => !engine.isBaseline)),
    readings(rows.filter(({ engine }) => engine.isBaseline)),
    axis.base,
  );
  const sources = [...new Set(readings(rows).map(({ source }) => source))];
  const layOutIn = (room: Room) => layOut(rows, axis, scale, sources.length > 1, room);
  const { bars } = layOutIn(PHONE);
  const numberWidth = Math.max(...bars.map((bar) => textWidth(bar.number, LABEL_SIZE, true))) + 10;
  const tagWidth = Math.max(...bars.flatMap(({ tag }) => tag.map((one) => textWidth(one, 10)))) + 4;
  const x = valuePosition("value", scale, axis);
  const body = (room: Room): Panel => {
    const { names, bars: values, namesWidth, height } = layOutIn(room);
    const width = Math.floor(room.width - namesWidth - numberWidth - tagWidth);
    return {
      width,
      height,
      layer: [
        { data: { values }, layer: barLayers(x, scale) },
        { data: { values }, layer: numberLayers(width + numberWidth) },
        { data: { values: names }, layer: nameLayers(-namesWidth) },
      ],
    };
  };
  return {
    body,
    hasIntervals: bars.some((bar) => bar.low !== null),
    remark: [
      bars.some(({ opacity }) => opacity === PALE) && PALE_REMARK,
      bars.some(isCut) && CUT_REMARK,
    ]
      .filter(Boolean)
      .join(" "),
  };
}

function scaleFor(designs: Plotted[], baselines: Plotted[], base: number): Scale {
  const deciding = designs.length > 0 ? designs : baselines;
  const all = [...designs, ...baselines];
  if (needsLog(deciding.map(({ value }) => value))) {
    const lows = all.map(({ value, interval }) => Math.max(interval?.low ?? value, value / 2));
    return logScale([...lows, ...all.map(reach)], base);
  }
  const limit = Math.max(...deciding.map(({ value }) => value)) * BASELINE_REACH;
  const shown = all.filter(({ value }) => value <= limit);
  return linearScale(
    Math.max(...shown.map(reach)) * (shown.length < all.length ? 1.2 : 1.02),
    base,
  );
}

function reach({ value, interval }: Plotted): number {
  return Math.min(interval?.high ?? value, value * INTERVAL_REACH);
}

function layOut(
  rows: BarRow[],
  axis: ValueAxis,
  scale: Scale,
  namesSources: boolean,
  { width, isSlide }: Room,
) {
  const names = [];
  const bars = [];
  let y = 0;
  for (const row of rows) {
    const { engine } = row;
    const name = [engine.label, ...(engine.isBaseline ? ["baseline"] : []), ...row.notes].join(
      " · ",
    );
    const lines = wrap(name, isSlide ? width * WIDEST_NAME_SHARE : width - NAME_INDENT, LABEL_SIZE);
    const look = { engine: engine.label, color: engine.color, shape: engine.shape };
    names.push({ ...look, lines, isKey: true, y: y + LINE_HEIGHT / 2 });
    const belowName = y + lines.length * LINE_HEIGHT;
    if (!isSlide) y = belowName;

    for (const bar of row.bars) {
      if (bar === null) continue;
      const { tag, reading, absence } = bar;
      const tagged = namesSources && reading ? `${tag} (${reading.source})`.trim() : tag;
      const tagLines = wrap(tagged, WIDEST_TAG, 10);
      bars.push({
        ...(reading === null ? NO_BAR : barFor(axis, reading, scale)),
        number: reading === null ? absence : axis.format(reading.value),
        ...look,
        opacity: bar.isCacheRate ? PALE : 1,
        tip: [name, ...tipOf(bar, axis)],
        tag: tagLines,
        y: y + LINE_HEIGHT / 2,
      });
      y += LINE_HEIGHT + (tagLines.length - 1) * 12;
    }
    y = Math.max(y, belowName) + ROW_GAP;
  }
  const widths = names.flatMap(({ lines }) => lines.map((line) => textWidth(line, LABEL_SIZE)));
  const namesWidth = isSlide ? NAME_INDENT + Math.max(...widths) + ROW_GAP : 0;
  return { names, bars, namesWidth, height: y - ROW_GAP / 2 };
}

const NO_BAR = { value: null, ...whiskerOf(null, 0, 0) };

function barFor(axis: ValueAxis, reading: Plotted, { low, high }: Scale) {
  // A bar that is itself cut off has the arrow, and no whisker.
  if (reading.value > high)
    return { value: high, low: null, high, isLowCut: false, isHighCut: true };
  const interval = formatInterval(reading, axis.format) === null ? null : reading.interval;
  return { value: Math.max(reading.value, low), ...whiskerOf(interval, low, high) };
}

function tipOf({ tag, reading, absence }: Bar, axis: ValueAxis): string[] {
  const tagged = (text: string) => (tag === "" ? text : `${tag}: ${text}`);
  if (reading === null) return [tagged(absence)];
  return [tagged(amountTip(axis, reading.value)), intervalTip(reading, axis.format)];
}

const Y = pixels("y");
const COLOR = { field: "color", type: "nominal", scale: null } as const;
const SHAPE = { field: "shape", type: "nominal", scale: null } as const;

function nameLayers(left: number): Layer[] {
  return [
    {
      mark: { type: "point", x: left + 5, size: 80 },
      encoding: { y: Y, color: COLOR, shape: SHAPE },
    },
    {
      mark: { type: "text", x: left + NAME_INDENT, align: "left", lineHeight: LINE_HEIGHT },
      encoding: { y: Y, text: { field: "lines" } },
    },
  ];
}

function barLayers(x: ReturnType<typeof position>, scale: Scale): Layer[] {
  const opacity = { field: "opacity", type: "quantitative", scale: null } as const;
  const encoding = { x, y: Y, color: COLOR, opacity, tooltip: TIP };
  const whisker = { x: { ...x, field: "low" }, x2: { field: "high" }, y: Y };
  const bar: Layer[] = [
    { mark: { type: "rule", strokeWidth: 11 }, encoding: { ...encoding, x2: { datum: 0 } } },
  ];
  // A bar starts at zero, which a log scale does not have. A track leads to the dot's number.
  const dot: Layer[] = [
    { mark: { type: "rule", strokeDash: [1, 3] }, encoding: { y: Y, color: COLOR, tooltip: TIP } },
    { mark: { type: "point", size: 130 }, encoding: { ...encoding, shape: SHAPE } },
  ];
  return [
    ...(scale.type === "log" ? dot : bar),
    // An edge of paper sets the whisker off from a bar of any colour.
    { mark: { type: "rule", color: PAPER, strokeWidth: 3.2, opacity: 0.9 }, encoding: whisker },
    { mark: { type: "rule", color: INK, strokeWidth: 1.2 }, encoding: whisker },
    {
      transform: [
        { fold: ["low", "high"], as: ["side", "end"] },
        { filter: "datum.side === 'low' ? !datum.isLowCut : !datum.isHighCut" },
      ],
      mark: { type: "tick", orient: "vertical", color: INK, opacity: 1, size: 6, thickness: 1.2 },
      encoding: { x: { ...x, field: "end" }, y: Y },
    },
    ...arrowLayers("x", { x, y: Y }),
  ];
}

function numberLayers(rightEdge: number): Layer[] {
  return [
    {
      mark: { type: "text", x: rightEdge, align: "right", fontWeight: "bold" },
      encoding: { y: Y, text: { field: "number" }, tooltip: TIP },
    },
    {
      mark: { type: "text", x: rightEdge + 4, align: "left", fontSize: 10, color: MUTED },
      encoding: { y: Y, text: { field: "tag" } },
    },
  ];
}
