// What a report says, apart from how it is written down. The terminal, HTML, Markdown and the exported
// figures all come from this. Every string is plain text, which each writer escapes.

import type { Verdict } from "../results/claims.ts";
import type { StyledEngine } from "./engine-style.ts";
import type { CaptionedFigure } from "./charts/caption.ts";

export interface Article {
  title: string;
  /** In ISO 8601. */
  date: string;
  /** What stands between the title and the first section. */
  opening: Block[];
  sections: Section[];
}

export interface Section {
  id: string;
  title: Text;
  blocks: Block[];
}

export type Text =
  | string
  | readonly Text[]
  | { engine: StyledEngine }
  /** A `verdict` colours it. */
  | { strong: Text; verdict?: Verdict }
  | { emphasis: Text }
  /** Quieter than what it stands beside. */
  | { aside: string }
  /** A note beneath a number or a name, in a table. */
  | { small: string }
  | { link: string; section: string };

/** A `style` is a class of the page. */
export type Block =
  | { kind: "heading"; text: Text }
  | { kind: "paragraph"; text: Text; style?: "muted" | "note" | "prose" | "statement" }
  | { kind: "list"; items: Text[]; style: "key" | "understood" | "method" }
  | { kind: "caveats"; items: Text[] }
  | { kind: "entries"; entries: Entry[]; style: "findings" | "warnings" | "facts" | "parts" }
  | { kind: "command"; command: string }
  /** Lines in another program's format, whose fields stand between tabs. */
  | { kind: "tabbed"; lines: string[][] }
  | { kind: "figures"; figures: CaptionedFigure[] }
  | { kind: "details"; summary: string; blocks: Block[]; id?: string }
  | Table;

export interface Entry {
  term: string;
  paragraphs: Text[];
}

export interface Table {
  kind: "table";
  /** Its cells hold words and not numbers. */
  style?: "scoreboard";
  /** Stands over the rows' heads. */
  corner: string;
  columns: Text[];
  groups: RowGroup[];
}

export interface RowGroup {
  heading?: Row;
  rows: Row[];
}

export interface Row {
  head: Text;
  cells: Cell[];
}

export interface Cell {
  text: Text;
  isAbsent?: boolean;
}

export function isSequence(text: Text): text is readonly Text[] {
  return Array.isArray(text);
}

export function plainText(text: Text): string {
  if (typeof text === "string") return text;
  if (isSequence(text)) return text.map(plainText).join("");
  if ("engine" in text) return text.engine.label;
  if ("strong" in text) return plainText(text.strong);
  if ("emphasis" in text) return plainText(text.emphasis);
  if ("small" in text) return ` (${text.small})`;
  return "aside" in text ? text.aside : text.link;
}

/** Of each of a name's three parts. File systems allow 255 bytes in all. */
const LONGEST_PART = 64;

/**
 * An article's figures in reading order, with the names that their files get. A name depends on the
 * figure's words alone, unless an earlier one has taken it.
 */
export function catalogue({ opening, sections }: Article): Map<CaptionedFigure, string> {
  const blocks = [...opening, ...sections.flatMap((section) => section.blocks)];
  const taken = new Set<string>();
  return new Map(
    blocks.flatMap(figuresIn).map((figure) => {
      const wanted = nameOf(figure);
      let name = wanted;
      for (let number = 2; taken.has(name); number++) name = `${wanted}-${number}`;
      taken.add(name);
      return [figure, name];
    }),
  );
}

function figuresIn(block: Block): CaptionedFigure[] {
  if (block.kind === "details") return block.blocks.flatMap(figuresIn);
  return block.kind === "figures" ? block.figures : [];
}

function nameOf({ subject, title, variant = "" }: CaptionedFigure): string {
  const [first, second] = [slug(subject), slug(title)];
  const isRepeated = second.startsWith(`${first}-`);
  return [isRepeated ? "" : first, second, slug(variant)].filter(Boolean).join("-") || "figure";
}

/** Safe in a path, a URL and a shell, and on a file system that ignores case. */
export function slug(text: string): string {
  const plain = text
    .normalize("NFKD")
    .replace(/\p{Mark}/gu, "")
    .toLowerCase();
  return plain
    .replace(/[^a-z0-9]+/g, "-")
    .slice(0, LONGEST_PART)
    .replace(/^-|-$/g, "");
}
