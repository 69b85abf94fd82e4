// The parts of an article in HTML.

import { type Block, isSequence, type Row, type Table, type Text } from "../../article/article.ts";
import { type Figure, PHONE } from "../../charts/figure.ts";
import { toSvg } from "../../charts/svg.ts";
import { engineName } from "./engine-name.ts";
import { embeddedJson, Html, html } from "./html.ts";

export function blocksHtml(blocks: readonly Block[]): Promise<Html[]> {
  return Promise.all(blocks.map(async (block) => html`${await blockHtml(block)}\n`));
}

export function textHtml(text: Text): Html {
  if (typeof text === "string") return html`${text}`;
  if (isSequence(text)) return html`${text.map(textHtml)}`;
  if ("engine" in text) return engineName(text.engine);
  if ("strong" in text) {
    const badge = text.verdict !== undefined && html` class="verdict ${text.verdict}"`;
    return html`<b${badge}>${textHtml(text.strong)}</b>`;
  }
  if ("emphasis" in text) return html`<i>${textHtml(text.emphasis)}</i>`;
  if ("aside" in text) return html`<span class="aside">${text.aside}</span>`;
  if ("small" in text) return html`<small>${text.small}</small>`;
  return html`<a href="#${text.section}">${text.link}</a>`;
}

async function blockHtml(block: Block): Promise<Html> {
  const paragraphs = (texts: Text[]) => texts.map((text) => html`<p>${textHtml(text)}</p>`);
  switch (block.kind) {
    case "heading":
      return html`<h3>${textHtml(block.text)}</h3>`;
    case "paragraph":
      return html`<p class="${block.style ?? "plain"}">${textHtml(block.text)}</p>`;
    case "list":
      return html`<ul class="${block.style}">${block.items.map((item) => html`<li>${textHtml(item)}</li>`)}</ul>`;
    case "caveats":
      return html`<div class="caveats">${paragraphs(block.items)}</div>`;
    case "entries": {
      const entries = block.entries.map(
        (entry) => html`<div><dt>${entry.term}</dt><dd>${paragraphs(entry.paragraphs)}</dd></div>`,
      );
      return html`<dl class="${block.style}">${entries}</dl>`;
    }
    case "command":
      return html`<pre><code>${block.command}</code></pre>`;
    case "figures":
      return figuresHtml(block.exhibits);
    case "details":
      return html`<details><summary>${block.summary}</summary>${await blocksHtml(block.blocks)}</details>`;
    case "table":
      return tableHtml(block);
  }
}

async function figuresHtml(figures: readonly Figure[]): Promise<Html> {
  if (figures.length === 0) return html`<p class="none">No data.</p>`;
  // Once for each group of figures is enough.
  const terms = [...new Set(figures.flatMap((figure) => figure.terms))].join(" ");
  const note = terms !== "" && html`<p class="terms">${terms}</p>`;
  return html`<div class="figures">${await Promise.all(figures.map(figureHtml))}${note}</div>`;
}

async function figureHtml({ title, caption, draw }: Figure): Promise<Html> {
  const spec = draw(PHONE);
  return html`<figure>
<div class="chart" role="img" aria-label="${title}">${new Html(await toSvg(spec))}</div>
<figcaption>${caption}</figcaption>${embeddedJson(spec)}
</figure>`;
}

function tableHtml({ style, corner, columns, groups }: Table): Html {
  const heads = columns.map((column) => html`<th scope="col">${textHtml(column)}</th>`);
  const bodies = groups.map(
    ({ heading, rows }) => html`<tbody>
${heading !== undefined && html`<tr class="phase">${cellsHtml(heading, "rowgroup")}</tr>`}
${rows.map((row) => html`<tr>${cellsHtml(row, "row")}</tr>\n`)}</tbody>`,
  );
  return html`<div class="scroll" tabindex="0"><table${style !== undefined && html` class="${style}"`} style="--engines: ${columns.length}">
<thead><tr><td>${corner}</td>${heads}</tr></thead>
${bodies}
</table></div>`;
}

function cellsHtml({ head, cells }: Row, scope: string): Html {
  const data = cells.map(
    ({ text, isAbsent = false }) =>
      html`<td${isAbsent && html` class="none"`}>${textHtml(text)}</td>`,
  );
  return html`<th scope="${scope}">${textHtml(head)}</th>${data}`;
}
