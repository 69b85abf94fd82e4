// Engines side by side: a row each, with its name above its bars and the numbers at their right.
// A name on a line of its own may be as long as it likes. On a slide the names stand at the left.

import { unitOf } from "../../results/metrics.ts";
import type { StyledEngine } from "../engine-style.ts";
import {
  absence,
  formatInterval,
  formatValue,
  formatWithUnit,
  type Measure,
  type Reading,
  read,
} from "../measure.ts";
import { MARK_LABELS, sourceLabel } from "../verdicts/caveats.ts";
import { readingRow } from "./data.ts";
import { type Figure, figure, LABEL_SIZE, type Layer, PHONE, type Room } from "./figure.ts";
import { linearScale, logScale, needsLog, pixels, position, type Scale } from "./scales.ts";
import { textWidth, wrap } from "./text.ts";
import { INK, MUTED, PAPER } from "./theme.ts";

export const HIGHER = "higher is better";
export const LOWER = "lower is better";

export interface Comparison {
  title: string;
  caption: string;
  axisTitle: string;
  direction: string;
  /** A bar in each row, all of one unit. `tag` tells them apart, after the number. */
  bars: {
    measure: Measure;
    tag: string /** Only in the rows that have it. */;
    isOptional?: boolean;
  }[];
}

const LINE_HEIGHT = 15;
const ROW_GAP = 9;
const NAME_INDENT = 14;
const WIDEST_TAG = 92;
const WIDEST_NAME_SHARE = 0.3;
/** A baseline further than this above the best engine is cut off, and does not squash the rest. */
const BASELINE_REACH = 4;
/** So is the interval of two or three noisy trials. */
const INTERVAL_REACH = 1.5;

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
  const readings = (chosen: readonly StyledEngine[]) =>
    chosen.flatMap(({ id }) => chart.bars.flatMap((bar) => read(bar.measure, id) ?? []));
  const scale = scaleFor(
    readings(engines.filter((engine) => !engine.isBaseline)),
    readings(engines.filter((engine) => engine.isBaseline)),
    unitOf(measure.metric, measure.operation) === "bytes" ? 1024 : 1000,
  );
  const sources = [...new Set(readings(engines).map(({ source }) => source))];
  const layOutIn = (room: Room) => layOut(chart, engines, scale, sources.length > 1, room);
  const { bars } = layOutIn(PHONE);
  const numberWidth = Math.max(...bars.map((bar) => textWidth(bar.number, LABEL_SIZE, true))) + 10;
  const tagWidth = Math.max(...bars.flatMap(({ tag }) => tag.map((one) => textWidth(one, 10)))) + 4;
  const axisTitle = chart.axisTitle + (scale.type === "log" ? ", log scale" : "");
  const x = position("value", scale, (value) => formatValue(measure, value), axisTitle);

  const hasIntervals = bars.some((bar) => bar.low !== null);
  const subtitle = [
    sourceLabel([measure.summary.workload.device.name], sources),
    chart.direction,
    hasIntervals && "95% intervals",
  ];
  const isCut = bars.some((bar) => bar.isCut);
  const caption = chart.caption + (isCut ? " An arrow marks what runs off the scale." : "");
  const heading = { title: chart.title, subtitle: subtitle.filter(Boolean).join(" · "), caption };
  const data = engines.flatMap(({ id }) =>
    chart.bars
      .filter((bar) => !bar.isOptional || read(bar.measure, id) !== null)
      .map((bar) => readingRow(bar.measure, id)),
  );
  return figure(heading, engines, data, (room) => {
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
  });
}

function scaleFor(contenders: Reading[], baselines: Reading[], base: number): Scale {
  const deciding = contenders.length > 0 ? contenders : baselines;
  const all = [...contenders, ...baselines];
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

function reach({ value, interval }: Reading): number {
  return Math.min(interval?.high ?? value, value * INTERVAL_REACH);
}

function layOut(
  chart: Comparison,
  engines: readonly StyledEngine[],
  scale: Scale,
  namesSources: boolean,
  { width, isSlide }: Room,
) {
  const names = [];
  const bars = [];
  let y = 0;
  for (const engine of engines) {
    const marks = new Set(chart.bars.flatMap(({ measure }) => measure.summary.marks(engine.id)));
    const notes = [...marks].map((mark) => MARK_LABELS[mark]);
    const name = [engine.label, ...(engine.isBaseline ? ["baseline"] : []), ...notes].join(" · ");
    const lines = wrap(name, isSlide ? width * WIDEST_NAME_SHARE : width - NAME_INDENT, LABEL_SIZE);
    names.push({ lines, color: engine.color, shape: engine.shape, y: y + LINE_HEIGHT / 2 });
    const belowName = y + lines.length * LINE_HEIGHT;
    if (!isSlide) y = belowName;

    for (const [index, { measure, tag, isOptional }] of chart.bars.entries()) {
      const reading = read(measure, engine.id);
      if (reading === null && isOptional) continue;
      const tagged = namesSources && reading ? `${tag} (${reading.source})`.trim() : tag;
      const tagLines = wrap(tagged, WIDEST_TAG, 10);
      bars.push({
        ...(reading === null ? NO_BAR : barFor(measure, reading, scale)),
        number:
          reading === null ? absence(measure, engine.id) : formatValue(measure, reading.value),
        engine: engine.label,
        color: engine.color,
        shape: engine.shape,
        strength: scale.type === "log" ? 1 : 1 - (0.85 * index) / chart.bars.length,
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

const NO_BAR = { value: null, low: null, high: null, isCut: false };

function barFor(measure: Measure, reading: Reading, scale: Scale) {
  const clamp = (value: number) => Math.min(Math.max(value, scale.low), scale.high);
  const interval = formatInterval(reading, (value) => formatValue(measure, value));
  const whisker = interval !== null && reading.value <= scale.high ? reading.interval : null;
  return {
    value: clamp(reading.value),
    low: whisker && clamp(whisker.low),
    high: whisker && clamp(whisker.high),
    isCut: (whisker?.high ?? reading.value) > scale.high,
    amount: `${formatWithUnit(measure, reading.value)}, ${reading.source}`,
    interval: interval ?? "none",
    trials: reading.trials,
  };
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
  const tooltip = [
    { field: "engine" },
    { field: "amount", title: "value" },
    { field: "interval", title: "95% interval" },
    { field: "trials" },
  ];
  const opacity = { field: "strength", type: "quantitative", scale: null } as const;
  const encoding = { x, y: Y, color: COLOR, opacity, tooltip };
  const whisker = { x: { ...x, field: "low" }, x2: { field: "high" }, y: Y, tooltip };
  const bar: Layer[] = [
    { mark: { type: "rule", strokeWidth: 11 }, encoding: { ...encoding, x2: { datum: 0 } } },
  ];
  // A bar starts at zero, which a log scale does not have. A track leads to the dot's number.
  const dot: Layer[] = [
    { mark: { type: "rule", opacity: 0.18, strokeWidth: 3 }, encoding: { y: Y, color: COLOR } },
    { mark: { type: "point", size: 130 }, encoding: { ...encoding, shape: SHAPE } },
  ];
  return [
    ...(scale.type === "log" ? dot : bar),
    // An edge of paper sets the whisker off from a bar of any colour.
    { mark: { type: "rule", color: PAPER, strokeWidth: 3.2, opacity: 0.9 }, encoding: whisker },
    { mark: { type: "rule", color: INK, strokeWidth: 1.2 }, encoding: whisker },
    {
      transform: [{ fold: ["low", "high"], as: ["side", "end"] }],
      mark: { type: "tick", orient: "vertical", color: INK, opacity: 1, size: 6, thickness: 1.2 },
      encoding: { x: { ...x, field: "end" }, y: Y },
    },
    {
      transform: [{ filter: "datum.isCut" }],
      mark: { type: "point", shape: "triangle-right", color: INK, size: 60, x: "width" },
      encoding: { y: Y },
    },
  ];
}

function numberLayers(rightEdge: number): Layer[] {
  return [
    {
      mark: { type: "text", x: rightEdge, align: "right", fontWeight: "bold" },
      encoding: { y: Y, text: { field: "number" } },
    },
    {
      mark: { type: "text", x: rightEdge + 4, align: "left", fontSize: 10, color: MUTED },
      encoding: { y: Y, text: { field: "tag" } },
    },
  ];
}
