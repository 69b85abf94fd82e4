// Chooses one line of development among a history's commits. A step is blamed on what lies between
// two neighbours, which is true only if one descends from the other.

/** What is known of the commits. A shallow clone, or none, leaves gaps. */
export interface Ancestry {
  /** The first parent comes first. */
  parents: ReadonlyMap<string, readonly string[]>;
  /** The commit whose line is wanted. */
  tip: string | null;
  /** Whether to leave out the commits that descend from the tip. */
  endsAtTip: boolean;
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
export function linesOfDescent(measured: ReadonlySet<string>, ancestry: Ancestry): string[][] {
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
