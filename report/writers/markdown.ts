// An article as a post for a static blog. It holds no HTML, which some generators drop, and no pair
// of braces, which Liquid and Hugo would run before the Markdown is read.

import { escapeText } from "../../results/format.ts";
import {
  type Article,
  type Block,
  isSequence,
  type Row,
  type Table,
  type Text,
} from "../article.ts";
import { type CaptionedFigure, fullCaption } from "../charts/caption.ts";

/** Where a figure's files lie, relative to the post. */
type Links = (figure: CaptionedFigure) => { image: string; data: string };

export function renderMarkdown({ title, date, opening, sections }: Article, links: Links): string {
  const parts = [
    `---\ntitle: ${yamlText(title)}\ndate: ${yamlText(date)}\n---`,
    ...opening.flatMap((block) => paragraphsOf(block, links)),
    ...sections.flatMap((section) => [
      `## ${line(section.title)}`,
      ...section.blocks.flatMap((block) => paragraphsOf(block, links)),
    ]),
  ];
  return `${parts.filter(Boolean).join("\n\n")}\n`;
}

/** For GitHub: a comment on a pull request, or a job's summary. It folds details, and has no figures. */
export function renderComment({ title, opening }: Pick<Article, "title" | "opening">): string {
  const paragraphs = (block: Block): string[] => {
    if (block.kind === "figures") return [];
    if (block.kind === "heading") return [`#### ${heading(block.text)}`];
    if (block.kind !== "details") return paragraphsOf(block, () => ({ image: "", data: "" }));
    const summary = `<details><summary>${inline(block.summary)}</summary>`;
    return [summary, ...block.blocks.flatMap(paragraphs), "</details>"];
  };
  return (
    [`### loglab: ${inline(title)}`, ...opening.flatMap(paragraphs)]
      .map((text) => text.split("\n").map(escapeText).join("\n"))
      .join("\n\n")
      // An underscore inside a word means nothing there, and keeps the source readable.
      .replace(/(?<=[a-z\d])&#95;(?=[a-z\d])/gi, "_")
      // A bare URL would become a link.
      .replace(/:(?=\/\/)|(?<=www)\./gi, entity)
      // Mentions, issues and mail addresses are found after entities are decoded, so these are parted.
      .replace(/@|(?:&#35;|\bGH-)(?=\d)/gi, `$&${entity("\u200b")}`)
  );
}

function paragraphsOf(block: Block, links: Links): string[] {
  switch (block.kind) {
    case "heading":
      return [`### ${heading(block.text)}`];
    case "paragraph":
      return [line(block.text)];
    case "list":
      return [block.items.map((item) => `- ${line(item)}`).join("\n")];
    case "caveats":
      return [block.items.map((item) => `> ${line(item)}`).join("\n>\n")];
    case "entries": {
      const items = block.entries.flatMap(({ term, paragraphs: [first = "", ...rest] }) => [
        `- ${inline({ strong: term })}: ${inline(first)}`,
        ...rest
          .map(line)
          .filter(Boolean)
          .map((text) => `  - ${text}`),
      ]);
      return [items.join("\n")];
    }
    case "command":
      return [fenced(block.command)];
    case "tabbed":
      return [fenced(block.lines.map((line) => line.join("\t")).join("\n"))];
    case "figures":
      if (block.figures.length === 0) return ["No data."];
      return block.figures.flatMap((figure) => {
        const { image, data } = links(figure);
        return [
          `![${inline(`${figure.title} (${figure.subtitle})`)}](${image})`,
          `${inline({ emphasis: fullCaption(figure) })} [Data](${data})`,
        ];
      });
    case "details":
      return [
        `#### ${line(block.summary)}`,
        ...block.blocks.flatMap((inner) => paragraphsOf(inner, links)),
      ];
    case "table":
      return [markdownTable(block)];
  }
}

export function markdownTable({ style, corner, columns, groups }: Table): string {
  const join = (cells: string[]) => `| ${cells.join(" | ")} |`;
  const row = ({ head, cells }: Row) => join([head, ...cells.map(({ text }) => text)].map(inline));
  return [
    join([corner, ...columns].map(inline)),
    join(["---", ...columns.map(() => (style === "scoreboard" ? "---" : "---:"))]),
    ...groups.flatMap(({ heading, rows }) => [
      ...(heading ? [row({ ...heading, head: { strong: heading.head } })] : []),
      ...rows.map(row),
    ]),
  ].join("\n");
}

/** With no grey to set it off, an aside gets brackets. */
function heading(text: Text): string {
  const parts = isSequence(text) ? text : [text];
  return line(
    parts.map((part) =>
      typeof part === "object" && "aside" in part && part.aside ? `(${part.aside})` : part,
    ),
  );
}

/** Text that begins a line, where more characters have a meaning. */
function line(text: Text): string {
  return inline(text)
    .trim()
    .replace(/^[-+=:]|(?<=^\d+)[.)]/, entity);
}

function inline(text: Text): string {
  if (typeof text === "string") return escaped(text);
  if (isSequence(text)) return text.map(inline).join("");
  if ("engine" in text) return escaped(text.engine.label);
  if ("strong" in text) return between("**", text.strong);
  if ("emphasis" in text) return between("*", text.emphasis);
  if ("small" in text) return ` (${escaped(text.small)})`;
  // Each generator has its own rule for the anchors of headings, so a link to one would break.
  return escaped("aside" in text ? text.aside : text.link);
}

function between(marker: string, text: Text): string {
  const inner = inline(text).trim();
  return inner === "" ? "" : marker + inner + marker;
}

/** Dialects differ on what a backslash escapes, but all read entities. Two hyphens would become a dash. */
function escaped(text: string): string {
  return text.replace(/[\s\p{Control}]+/gu, " ").replace(/[\\`*_[\]<>&{}|#~$]|-(?=-)/g, entity);
}

function entity(character: string): string {
  return `&#${character.charCodeAt(0)};`;
}

/** Nothing can be escaped in a fence, but to a shell `'{''{'` is the same word as `'{{'`. */
function fenced(command: string): string {
  const longest = Math.max(2, ...(command.match(/`+/g) ?? []).map((run) => run.length));
  const fence = "`".repeat(longest + 1);
  return `${fence}sh\n${command.replace(/\{(?=[{%#])/g, "{''")}\n${fence}`;
}

/** Many themes put the title into their page unescaped, so it gets no angle brackets at all. */
function yamlText(text: string): string {
  const plain = text
    .replace(/[\s\p{Control}]+/gu, " ")
    .replaceAll("<", "‹")
    .replaceAll(">", "›");
  return JSON.stringify(plain).replaceAll("{", "\\u007b");
}
