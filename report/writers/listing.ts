// The terminal's writer for what is too long to hold as an article, such as every record of a store.
// Neighbours of one kind with nothing under them share a table; any other row gets a line that names
// each of its cells.

import { escapeText } from "../../results/format.ts";

/** A table's rows wait in memory until their widths are known, so a long one is cut into several. */
const TABLE_ROWS = 500;
const LINE_WIDTH = 100;
/** A longer cell pushes the rest of its own row aside, instead of widening every row. */
const WIDEST_COLUMN = 80;
const INDENT = "  ";

/** It belongs to the last row of lower depth. */
export interface ListedRow {
  kind: string;
  depth: number;
  /** One without text is left out. */
  cells: { label: string; text: string | null; isNumber: boolean }[];
}

/** A string is a line of its own. All text is plain, and is escaped here. */
export type Listing = Iterable<ListedRow | string>;

/** Takes from the listing only as its lines are taken. */
export function* listingLines(listing: Listing): Generator<string> {
  const run: ListedRow[] = [];
  for (const row of listing) {
    if (typeof row === "string") {
      yield* runLines(run.splice(0));
      yield escapeText(row);
      continue;
    }
    const last = run.at(-1);
    if (last !== undefined && row.depth > last.depth) {
      run.pop();
      yield* runLines(run.splice(0));
      yield* sentenceLines(last);
    } else if (last !== undefined && (run.length === TABLE_ROWS || !isAlike(row, last))) {
      yield* runLines(run.splice(0));
    }
    run.push(row);
  }
  yield* runLines(run);
}

function isAlike(left: ListedRow, right: ListedRow): boolean {
  return (
    left.kind === right.kind &&
    left.depth === right.depth &&
    left.cells.length === right.cells.length &&
    left.cells.every(({ label }, column) => label === right.cells[column]!.label)
  );
}

function runLines(run: readonly ListedRow[]): string[] {
  return run.length > 1 ? tableLines(run) : run.flatMap(sentenceLines);
}

function sentenceLines({ kind, depth, cells }: ListedRow): string[] {
  const head = `${INDENT.repeat(depth)}${kind}`;
  const lines = [head];
  for (const { label, text } of cells) {
    if (text === null) continue;
    const part = escapeText(`  ${label}: ${text}`);
    const line = lines.at(-1)!;
    if (line === head || line.length + part.length <= LINE_WIDTH) lines[lines.length - 1] += part;
    else lines.push(" ".repeat(head.length) + part);
  }
  return lines;
}

/** Every row starts with its kind, so that `grep` can pick rows out. */
function tableLines(rows: readonly ListedRow[]): string[] {
  const { kind, depth, cells: firstCells } = rows[0]!;
  const columns = firstCells.flatMap(({ label }, column) => {
    const cells = rows.map((row) => row.cells[column]!);
    if (cells.every(({ text }) => text === null)) return [];
    const texts = [label, ...cells.map(({ text }) => text ?? "-")].map(escapeText);
    const width = Math.min(WIDEST_COLUMN, Math.max(...texts.map((text) => text.length)));
    const isNumber = cells.some((cell) => cell.isNumber);
    return [texts.map((text) => (isNumber ? text.padStart(width) : text.padEnd(width)))];
  });
  return [" ".repeat(kind.length), ...rows.map(() => kind)].map((head, line) =>
    [INDENT.repeat(depth) + head, ...columns.map((cells) => cells[line])].join("  ").trimEnd(),
  );
}
