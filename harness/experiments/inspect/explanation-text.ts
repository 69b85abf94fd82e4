import { basename } from "node:path";
import type { FileRead } from "../../../engines/disk/overlay-disk.ts";
import type { StepEntries } from "../../../engines/inspect/inspection.ts";
import { countText, plural } from "../../../workloads/quantity-text.ts";
import { entryRow, type RowPart } from "./entry-row.ts";
import { escapeText } from "../../../results/format.ts";
import {
  answerText,
  engineText,
  type ExplainedStep,
  type Explanation,
  payloadText,
  placeText,
  questionText,
  readsText,
  stepCaption,
  wasCached,
} from "./explanation.ts";
import { sizeText } from "./fact-text.ts";

const LISTED_READS = 3;
const ROW_WIDTH = 96;
const BRACKETS = { chosen: "[]", passed: "()", neighbour: "  " };

export function explanationLines(explanation: Explanation): string[] {
  const { engine, dir, notes, opening, steps, reads, answer, damage } = explanation;
  return [
    `Looking up ${questionText(explanation)} in ${escapeText(dir)} (${engineText(engine)})`,
    `${placeText(explanation)}.`,
    ...notes.map((note) => `Note: ${escapeText(note)}`),
    ...steps.flatMap((step, place) => ["", ...stepLines(step, `${place + 1}. `)]),
    "",
    `${damage === null ? "Answer: " : ""}${answerText(explanation)}`,
    ...(answer === null ? [] : [`        ${payloadText(answer)}`]),
    `Cost:   ${readsText(reads)}; opening took ${plural(opening.readCount, "read")}, ${sizeText(opening.readBytes)}`,
  ];
}

function stepLines(step: ExplainedStep, number: string): string[] {
  const { title, outcome, entries, reads } = step;
  const caption = stepCaption(step);
  const body = [
    ...(entries === null ? [] : entryLines(entries)),
    escapeText(outcome),
    ...(reads.length > LISTED_READS ? [readsText(reads)] : reads.map(readText)),
    ...(wasCached(step) ? ["Already in the engine's cache"] : []),
  ];
  return [
    `${number}${escapeText(title)}${caption && ` (${caption})`}`,
    ...body.map((line) => " ".repeat(number.length) + line),
  ];
}

function readText({ file, position, sizeBytes }: FileRead): string {
  return `Read ${sizeText(sizeBytes)} at byte ${countText(position)} of ${escapeText(basename(file))}`;
}

function entryLines(entries: StepEntries): string[] {
  const cells = entryRow(entries, ROW_WIDTH, (part) => cellLines(part)[0]!.length + 1).map(
    cellLines,
  );
  const hasDetails = entries.shown.some((entry) => entry.detail !== undefined);
  const lines = (hasDetails ? [0, 1] : [0]).map((line) =>
    cells.map((cell) => cell[line]).join(" "),
  );
  return lines.map((line) => line.trimEnd()).filter((line) => line !== "");
}

/** A label over its detail. The chosen entry is in square brackets, and rejected ones in round. */
function cellLines(part: RowPart): string[] {
  if (part === "gap") return ["…", " "];
  const texts = [part.label, part.detail ?? ""].map(escapeText);
  const width = Math.max(...texts.map((text) => text.length));
  const [open, close] = BRACKETS[part.role];
  return texts.map((text) => `${open}${text.padEnd(width)}${close}`);
}
