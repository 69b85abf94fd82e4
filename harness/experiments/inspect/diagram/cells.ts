// One step's entries, as a row of cells.

import type { StepEntries, StepEntry } from "../../../../engines/inspect/inspection.ts";
import { textWidth } from "../../../../report/charts/text.ts";
import { type Html, html } from "../../../../report/writers/markup.ts";
import { entryRow, type RowPart } from "../entry-row.ts";
import { escapeText } from "../../../../results/format.ts";
import { fittedText, INK, MUTED } from "./type.ts";

const GAP_WIDTH = 28;
const PADDING = 7;
const LEAST_CELL_WIDTH = 96;
const DETAIL_SCALE = 0.84;
export const BORDER = "#b4bbc4";
export const PASSED_FILL = "#e4e7eb";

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
  const channels = Buffer.from(color.slice(1), "hex").map(
    (channel) => 255 - (255 - channel) * share,
  );
  return `#${Buffer.from(channels).toString("hex")}`;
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
    fittedText(escapeText(label), { ...line, y: text.y - shift, size, isBold }),
    detail !== undefined &&
      fittedText(escapeText(detail), {
        ...line,
        y: text.y + shift * 1.12,
        size: size * DETAIL_SCALE,
        color: isBold ? INK : MUTED,
      }),
  ]}`;
}
