import { dirname, resolve } from "node:path";
import { type Entry, entryOf } from "../../../results/history/entry.ts";
import { commitText, labelOf } from "../../../results/history/revisions.ts";
import type { Run } from "../../../results/run.ts";
import { loadRun } from "../../../results/run-folder.ts";
import { InputError } from "../../../workloads/input-error.ts";
import { EXIT } from "../../cli/exit-codes.ts";
import { type Flag, single } from "../../cli/flag-values.ts";
import { printable } from "../../../report/writers/terminal.ts";
import { arrangeUnionMerge, describeCommit } from "./git.ts";
import { appendEntry, DEFAULT_HISTORY, readHistoryIfAny } from "./history-file.ts";

interface AddFlags {
  run: string;
  file?: Flag;
  commit?: Flag;
  json?: boolean | undefined;
}

const RELATIVE_NAME = /^(HEAD|@)$|[~^]|@\{/;

export function addCommand(flags: AddFlags): number {
  const path = single("--file", flags.file) ?? DEFAULT_HISTORY;
  const named = single("--commit", flags.commit);
  const entry = entryFrom(flags.run, named, path);
  const { entries } = readHistoryIfAny(path);
  const known = entries.find(({ id }) => id === entry.id);
  const isMoved = known !== undefined && named !== null && commitOf(known) !== commitOf(entry);
  const outcome = known === undefined ? "added" : isMoved ? "moved" : "present";
  const notes = outcome === "present" ? [] : append(path, entry, known);

  const kept = outcome === "present" ? known! : entry;
  if (flags.json) {
    const [file, runs] = [resolve(path), entries.length + Number(outcome === "added")];
    const answer = { file, outcome, id: kept.id, commit: commitOf(kept), runs, notes };
    console.log(JSON.stringify(answer, null, 2));
  } else {
    const sentence = {
      added: `Added ${flags.run} to ${path} as ${labelOf(kept)}.`,
      moved: `${flags.run} was in ${path} as ${labelOf(known ?? kept)}, and now counts as ${labelOf(kept)}.`,
      present: `${flags.run} is already in ${path} as ${labelOf(kept)}. Nothing was added.`,
    }[outcome];
    console.log([sentence, ...notes].map(printable).join("\n"));
  }
  return EXIT.done;
}

function entryFrom(folder: string, namedCommit: string | null, historyPath: string): Entry {
  const run = loadRun(folder);
  const text = namedCommit ?? recordedCommit(run, folder);
  const commit = text === null ? null : describeCommit(text, [".", dirname(historyPath)]);
  // Kept as a name, it would make one commit of all the runs that were ever added with it.
  if (commit?.committedAt === null && RELATIVE_NAME.test(commit.name))
    throw new InputError(printable(`--commit ${text}: git finds no such commit here.`));
  const entry = entryOf(run, commit, new Date());
  if (entry.results.length > 0) return entry;
  const sentences = [`${folder} has no numbers to add.`, ...entry.shortfalls];
  throw new InputError(printable(sentences.join(" ")));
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
