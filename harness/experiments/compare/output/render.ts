import type { Comparison } from "../../../../results/comparison/comparison.ts";
import { printable, table } from "../../../../report/writers/terminal.ts";
import type { Format } from "../compare-flags.ts";
import { junit } from "../junit.ts";
import { markdown } from "./markdown.ts";
import {
  COLUMNS,
  cellsOf,
  FIRST_NUMBER_COLUMN,
  failureSentence,
  headline,
  isWorthShowing,
  notesUnderTable,
  sectionsOf,
  tally,
} from "./wording.ts";

const RENDERERS: Record<Format, (comparison: Comparison) => string> = {
  table: text,
  markdown,
  junit,
  json: (comparison) => JSON.stringify(comparison, null, 2),
};

export function render(comparison: Comparison, format: Format): string {
  return RENDERERS[format](comparison);
}

function text(comparison: Comparison): string {
  const { base, head, changes, failures } = comparison;
  const notes = notesUnderTable(comparison);
  const lines = (texts: string[]) => texts.map(printable).join("\n");
  const tables = sectionsOf(changes.filter(isWorthShowing)).map((section) => {
    const rows = [COLUMNS, ...section.changes.map(cellsOf)];
    return `${printable(section.title)}\n${table(rows, { numbersFrom: FIRST_NUMBER_COLUMN })}`;
  });
  return [
    lines([`Base: ${base}`, `Head: ${head}`]),
    ...tables,
    lines([...failures.map(failureSentence), ...notes.map((note) => `Note: ${note}`)]),
    `${headline(comparison)}. ${tally(comparison)}`,
  ]
    .filter(Boolean)
    .join("\n\n");
}
