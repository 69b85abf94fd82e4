// What slides are drawn with. A slide is 1600 by 900, in the colours of the light theme. On a screen
// of 13⅓ inches, type of size 30 is 18 points.

import { textWidth } from "../charts/text.ts";
import { INK, MUTED, PAPER } from "../charts/theme.ts";
import { type Box, fittedText } from "../stores/cells.ts";
import { type Html, html } from "../writers/markup.ts";

export type { Box };

export const TEXT_SIZE = 30;
export const SMALL_SIZE = 26;
export const RATIO_HEIGHT = 64;
const RATIO_SIZE = 42;
const RATIO_PADDING = 16;
const BRACKET_WIDTH = 16;

export type Point = readonly [x: number, y: number];
type TextLook = Partial<Omit<Parameters<typeof fittedText>[1], "x" | "y" | "width">>;

/** A number that is written on a figure. */
export interface Ratio {
  text: string;
  /** The slide's finding is filled in. Any other ratio has only an outline. */
  isKey: boolean;
  /** A word or two beneath it. */
  note?: string;
}

/** `y` is the middle of the text, which is wrapped and shrunk to stay within `width`. */
export function label(text: string, [x, y]: Point, width: number, look: TextLook = {}): Html {
  return fittedText(text, { x, y, width, size: TEXT_SIZE, color: INK, ...look });
}

export function block({ x, y, width, height }: Box, color: string, opacity = 1, radius = 4): Html {
  return html`<rect x="${rounded(x)}" y="${rounded(y)}" width="${rounded(width)}" height="${rounded(height)}" rx="${radius}" fill="${color}" opacity="${opacity}"/>\n`;
}

export function outline(
  { x, y, width, height }: Box,
  color: string,
  dash = "none",
  radius = 4,
): Html {
  return html`<rect x="${rounded(x)}" y="${rounded(y)}" width="${rounded(width)}" height="${rounded(height)}" rx="${radius}" fill="none" stroke="${color}" stroke-width="2.5" stroke-dasharray="${dash}"/>\n`;
}

export function line(points: readonly Point[], color: string, width: number, opacity = 1): Html {
  return html`<polyline points="${pointsText(points)}" fill="none" stroke="${color}" stroke-width="${width}" stroke-linejoin="round" stroke-linecap="round" opacity="${opacity}"/>\n`;
}

export function area(points: readonly Point[], color: string, opacity = 1): Html {
  return html`<polygon points="${pointsText(points)}" fill="${color}" opacity="${opacity}"/>\n`;
}

/** `shape` is an engine's. */
export function symbol(shape: string, [x, y]: Point, color: string, radius = 11): Html {
  return html`<path d="${shape}" transform="translate(${rounded(x)} ${rounded(y)}) scale(${radius})" fill="${color}"/>\n`;
}

export function ratioWidth({ text }: Ratio): number {
  return textWidth(text, RATIO_SIZE, true) + 2 * RATIO_PADDING;
}

/** From its left edge, at its middle. */
export function ratioBadge(ratio: Ratio, [x, y]: Point): Html {
  const width = ratioWidth(ratio);
  const box = { x, y: y - RATIO_HEIGHT / 2, width, height: RATIO_HEIGHT };
  const middle = x + width / 2;
  const look = { size: RATIO_SIZE, isBold: true, anchor: "middle" } as const;
  const small = { size: SMALL_SIZE, color: MUTED, anchor: "middle" } as const;
  return html`<g class="ratio">${[
    block(box, ratio.isKey ? INK : PAPER, 1, 12),
    !ratio.isKey && outline(box, MUTED, "none", 12),
    label(ratio.text, [middle, y], width, { ...look, color: ratio.isKey ? PAPER : MUTED }),
  ]}</g>${ratio.note !== undefined && label(ratio.note, [middle, y + RATIO_HEIGHT * 0.8], width + 36, small)}`;
}

export function bracketWidth(ratio: Ratio): number {
  return ratioWidth(ratio) + 2 * BRACKET_WIDTH;
}

/** Joins the two heights that a ratio compares, and has the ratio at its right. */
export function bracket(ratio: Ratio, x: number, one: number, other: number): Html {
  const [spine, middle] = [x + BRACKET_WIDTH, (one + other) / 2];
  const color = ratio.isKey ? INK : MUTED;
  return html`${[
    line(
      [
        [x, one],
        [spine, one],
        [spine, other],
        [x, other],
      ],
      color,
      3,
    ),
    line(
      [
        [spine, middle],
        [spine + BRACKET_WIDTH, middle],
      ],
      color,
      3,
    ),
    ratioBadge(ratio, [spine + BRACKET_WIDTH, middle]),
  ]}`;
}

/** Equal parts of a box, from left to right. */
export function columnsOf(box: Box, count: number, gap: number): Box[] {
  const width = (box.width + gap) / count - gap;
  return Array.from({ length: count }, (_, at) => ({
    ...box,
    x: box.x + at * (width + gap),
    width,
  }));
}

/** Equal parts of a box, from top to bottom. */
export function rowsOf(box: Box, count: number, gap: number): Box[] {
  const height = (box.height + gap) / count - gap;
  return Array.from({ length: count }, (_, at) => ({
    ...box,
    y: box.y + at * (height + gap),
    height,
  }));
}

export function inset(box: Box, { left = 0, top = 0, right = 0, bottom = 0 }): Box {
  const [width, height] = [box.width - left - right, box.height - top - bottom];
  return { x: box.x + left, y: box.y + top, width, height };
}

export function widest(texts: readonly string[], size = TEXT_SIZE, isBold = false): number {
  return Math.ceil(Math.max(0, ...texts.map((text) => textWidth(text, size, isBold))));
}

function pointsText(points: readonly Point[]): string {
  return points.map((point) => point.map(rounded).join()).join(" ");
}

function rounded(value: number): number {
  return Math.round(value * 10) / 10;
}
