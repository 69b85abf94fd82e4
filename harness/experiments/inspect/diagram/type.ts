// Text that is sure to stay within its box.

import { textWidth, wrap } from "../../../../report/charts/text.ts";
import { type Html, html } from "../../../../report/writers/markup.ts";

export const INK = "#1b1f24";
export const MUTED = "#59616b";

const LINE_SPACING = 1.2;
/** From the middle of a line down to its baseline, in ems. */
const BASELINE_DROP = 0.35;
/** Type shrinks to this share of its size before any of it is cut. */
const LEAST_SCALE = 0.75;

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
export function fittedText(text: string, box: TextBox): Html {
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
