// Bars for a hall: panels side by side that share their names, with each number at the end of its bar
// and a bracket between the two bars that a ratio compares.

import type { Estimate } from "../../results/statistics.ts";
import { INTERVAL_REACH } from "../charts/scales.ts";
import { GRID, INK, MUTED, PAPER } from "../charts/theme.ts";
import { type Html, html } from "../writers/markup.ts";
import {
  area,
  block,
  type Box,
  bracket,
  bracketWidth,
  columnsOf,
  inset,
  label,
  line,
  type Ratio,
  rowsOf,
  TEXT_SIZE,
  widest,
} from "./shapes.ts";

export interface Bar {
  /** Null leaves only the text. */
  found: Pick<Estimate, "value" | "interval"> | null;
  text: string;
  color: string;
  isBold?: boolean;
}

/** It has a scale of its own. */
export interface BarPanel {
  title: string;
  /** One for each of its band's names. */
  bars: Bar[];
  /** With the places of the two bars. */
  ratio?: Ratio & { between: readonly [number, number] };
}

/** A row of panels. */
export interface Band {
  title: string;
  names: string[];
  panels: BarPanel[];
}

const GAP = 36;
const HEAD_HEIGHT = 54;
const TALLEST_ROW = 150;
const WIDEST_NAMES = 340;
const WIDEST_TEXT_SHARE = 0.45;
/** Of all bands together. More would leave no room for type that a hall can read. */
export const MOST_ROWS = 10;
export const MOST_COLUMNS = 3;

/** Panels that all have the same names, in as many bands as they need. */
export function inBands(names: string[], panels: BarPanel[]): Band[] {
  // Two columns leave longer bars.
  const hasRoom = Math.ceil(panels.length / 2) * (names.length + 1) <= MOST_ROWS;
  const count = Math.ceil(panels.length / (hasRoom ? 2 : MOST_COLUMNS));
  const each = Math.ceil(panels.length / count);
  return Array.from({ length: count }, (_, at) => ({
    title: "",
    names,
    panels: panels.slice(at * each, (at + 1) * each),
  }));
}

export function hasWhiskers(bands: readonly Band[]): boolean {
  return bands.some(({ panels }) => panels.some(({ bars }) => bars.some(whiskerOf)));
}

export function drawBars(bands: readonly Band[], room: Box): Html {
  const names = bands.flatMap((band) => band.names);
  const titles = bands.map(({ title }) => title);
  const namesWidth = Math.min(
    WIDEST_NAMES,
    Math.max(widest(names), widest(titles, TEXT_SIZE, true)),
  );
  const columnCount = Math.max(...bands.map(({ panels }) => panels.length));
  const ratios = bands.flatMap(({ panels }) => panels.flatMap(({ ratio }) => ratio ?? []));
  const ratioRoom = Math.max(0, ...ratios.map(bracketWidth));
  return html`${rowsOf(room, bands.length, GAP).map((box, at) => {
    const band = bands[at]!;
    const head = band.panels.some(({ title }) => title !== "") ? HEAD_HEIGHT : 0;
    const rowHeight = Math.min(TALLEST_ROW, (box.height - head) / band.names.length);
    const top = box.y + (box.height - head - rowHeight * band.names.length) / 2 + head;
    const rows = { ...box, y: top, height: rowHeight * band.names.length };
    const places = columnsOf(inset(rows, { left: namesWidth + GAP }), columnCount, GAP);
    const look = { size: Math.min(TEXT_SIZE, rowHeight * 0.7), height: rowHeight };
    return [
      head > 0 && drawHead(band.title, { ...rows, width: namesWidth }),
      band.names.map((name, row) =>
        label(name, [box.x, top + (row + 0.5) * rowHeight], namesWidth, look),
      ),
      band.panels.map((panel, column) => [
        head > 0 && drawHead(panel.title, places[column]!),
        drawPanel(panel, places[column]!, ratioRoom, look.size),
      ]),
    ];
  })}`;
}

/** Above the box. */
function drawHead(title: string, { x, y, width }: Box): Html {
  return html`${
    title !== "" && [
      label(title, [x, y - HEAD_HEIGHT * 0.62], width, { isBold: true }),
      line(
        [
          [x, y - 8],
          [x + width, y - 8],
        ],
        GRID,
        3,
      ),
    ]
  }`;
}

function drawPanel({ bars, ratio }: BarPanel, box: Box, ratioRoom: number, size: number): Html {
  const texts = bars.map(({ text }) => text);
  const textRoom = Math.min(widest(texts, size, true), box.width * WIDEST_TEXT_SHARE);
  const length = Math.max(GAP, box.width - ratioRoom - textRoom - 26);
  const largest = Math.max(...bars.map(reachOf)) || 1;
  const place = (value: number) => box.x + (length * value) / largest;
  const rows = rowsOf(box, bars.length, 0);
  const middles = rows.map(({ y, height }) => y + height / 2);
  const thickness = rows[0]!.height * 0.64;
  const drawn = bars.map((bar, row) => {
    const y = middles[row]!;
    // However small beside the others, a bar that has a value is seen.
    const width = bar.found?.value ? Math.max(3, place(bar.found.value) - box.x) : 0;
    const isBold = bar.isBold ?? ratio?.between.includes(row) ?? false;
    const textAt = bar.found ? place(reachOf(bar)) + 14 : box.x;
    const textWidth = box.x + box.width - ratioRoom - textAt;
    return [
      block({ x: box.x, y: y - thickness / 2, width, height: thickness }, bar.color),
      drawWhisker(bar, place, y),
      label(bar.text, [textAt, y], Math.max(textRoom, textWidth), {
        size,
        height: rows[0]!.height,
        isBold,
        color: isBold ? INK : MUTED,
      }),
    ];
  });
  const [one = 0, other = 0] = ratio?.between.map((row) => middles[row]!) ?? [];
  return html`${drawn}${ratio !== undefined && bracket(ratio, box.x + box.width - ratioRoom, one, other)}`;
}

function whiskerOf({ found }: Bar): Estimate["interval"] {
  return found?.interval && found.interval.low < found.interval.high ? found.interval : null;
}

function reachOf(bar: Bar): number {
  const value = bar.found?.value ?? 0;
  return Math.min(whiskerOf(bar)?.high ?? value, value * INTERVAL_REACH);
}

/** One that is cut off ends in an arrow. */
function drawWhisker(bar: Bar, place: (value: number) => number, y: number): Html {
  const whisker = whiskerOf(bar);
  if (whisker === null) return html``;
  const [from, to] = [place(whisker.low), place(reachOf(bar))];
  const cap = (x: number) =>
    line(
      [
        [x, y - 7],
        [x, y + 7],
      ],
      INK,
      2.5,
    );
  return html`${[
    line(
      [
        [from, y],
        [to, y],
      ],
      PAPER,
      6,
      0.7,
    ),
    line(
      [
        [from, y],
        [to, y],
      ],
      INK,
      2.5,
    ),
    cap(from),
    whisker.high > reachOf(bar)
      ? area(
          [
            [to - 8, y - 8],
            [to + 6, y],
            [to - 8, y + 8],
          ],
          INK,
        )
      : cap(to),
  ]}`;
}
