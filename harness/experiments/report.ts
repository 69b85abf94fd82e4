// `loglab report`: draws a stored run's report again, or exports its figures or its slides.

import { existsSync, realpathSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { type Block, catalogue } from "../../report/article.ts";
import type { Theme } from "../../report/charts/theme.ts";
import { DECK_FOLDER, deckFiles, isOfOtherDeck } from "../../report/export/deck-files.ts";
import {
  type ExportFile,
  exportFiles,
  type Format,
  loadRasterizer,
} from "../../report/export/files.ts";
import { ExportError, writeExport } from "../../report/export/folder.ts";
import { withEngines } from "../../report/export/picks.ts";
import { counted, list } from "../../report/prose.ts";
import { runArticle } from "../../report/render.ts";
import { deckOf, MOST_SLIDES } from "../../report/slides/deck.ts";
import type { Deck } from "../../report/slides/slide.ts";
import { escapeText } from "../../results/format.ts";
import { grouped } from "../../results/grouped.ts";
import type { Run } from "../../results/run.ts";
import { loadRun, saveReport } from "../../results/run-folder.ts";
import { InputError } from "../../workloads/input-error.ts";
import { didYouMean, findName } from "../../workloads/suggest.ts";
import { withVerdictsRenewed } from "./claims/judge.ts";
import { SAMPLES } from "./slide-samples.ts";

/** In a run folder, so that a part of the report never takes the place of the whole. */
const PICKED_PAGE = "report-picked.html";
const MOST_LISTED = 40;

export interface ReportOptions {
  runFolder: string;
  formats: readonly Format[];
  themes: readonly Theme[];
  /** Null for the run folder. */
  out: string | null;
  /** Comma lists of names, or of whole words from them. None picks all. */
  figures?: readonly string[];
  /** Comma lists of ids or designs. None picks all. */
  engines?: readonly string[];
  /** A slide's captions are its notes. */
  hasCaptions?: boolean;
}

/** Returns the files that it wrote, and what a user should know of them. */
export async function redrawReport(options: ReportOptions) {
  const { runFolder, out, figures = [], engines = [], hasCaptions = true } = options;
  const folder = resolve(out ?? runFolder);
  const run = withVerdictsRenewed(loadRun(runFolder));
  const isRunFolder = existsSync(folder) && realpathSync(folder) === realpathSync(runFolder);
  const isWhole = figures.length + engines.length === 0 && hasCaptions;
  try {
    const shown = engines.length === 0 ? run : withEngines(run, pickEngines(run, engines));
    const { files, notes } = await filesOf(shown, options);
    // A run folder's own page is loglab's, and is rewritten by whatever adds to the run.
    const page = files.find(({ format }) => isRunFolder && format === "html");
    if (page && !isWhole) page.path = PICKED_PAGE;
    const hasDeck = options.formats.includes("slides");
    writeExport(
      folder,
      files.filter((file) => file !== page || !isWhole),
      JSON.stringify(run),
      (path) => hasDeck && isOfOtherDeck(path, files),
    );
    if (page && isWhole) saveReport(folder, page.content.toString());
    const written = files.map(({ path, format, theme, figure }) => ({
      path: join(folder, path),
      format,
      theme: theme ?? null,
      figure: figure?.name ?? null,
      title: figure?.title ?? null,
      caption: figure?.caption ?? null,
    }));
    return { folder, files: written, notes };
  } catch (error) {
    throw error instanceof ExportError ? new InputError(error.message) : error;
  }
}

async function filesOf(
  run: Run,
  { formats, themes, figures = [], hasCaptions = true }: ReportOptions,
) {
  const article = formats.some((format) => format !== "slides") ? runArticle(run) : null;
  const whole = formats.includes("slides") ? await deckOf(run, SAMPLES) : null;
  const known = [
    ...(whole?.slides.map(({ name }) => name) ?? []),
    ...(article ? catalogue(article).values() : []),
  ];
  const names = figures.length === 0 ? null : pickFigures(figures, known);
  const deck = whole && pickSlides(whole, names, hasCaptions);
  const files: ExportFile[] = article
    ? await exportFiles(article, formats, themes, { names, hasCaptions })
    : [];
  const notes: string[] = [];
  if (deck === null) return { files, notes };

  // The page is a whole deck without the pictures.
  const rasterize = await loadRasterizer().catch((error: Error) => {
    notes.push(`The slides have no pictures. ${error.message}`);
    return null;
  });
  const spare = whole!.slides.filter(({ isSpare }) => isSpare).map(({ name }) => name);
  if (names === null && spare.length > 0)
    notes.push(`--figure can also pick these slides: ${spare.join(", ")}.`);
  return { files: [...files, ...(await deckFiles(deck, themes, rasterize))], notes };
}

/** In the order in which they were named. */
function pickSlides(deck: Deck, names: readonly string[] | null, hasNotes: boolean): Deck {
  const slides =
    names?.flatMap((wanted) => deck.slides.filter(({ name }) => name === wanted)) ??
    deck.slides.filter(({ isSpare }) => !isSpare);
  if (slides.length === 0)
    throw new InputError(
      `None of the slides is picked. The run has ${listed(deck.slides.map(({ name }) => name))}.`,
    );
  if (slides.length > MOST_SLIDES)
    throw new InputError(
      `A deck has at most ${MOST_SLIDES} slides, and --figure picks ${slides.length}.`,
    );
  return { ...deck, slides: slides.map((slide) => (hasNotes ? slide : { ...slide, notes: [] })) };
}

/** A whole name picks that figure alone. Words from a name pick every figure that has them. */
function pickFigures(lists: readonly string[], known: readonly string[]): string[] {
  const picked = lists
    .flatMap((text) => text.split(","))
    .flatMap((word) => {
      const exact = findName(word, known);
      const part = `-${word
        .trim()
        .toLowerCase()
        .replace(/[\s_]+/g, "-")}-`;
      const found =
        exact === undefined ? known.filter((name) => `-${name}-`.includes(part)) : [exact];
      if (found.length > 0) return found;
      const words = [...new Set(known.flatMap((name) => name.split("-")))];
      throw unknown("--figure", word, known, didYouMean(word, known) || didYouMean(word, words));
    });
  return [...new Set(picked)];
}

/** An id picks that engine alone. A design that is no engine's id picks all its variants. */
function pickEngines({ engines, cluster, comparison }: Run, lists: readonly string[]): string[] {
  if (cluster || comparison)
    throw new InputError(
      `--engine cannot pick from ${cluster ? "a cluster's run" : "a comparison"}. --figure can.`,
    );
  const ids = engines.map(({ id }) => id);
  // A label may hold a comma.
  return lists
    .flatMap((text) => (ids.includes(text) ? [text] : text.split(",")))
    .flatMap((word) => {
      const exact = findName(word, ids);
      const variants = engines.filter(({ design }) => findName(word, [design]) !== undefined);
      if (exact !== undefined) return [exact];
      if (variants.length > 0) return variants.map(({ id }) => id);
      throw unknown("--engine", word, ids, didYouMean(word, ids));
    });
}

function unknown(flag: string, word: string, known: readonly string[], hint: string): InputError {
  return new InputError(
    escapeText(`${flag}: the run has no ${JSON.stringify(word)}.${hint} It has ${listed(known)}.`),
  );
}

function listed(names: readonly string[]): string {
  const rest = names.length > MOST_LISTED ? ` and ${names.length - MOST_LISTED} more` : "";
  return names.slice(0, MOST_LISTED).join(", ") + rest || "none";
}

export function writtenBlocks({
  folder,
  files,
  notes,
}: Awaited<ReturnType<typeof redrawReport>>): Block[] {
  const isOfDeck = (path: string) => dirname(path) === join(folder, DECK_FOLDER);
  const lines = files
    .filter(({ figure }) => figure === null)
    .map(
      ({ path, format }) =>
        `${format === "slides" ? "Slides" : isOfDeck(path) ? "Notes" : "Report"}: ${path}`,
    );
  const pictures = files.filter(({ figure }) => figure !== null);
  for (const [place, own] of grouped(pictures, ({ path }) => dirname(path))) {
    const [heading, noun] = isOfDeck(own[0]!.path) ? ["Pictures", "slide"] : ["Figures", "figure"];
    const count = counted(new Set(own.map(({ figure }) => figure)).size, noun);
    lines.push(
      `${heading}: ${place} (${count}, as ${list([...new Set(own.map(({ format }) => format))])})`,
    );
  }
  if (lines.length === 0) lines.push("The run has no figures to export.");
  return [...lines, ...notes].map((text) => ({ kind: "paragraph", text }));
}
