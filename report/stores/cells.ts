// What a drawing of a store is made of: a row of cells for some entries, boxes, and text that is
// sure to stay within its box.

import { escapeText } from "../../results/format.ts";
import { textWidth, wrap } from "../charts/text.ts";
import { type Html, html } from "../writers/markup.ts";
import { entryRow, type RowPart, type StepEntries, type StepEntry } from "./explanation.ts";

const GAP_WIDTH = 28;
const PADDING = 7;
const LEAST_CELL_WIDTH = 96;
const DETAIL_SCALE = 0.84;
export const BORDER = "#b4bbc4";
export const PASSED_FILL = "#e4e7eb";
const INK = "#1b1f24";
export const MUTED = "#59616b";
const LINE_SPACING = 1.2;
/** From the middle of a line down to its baseline, in ems. */
const BASELINE_DROP = 0.35;
/** Type shrinks to this share of its size before any of it is cut. */
const LEAST_SCALE = 0.75;

export interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}

export interface Cells {
  markup: Html;
  /** Around all the cells. */
  outline: Box;
  chosen: Box | null;
}

export function drawCells(entries: StepEntries, room: Box, size: number, color: string): Cells {
  const widthOf = ({ label, detail = "" }: StepEntry) =>
    Math.max(
      textWidth(escapeText(label), size, true),
      textWidth(escapeText(detail), size * DETAIL_SCALE),
    );
  const wanted = Math.ceil(Math.max(...entries.shown.map(widthOf))) + 2 * PADDING + 4;
  const cellWidth = Math.min(Math.max(LEAST_CELL_WIDTH, wanted), room.width - 2 * GAP_WIDTH);
  const widthOfPart = (part: RowPart) => (part === "gap" ? GAP_WIDTH : cellWidth);
  const parts = entryRow(entries, room.width, widthOfPart);
  const width = parts.reduce((sum, part) => sum + widthOfPart(part), 0);
  const outline = { ...room, x: Math.round(room.x + (room.width - width) / 2), width };
  const markup: Html[] = [];
  let chosen: Box | null = null;
  let { x } = outline;
  for (const part of parts) {
    const box = { ...room, x, width: widthOfPart(part) };
    markup.push(drawPart(part, box, size, color));
    if (part !== "gap" && part.role === "chosen") chosen = box;
    x += box.width;
  }
  // Last, so that no neighbour covers its edge.
  if (chosen !== null) markup.push(rectangle(chosen, "none", color, 3.5));
  return { markup: html`${markup}`, outline, chosen };
}

export function rectangle(
  box: Box,
  fill: string,
  stroke: string,
  strokeWidth = 1.5,
  radius = 0,
): Html {
  const [x, y, width, height] = [box.x, box.y, box.width, box.height].map(Math.round);
  return html`<rect x="${x!}" y="${y!}" width="${width!}" height="${height!}" rx="${radius}" fill="${fill}" stroke="${stroke}" stroke-width="${strokeWidth}"/>\n`;
}

/** A colour mixed with white. Not every slide program knows transparency. */
export function tint(color: string, share: number): string {
  return color.replace(/[\da-f]{2}/gi, (channel) =>
    Math.floor(255 - (255 - Number.parseInt(channel, 16)) * share)
      .toString(16)
      .padStart(2, "0"),
  );
}

function drawPart(part: RowPart, box: Box, size: number, color: string): Html {
  const text = { x: box.x + box.width / 2, y: box.y + box.height / 2, anchor: "middle" } as const;
  if (part === "gap") {
    return html`${rectangle(box, "#ffffff", BORDER)}${fittedText("…", { ...text, width: box.width, size: 18, color: MUTED })}`;
  }
  const { label, detail, role } = part;
  const isBold = role === "chosen";
  const fill = { chosen: tint(color, 0.25), passed: PASSED_FILL, neighbour: "#ffffff" }[role];
  const line = { ...text, width: box.width - 2 * PADDING };
  const shift = detail === undefined ? 0 : size * 0.54;
  return html`${[
    rectangle(box, fill, BORDER),
    fittedText(label, { ...line, y: text.y - shift, size, isBold }),
    detail !== undefined &&
      fittedText(detail, {
        ...line,
        y: text.y + shift * 1.12,
        size: size * DETAIL_SCALE,
        color: isBold ? INK : MUTED,
      }),
  ]}`;
}

interface TextBox {
  x: number;
  /** The middle of the box. */
  y: number;
  width: number;
  /** Room for one line by default. */
  height?: number;
  size: number;
  color?: string;
  isBold?: boolean;
  anchor?: "start" | "middle" | "end";
}

/** Wraps, then shrinks, and only then cuts. */
export function fittedText(given: string, box: TextBox): Html {
  const text = escapeText(given);
  const { x, y, width, height = 0, color = INK, isBold = false, anchor = "start" } = box;
  const roomAt = (size: number) => Math.max(1, Math.floor(height / (size * LINE_SPACING)));
  let size = Math.round(box.size);
  let lines = wrap(text, width, size, isBold);
  while (lines.length > roomAt(size) && size - 1 >= box.size * LEAST_SCALE) {
    lines = wrap(text, width, --size, isBold);
  }
  const room = roomAt(size);
  if (lines.length > room) {
    const rest = Array.from(text.slice(text.lastIndexOf(lines[room - 1]!)));
    while (textWidth(`${rest.join("")}…`, size, isBold) > width && rest.length > 0) rest.pop();
    lines = [...lines.slice(0, room - 1), `${rest.join("")}…`];
  }
  const weight = isBold ? "bold" : "normal";
  return html`${lines.map((line, place) => {
    const baseline = y + ((place - (lines.length - 1) / 2) * LINE_SPACING + BASELINE_DROP) * size;
    return html`<text x="${Math.round(x)}" y="${Math.round(baseline)}" font-size="${size}" font-weight="${weight}" text-anchor="${anchor}" fill="${color}">${line}</text>\n`;
  })}`;
}
