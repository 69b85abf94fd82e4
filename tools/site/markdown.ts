// The manual's Markdown as HTML, with the anchors that GitHub gives its headings.

import { Marked, type Token, type Tokens } from "marked";
import { Html, html } from "../../report/writers/markup.ts";
import { flowchartSvg } from "./flowchart.ts";

export interface PageText {
  title: string;
  sections: { id: string; title: string }[];
  body: Html;
}

/** A table with more columns than this does not fit a phone, and its rows are stacked there. */
const PHONE_COLUMNS = 2;

/** One page, which may be rendered in pieces, as a notebook's cells are. */
export class MarkdownPage {
  readonly #path: string;
  readonly #headings: { id: string; title: string; depth: number }[] = [];
  readonly #repeats = new Map<string, number>();
  readonly #marked: Marked = new Marked({
    renderer: {
      heading: (heading) => this.#heading(heading).markup,
      table: (table) => this.#table(table).markup,
      code: (code) => this.#code(code).markup,
      paragraph: (paragraph) => this.#picture(paragraph)?.markup ?? false,
    },
  });

  constructor(path: string) {
    this.#path = path;
  }

  render(markdown: string): Html {
    return new Html(this.#marked.parse(markdown, { async: false }));
  }

  withBody(body: Html): PageText {
    const title = this.#headings[0]?.title ?? this.#path;
    return { title, sections: this.#headings.filter(({ depth }) => depth === 2), body };
  }

  #heading({ text, tokens, depth }: Tokens.Heading): Html {
    const title = plainText(tokens);
    const slug = title
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, "")
      .replaceAll(" ", "-");
    const repeats = this.#repeats.get(slug) ?? 0;
    this.#repeats.set(slug, repeats + 1);
    const id = repeats === 0 ? slug : `${slug}-${repeats}`;
    this.#headings.push({ id, title, depth });
    return html`<h${depth} id="${id}">${this.#inline(text)}</h${depth}>\n`;
  }

  #table({ header, rows }: Tokens.Table): Html {
    const names = header.map(({ tokens }) => plainText(tokens));
    const heads = header.map(({ text }) => html`<th scope="col">${this.#inline(text)}</th>`);
    const cell = ({ text }: Tokens.TableCell, at: number) =>
      html`<td data-column="${names[at] ?? ""}">${this.#inline(text)}</td>`;
    return html`<div class="table${header.length > PHONE_COLUMNS && " wide"}"><table>
<thead><tr>${heads}</tr></thead>
<tbody>${rows.map((row) => html`<tr>${row.map(cell)}</tr>\n`)}</tbody>
</table></div>\n`;
  }

  #code({ text, lang }: Tokens.Code): Html {
    if (lang === "mermaid") return flowchartSvg(text, this.#path);
    return html`<pre tabindex="0"${lang === "sh" && html` class="commands"`}><code>${text}</code></pre>\n`;
  }

  /** A picture that stands alone links to itself, since a phone shows it too small to read. */
  #picture({ tokens: [first, ...others] }: Tokens.Paragraph): Html | null {
    if (first?.type !== "image" || others.length > 0) return null;
    const { href, text } = first as Tokens.Image;
    return html`<p><a href="${href}"><img src="${href}" alt="${text}"></a></p>\n`;
  }

  #inline(markdown: string): Html {
    return new Html(this.#marked.parseInline(markdown, { async: false }));
  }
}

function plainText(tokens: readonly Token[]): string {
  const textOf = (token: Token): string => {
    if ("tokens" in token && token.tokens !== undefined) return plainText(token.tokens);
    return "text" in token ? String(token.text) : "";
  };
  return tokens.map(textOf).join("");
}
