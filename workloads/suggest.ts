import { distance } from "fastest-levenshtein";

/** Names are compared without regard to letter case, hyphens, underscores and spaces. */
function fold(name: string): string {
  return name
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[-_\s]/g, "");
}

/** The candidate that `word` is another spelling of: `value_bytes` finds `valueBytes`. */
export function findName<Name extends string>(
  word: string,
  candidates: readonly Name[],
): Name | undefined {
  const exact = candidates.find((candidate) => candidate === word);
  if (exact !== undefined) return exact;
  const folded = fold(word);
  return candidates.find((candidate) => fold(candidate) === folded);
}

/** As `findName`, for many words among the same candidates. */
export function nameFinder(candidates: readonly string[]): (word: string) => string | undefined {
  const names = new Map(candidates.map((name) => [fold(name), name]));
  return (word) => names.get(fold(word));
}

/** A sentence to add to a message, with its leading space, or nothing if no candidate is close. */
export function didYouMean(word: string, candidates: readonly string[]): string {
  const typed = fold(word);
  const allowedEdits = Math.ceil(typed.length / 4);
  const [nearest] = candidates
    .map((name) => ({ name, edits: distance(typed, fold(name)) }))
    .filter(
      ({ name, edits }) =>
        edits <= allowedEdits || isReordering(typed, fold(name)) || overlaps(typed, fold(name)),
    )
    .sort((a, b) => a.edits - b.edits);
  return nearest === undefined ? "" : ` Did you mean "${nearest.name}"?`;
}

/** Edit distance counts two swapped letters as two edits, which is too many for a short word. */
function isReordering(a: string, b: string): boolean {
  const letters = (word: string): string => word.split("").sort().join("");
  return a.length === b.length && letters(a) === letters(b);
}

/** "segmented" or "log" for "segmented-log", and "batches" for "batch". */
function overlaps(typed: string, name: string): boolean {
  if (Math.min(typed.length, name.length) < 3) return false;
  return name.startsWith(typed) || name.endsWith(typed) || typed.startsWith(name);
}
