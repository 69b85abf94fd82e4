// The files that an article becomes, in the formats that were asked for.

import { csvText } from "../../results/csv.ts";
import type { Article } from "../article/article.ts";
import { catalogue } from "../article/catalogue.ts";
import { type Exhibit, fullCaption } from "../article/exhibit.ts";
import type { DataRow } from "../charts/data.ts";
import type { Theme } from "../charts/theme.ts";
import { renderPage } from "../writers/html/page.ts";
import { renderMarkdown } from "../writers/markdown.ts";
import { loadRasterizer } from "./png.ts";
import { drawSlide } from "./slide.ts";

export const FORMATS = ["html", "md", "svg", "png", "vega-lite"] as const;
export type Format = (typeof FORMATS)[number];

export interface ExportFile {
  /** Relative to the export's folder. */
  path: string;
  format: Format | "csv";
  content: string | Buffer;
  figure?: { name: string; title: string; caption: string };
  theme?: Theme;
}

const EXTENSIONS = { svg: "svg", png: "png", "vega-lite": "vl.json", csv: "csv" };

/** The post shows the first of the `themes`: as PNG if that is the only picture asked for, else as SVG. */
export async function exportFiles(
  article: Article,
  formats: readonly Format[],
  themes: readonly Theme[],
): Promise<ExportFile[]> {
  const wanted = new Set(formats);
  const rasterize = wanted.has("png") ? await loadRasterizer() : null;
  const names = catalogue(article);
  const files: ExportFile[] = [];
  if (wanted.has("html")) {
    files.push({ path: "report.html", format: "html", content: await renderPage(article) });
  }
  if (wanted.has("md")) {
    if (!wanted.has("png")) wanted.add("svg");
    const links = (exhibit: Exhibit) => ({
      image: figurePath(names.get(exhibit)!, wanted.has("svg") ? "svg" : "png", themes[0]),
      data: figurePath(names.get(exhibit)!, "csv"),
    });
    files.push({ path: "report.md", format: "md", content: renderMarkdown(article, links) });
  }
  if (formats.every((format) => format === "html")) return files;

  for (const [exhibit, name] of names) {
    const figure = { name, title: exhibit.title, caption: fullCaption(exhibit) };
    const add = (format: keyof typeof EXTENSIONS, content: string | Buffer, theme?: Theme) =>
      files.push({ path: figurePath(name, format, theme), format, content, figure, theme });
    add("csv", dataCsv(exhibit.data));
    for (const theme of themes) {
      const { spec, svg } = await drawSlide(exhibit, theme);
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

export function dataCsv(rows: DataRow[]): string {
  const columns = [...new Set(rows.flatMap(Object.keys))];
  return csvText([columns, ...rows.map((row) => columns.map((column) => row[column]))]);
}
