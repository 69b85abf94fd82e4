import { existsSync, realpathSync } from "node:fs";
import { join, resolve } from "node:path";
import { THEMES } from "../../report/charts/theme.ts";
import { ExportError, writeExport } from "../../report/export/folder.ts";
import { type ExportFile, exportFiles, FORMATS } from "../../report/export/files.ts";
import { anyOf, counted, list } from "../../report/prose.ts";
import { runArticle } from "../../report/render.ts";
import { loadRun, saveReport } from "../../results/run-folder.ts";
import { InputError } from "../../workloads/input-error.ts";
import { withVerdictsRenewed } from "../experiments/claims/judge.ts";
import { EXIT } from "./exit-codes.ts";
import { type Flag, single } from "./flag-values.ts";
import { printable } from "../../report/writers/terminal.ts";

interface ReportFlags {
  run: string;
  format?: Flag;
  theme?: Flag;
  out?: Flag;
  json?: boolean;
}

export async function reportCommand(flags: ReportFlags): Promise<number> {
  const formats = choices("--format", flags.format ?? "html", FORMATS);
  const themes = choices("--theme", flags.theme ?? "light", [...THEMES, "both"]).flatMap((theme) =>
    theme === "both" ? THEMES : theme,
  );
  const folder = resolve(single("--out", flags.out) ?? flags.run);
  const run = withVerdictsRenewed(loadRun(flags.run));
  const isRunFolder = existsSync(folder) && realpathSync(folder) === realpathSync(flags.run);
  try {
    const files = await exportFiles(runArticle(run), formats, [...new Set(themes)]);
    // A run folder's own page is loglab's, and is rewritten by whatever adds to the run.
    const page = files.find(({ format }) => isRunFolder && format === "html");
    writeExport(
      folder,
      files.filter((file) => file !== page),
      JSON.stringify(run),
    );
    if (page) saveReport(folder, page.content.toString());
    console.log(flags.json ? listing(folder, files) : summary(folder, files));
  } catch (error) {
    throw error instanceof ExportError ? new InputError(error.message) : error;
  }
  return EXIT.done;
}

/** A comma list, which may also be given by repeating the flag. */
function choices<Choice extends string>(
  name: string,
  flag: string | string[],
  known: readonly Choice[],
): Choice[] {
  return [flag]
    .flat()
    .flatMap((text) => text.split(","))
    .map((word) => {
      const choice = known.find((each) => each === word.trim().toLowerCase());
      if (choice === undefined)
        throw new InputError(`${name} takes ${anyOf(known)}, not ${JSON.stringify(word)}.`);
      return choice;
    });
}

function listing(folder: string, files: ExportFile[]): string {
  const listed = files.map(({ path, format, theme, figure }) => ({
    path: join(folder, path),
    format,
    theme: theme ?? null,
    figure: figure?.name ?? null,
    title: figure?.title ?? null,
    caption: figure?.caption ?? null,
  }));
  return JSON.stringify({ folder, files: listed }, null, 2);
}

function summary(folder: string, files: ExportFile[]): string {
  const lines = files
    .filter(({ figure }) => !figure)
    .map(({ path }) => `Report: ${join(folder, path)}`);
  const figures = files.filter(({ figure }) => figure);
  if (figures.length > 0) {
    const count = counted(new Set(figures.map(({ figure }) => figure?.name)).size, "figure");
    const formats = list([...new Set(figures.map(({ format }) => format))]);
    lines.push(`Figures: ${join(folder, "figures")} (${count}, as ${formats})`);
  }
  return lines.map(printable).join("\n") || "The run has no figures to export.";
}
