import { join, resolve } from "node:path";
import { anyOf } from "../../../report/prose.ts";
import { readingsCsv } from "../../../results/csv.ts";
import { bencherMetrics, githubActionBenchmark } from "../../../results/exports/formats.ts";
import { followedReadings } from "../../../results/exports/followed.ts";
import { readingsOf, shortfallsOf } from "../../../results/readings.ts";
import { loadRun } from "../../../results/run-folder.ts";
import { InputError } from "../../../workloads/input-error.ts";
import { EXIT } from "../../cli/exit-codes.ts";
import { type Flag, single } from "../../cli/flag-values.ts";
import { printable } from "../../../report/writers/terminal.ts";
import { type Output, writeOutputs } from "./write-outputs.ts";

export const FORMATS = ["github-action-benchmark", "bencher", "csv"] as const;
const RUN_FILES = ["run.json", "run.json.gz", "trials.jsonl", "measurements.csv"];

interface ExportFlags {
  run: string;
  format?: Flag;
  out?: Flag;
  force?: boolean | undefined;
  json?: boolean | undefined;
}

export function exportCommand(flags: ExportFlags): number {
  const format = formatOf(single("--format", flags.format));
  const out = single("--out", flags.out);
  if (format === "csv" && flags.json && out === null)
    throw new InputError("--json keeps CSV off standard output. Name a file with --out.");
  const run = loadRun(flags.run);
  const readings = format === "csv" ? readingsOf(run) : followedReadings(run);
  const notes = shortfallsOf(run);
  if (readings.length === 0)
    throw new InputError(printable([`${flags.run} has no numbers to export.`, ...notes].join(" ")));

  if (format === "github-action-benchmark") {
    const files = Object.entries(githubActionBenchmark(readings));
    for (const [name] of files.filter(([, benchmarks]) => benchmarks.length === 0))
      notes.push(
        `${name} is an empty list, which the action refuses. Give it only the other file.`,
      );
    const folder = out ?? flags.run;
    save(
      files.map(([name, benchmarks]) => ({ path: resolve(folder, name), text: json(benchmarks) })),
      flags,
    );
  } else {
    const text = format === "csv" ? readingsCsv(run, readings) : json(bencherMetrics(readings));
    if (out === null) process.stdout.write(text);
    else save([{ path: resolve(out), text }], flags);
  }
  for (const note of notes) console.error(`loglab: ${printable(note)}`);
  return EXIT.done;
}

function formatOf(word: string | null): (typeof FORMATS)[number] {
  const format = FORMATS.find((each) => each === word?.trim().toLowerCase());
  if (format !== undefined) return format;
  const fault = word === null ? "and is required" : `not ${JSON.stringify(word)}`;
  throw new InputError(`--format takes ${anyOf(FORMATS)}, ${fault}.`);
}

function save(outputs: Output[], flags: ExportFlags): void {
  const inputs = RUN_FILES.map((name) => join(flags.run, name));
  writeOutputs(outputs, { force: flags.force ?? false, inputs });
  const files = outputs.map(({ path }) => path);
  if (flags.json) console.log(JSON.stringify({ files }, null, 2));
  else for (const path of files) console.log(`Wrote ${printable(path)}`);
}

function json(value: unknown): string {
  return `${JSON.stringify(value, null, 2)}\n`;
}
