// An article for a terminal. It leaves out figures, and whatever a page would fold away.

import Columns from "cli-table3";
import { escapeText } from "../../results/format.ts";
import {
  type Article,
  type Block,
  plainText,
  type Row,
  type Table,
  type Text,
} from "../article.ts";

/** Longer lines are hard to read, however wide the terminal. */
const MOST_COLUMNS = 100;
const COLUMN_GAP = 2;
const NARROWEST_WRAPPED_COLUMN = 12;

/** Without a `width`, as in a pipe, a sentence stays on one line, where `grep` can find it. */
export function renderTerminal(
  { opening, sections }: Pick<Article, "opening" | "sections">,
  width: number | undefined = process.stdout.columns,
): string {
  const parts = sections.map(
    ({ title, blocks }) => `${plain(title)}\n${renderBlocks(blocks, width)}`,
  );
  return [renderBlocks(opening, width), ...parts].filter(Boolean).join("\n\n");
}

export function renderBlocks(
  blocks: readonly Block[],
  width: number | undefined = process.stdout.columns,
): string {
  const lineWidth = width ? Math.min(width, MOST_COLUMNS) : Infinity;
  const shown = blocks
    .map((block) => ({ kind: block.kind, text: blockText(block, lineWidth) }))
    .filter(({ text }) => text !== "");
  // A heading stands directly above what it names.
  return shown
    .map(({ kind, text }) => `${text}${kind === "heading" ? "\n" : "\n\n"}`)
    .join("")
    .trimEnd();
}

function blockText(block: Block, width: number): string {
  const indented = (first: string, text: Text) =>
    first + wrap(plain(text), width - first.length).join(`\n${" ".repeat(first.length)}`);
  switch (block.kind) {
    case "heading":
    case "paragraph":
      return indented("", block.text);
    case "list":
    case "caveats":
      return block.items.map((item) => indented("  - ", item)).join("\n");
    case "entries":
      return block.entries
        .flatMap(({ term, paragraphs: [first = "", ...rest] }) => [
          indented("  - ", [term, ": ", first]),
          ...rest.map((text) => indented("    ", text)).filter((line) => line.trim() !== ""),
        ])
        .join("\n");
    case "command":
      return `  ${plain(block.command)}`;
    case "tabbed":
      return block.lines.map((line) => line.map(plain).join("\t")).join("\n");
    case "table":
      return tableText(block, width);
    case "figures":
    case "details":
      return "";
  }
}

/** Cells wrap to fit `width`, and words do so even in a pipe. A table whose columns have no names has no line for them. */
function tableText({ style, corner, columns, groups }: Table, width: number): string {
  const cellsOf = ({ head, cells }: Row) => [plain(head), ...cells.map(({ text }) => plain(text))];
  const names = [corner, ...columns].map(plain);
  const body = groups.flatMap(({ heading, rows }, index) => {
    if (heading === undefined) return rows.map(cellsOf);
    const members = rows.map((row) => cellsOf({ ...row, head: ["  ", row.head] }));
    return [...(index > 0 ? [names.map(() => "")] : []), cellsOf(heading), ...members];
  });
  const rows = names.some(Boolean) ? [names, ...body] : body;
  const hasWords = style === "scoreboard";
  const widths = columnWidths(rows, hasWords ? Math.min(width, MOST_COLUMNS) : width);
  const wrapped = rows.map((row) =>
    row.map((cell, at) => cellLines(cell, at, widths[at]!).join("\n")),
  );
  return aligned(wrapped, hasWords ? Infinity : 1);
}

/** The later lines of a row's name are indented, so that they do not pass for rows of their own. */
function cellLines(cell: string, column: number, width: number): string[] {
  return wrap(cell, width, column === 0 ? `${/^ */.exec(cell)![0]}  ` : "");
}

/** Narrows the widest column until the table fits, but cuts no word. Short cells wrap only in the top row. */
function columnWidths(rows: readonly string[][], width: number): number[] {
  const widths: number[] = [];
  const least: number[] = [];
  for (const [line, row] of rows.entries()) {
    for (const [at, cell] of row.entries()) {
      widths[at] = Math.max(widths[at] ?? 0, cell.length);
      const narrowest = cellLines(cell, at, line === 0 ? 0 : NARROWEST_WRAPPED_COLUMN);
      least[at] = narrowest.reduce((most, { length }) => Math.max(most, length), least[at] ?? 0);
    }
  }
  for (let over = widths.reduce((sum, each) => sum + each + COLUMN_GAP, -width); over > 0; over--) {
    const narrowable = widths.map((each, at) => (each > least[at]! ? each : 0));
    const widest = Math.max(...narrowable);
    if (widest === 0) break;
    widths[narrowable.indexOf(widest)]!--;
  }
  return widths;
}

/** Breaks only at spaces, so that a path or a number can still be copied. */
function wrap(text: string, width: number, indent = ""): string[] {
  const [first = "", ...words] = text.split(" ");
  const lines = [first];
  for (const word of words) {
    const line = lines.at(-1)!;
    if (line.trim() !== "" && line.length + 1 + word.length > width) lines.push(indent + word);
    else lines[lines.length - 1] = `${line} ${word}`;
  }
  return lines;
}

function plain(text: Text): string {
  return escapeText(plainText(text));
}

const NO_LINES = Object.fromEntries(
  ["top", "bottom", "mid", "left", "right", "middle"].flatMap((line) =>
    [line, `${line}-mid`, `${line}-left`, `${line}-right`].map((part) => [part, ""]),
  ),
);

/** Columns without lines or colour, so that a table survives a pipe and a paste. */
function aligned(rows: string[][], numbersFrom: number): string {
  const drawn = new Columns({
    chars: NO_LINES,
    style: { head: [], border: [], "padding-left": COLUMN_GAP, "padding-right": 0 },
    colAligns: rows[0]?.map((_, column) => (column >= numbersFrom ? "right" : "left")) ?? [],
  });
  drawn.push(...rows);
  return drawn.toString().replace(/ +$/gm, "");
}
