// One run as a history keeps it. An entry stands alone, so that a file of them means the same in
// any order and with any of them repeated, which is all that a merge can do to it. The file has
// an entry a line, in JSON, so damage costs the entry that it is in, and no other.

import { createHash } from "node:crypto";
import { z } from "zod";
import { followedReadings, workloadLabel } from "../exports/followed.ts";
import { grouped } from "../grouped.ts";
import { type Reading, shortfallsOf } from "../phase-summary.ts";
import { machineSchema, type Run, type RunWorkload } from "../run.ts";
import { FIRST_ISSUE, linesOf, parseStoredJson } from "../stored-text.ts";

export const HISTORY_FORMAT = "loglab-history";
const HISTORY_VERSION = 1;

/** More than any clock gives. Exact values keep every digit. */
const MEASURED_DIGITS = 5;

/** Read as UTC, since times are compared as text. */
const time = z.iso.datetime({ offset: true }).transform((text) => new Date(text).toISOString());

/** By `metric`, or by `operation.metric`. */
const values = z.record(z.string(), z.number()).optional();

const commit = z.object({
  /** A hash, or whatever the user called it. */
  name: z.string(),
  isDirty: z.boolean(),
  /** Null where git did not know the commit. */
  committedAt: time.nullable(),
  /** How many commits it descends from. Null in a shallow clone. */
  ancestors: z.number().nullable(),
  /** The first line of its message. */
  subject: z.string().optional(),
  /** Their hashes, the first parent first. */
  parents: z.array(z.string()).optional(),
});

const result = z.object({
  workload: z.string(),
  /** Equal only for the same work, on the same device, at the same point of a sweep. */
  setup: z.string(),
  engine: z.string(),
  design: z.string(),
  naive: z.array(z.string()),
  /** A place in the entry's `machines`. */
  machine: z.int().min(0),
  phases: z.array(
    z.object({ name: z.string(), measured: values, counted: values, simulated: values }),
  ),
});

const entrySchema = z
  .object({
    format: z.literal(HISTORY_FORMAT),
    formatVersion: z.literal(HISTORY_VERSION),
    /** A hash of the run. Of the entries that share one, the last to be added counts. */
    id: z.string(),
    commit: commit.nullable(),
    startedAt: time,
    addedAt: time,
    loglabVersion: z.string(),
    seed: z.number(),
    /** Sentences on what the run lacks. */
    shortfalls: z.array(z.string()),
    /** One, or one for each shard of a sweep. */
    machines: z.array(machineSchema),
    results: z.array(result),
  })
  .refine(({ machines, results }) => results.every(({ machine }) => machine < machines.length), {
    path: ["machines"],
  });

export type Entry = z.infer<typeof entrySchema>;
export type Commit = z.infer<typeof commit>;
export type EntryResult = z.infer<typeof result>;

export function entryOf(run: Run, commit: Commit | null, addedAt: Date): Entry {
  const byWorkload = grouped(followedReadings(run), ({ workload }) => workload);
  const setups = new Set<string>();
  const results = [...byWorkload].flatMap(([workload, readings]) => {
    let setup = setupOf(workload);
    // The same work under two names in one run must stay two series.
    if (setups.has(setup)) setup = hashOf([setup, workload.name]);
    setups.add(setup);
    return Array.from(
      grouped(readings, ({ engine }) => engine),
      ([{ id, design, naive }, own]) => ({
        workload: workloadLabel(workload),
        setup,
        engine: id,
        design,
        naive,
        machine: machineOf(run, workload),
        phases: Array.from(
          grouped(own, ({ phase }) => phase),
          phaseOf,
        ),
      }),
    );
  });
  return {
    format: HISTORY_FORMAT,
    formatVersion: HISTORY_VERSION,
    id: idOf(run),
    commit,
    startedAt: new Date(run.startedAt).toISOString(),
    addedAt: addedAt.toISOString(),
    loglabVersion: run.loglabVersion,
    seed: run.seed,
    shortfalls: shortfallsOf(run),
    machines: (run.sweep?.shards ?? [run]).map(({ machine }) => machine),
    results,
  };
}

function phaseOf([name, readings]: [string, Reading[]]): EntryResult["phases"][number] {
  const phase: EntryResult["phases"][number] = { name };
  for (const { operation, metric, source, value } of readings) {
    (phase[source] ??= {})[operation === null ? metric : `${operation}.${metric}`] =
      source === "measured" ? Number(value.toPrecision(MEASURED_DIGITS)) : value;
  }
  return phase;
}

/** Of the numbers alone, so that a later release, whose runs have more fields, gives the same. */
function idOf({ startedAt, commit, command, trials }: Run): string {
  const numbers = trials.flatMap(({ phases }) =>
    phases.flatMap(({ measurements }) => measurements.map(({ value }) => value)),
  );
  return hashOf([startedAt, commit, command, numbers]);
}

function setupOf({ fingerprint, parameters, device: { name, simulation } }: RunWorkload): string {
  const point = Object.entries(parameters)
    .filter(([parameter]) => parameter !== "device")
    .map(([parameter, value]) => `${parameter}=${value}`);
  return hashOf([fingerprint, point.sort(), name, simulation?.profile, simulation?.memoryBytes]);
}

function machineOf({ sweep, workloads }: Run, workload: RunWorkload): number {
  const shard = sweep?.shardOfPoint[workloads.indexOf(workload)];
  return Math.max(0, sweep?.shards.findIndex(({ index }) => index === shard) ?? 0);
}

function hashOf(value: unknown): string {
  return createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, 16);
}

/** Begins every entry. It cannot occur inside one, since JSON escapes the quotes in a string. */
const OPENING = `{"format":"${HISTORY_FORMAT}"`;
const CONFLICT_MARKER = /^([<|=>])\1{6}/;

/** No merge or kill leaves so many. Reading stops at the next. */
export const MOST_PROBLEMS = 10_000;

const versionSchema = z.object({ format: z.literal(HISTORY_FORMAT), formatVersion: z.number() });

export interface Problem {
  /** From 1. */
  line: number;
  kind: "torn" | "damaged" | "conflict" | "foreign" | "newer";
  message: string;
}

export interface History {
  /** One for each run. */
  entries: Entry[];
  problems: Problem[];
}

/** In ASCII, so that no tear splits a character and no editor's encoding changes a name. */
export function lineOf(entry: Entry): string {
  const escaped = JSON.stringify(entry).replace(
    /[^ -~]/g,
    (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
  return `${escaped}\n`;
}

export function parseHistory(text: string): History {
  const entries = new Map<string, Entry>();
  const problems: Problem[] = [];
  for (const [line, piece] of piecesOf(text)) {
    const parsed = parsePiece(piece);
    if ("kind" in parsed) problems.push({ line, ...parsed });
    else if (supersedes(parsed, entries.get(parsed.id))) entries.set(parsed.id, parsed);
    if (problems.length > MOST_PROBLEMS) break;
  }
  return { entries: [...entries.values()], problems };
}

/** A writer that is killed in mid-line may have another's entry put right behind its stump. */
function* piecesOf(text: string): Generator<[line: number, piece: string]> {
  for (const [number, line] of linesOf(text)) {
    for (let start = 0; start < line.length; ) {
      const next = line.indexOf(OPENING, start + 1);
      const end = next === -1 ? line.length : next;
      yield [number, line.slice(start, end).trim()];
      start = end;
    }
  }
}

/** Never by place in the file, which a merge changes. */
function supersedes(entry: Entry, known: Entry | undefined): boolean {
  const rank = ({ addedAt, commit }: Entry) => `${addedAt} ${JSON.stringify(commit)}`;
  return known === undefined || rank(entry) > rank(known);
}

function parsePiece(piece: string): Entry | Omit<Problem, "line"> {
  const foreign = { kind: "foreign", message: "this is not an entry of a history" } as const;
  if (CONFLICT_MARKER.test(piece))
    return { kind: "conflict", message: "a merge left a conflict marker; both sides are read" };
  let stored: unknown;
  try {
    stored = parseStoredJson(piece);
  } catch {
    const isOurs = piece.startsWith(OPENING) || OPENING.startsWith(piece);
    return isOurs
      ? { kind: "torn", message: "this entry is cut off or garbled; add its run again" }
      : foreign;
  }
  const version = versionSchema.safeParse(stored).data?.formatVersion;
  if (version === undefined) return foreign;
  if (version > HISTORY_VERSION) {
    const message = `this entry has history format ${version}, and this release reads up to format ${HISTORY_VERSION}; upgrade loglab`;
    return { kind: "newer", message };
  }
  const { data, error } = entrySchema.safeParse(stored, FIRST_ISSUE);
  if (data !== undefined) return data;
  return {
    kind: "damaged",
    message: `this entry is damaged at "${error.issues[0]!.path.join(".")}"`,
  };
}
