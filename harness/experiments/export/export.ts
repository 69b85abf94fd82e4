// `loglab export`: a run's results for another tool.

import { join, resolve } from "node:path";
import { readingsCsv } from "../../../results/csv.ts";
import { bencherMetrics, githubActionBenchmark } from "../../../results/exports/formats.ts";
import { followedReadings } from "../../../results/exports/followed.ts";
import { readingsOf, shortfallsOf } from "../../../results/phase-summary.ts";
import { loadRun } from "../../../results/run-folder.ts";
import { escapeText } from "../../../results/format.ts";
import { InputError } from "../../../workloads/input-error.ts";
import { type Output, writeOutputs } from "./write-outputs.ts";

const RUN_FILES = ["run.json", "run.json.gz", "trials.jsonl", "measurements.csv"];

export interface ExportOptions {
  /** A run folder. */
  run: string;
  format: "github-action-benchmark" | "bencher" | "csv";
  /** A file; for github-action-benchmark a folder, which is by default the run's. */
  out?: string | null;
  /** Replaces a file that holds something else. */
  force?: boolean;
}

export interface Exported {
  /** The export itself, if it had no file to go to. */
  text: string | null;
  files: string[];
  notes: string[];
}

export function exportRun({
  run: folder,
  format,
  out = null,
  force = false,
}: ExportOptions): Exported {
  const run = loadRun(folder);
  const readings = format === "csv" ? readingsOf(run) : followedReadings(run);
  const notes = shortfallsOf(run);
  if (readings.length === 0)
    throw new InputError(escapeText([`${folder} has no numbers to export.`, ...notes].join(" ")));

  const outputs: Output[] = [];
  if (format === "github-action-benchmark") {
    for (const [name, benchmarks] of Object.entries(githubActionBenchmark(readings))) {
      outputs.push({ path: resolve(out ?? folder, name), text: json(benchmarks) });
      if (benchmarks.length > 0) continue;
      notes.push(
        `${name} is an empty list, which the action refuses. Give it only the other file.`,
      );
    }
  } else {
    const text = format === "csv" ? readingsCsv(run, readings) : json(bencherMetrics(readings));
    if (out === null) return { text, files: [], notes };
    outputs.push({ path: resolve(out), text });
  }
  writeOutputs(outputs, { force, inputs: RUN_FILES.map((name) => join(folder, name)) });
  return { text: null, files: outputs.map(({ path }) => path), notes };
}

function json(value: unknown): string {
  return `${JSON.stringify(value, null, 2)}\n`;
}
