// `loglab report`: draws a stored run's report again, or exports its figures.

import { existsSync, realpathSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Block } from "../../report/article.ts";
import { exportFiles } from "../../report/export/files.ts";
import { ExportError, writeExport } from "../../report/export/folder.ts";
import { counted, list } from "../../report/prose.ts";
import { runArticle } from "../../report/render.ts";
import { loadRun, saveReport } from "../../results/run-folder.ts";
import { InputError } from "../../workloads/input-error.ts";
import { withVerdictsRenewed } from "./claims/judge.ts";

export interface ReportOptions {
  runFolder: string;
  formats: Parameters<typeof exportFiles>[1];
  themes: Parameters<typeof exportFiles>[2];
  /** Null for the run folder. */
  out: string | null;
}

/** Returns the files that it wrote. */
export async function redrawReport({ runFolder, formats, themes, out }: ReportOptions) {
  const folder = resolve(out ?? runFolder);
  const run = withVerdictsRenewed(loadRun(runFolder));
  const isRunFolder = existsSync(folder) && realpathSync(folder) === realpathSync(runFolder);
  try {
    const files = await exportFiles(runArticle(run), formats, themes);
    // A run folder's own page is loglab's, and is rewritten by whatever adds to the run.
    const page = files.find(({ format }) => isRunFolder && format === "html");
    writeExport(
      folder,
      files.filter((file) => file !== page),
      JSON.stringify(run),
    );
    if (page) saveReport(folder, page.content.toString());
    const listed = files.map(({ path, format, theme, figure }) => ({
      path: join(folder, path),
      format,
      theme: theme ?? null,
      figure: figure?.name ?? null,
      title: figure?.title ?? null,
      caption: figure?.caption ?? null,
    }));
    return { folder, files: listed };
  } catch (error) {
    throw error instanceof ExportError ? new InputError(error.message) : error;
  }
}

export function writtenBlocks({
  folder,
  files,
}: Awaited<ReturnType<typeof redrawReport>>): Block[] {
  const lines = files.filter(({ figure }) => figure === null).map(({ path }) => `Report: ${path}`);
  const figures = files.filter(({ figure }) => figure !== null);
  if (figures.length > 0) {
    const count = counted(new Set(figures.map(({ figure }) => figure)).size, "figure");
    const formats = list([...new Set(figures.map(({ format }) => format))]);
    lines.push(`Figures: ${join(folder, "figures")} (${count}, as ${formats})`);
  }
  if (lines.length === 0) lines.push("The run has no figures to export.");
  return lines.map((text) => ({ kind: "paragraph", text }));
}
