import { appendFileSync, existsSync, rmSync, statSync, truncateSync } from "node:fs";
import { dirname, join } from "node:path";
import { z } from "zod";
import { measurementsCsv } from "./csv.ts";
import { FORMAT_VERSION, type Run, runSchema, type Trial, trialSchema } from "./run.ts";
import {
  FIRST_ISSUE,
  linesOf,
  parseStoredJson,
  readStoredText,
  replaceFile,
} from "./stored-text.ts";
import { withTrialWarnings } from "./warnings.ts";

/** The trials that have finished since `run.json` was written, a line each. */
const JOURNAL = "trials.jsonl";

/** A folder that is not a run that this release can read. */
export class RunFolderError extends Error {
  override readonly name = "RunFolderError";
}

/** The system refused a write, as on a full disk. What the run folder held before is still whole. */
export class WriteFailure extends Error {
  override readonly name = "WriteFailure";
  readonly code: string | undefined;

  constructor(path: string, runFolder: string, cause: unknown) {
    const { code, message } = cause as NodeJS.ErrnoException;
    const reason = code === "ENOSPC" ? "the disk is full" : message;
    const kept = existsSync(join(runFolder, "run.json"))
      ? ` The trials that finished are kept in ${runFolder}. Once there is room, "loglab report" draws them.`
      : "";
    super(`cannot write ${path}: ${reason}.${kept}`, { cause });
    this.code = code;
  }
}

export function saveRun(folder: string, run: Run): void {
  saveFile(join(folder, "run.json"), JSON.stringify(run));
  saveFile(join(folder, "measurements.csv"), measurementsCsv(run));
  rmSync(join(folder, JOURNAL), { force: true });
}

/** Keeps a trial at the cost of its own size, where `saveRun` costs that of all of them. */
export function saveTrial(folder: string, trial: Trial): void {
  const path = join(folder, JOURNAL);
  const sizeBytes = statSync(path, { throwIfNoEntry: false })?.size ?? 0;
  try {
    appendFileSync(path, `${JSON.stringify(trial)}\n`, { flush: true });
  } catch (error) {
    // Half a line would spoil the next, which a trial that runs beside this one may yet write.
    if (existsSync(path)) truncateSync(path, sizeBytes);
    throw new WriteFailure(path, folder, error);
  }
}

export function trialKey({
  workload,
  engine,
  number,
}: Pick<Trial, "workload" | "engine" | "number">): string {
  return JSON.stringify([workload, engine, number]);
}

/** Returns the file's path. */
export function saveReport(folder: string, html: string): string {
  const path = join(folder, "report.html");
  saveFile(path, html);
  return path;
}

export function loadRun(folder: string): Run {
  const path = ["run.json", "run.json.gz"].map((name) => join(folder, name)).find(existsSync);
  if (path === undefined) {
    throw new RunFolderError(`${folder} is not a run folder: it has no run.json`);
  }
  const text = read(path, /^\s*\{\s*"/);
  let stored: unknown;
  try {
    stored = parseStoredJson(text);
  } catch (error) {
    throw new RunFolderError(
      `cannot read ${path}: it is cut off, or is not valid JSON (${(error as Error).message})`,
    );
  }
  const version = z.object({ formatVersion: z.number() }).safeParse(stored).data?.formatVersion;
  if (version !== undefined && version > FORMAT_VERSION) {
    throw new RunFolderError(
      `${path} has run format ${version}, and this release reads up to format ${FORMAT_VERSION}; upgrade loglab`,
    );
  }
  const parsed = runSchema.safeParse(stored, FIRST_ISSUE);
  if (parsed.success) return withJournal(parsed.data, join(folder, JOURNAL));
  const issue = parsed.error.issues[0]!;
  throw new RunFolderError(`${path} is damaged at "${issue.path.join(".")}": ${issue.message}`);
}

function read(path: string, sign?: RegExp): string {
  let text: string | null;
  try {
    text = readStoredText(path, sign, path.endsWith(".gz"));
  } catch (error) {
    throw new RunFolderError(`cannot read ${path}: ${(error as Error).message}`);
  }
  if (text === null)
    throw new RunFolderError(`${path} is not a run: it does not begin as a JSON object`);
  return text;
}

function withJournal(run: Run, path: string): Run {
  if (!existsSync(path)) return run;
  const known = new Set(run.trials.map(trialKey));
  const text = read(path);
  for (const [number, line] of linesOf(text)) {
    try {
      const trial = trialSchema.parse(parseStoredJson(line), FIRST_ISSUE);
      if (!known.has(trialKey(trial))) run.trials.push(trial);
      known.add(trialKey(trial));
    } catch (error) {
      // What follows the last line break may have been cut off by a kill or a full disk.
      const isLast = line === text.slice(text.lastIndexOf("\n") + 1).trim();
      if (isLast && error instanceof SyntaxError) break;
      throw new RunFolderError(
        `${path} is damaged in line ${number}; without that line, the rest will open`,
      );
    }
  }
  return withTrialWarnings(run);
}

function saveFile(path: string, text: string): void {
  try {
    replaceFile(path, text, `${path}.tmp`);
  } catch (error) {
    throw new WriteFailure(path, dirname(path), error);
  }
}
