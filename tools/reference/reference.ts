// What the committed reference run consists of.

import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { gzipSync } from "node:zlib";
import { scoreboard } from "../../report/claims/scoreboard.ts";
import { exportFiles } from "../../report/export/files.ts";
import { runArticle } from "../../report/render.ts";
import { markdownTable } from "../../report/writers/markdown.ts";
import type { Run } from "../../results/run.ts";

export const REFERENCE = "results/reference";
export const MEASUREMENTS = "docs/reference/measurements.md";

const HEADLINE = "tour-each-design-at-each-operation";
/** The first of that name has the embedded engines. */
const SERVERS_HEADLINE = "servers-append-throughput-2";
const DETAILS = ["experiments", "method"];
const SCOREBOARD = /(?<=<!-- scoreboard -->\n)[^]*(?=<!-- end of scoreboard -->)/;

/** By path within the reference. */
type Files = Map<string, string | Buffer>;

/** The claims come with their article. Markdown folds nothing, so the details are a page of their own. */
export async function referenceFiles(claims: Run, tour: Run): Promise<Files> {
  const article = runArticle(claims);
  const page = async (name: string, title: string, hasDetails: boolean) => {
    const sections = article.sections.filter(({ id }) => DETAILS.includes(id) === hasDetails);
    const files = await exportFiles({ ...article, title, sections }, ["md"], ["light"]);
    return files.map((file) => (file.path === "report.md" ? { ...file, path: name } : file));
  };
  const [report, experiments] = await Promise.all([
    page("report.md", article.title, false),
    page("experiments.md", "Every experiment, in full", true),
  ]);
  const link = "\n[Every experiment, with its controls and its method](experiments.md)\n";
  const exported = [...report, ...experiments].map((file) =>
    file.path === "report.md" ? { ...file, content: `${String(file.content)}${link}` } : file,
  );
  return new Map<string, string | Buffer>([
    ["claims/run.json.gz", gzipSync(JSON.stringify(claims))],
    ["tour/run.json.gz", gzipSync(JSON.stringify(tour))],
    ...exported.map(({ path, content }) => [`claims/${path}`, content] as const),
    ...(await pictures(tour, HEADLINE, "headline")),
  ]);
}

export async function serverFiles(run: Run): Promise<Files> {
  return new Map([
    ["servers/run.json.gz", gzipSync(JSON.stringify(run))],
    ...(await pictures(run, SERVERS_HEADLINE, "servers")),
  ]);
}

/** One of a run's figures in both themes, for the README. */
async function pictures(run: Run, figureName: string, fileName: string): Promise<Files> {
  const exported = await exportFiles(runArticle(run), ["svg"], ["light", "dark"]);
  const chosen = exported.filter(
    ({ figure, format }) => figure?.name === figureName && format === "svg",
  );
  if (chosen.length === 0) throw new Error(`the run has no figure named ${figureName}`);
  return new Map(chosen.map(({ theme, content }) => [`${fileName}.${theme}.svg`, content]));
}

/** Replaces the folders that `files` has, so that no figure of an earlier run stays. */
export function writeReference(files: Files): void {
  for (const top of new Set([...files.keys()].map((path) => path.split("/")[0]!))) {
    rmSync(join(REFERENCE, top), { recursive: true, force: true });
  }
  for (const [path, content] of files) {
    mkdirSync(dirname(join(REFERENCE, path)), { recursive: true });
    writeFileSync(join(REFERENCE, path), content);
  }
}

export function withScoreboard(page: string, run: Run): string {
  if (run.claims === undefined || !SCOREBOARD.test(page)) {
    throw new Error("there is no scoreboard to rewrite");
  }
  const table = markdownTable(scoreboard(run, run.claims.results, ({ title }) => title));
  return page.replace(SCOREBOARD, () => `${table}\n`);
}
