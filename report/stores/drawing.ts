// What the pictures of live stores share: their colours in each theme, their marks, and the SVG around them.

import { FONT, wrap } from "../charts/text.ts";
import { EMPTY, GRID, INK, inTheme, MUTED, PAPER, type Theme } from "../charts/theme.ts";
import { colorOf, shaded } from "../engine-style.ts";
import { type Html, html } from "../writers/markup.ts";
import { type Box, fittedText } from "./cells.ts";

export interface Drawing {
  width: number;
  height: number;
  markup: Html;
}

export type Palette = ReturnType<typeof paletteOf>;

export function paletteOf(theme: Theme, design = "segmented-log") {
  const color = inTheme(colorOf(design), theme);
  const towardsPaper = (amount: number) =>
    shaded(color, theme === "light" ? amount : -0.8 * amount);
  const [muted, empty] = [inTheme(MUTED, theme), inTheme(EMPTY, theme)];
  return {
    paper: inTheme(PAPER, theme),
    ink: inTheme(INK, theme),
    muted,
    grid: inTheme(GRID, theme),
    border: theme === "light" ? "#c3c9d1" : "#46505c",
    color,
    alarm: theme === "light" ? "#d1242f" : "#ff7b72",
    lit: "#ffd43b",
    // As in the reports, what is pale has not reached the disk.
    tones: {
      unsynced: towardsPaper(0.52),
      cached: shaded(color, theme === "light" ? -0.4 : 0.5),
      stored: color,
      index: muted,
      expired: theme === "light" ? "#d5d9de" : "#3a424c",
      free: empty,
    },
  };
}

/** `more` holds further attributes. */
export function bar({ x, y, width, height }: Box, fill: string, more: Html | false = false): Html {
  const [left, top, wide, high] = [x, y, width, height].map((value) =>
    Math.max(0, value).toFixed(1),
  );
  return html`<rect x="${left!}" y="${top!}" width="${wide!}" height="${high!}" fill="${fill}" ${more}/>`;
}

export function line(points: readonly (readonly number[])[], color: string, width = 1): Html {
  const path = points.map((point) => point.map((value) => value.toFixed(1)).join(",")).join(" ");
  return html`<polyline points="${path}" fill="none" stroke="${color}" stroke-width="${width}" stroke-linejoin="round"/>`;
}

/** A bold title on the left of a line, and a note on its right. `y` is the line's middle. */
export function heading(
  title: string,
  note: string,
  y: number,
  width: number,
  { ink, muted }: Palette,
): Html {
  return html`${[
    fittedText(title, {
      x: 0,
      y,
      width: note === "" ? width : width * 0.62,
      size: 12,
      color: ink,
      isBold: true,
    }),
    note !== "" &&
      fittedText(note, { x: width, y, width: width * 0.58, size: 11, color: muted, anchor: "end" }),
  ]}`;
}

/** Coloured squares with their meanings, in as many lines as they need. */
export function legend(
  keys: readonly [label: string, color: string][],
  width: number,
  { muted }: Palette,
): Drawing {
  let [x, y] = [0, 10];
  const markup = keys.map(([label, color]) => {
    const keyWidth = 26 + 5.6 * label.length;
    if (x > 0 && x + keyWidth > width) [x, y] = [0, y + 16];
    const left = x;
    x += keyWidth;
    return [
      bar({ x: left, y: y - 5, width: 10, height: 10 }, color),
      fittedText(label, { x: left + 14, y, width, size: 11, color: muted }),
    ];
  });
  return { width, height: y + 10, markup: html`${markup}` };
}

export function paragraphs(texts: readonly string[], width: number, { ink }: Palette): Drawing {
  const lines = texts.flatMap((text) => wrap(text, width, 12));
  const markup = lines.map((text, place) =>
    fittedText(text, { x: 0, y: 8 + 17 * place, width, size: 12, color: ink }),
  );
  return { width, height: 17 * lines.length, markup: html`${markup}` };
}

/** One below another. */
export function stacked(drawings: readonly Drawing[], gap = 6): Drawing {
  let top = 0;
  const markup = drawings.map(({ height, markup }) => {
    top += height + gap;
    return html`<g transform="translate(0,${top - height - gap})">${markup}</g>`;
  });
  return { width: drawings[0]!.width, height: top - gap, markup: html`${markup}` };
}

/** For a page, which gives it a background and a title. */
export function inlineSvg({ width, height, markup }: Drawing): string {
  return html`<svg viewBox="0 0 ${width} ${height}" font-family="${FONT}" overflow="visible">${markup}</svg>`
    .markup;
}

const MARGIN = 14;
const TITLE_HEIGHT = 28;

export function svgFile(drawing: Drawing, title: string, { paper, ink }: Palette): string {
  const [width, height] = [drawing.width + 2 * MARGIN, drawing.height + 2 * MARGIN + TITLE_HEIGHT];
  return html`<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" font-family="${FONT}" role="img">
<title>${title}</title>
${bar({ x: 0, y: 0, width, height }, paper)}
${fittedText(title, { x: MARGIN, y: MARGIN + 8, width: drawing.width, size: 16, color: ink, isBold: true })}
<g transform="translate(${MARGIN},${MARGIN + TITLE_HEIGHT})">${drawing.markup}</g>
</svg>
`.markup;
}
