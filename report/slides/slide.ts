// A slide: a finding for a title, one figure that shows it, and notes for all that a hall cannot read.

import { withoutControls } from "../charts/svg.ts";
import { FONT, textWidth, wrap } from "../charts/text.ts";
import { inTheme, MUTED, PAPER, type Theme } from "../charts/theme.ts";
import { type Html, html } from "../writers/markup.ts";
import { block, type Box, label, SMALL_SIZE } from "./shapes.ts";

export interface Slide {
  /** What `--figure` and its file call it. */
  name: string;
  title: string;
  /** What is drawn, in which unit, and where the numbers come from. */
  subtitle: string;
  draw: (room: Box) => Html;
  /** Paragraphs. */
  notes: string[];
  /** It is in a deck only if it is asked for by name. */
  isSpare?: boolean;
}

export interface Deck {
  title: string;
  /** In ISO 8601. */
  date: string;
  /** Stands on every slide, such as that the run did not finish. */
  caveat: string;
  slides: Slide[];
}

export const SIZE = { width: 1600, height: 900 };
const MARGIN = 64;
const INNER_WIDTH = SIZE.width - 2 * MARGIN;
const TITLE = { top: 44, size: 48, lineHeight: 58 };
/** A title that needs a third line gets it in smaller type. */
const TALLEST_TITLE = 132;
const FIRST_LINE_SHARE = 0.72;
const FIGURE_BOTTOM = 846;
const FOOT = 872;

const COLOR = /\b(fill|stroke)="(#[0-9a-f]{6})"/g;

/** In the light theme. */
export function drawSlideAt({ slides, caveat }: Deck, index: number): string {
  const { title, subtitle, draw } = slides[index]!;
  const lineCount = wrap(title, INNER_WIDTH, TITLE.size, true).length;
  const height = Math.min(TALLEST_TITLE, lineCount * TITLE.lineHeight);
  const subtitleAt = TITLE.top + height + 28;
  const top = subtitleAt + 44;
  const foot = { size: SMALL_SIZE - 4, color: MUTED };
  const picture = html`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${SIZE.width} ${SIZE.height}" role="img" aria-label="${title}. ${subtitle}">
${[
  block({ x: 0, y: 0, ...SIZE }, PAPER, 1, 0),
  label(title, [MARGIN, TITLE.top + height / 2], titleWidth(title, lineCount), {
    size: TITLE.size,
    height,
    isBold: true,
  }),
  label(subtitle, [MARGIN, subtitleAt], INNER_WIDTH, { color: MUTED }),
  draw({ x: MARGIN, y: top, width: INNER_WIDTH, height: FIGURE_BOTTOM - top }),
  caveat !== "" && label(caveat, [MARGIN, FOOT], INNER_WIDTH - 80, foot),
  label(`${index + 1}`, [SIZE.width - MARGIN, FOOT], 60, { ...foot, anchor: "end" }),
]}</svg>
`;
  // On each text, which is where the rasterizer puts its own font.
  return withoutControls(picture.markup).replaceAll("<text ", `<text font-family="${FONT}" `);
}

/** Narrow enough that a second line is not left with one word. */
function titleWidth(title: string, lineCount: number): number {
  if (lineCount !== 2) return INNER_WIDTH;
  return Math.min(INNER_WIDTH, FIRST_LINE_SHARE * textWidth(title, TITLE.size, true));
}

/** Users' text has its quotes escaped, so it cannot pass for a colour. */
export function inSlideTheme(svg: string, theme: Theme): string {
  return svg.replace(
    COLOR,
    (_, name: string, color: string) => `${name}="${inTheme(color, theme)}"`,
  );
}

/** CSS that does the same on a page, within `selector`. */
export function darkRules(svg: string, selector: string): string {
  const rules = Array.from(
    svg.matchAll(COLOR),
    ([attribute, name, color]) =>
      `${selector} [${attribute}] { ${name}: ${inTheme(color!, "dark")}; }`,
  );
  return [...new Set(rules)].join("\n");
}
