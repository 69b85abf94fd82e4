// An article for a terminal. It leaves out figures, and whatever a page would fold away.

import Columns from "cli-table3";
import {
  type Article,
  type Block,
  isSequence,
  type Row,
  type Table,
  type Text,
} from "../article/article.ts";

export function renderTerminal({
  opening,
  sections,
}: Pick<Article, "opening" | "sections">): string {
  const parts = sections.map(({ title, blocks }) => `${plain(title)}\n${renderBlocks(blocks)}`);
  return [renderBlocks(opening), ...parts].filter(Boolean).join("\n\n");
}

export function renderBlocks(blocks: readonly Block[]): string {
  return blocks.map(blockText).filter(Boolean).join("\n\n");
}

function blockText(block: Block): string {
  switch (block.kind) {
    case "heading":
      return plain(block.text);
    case "paragraph":
      return block.style === "hint" ? "" : plain(block.text);
    case "list":
    case "caveats":
      return block.items.map((item) => `  - ${plain(item)}`).join("\n");
    case "entries":
      return block.entries
        .flatMap(({ term, paragraphs: [first = "", ...rest] }) => [
          `  - ${plain(term)}: ${plain(first)}`,
          ...rest.map((text) => `    ${plain(text)}`),
        ])
        .join("\n");
    case "command":
      return `  ${plain(block.command)}`;
    case "table":
      return tableText(block);
    case "figures":
    case "details":
      return "";
  }
}

function tableText({ style, corner, columns, groups }: Table): string {
  const cellsOf = ({ head, cells }: Row) => [plain(head), ...cells.map(({ text }) => plain(text))];
  const rows = groups.flatMap(({ heading, rows }) => (heading ? [heading, ...rows] : rows));
  const layout = style === "scoreboard" ? {} : { numbersFrom: 1 };
  return table([[corner, ...columns.map(plain)], ...rows.map(cellsOf)], layout);
}

function plain(text: Text): string {
  if (typeof text === "string") return printable(text);
  if (isSequence(text)) return text.map(plain).join("");
  if ("engine" in text) return plain(text.engine.label);
  if ("strong" in text) return plain(text.strong);
  if ("emphasis" in text) return plain(text.emphasis);
  if ("small" in text) return ` (${plain(text.small)})`;
  return plain("aside" in text ? text.aside : text.link);
}

const NO_LINES = Object.fromEntries(
  ["top", "bottom", "mid", "left", "right", "middle"].flatMap((line) =>
    [line, `${line}-mid`, `${line}-left`, `${line}-right`].map((part) => [part, ""]),
  ),
);

interface TableLayout {
  /** Columns from this one on hold numbers, and are aligned right. */
  numbersFrom?: number;
  /** Column widths at which text wraps. */
  wrapAt?: number[];
}

/** Aligned columns without lines or colour, so that a table survives a pipe and a paste. */
export function table(
  rows: string[][],
  { numbersFrom = Infinity, wrapAt = [] }: TableLayout,
): string {
  const drawn = new Columns({
    chars: NO_LINES,
    style: { head: [], border: [], "padding-left": 2, "padding-right": 0 },
    colAligns: rows[0]?.map((_, column) => (column >= numbersFrom ? "right" : "left")) ?? [],
    colWidths: wrapAt,
    wordWrap: wrapAt.length > 0,
  });
  drawn.push(...rows.map((row) => row.map(printable)));
  return drawn.toString().replace(/ +$/gm, "");
}

/** Names come from users' files, and must not be able to steer the terminal. */
export function printable(text: string): string {
  return text.replace(/\p{Cc}/gu, (character) =>
    JSON.stringify(character)
      .slice(1, -1)
      .replace(/\p{Cc}/u, "?"),
  );
}
