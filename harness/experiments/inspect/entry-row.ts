import type { StepEntries, StepEntry } from "../../../engines/inspect/inspection.ts";

/** A gap stands wherever the structure holds more before, between or after the entries shown. */
export type RowPart = StepEntry | "gap";

/** As many entries as fit, leaving out those farthest from where the search ended. */
export function entryRow(
  { count, shown }: StepEntries,
  width: number,
  widthOf: (part: RowPart) => number,
): RowPart[] {
  const kept = [...shown];
  for (;;) {
    const parts = withGaps(kept, count);
    if (kept.length <= 1 || parts.reduce((sum, part) => sum + widthOf(part), 0) <= width) {
      return parts;
    }
    const chosen = kept.findLastIndex(({ role }) => role === "chosen");
    const centre = chosen < 0 ? kept.findLastIndex(({ role }) => role === "passed") : chosen;
    if (centre > kept.length - 1 - centre) kept.shift();
    else kept.pop();
  }
}

function withGaps(shown: readonly StepEntry[], count: number | null): RowPart[] {
  const marked = shown.flatMap((entry, place): RowPart[] =>
    entry.index === (shown[place - 1]?.index ?? -1) + 1 ? [entry] : ["gap", entry],
  );
  const last = shown.at(-1);
  return last === undefined || last.index + 1 === count ? marked : [...marked, "gap"];
}
