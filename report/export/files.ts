// The files that an article becomes, in the formats that were asked for.

import { createRequire } from "node:module";
import { dataCsv } from "../../results/csv.ts";
import { type Article, catalogue } from "../article.ts";
import { type CaptionedFigure, fullCaption } from "../charts/caption.ts";
import type { Theme } from "../charts/theme.ts";
import { renderPage } from "../writers/html.ts";
import { renderMarkdown } from "../writers/markdown.ts";
import { ExportError } from "./folder.ts";
import { withFigures, withoutCaption } from "./picks.ts";
import { drawSlide } from "./slide.ts";

export const FORMATS = ["html", "md", "svg", "png", "vega-lite", "slides"] as const;
export type Format = (typeof FORMATS)[number];

export interface ExportFile {
  /** Relative to the export's folder. */
  path: string;
  format: Format | "csv";
  content: string | Buffer;
  figure?: { name: string; title: string; caption: string };
  theme?: Theme;
}

export interface Picks {
  /** Of the figures to keep. Null keeps all. */
  names: readonly string[] | null;
  hasCaptions: boolean;
}

const EXTENSIONS = { svg: "svg", png: "png", "vega-lite": "vl.json", csv: "csv" };

const PNG_WIDTH_PIXELS = 2560;
/** Arimo has Arial's letter widths, by which the figures are laid out. */
const FONT_FILES = ["400Regular", "700Bold"].map(
  (weight) => `@expo-google-fonts/arimo/${weight}/Arimo_${weight}.ttf`,
);
/** Text that Arimo may lack, for which the machine's fonts are worth the time to load. */
const OTHER_SCRIPTS = /[^\p{ASCII}\p{Script=Latin}·×µ≈–“”…]/u;

/**
 * The post shows the first of the `themes`: as PNG if that is the only picture asked for, else as SVG.
 * Slides are made of a deck, and not here.
 */
export async function exportFiles(
  whole: Article,
  formats: readonly Format[],
  themes: readonly Theme[],
  picks: Picks = { names: null, hasCaptions: true },
): Promise<ExportFile[]> {
  const wanted = new Set(formats);
  const rasterize = wanted.has("png") ? await loadRasterizer() : null;
  // Named in the whole article, so that a figure's name does not depend on which others are picked.
  const picked = [...catalogue(whole)]
    .filter(([, name]) => picks.names?.includes(name) ?? true)
    .map(([original, name]) => ({
      original,
      name,
      figure: picks.hasCaptions ? original : withoutCaption(original),
    }));
  const article = withFigures(
    whole,
    new Map(picked.map(({ original, figure }) => [original, figure])),
  );
  const names = new Map(picked.map(({ figure, name }) => [figure, name]));
  const files: ExportFile[] = [];
  if (wanted.has("html")) {
    files.push({ path: "report.html", format: "html", content: await renderPage(article) });
  }
  if (wanted.has("md")) {
    if (!wanted.has("png")) wanted.add("svg");
    const links = (figure: CaptionedFigure) => ({
      image: figurePath(names.get(figure)!, wanted.has("svg") ? "svg" : "png", themes[0]),
      data: figurePath(names.get(figure)!, "csv"),
    });
    files.push({ path: "report.md", format: "md", content: renderMarkdown(article, links) });
  }
  if (formats.every((format) => format === "html" || format === "slides")) return files;

  for (const { original, figure, name } of picked) {
    const about = { name, title: figure.title, caption: fullCaption(original) };
    const add = (format: keyof typeof EXTENSIONS, content: string | Buffer, theme?: Theme) =>
      files.push({ path: figurePath(name, format, theme), format, content, figure: about, theme });
    add("csv", dataCsv(figure.data));
    for (const theme of themes) {
      const { spec, svg } = await drawSlide(figure, theme);
      if (wanted.has("svg")) add("svg", svg, theme);
      if (rasterize) add("png", await rasterize(svg), theme);
      if (wanted.has("vega-lite")) add("vega-lite", `${JSON.stringify(spec, null, 2)}\n`, theme);
    }
  }
  return files;
}

function figurePath(name: string, format: keyof typeof EXTENSIONS, theme?: Theme): string {
  return `figures/${name}${theme === "dark" ? ".dark" : ""}.${EXTENSIONS[format]}`;
}

/** SVG to PNG, with a font of our own: resvg silently leaves out all text for which it finds none. */
export async function loadRasterizer(): Promise<(svg: string) => Promise<Buffer>> {
  try {
    const { renderAsync } = await import("@resvg/resvg-js");
    const fontFiles = FONT_FILES.map((file) => createRequire(import.meta.url).resolve(file));
    return async (svg) => {
      const image = await renderAsync(svg.replace(/(<text [^>]*font-family=")[^"]*/g, "$1Arimo"), {
        font: { fontFiles, loadSystemFonts: OTHER_SCRIPTS.test(svg) },
        fitTo: { mode: "width", value: PNG_WIDTH_PIXELS },
      });
      return image.asPng();
    };
  } catch (error) {
    throw new ExportError(
      `PNG needs two optional packages, and one did not load: ${(error as Error).message.split("\n")[0]}\n` +
        'Run "npm install @resvg/resvg-js @expo-google-fonts/arimo", or export svg instead.',
    );
  }
}
