// A grid of labelled tiles, laid out in pixels so that no label is cut or overlaps another.

import { LABEL_SIZE, type Panel, type Room } from "./figure.ts";
import { pixels } from "./scales.ts";
import { textWidth, wrap } from "./text.ts";
import { inkOn, MUTED } from "./theme.ts";
import { TIP } from "./tips.ts";

const TILE_TEXT_SIZE = 10;
const LINE_HEIGHT = 12;
const WIDEST_ROW_LABEL_SHARE = 0.27;
/** On a slide, a few rows grow to fill this height. */
const SLIDE_GRID_HEIGHT = 110;
/** A column this wide has its own label, even if a word must be broken. */
const LABELLED_COLUMN_WIDTH = 44;
const GAP = 2;
const SWATCH = 10;

export interface Tile {
  column: number;
  row: number;
  color: string;
  /** From the fullest wording to the briefest; the first that fits is shown. */
  wordings: string[][];
  /** Its place in the grid is added. */
  tip: string[];
}

export interface Side {
  title: string;
  labels: string[];
}

/** What a colour means. */
interface KeyEntry {
  color: string;
  label: string;
}

/** The key is drawn only if some tile has no room for words. */
export function tilePanel(
  tiles: Tile[],
  columns: Side,
  rows: Side,
  key: KeyEntry[],
  room: Room,
): Panel {
  const rowLines = rows.labels.map((label) =>
    wrap(label, room.width * WIDEST_ROW_LABEL_SHARE, LABEL_SIZE),
  );
  const left = Math.max(...rowLines.flat().map((line) => textWidth(line, LABEL_SIZE))) + 6;
  const width = (room.width - left) / columns.labels.length;
  const fits = (lines: string[]) =>
    lines.every((line) => textWidth(line, TILE_TEXT_SIZE) <= width - GAP - 2);
  const worded = tiles.flatMap((tile) => {
    const lines = tile.wordings.find(fits);
    return lines === undefined ? [] : [{ ...tile, lines }];
  });
  const hasWords = worded.length > 0;
  const rowLabelLines = Math.max(...rowLines.map((lines) => lines.length));
  const textHeight = hasWords
    ? Math.max(2, rowLabelLines) * LINE_HEIGHT + 8
    : rowLabelLines * LINE_HEIGHT + GAP;
  const height = Math.max(textHeight, room.isSlide ? SLIDE_GRID_HEIGHT / rowLines.length : 0);
  const top = rows.title === "" ? 0 : LINE_HEIGHT + 4;
  const bottom = top + rows.labels.length * height;

  // Narrow columns get a label only now and then.
  const widestWord = Math.max(
    ...columns.labels
      .flatMap((label) => label.split(" "))
      .map((word) => textWidth(word, LABEL_SIZE)),
  );
  const stride = Math.ceil(Math.min(widestWord + 4, LABELLED_COLUMN_WIDTH) / width);
  const columnLines = columns.labels.map((label, column) =>
    column % stride === 0 ? wrap(label, width * stride - 3, LABEL_SIZE) : [],
  );
  const titleY =
    bottom + (Math.max(...columnLines.map((lines) => lines.length)) + 1) * LINE_HEIGHT + 2;
  const centre = (column: number) => left + (column + 0.5) * width;
  const middle = (row: number, lines: string[]) =>
    top + (row + 0.5) * height - ((lines.length - 1) * LINE_HEIGHT) / 2;

  const boxes = tiles.map(({ column, row, color, tip }) => {
    const [x, y] = [left + column * width, top + row * height];
    const place = [nameIn(columns, column), ...(rows.title === "" ? [] : [nameIn(rows, row)])];
    return {
      x,
      y,
      x2: x + width - GAP,
      y2: y + height - GAP,
      color,
      tip: [...tip, place.join(", ")],
    };
  });
  const texts = worded.map(({ column, row, color, lines }) => ({
    x: centre(column) - GAP / 2,
    y: middle(row, lines) - GAP / 2,
    lines,
    ink: inkOn(color),
  }));
  const needsKey = worded.length < tiles.length;
  const swatches = layOutKey(needsKey ? key : [], titleY + LINE_HEIGHT, room);
  const labels = (
    align: "left" | "center" | "right",
    values: { x: number; y: number; lines: string[] }[],
  ) => ({
    data: { values },
    mark: { type: "text" as const, align, color: MUTED, lineHeight: LINE_HEIGHT },
    encoding: { x: pixels("x"), y: pixels("y"), text: { field: "lines" } },
  });
  const colorOf = (field: string) => ({ field, type: "nominal" as const, scale: null });
  return {
    width: room.width,
    height: Math.max(titleY + LINE_HEIGHT / 2, ...swatches.map(({ bottom }) => bottom)),
    layer: [
      {
        data: { values: [...boxes, ...swatches] },
        // Round corners take several times the markup, and a large sweep has thousands of tiles.
        mark: { type: "rect", cornerRadius: hasWords ? 2 : 0 },
        encoding: {
          x: pixels("x"),
          x2: { field: "x2" },
          y: pixels("y"),
          y2: { field: "y2" },
          color: colorOf("color"),
          tooltip: TIP,
        },
      },
      {
        data: { values: texts },
        mark: { type: "text", fontSize: TILE_TEXT_SIZE, lineHeight: LINE_HEIGHT },
        encoding: {
          x: pixels("x"),
          y: pixels("y"),
          text: { field: "lines" },
          color: colorOf("ink"),
        },
      },
      labels("left", [
        { x: 0, y: LINE_HEIGHT / 2, lines: [rows.title] },
        ...swatches.map(({ x2, y, lines }) => ({ x: x2 + 4, y: y + SWATCH / 2, lines })),
      ]),
      labels(
        "right",
        rowLines.map((lines, row) => ({ x: left - 6, y: middle(row, lines), lines })),
      ),
      labels("center", [
        ...columnLines.map((lines, column) => ({ x: centre(column), y: bottom + 8, lines })),
        { x: (left + room.width) / 2, y: titleY, lines: [columns.title] },
      ]),
    ],
  };
}

function nameIn({ title, labels }: Side, index: number): string {
  return `${title}: ${labels[index]}`;
}

/** In rows, like words in a paragraph. */
function layOutKey(key: KeyEntry[], top: number, room: Room) {
  let [x, y, bottom] = [0, top, top];
  return key.map(({ color, label }) => {
    const lines = wrap(label, room.width - 2 * SWATCH, LABEL_SIZE);
    const width = 2 * SWATCH + Math.max(...lines.map((line) => textWidth(line, LABEL_SIZE)));
    if (x + width > room.width) [x, y] = [0, bottom + GAP];
    bottom = Math.max(bottom, y + lines.length * LINE_HEIGHT);
    const swatch = { x, x2: x + SWATCH, y, y2: y + SWATCH, bottom, color, lines, tip: [label] };
    x += width + 4;
    return swatch;
  });
}
