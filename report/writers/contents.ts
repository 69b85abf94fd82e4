// The table of contents of a long page: its sections, and the headings within each.

import {
  type Article,
  type Block,
  catalogue,
  isSequence,
  plainText,
  type Section,
  type Text,
} from "../article.ts";
import { counted } from "../prose.ts";
import { type Html, html } from "./markup.ts";

/** A page with fewer of both is seen in a few screens. */
const FEWEST_SECTIONS = 4;
const FEWEST_FIGURES = 4;
/** Headings that are longer in all are folded away, or they would push the findings off the screen. */
const MOST_OPEN_CHARACTERS = 160;

export function contentsHtml(article: Article): Html | null {
  const { sections } = article;
  if (sections.length < FEWEST_SECTIONS && catalogue(article).size < FEWEST_FIGURES) return null;
  return html`<nav id="contents" aria-label="Contents"><span>Contents</span><ol>${sections.map(entryOf)}</ol>
<a class="back" href="#contents">Contents</a></nav>`;
}

/** The ids of a section's headings. One that is only a link to another section gets none. */
export function headingIds({ id, blocks }: Section): Map<Block, string> {
  const headings = blocks.filter(
    (block) =>
      block.kind === "heading" && !(typeof block.text === "object" && "link" in block.text),
  );
  return new Map(headings.map((block, index) => [block, `${id}-part-${index + 1}`]));
}

function entryOf(section: Section): Html {
  const ids = headingIds(section);
  const parts = section.blocks.flatMap((block) => {
    if (block.kind === "details" && block.id) return { id: block.id, name: block.summary };
    const id = ids.get(block);
    return block.kind === "heading" && id ? { id, name: briefText(block.text).trim() } : [];
  });
  const link = html`<a href="#${section.id}">${plainText(section.title)}</a>`;
  if (parts.length === 0) return html`<li>${link}</li>`;
  const list = html`<ol>${parts.map(({ id, name }) => html`<li><a href="#${id}">${name}</a></li>`)}</ol>`;
  const isLong = parts.map(({ name }) => name).join("").length > MOST_OPEN_CHARACTERS;
  const folded = html`<details><summary data-count="${counted(parts.length, "part")}"></summary>${list}</details>`;
  return html`<li class="divided">${link}${isLong ? folded : list}</li>`;
}

/** Without its asides and notes. */
export function briefText(text: Text): string {
  if (isSequence(text)) return text.map(briefText).join("");
  return typeof text === "object" && ("aside" in text || "small" in text) ? "" : plainText(text);
}
