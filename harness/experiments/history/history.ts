// `loglab history`: adds a run to a history, and finds the steps in one.

import { dirname, resolve } from "node:path";
import type { Article } from "../../../report/article.ts";
import { historyArticle } from "../../../report/history/article.ts";
import { renderPage } from "../../../report/writers/html.ts";
import { type Entry, entryOf, type Problem } from "../../../results/history/entry.ts";
import { commitText, labelOf, type Revision } from "../../../results/history/revisions.ts";
import {
  type Series,
  seriesTitle,
  type Trends,
  trendsOf,
} from "../../../results/history/trends.ts";
import { unitOf } from "../../../results/metrics.ts";
import { loadRun } from "../../../results/run-folder.ts";
import type { Run } from "../../../results/run.ts";
import { escapeText } from "../../../results/format.ts";
import { InputError } from "../../../workloads/input-error.ts";
import { PRESENT_CODE } from "../../../results/comparison/comparison.ts";
import { WHOLE_TRIAL } from "../../../results/comparison/readings.ts";
import { writeOutputs } from "../export/write-outputs.ts";
import { ancestryOf, arrangeUnionMerge, describeCommit } from "./git.ts";
import { appendEntry, readHistoryIfAny } from "./history-file.ts";

const RELATIVE_NAME = /^(HEAD|@)$|[~^]|@\{/;
/** Ends a trend page, so that the next one knows what it may replace. */
const SIGNATURE = "<!-- Written by loglab history show, which replaces it. -->";

export interface AddOptions {
  /** A run folder. */
  run: string;
  file: string;
  /** By default, the commit that the run recorded. */
  commit?: string | null;
}

export interface Added {
  outcome: "added" | "moved" | "present";
  /** The run as the history now has it, and as it had it before. */
  entry: Entry;
  earlier: Entry | undefined;
  /** In the whole history. */
  runs: number;
  notes: string[];
  /** The lines that could not be read. */
  problems: Problem[];
}

export interface ShowOptions {
  file: string;
  /** Keeps the series that have all of these in their names. */
  words?: readonly string[];
  /** By default, the line of commits through HEAD. */
  branch?: string | null;
  /** The trend page; by default beside the history. */
  out?: string | null;
  force?: boolean;
}

export interface Shown {
  trends: Trends;
  article: Article;
  /** The path of the trend page. */
  page: string;
  problems: Problem[];
}

export function addToHistory({ run, file, commit = null }: AddOptions): Added {
  const entry = entryFrom(run, commit, file);
  const { entries, problems } = readHistoryIfAny(file);
  const earlier = entries.find(({ id }) => id === entry.id);
  const known = { earlier, runs: entries.length + (earlier ? 0 : 1), problems };
  if (earlier !== undefined && (commit === null || commitOf(earlier) === commitOf(entry))) {
    return { ...known, outcome: "present", entry: earlier, notes: [] };
  }
  const notes = append(file, entry, earlier);
  return { ...known, outcome: earlier ? "moved" : "added", entry, notes };
}

function entryFrom(folder: string, namedCommit: string | null, historyPath: string): Entry {
  const run = headOf(loadRun(folder), folder);
  const text = namedCommit ?? recordedCommit(run, folder);
  const commit = text === null ? null : describeCommit(text, [".", dirname(historyPath)]);
  // Kept as a name, it would make one commit of all the runs that were ever added with it.
  if (commit?.committedAt === null && RELATIVE_NAME.test(commit.name))
    throw new InputError(escapeText(`--commit ${text}: git finds no such commit here.`));
  const entry = entryOf(run, commit, new Date());
  if (entry.results.length > 0) return entry;
  const sentences = [`${folder} has no numbers to add.`, ...entry.shortfalls];
  throw new InputError(escapeText(sentences.join(" ")));
}

/** Of a comparison, the side after the change, under the name that it has in every commit. */
function headOf(run: Run, folder: string): Run {
  const { comparison, engines } = run;
  if (comparison === undefined) return run;
  if (run.trials.length > 0 && engines.some(({ id }) => id.endsWith(" (head)"))) {
    throw new InputError(`${folder} joins two stored runs. Add each of those itself.`);
  }
  // A baseline has no trials of its own.
  if (comparison.head === PRESENT_CODE) return run;
  const head = engines[1]!;
  const id = comparison.commit?.engine ?? comparison.head;
  const ofHead = <Value>(byEngine: Record<string, Value>) => ({ [id]: byEngine[head.id]! });
  return {
    ...run,
    commit: comparison.commit?.hash ?? run.commit,
    engines: [{ ...head, id, design: comparison.commit?.engine ?? head.design }],
    workloads: run.workloads.map((each) => ({
      ...each,
      engineOptions: ofHead(each.engineOptions),
      // The gate judges the whole trial as if it were a phase, and so does the history.
      phases: [...each.phases, { ...each.phases.at(-1)!, name: WHOLE_TRIAL }],
    })),
    trials: run.trials
      .filter(({ engine }) => engine === head.id)
      .map((each) => ({ ...each, engine: id })),
  };
}

/** Returns what the user should know. */
function append(path: string, entry: Entry, corrected: Entry | undefined): string[] {
  // A correction must be the later entry, even if the first came from a clock that runs ahead.
  const earliest = corrected === undefined ? 0 : Date.parse(corrected.addedAt) + 1;
  const addedAt = new Date(Math.max(Date.parse(entry.addedAt), earliest)).toISOString();
  appendEntry(path, { ...entry, addedAt });
  const notes = [...entry.shortfalls, commitNote(entry), arrangeUnionMerge(path)];
  return notes.filter((note) => note !== null);
}

function recordedCommit({ commit, sweep }: Run, folder: string): string | null {
  if (sweep?.shards.some((shard) => shard.commit !== commit))
    throw new InputError(
      `The shards of ${folder} ran at different commits. Name one with --commit.`,
    );
  return commit;
}

function commitOf({ commit }: Entry): string | null {
  return commit && commitText(commit);
}

function commitNote({ commit }: Entry): string | null {
  const advice = "To name its commit, add it again with --commit.";
  if (commit === null) return `The run has no commit, so it is placed by when it ran. ${advice}`;
  if (commit.isDirty)
    return `The run had uncommitted changes, so it is a point of its own after its commit. ${advice}`;
  if (commit.committedAt !== null) return null;
  return `Git does not know ${commit.name} here, so the run is placed by when it ran.`;
}

export function addedSentence(
  { run, file }: AddOptions,
  { outcome, entry, earlier }: Added,
): string {
  const label = labelOf(entry);
  if (earlier === undefined) return `Added ${run} to ${file} as ${label}.`;
  return outcome === "moved"
    ? `${run} was in ${file} as ${labelOf(earlier)}, and now counts as ${label}.`
    : `${run} is already in ${file} as ${label}. Nothing was added.`;
}

export function addedJson({ file }: AddOptions, { outcome, entry, runs, notes }: Added) {
  return { file: resolve(file), outcome, id: entry.id, commit: commitOf(entry), runs, notes };
}

/** Writes the trend page. */
export async function showHistory(options: ShowOptions): Promise<Shown> {
  const { file, words = [], branch = null, out, force = false } = options;
  const { entries, problems } = readHistoryIfAny(file);
  if (entries.length === 0) {
    const cause = problems[0] ? ` Line ${problems[0].line}: ${problems[0].message}.` : "";
    throw new InputError(
      escapeText(
        `There are no runs in ${file}.${cause} Add one with "loglab history add RUN", or name another history with --file.`,
      ),
    );
  }
  const trends = trendsOf(entries, words, ancestryOf(entries, branch, [".", dirname(file)]));
  if (trends.revisions.length === 0)
    throw new InputError(escapeText(`No run in ${file} is on ${branch ?? "one line of commits"}.`));
  if (trends.series.length === 0) {
    const [example] = trendsOf(entries.slice(-1)).series.map(seriesTitle);
    const hint = example === undefined ? "" : ` One is called "${example}".`;
    throw new InputError(escapeText(`No series in ${file} matches "${words.join(" ")}".${hint}`));
  }

  const article = historyArticle(trends, problems, words);
  const page = resolve(out ?? `${file.replace(/\.jsonl$/i, "")}.html`);
  writeOutputs([{ path: page, text: `${await renderPage(article)}${SIGNATURE}\n` }], {
    force,
    inputs: [file],
    isOurs: (found) => found.trimEnd().endsWith(SIGNATURE),
  });
  return { trends, article, page, problems };
}

/** For `--json`. The history file has every value. */
export function trendsJson({ revisions, offLine, series, changePoints }: Trends) {
  return {
    runs: revisions.flatMap(({ entries }) => entries).length,
    otherBranches: offLine.map(({ commit, startedAt }) => ({
      commit: commit && commitText(commit),
      startedAt,
    })),
    changePoints: changePoints.map((point) => ({
      ...subjectOf(point.series),
      firstAfter: revisionJson(point.firstAfter),
      lastBefore: revisionJson(point.lastBefore),
      range: point.range?.map(revisionJson) ?? null,
      before: point.step.before,
      after: point.step.after,
      change: point.change,
      direction: point.direction,
      alsoChanged: point.alsoChanged,
      isNew: point.isNew,
      isProvisional: point.step.isProvisional ?? false,
    })),
    series: series.map((each) => ({
      ...subjectOf(each),
      points: each.values.length,
      latest: { ...revisionJson(revisions[each.places.at(-1)!]!), value: each.values.at(-1) },
    })),
    incomplete: revisions.flatMap(({ commit, entries }) =>
      entries
        .filter(({ shortfalls }) => shortfalls.length > 0)
        .map(({ startedAt, shortfalls }) => ({ commit, startedAt, shortfalls })),
    ),
  };
}

function subjectOf(series: Series) {
  const { workload, setup, engine, phase, operation, metric, source, machine, seed } = series;
  const unit = unitOf(metric, operation);
  return { workload, setup, engine, phase, operation, metric, unit, source, machine, seed };
}

function revisionJson({ commit, subject, date }: Revision) {
  return { commit, subject, date };
}
