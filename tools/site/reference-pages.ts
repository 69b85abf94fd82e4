// The article, the tour and their slides, which `loglab report` draws from the committed runs.

import { execFile } from "node:child_process";
import { copyFileSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { REFERENCE } from "../reference/reference.ts";
import { ADDRESS } from "./addresses.ts";
import { withSiteLinks } from "./layout.ts";
import type { SiteFiles } from "./site-folder.ts";

const RUNS = [
  { name: "claims", report: ADDRESS.article, slides: ADDRESS.articleSlides },
  { name: "tour", report: ADDRESS.tour, slides: ADDRESS.tourSlides },
] as const;

export async function referencePages(root: string): Promise<SiteFiles> {
  const pages = await Promise.all(RUNS.map((run) => draw(root, run)));
  return new Map(pages.flat());
}

/** `report` writes into the run's folder, so it is given a copy. */
async function draw(root: string, run: (typeof RUNS)[number]): Promise<[string, string][]> {
  const copy = mkdtempSync(join(tmpdir(), "loglab-site-"));
  try {
    copyFileSync(join(root, REFERENCE, run.name, "run.json.gz"), join(copy, "run.json.gz"));
    const program = join(root, "dist/harness/cli/main.js");
    await promisify(execFile)(process.execPath, [
      program,
      "report",
      copy,
      "--format",
      "html,slides",
    ]);
    const read = (name: string) => readFileSync(join(copy, name), "utf8");
    return [
      [run.report, withSiteLinks(read("report.html"), run.report)],
      [run.slides, read("slides.html")],
    ];
  } finally {
    rmSync(copy, { recursive: true, force: true });
  }
}
