// One figure of every design against every operation, on each device: a small panel of bars for each.

import type { StyledEngine } from "../engine-style.ts";
import {
  formatInterval,
  formatValue,
  formatWithUnit,
  isCacheRate,
  rateUnit,
  read,
} from "../measure.ts";
import { type Criterion, isDisqualified } from "../ranking.ts";
import {
  type Figure,
  figure,
  PALE,
  PALE_REMARK,
  type Panel,
  readingRow,
  type Room,
} from "./figure.ts";
import { INTERVAL_REACH, pixels } from "./scales.ts";
import { textWidth, wrap } from "./text.ts";
import { INK, MUTED } from "./theme.ts";
import { intervalTip, TIP } from "./tips.ts";
import { arrowLayers, CUT_REMARK, isCut, whiskerOf } from "./whiskers.ts";

const TEXT_SIZE = 10;
const LINE_HEIGHT = 13;
const GAP = 10;
const NUMBER_WIDTH = 52;
const WIDEST_NAME_SHARE = 0.25;

export interface OverviewPanel {
  operation: string;
  device: string;
  criterion: Criterion;
}

/** `panels` has a row for each operation, and in that a panel for each device. */
export function overviewFigure(
  panels: OverviewPanel[][],
  engines: readonly StyledEngine[],
): Figure {
  const bars = panels
    .flat()
    .flatMap((panel) => engines.map((one) => barOf(panel, one, engines, 0, 1)));
  const heading = {
    title: "Each design at each operation",
    subtitle: "longer is faster · each panel has its own scale",
    caption: [
      "Appends and retention include deferred work and a final sync. Whiskers are 95% intervals.",
      bars.some(({ opacity }) => opacity === PALE) && PALE_REMARK,
      bars.some(isCut) && CUT_REMARK,
    ]
      .filter(Boolean)
      .join(" "),
  };
  const data = panels
    .flat()
    .flatMap(({ criterion }) => engines.map(({ id }) => readingRow(criterion, id)));
  return figure(heading, engines, data, (room) => {
    const byDevice = panels[0]!.map((_, at) => panels.map((row) => row[at]!));
    return grid(room.isSlide ? byDevice : panels, engines, room);
  });
}

function grid(rows: OverviewPanel[][], engines: readonly StyledEngine[], room: Room): Panel {
  const nameLines = engines.map(({ label }) =>
    wrap(label, room.width * WIDEST_NAME_SHARE, TEXT_SIZE),
  );
  const left = Math.max(...nameLines.flat().map((line) => textWidth(line, TEXT_SIZE))) + GAP / 2;
  const width = (room.width - left + GAP) / rows[0]!.length - GAP;
  const [names, notes, heads, bars] = [[], [], [], []] as [Label[], Label[], Label[], Bar[]];
  let y = LINE_HEIGHT / 2;
  for (const row of rows) {
    const places = row.map((_, column) => left + column * (width + GAP));
    const titles = row.map(({ operation }) => wrap(operation, width, TEXT_SIZE + 1, true));
    const remarks = row.map((panel) =>
      remarksOn(panel, engines).flatMap((text) => wrap(text, width, TEXT_SIZE)),
    );
    heads.push(...titles.map((lines, at) => ({ x: places[at]!, y, lines })));
    y += LINE_HEIGHT * Math.max(...titles.map(({ length }) => length));
    notes.push(...remarks.map((lines, at) => ({ x: places[at]!, y, lines })));
    y += LINE_HEIGHT * Math.max(...remarks.map(({ length }) => length)) + 2;
    for (const [index, engine] of engines.entries()) {
      names.push({ x: 0, y, lines: nameLines[index]!, engine: engine.label, isKey: true });
      for (const [at, panel] of row.entries()) {
        const bar = barOf(panel, engine, engines, places[at]!, width - NUMBER_WIDTH);
        bars.push({ ...bar, y });
      }
      y += LINE_HEIGHT * nameLines[index]!.length;
    }
    y += GAP;
  }
  const [x, down] = [pixels("x"), pixels("y")];
  const numbers = bars.map((bar) => ({
    ...bar,
    x: Math.max(bar.x2, bar.high ?? 0) + 3,
    lines: [bar.number],
  }));
  const labels = (values: Label[], look: object, more = {}) => ({
    data: { values },
    mark: {
      type: "text" as const,
      align: "left" as const,
      fontSize: TEXT_SIZE,
      lineHeight: LINE_HEIGHT,
      ...look,
    },
    encoding: { x, y: down, text: { field: "lines" }, ...more },
  });
  const color = { field: "color", type: "nominal", scale: null } as const;
  const opacity = { field: "opacity", type: "quantitative", scale: null } as const;
  return {
    width: room.width,
    height: y - GAP - LINE_HEIGHT / 2,
    layer: [
      {
        data: { values: bars },
        mark: { type: "rule", strokeWidth: LINE_HEIGHT - 3 },
        encoding: { x, x2: { field: "x2" }, y: down, color, opacity, tooltip: TIP },
      },
      {
        data: { values: bars.filter(({ low }) => low !== null) },
        layer: [
          {
            mark: { type: "rule", color: INK, strokeWidth: 1.2 },
            encoding: { x: pixels("low"), x2: { field: "high" }, y: down },
          },
          ...arrowLayers("x", { x, y: down }),
        ],
      },
      labels(heads, { fontSize: TEXT_SIZE + 1, fontWeight: "bold" }),
      labels(notes, { color: MUTED }),
      labels(names, {}),
      labels(numbers, {}, { tooltip: TIP }),
    ],
  };
}

interface Label {
  x: number;
  y: number;
  lines: string[];
  engine?: string;
  isKey?: boolean;
}

type Bar = ReturnType<typeof barOf> & { y: number };

function remarksOn(
  { device, criterion }: OverviewPanel,
  engines: readonly StyledEngine[],
): string[] {
  const isCached = engines.some(({ id }) => isCacheRate(criterion, id));
  return [device, `${rateUnit(criterion) ?? "space freed"}${isCached ? ", page cache" : ""}`];
}

function barOf(
  { operation, device, criterion }: OverviewPanel,
  engine: StyledEngine,
  all: readonly StyledEngine[],
  x: number,
  width: number,
) {
  const readingOf = (each: StyledEngine) =>
    isDisqualified(criterion, each) ? null : read(criterion, each.id);
  const reach = (reading: ReturnType<typeof read>) =>
    reading ? Math.min(reading.interval?.high ?? reading.value, reading.value * INTERVAL_REACH) : 0;
  const largest = Math.max(...all.map(readingOf).map(reach));
  const place = (value: number) => x + (largest > 0 ? (width * value) / largest : 0);
  const format = (value: number) => formatValue(criterion, value);
  const reading = readingOf(engine);
  const interval = reading && formatInterval(reading, format);
  const absence = isDisqualified(criterion, engine) ? "no rank" : "no data";
  const number = reading === null ? absence : format(reading.value);
  const placed = interval
    ? { low: place(reading.interval!.low), high: place(reading.interval!.high) }
    : null;
  return {
    x,
    x2: place(reading?.value ?? 0),
    ...whiskerOf(placed, x, place(reach(reading))),
    number,
    engine: engine.label,
    color: engine.color,
    opacity: reading && isCacheRate(criterion, engine.id) ? PALE : 1,
    tip: [
      engine.label,
      reading === null ? absence : formatWithUnit(criterion, reading.value),
      `${operation}, ${device}`,
      ...(reading === null ? [] : [intervalTip(reading, format)]),
    ],
  };
}
