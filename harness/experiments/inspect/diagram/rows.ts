// Which steps get a row of the slide. However many there are, the type stays readable: steps that
// found nothing are folded together first, and then those in the middle.

import type { FileRead } from "../../../../engines/disk/overlay-disk.ts";
import type { StepEntries } from "../../../../engines/inspect/inspection.ts";
import { escapeText } from "../../../../results/format.ts";
import { type ExplainedStep, stepCaption, wasCached } from "../explanation.ts";

/** In pixels, with the space below. A row without cells needs less. */
const LEAST_HEIGHTS = { cells: 76, plain: 52 };
const MOST_STRETCH = 2.4;

export interface Row {
  /** Such as "3", or "3–9" for a fold. */
  number: string;
  title: string;
  caption: string;
  outcome: string;
  entries: StepEntries | null;
  reads: readonly FileRead[];
  wasCached: boolean;
  height: number;
}

interface Span {
  firstNumber: number;
  steps: ExplainedStep[];
}

export function fitRows(steps: readonly ExplainedStep[], height: number): Row[] {
  const spans: Span[] = steps.map((step, place) => ({ firstNumber: place + 1, steps: [step] }));
  const leastTotal = () => spans.reduce((sum, span) => sum + leastHeight(span), 0);
  while (leastTotal() > height) {
    const place = placeToFold(spans);
    const [next] = spans.splice(place + 1, 1);
    spans[place]!.steps.push(...next!.steps);
  }
  const stretch = Math.min(MOST_STRETCH, height / leastTotal());
  return spans.map((span) => ({ ...rowOf(span), height: leastHeight(span) * stretch }));
}

/** The span that takes in the one after it. The first and the last step keep their rows. */
function placeToFold(spans: readonly Span[]): number {
  const canFold = (place: number) => place > 0 && place < spans.length - 2;
  const misses = spans.findIndex(
    (span, place) => canFold(place) && !hasChoice(span) && !hasChoice(spans[place + 1]!),
  );
  if (misses >= 0) return misses;
  const middle = spans.findIndex((span) => span.steps.length > 1 && hasChoice(span));
  if (middle < 0) return (spans.length >> 1) - 1;
  // The fold grows towards the side that has more rows.
  return middle > spans.length - 1 - middle ? middle - 1 : middle;
}

function hasChoice({ steps }: Span): boolean {
  return steps.some((step) => step.entries?.shown.some((entry) => entry.role === "chosen"));
}

function entriesOf({ steps }: Span): StepEntries | null {
  const { entries } = steps[0]!;
  return steps.length === 1 && entries !== null && entries.shown.length > 0 ? entries : null;
}

function leastHeight(span: Span): number {
  return entriesOf(span) === null ? LEAST_HEIGHTS.plain : LEAST_HEIGHTS.cells;
}

function rowOf(span: Span): Omit<Row, "height"> {
  const { firstNumber, steps } = span;
  const common = {
    entries: entriesOf(span),
    wasCached: steps.every(wasCached),
    reads: steps.flatMap((step) => step.reads),
  };
  if (steps.length === 1) {
    const step = steps[0]!;
    const [title, outcome] = [escapeText(step.title), escapeText(step.outcome)];
    return { ...common, number: `${firstNumber}`, title, caption: stepCaption(step), outcome };
  }
  const counts = new Map<string, number>();
  for (const { structure } of steps) counts.set(structure, (counts.get(structure) ?? 0) + 1);
  const kinds = Array.from(counts, ([kind, count]) => `${count} × ${kind.replaceAll("-", " ")}`);
  return {
    ...common,
    number: `${firstNumber}–${firstNumber + steps.length - 1}`,
    title: `${steps.length} more steps`,
    caption: "",
    outcome: escapeText(kinds.join(", ")),
  };
}
