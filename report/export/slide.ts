// A figure as a 16:9 picture that carries its own caption. Type has a fixed size in the figure's
// units, so the fewer units a slide is wide, the larger it reads: a figure gets the fewest it fits.

import type { TopLevelSpec } from "vega-lite";
import { type CaptionedFigure, fullCaption } from "../charts/caption.ts";
import { toSvg, withoutControls } from "../charts/svg.ts";
import { asLiteral, wrap } from "../charts/text.ts";
import { inTheme, MUTED, PAPER, specInTheme, type Theme } from "../charts/theme.ts";
import { Html, html } from "../writers/markup.ts";

const SCHEMA = "https://vega.github.io/schema/vega-lite/v6.json";
const PIXELS = { width: 1920, height: 1080 };
const ASPECT = PIXELS.width / PIXELS.height;
/** At this width, labels are as large as 20-point type on a slide of 13⅓ inches. */
const NARROWEST = 528;
const WIDTH_STEP = 16;
const MARGIN = 14;
const CAPTION_SIZE = 8.5;

export interface Slide {
  spec: TopLevelSpec;
  svg: string;
}

export async function drawSlide(figure: CaptionedFigure, theme: Theme): Promise<Slide> {
  let width = NARROWEST;
  for (;;) {
    const spec = specInTheme(captioned(figure, width - 2 * MARGIN), theme);
    const drawing = await toSvg(spec);
    const [drawnWidth = 0, drawnHeight = 0] = /viewBox="0 0 (\S+) (\S+)"/
      .exec(drawing)!
      .slice(1)
      .map(Number);
    const needed = (drawnHeight + 2 * MARGIN) * ASPECT;
    if (needed > width) {
      // Only part of the way, since a wider figure breaks fewer lines and needs less height.
      width += Math.ceil((needed - width) / 2 / WIDTH_STEP) * WIDTH_STEP;
      continue;
    }
    const frame = Math.max(width, drawnWidth + MARGIN);
    const [left, top] = [(frame - drawnWidth) / 2, (frame / ASPECT - drawnHeight) / 2];
    const svg = html`<svg xmlns="http://www.w3.org/2000/svg" width="${PIXELS.width}" height="${PIXELS.height}" viewBox="0 0 ${frame} ${frame / ASPECT}" role="img">
<title>${figure.title}</title>
<desc>${fullCaption(figure)}</desc>
<rect width="100%" height="100%" fill="${inTheme(PAPER, theme)}"/>
<g transform="translate(${left},${top})">${new Html(drawing.replace(/^<svg[^>]*>|<\/svg>$/g, ""))}</g>
</svg>
`;
    return { spec, svg: withoutControls(svg.markup) };
  }
}

/** A chart has one title, so the caption is the title of a second chart around the first. */
function captioned(figure: CaptionedFigure, width: number): TopLevelSpec {
  const { config, description: _, ...chart } = figure.draw({ width, isSlide: true });
  const { caption, terms, caution = "", origin } = figure;
  const lines = [[caption, ...terms].join(" ").trim(), caution, origin]
    .filter(Boolean)
    .flatMap((text) => wrap(text.replace(/\s+/g, " "), width, CAPTION_SIZE));
  const title = {
    text: lines.map(asLiteral),
    orient: "bottom",
    frame: "bounds",
    color: MUTED,
    fontSize: CAPTION_SIZE,
    fontWeight: "normal",
  };
  const description = fullCaption(figure);
  return {
    $schema: SCHEMA,
    description,
    ...(lines.length > 0 && { title }),
    vconcat: [chart],
    config,
  } as TopLevelSpec;
}
