// An article as one HTML file that needs neither a network nor JavaScript.

import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import {
  type Article,
  type Block,
  catalogue,
  isSequence,
  plainText,
  type Row,
  type Section,
  type Table,
  type Text,
} from "../article.ts";
import { type Figure, LIVE_SIGNAL, PHONE } from "../charts/figure.ts";
import { toSvg } from "../charts/svg.ts";
import type { StyledEngine } from "../engine-style.ts";
import { embeddedJson, Html, html } from "./markup.ts";
import { darkDrawings, STYLES } from "./styles.ts";

/** The browser itself refuses any request. Vega compiles its expressions, hence the `eval`. */
const POLICY =
  "default-src 'none'; img-src data:; style-src 'unsafe-inline'; " +
  "script-src 'unsafe-inline' 'unsafe-eval'";

const BUNDLES = ["vega", "vega-lite", "vega-embed"];

/**
 * The page reads without any script. With this one, a figure that comes into view is drawn again by
 * Vega, and so gains tooltips and a legend that filters.
 */
const ENLIVEN = `
const observer = new IntersectionObserver(async (entries) => {
  for (const { target: figure, isIntersecting } of entries) {
    if (!isIntersecting) continue;
    observer.unobserve(figure);
    const spec = JSON.parse(figure.querySelector("script").textContent);
    const live = document.createElement("div");
    const { view } = await vegaEmbed(live, spec, { mode: "vega-lite", renderer: "svg", actions: false });
    await view.signal("${LIVE_SIGNAL}", true).runAsync();
    figure.querySelector(".chart").replaceChildren(live);
  }
}, { rootMargin: "200px" });
for (const figure of document.querySelectorAll("figure")) observer.observe(figure);
document.documentElement.classList.add("live");
`;

export async function renderPage(article: Article): Promise<string> {
  const body = html`<header>
<p class="brand">loglab <span>how should a message log be stored?</span></p>
<h1>${article.title}</h1>
${await blocksHtml(article.opening)}
</header>
<main>
${await Promise.all(article.sections.map(sectionHtml))}
</main>`;
  return html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>loglab: ${article.title}</title>
${STYLES}
${darkDrawings(body)}
</head>
<body>
${body}
${catalogue(article).size > 0 && (await scripts())}
</body>
</html>
`.markup;
}

async function sectionHtml({ id, title, blocks }: Section): Promise<Html> {
  return html`<section id="${id}"><h2>${textHtml(title)}</h2>
${await blocksHtml(blocks)}</section>\n`;
}

function blocksHtml(blocks: readonly Block[]): Promise<Html[]> {
  return Promise.all(blocks.map(async (block) => html`${await blockHtml(block)}\n`));
}

function textHtml(text: Text): Html {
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
    case "tabbed":
      return html`<pre><code>${block.lines.map((line) => line.join("\t")).join("\n")}</code></pre>`;
    case "figures":
      return figuresHtml(block.figures);
    case "details":
      return html`<details${block.id !== undefined && html` id="${block.id}"`}><summary>${block.summary}</summary>${await blocksHtml(block.blocks)}</details>`;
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
${heading !== undefined && html`<tr class="phase">${cellsHtml(heading, "rowgroup", columns)}</tr>`}
${rows.map((row) => html`<tr>${cellsHtml(row, "row", columns)}</tr>\n`)}</tbody>`,
  );
  return html`<div class="scroll" tabindex="0"><table${style !== undefined && html` class="${style}"`} style="--engines: ${columns.length}">
<thead><tr><td>${corner}</td>${heads}</tr></thead>
${bodies}
</table></div>`;
}

/** On a phone the cells stand one below another, and each then needs its column's name. */
function cellsHtml({ head, cells }: Row, scope: string, columns: Text[]): Html {
  const data = cells.map(
    ({ text, isAbsent = false }, at) =>
      html`<td data-column="${plainText(columns[at] ?? "")}"${isAbsent && html` class="none"`}>${textHtml(text)}</td>`,
  );
  return html`<th scope="${scope}">${textHtml(head)}</th>${data}`;
}

/** An engine's label after the symbol that it has in the charts. It may break between options. */
function engineName({ label, color, shape }: StyledEngine): Html {
  const symbol = html`<svg viewBox="-1 -1 2 2" aria-hidden="true"><path d="${shape}" fill="${color}"/></svg>`;
  const pieces = label.split(/(?<=:)/).map((piece) => html`${piece}<wbr>`);
  return html`<span class="engine">${symbol}${pieces}</span>`;
}

async function scripts(): Promise<Html> {
  const sources = [...(await Promise.all(BUNDLES.map(bundle))), ENLIVEN];
  return new Html(sources.map((source) => `<script>${source}</script>`).join("\n"));
}

/** The packages export only their modules; the browser's build lies beside each. */
async function bundle(name: string): Promise<string> {
  const folder = dirname(createRequire(import.meta.url).resolve(name));
  const source = await readFile(join(folder, `${name}.min.js`), "utf8");
  return source.replace(/^\/\/# sourceMappingURL=.*$/m, "");
}
