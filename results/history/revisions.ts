// The states of the code that a history has measured, oldest first. They follow one line of
// development: a step is blamed on what lies between two neighbours, which is true only if one
// descends from the other.

import { grouped } from "../grouped.ts";
import type { Commit, Entry } from "./entry.ts";

const SHORT_HASH_LENGTH = 8;

/** A commit with all its runs; or one run alone, if it had changes or no commit. */
export interface Revision {
  /** The commit in full, with `-dirty` if it had changes. */
  commit: string | null;
  /** Short, and never empty. */
  label: string;
  /** Of its commit's message. Null where git did not know it. */
  subject: string | null;
  /** When it was committed or, failing that, first run. */
  date: string;
  /** In the order that they ran. */
  entries: Entry[];
}

/** The runs of one commit, with and without changes; or one run that has no commit. */
interface Family {
  own: Entry[];
  /** Null unless git knew the commit. */
  hash: string | null;
  date: string;
  ancestors: number | null;
}

/** What is known of the commits. A shallow clone, or none, leaves gaps. */
export interface Ancestry {
  /** The first parent comes first. */
  parents: ReadonlyMap<string, readonly string[]>;
  /** The commit whose line is wanted. */
  tip: string | null;
  /** Whether to leave out the commits that descend from the tip. */
  endsAtTip: boolean;
}

const NO_REPOSITORY: Ancestry = { parents: new Map(), tip: null, endsAtTip: false };

/** Those of one line of development. `repository` adds to what the entries say of their ancestry. */
export function revisionsOf(entries: readonly Entry[], repository = NO_REPOSITORY): Revision[] {
  const byStart = entries.toSorted((left, right) =>
    compare([left.startedAt, left.addedAt, left.id], [right.startedAt, right.addedAt, right.id]),
  );
  const byCommit = grouped(byStart, ({ commit, id }) => (commit ? `commit ${commit.name}` : id));
  const all = Array.from(byCommit.values(), (own): Family => {
    const commits = own.flatMap(({ commit }) => commit ?? []);
    const known = commits.find(
      ({ name, committedAt }) => committedAt || repository.parents.has(name),
    );
    return {
      own,
      hash: known?.name ?? null,
      date: commits.find(({ committedAt }) => committedAt)?.committedAt ?? own[0]!.startedAt,
      ancestors: commits.find(({ ancestors }) => ancestors !== null)?.ancestors ?? null,
    };
  });
  const byHash = new Map(
    all.flatMap((family) => (family.hash === null ? [] : [[family.hash, family]])),
  );
  const stored = byStart.flatMap(({ commit }) =>
    commit?.parents ? [[commit.name, commit.parents] as const] : [],
  );
  const parents = new Map([...stored, ...repository.parents]);
  const lines = linesOfDescent(new Set(byHash.keys()), { ...repository, parents }).map((line) =>
    line.map((hash) => byHash.get(hash)!),
  );
  const onLine = new Set(lines.flat());

  // Dates may be wrong, so they order only what ancestry leaves open. No commit is later than its run.
  const timeOf = ({ date, own }: Family) =>
    Math.min(Date.parse(date), Date.parse(own[0]!.startedAt));
  const byDate = all
    .filter((family) => family.hash === null || onLine.has(family))
    .sort((left, right) => compare([timeOf(left), left.date], [timeOf(right), right.date]));
  const byCount = byDate
    .filter(({ ancestors }) => ancestors !== null)
    .sort((left, right) => left.ancestors! - right.ancestors!);
  const families = respecting(respecting(byDate, [byCount]), lines);

  return families.flatMap(({ own, date }) => {
    const clean = own.filter(({ commit }) => !commit?.isDirty);
    const dirty = own.filter(({ commit }) => commit?.isDirty).map((entry) => [entry]);
    return [clean, ...dirty]
      .filter((runs) => runs.length > 0)
      .map((runs) => ({
        commit: runs[0]!.commit && commitText(runs[0]!.commit),
        label: labelOf(runs[0]!),
        subject: runs.find(({ commit }) => commit?.subject)?.commit!.subject ?? null,
        date,
        entries: runs,
      }));
  });
}

/** Moves whatever stands before its forerunner in a chain to just behind that. */
function respecting(order: readonly Family[], chains: readonly Family[][]): Family[] {
  const places = new Map(order.map((family, place) => [family, place]));
  for (const chain of chains) {
    let place = -1;
    for (const family of chain) {
      place = Math.max(places.get(family)!, place + 1 / (order.length + 1));
      places.set(family, place);
    }
  }
  return order.toSorted((left, right) => places.get(left)! - places.get(right)!);
}

export function labelOf({ commit, startedAt }: Entry): string {
  if (commit === null) return `run of ${startedAt.slice(0, 19).replace("T", " ")}`;
  const isHash = /^[0-9a-f]{40,}$/.test(commit.name);
  return commitText(isHash ? { ...commit, name: commit.name.slice(0, SHORT_HASH_LENGTH) } : commit);
}

export function commitText({ name, isDirty }: Commit): string {
  return isDirty ? `${name}-dirty` : name;
}

function compare<Parts extends (string | number)[]>(left: Parts, right: Parts): number {
  const place = left.findIndex((part, index) => part !== right[index]);
  if (place === -1) return 0;
  return left[place]! < right[place]! ? -1 : 1;
}

interface Path {
  commit: string;
  score: number;
  before: Path | undefined;
}

/**
 * The `measured` commits to show, oldest first. Where gaps part the graph, each part gives a line.
 * A line keeps to the tip's first parents, and otherwise has as many measured commits as it can.
 */
function linesOfDescent(measured: ReadonlySet<string>, ancestry: Ancestry): string[][] {
  const { parents, tip, endsAtTip } = ancestry;
  const trunk = reachable(tip === null ? [] : [tip], (commit) => parents.get(commit)?.slice(0, 1));
  const children = new Map<string, string[]>();
  const commits = reachable([...trunk, ...measured], (commit) => parents.get(commit));
  for (const commit of commits) children.set(commit, []);
  for (const commit of commits)
    for (const parent of parents.get(commit) ?? []) children.get(parent)!.push(commit);

  // A commit joins `ready` after its parents, so their best paths are known by its turn.
  const paths = new Map<string, Path>();
  const ready = new Set([...commits].filter((commit) => !parents.get(commit)?.length));
  const bestOf = (some: Iterable<string>) =>
    [...some]
      .flatMap((commit) => paths.get(commit) ?? [])
      .reduce<Path | undefined>(
        (best, path) => (best && best.score >= path.score ? best : path),
        undefined,
      );
  for (const commit of ready) {
    const before = bestOf(parents.get(commit) ?? []);
    const weight = !measured.has(commit) ? 0 : trunk.has(commit) ? measured.size : 1;
    paths.set(commit, { commit, score: weight + (before?.score ?? 0), before });
    for (const child of children.get(commit)!)
      if (parents.get(child)!.every((parent) => paths.has(parent))) ready.add(child);
  }

  const lines: string[][] = [];
  const seen = new Set<string>();
  for (const start of commits) {
    if (seen.has(start)) continue;
    const part = reachable([start], (commit) => [
      ...(parents.get(commit) ?? []),
      ...children.get(commit)!,
    ]);
    for (const commit of part) seen.add(commit);
    const ends =
      start === tip && endsAtTip ? [tip] : [...part].filter((commit) => measured.has(commit));
    const line: string[] = [];
    for (let path = bestOf(ends); path; path = path.before)
      if (measured.has(path.commit)) line.push(path.commit);
    lines.push(line.reverse());
    // With all of the tip's ancestors known, no other part can hold one.
    const isWhole =
      start === tip &&
      [...reachable([tip], (commit) => parents.get(commit))].every((commit) => parents.has(commit));
    if (isWhole && (line.length > 0 || endsAtTip)) break;
  }
  return lines;
}

function reachable(
  starts: readonly string[],
  next: (commit: string) => readonly string[] | undefined,
): Set<string> {
  const found = new Set(starts);
  for (const commit of found) for (const other of next(commit) ?? []) found.add(other);
  return found;
}
