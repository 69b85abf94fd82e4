// An article as one HTML file that needs neither a network nor JavaScript.

import { gzipSync } from "node:zlib";
import { dataCsv } from "../../results/csv.ts";
import {
  type Article,
  type Block,
  catalogue,
  isSequence,
  type Row,
  type Section,
  type Table,
  type Text,
} from "../article.ts";
import { readBundle } from "../bundles.ts";
import { type CaptionedFigure, fullCaption } from "../charts/caption.ts";
import { PHONE } from "../charts/figure.ts";
import { toMappedSvg } from "../charts/svg.ts";
import { wrap } from "../charts/text.ts";
import type { StyledEngine } from "../engine-style.ts";
import type { FigureData } from "../page/chart-map.ts";
import { CAPTION_SIZE } from "../page/picture.ts";
import { briefText, contentsHtml, headingIds } from "./contents.ts";
import { Html, html } from "./markup.ts";
import { darkDrawings, STYLES } from "./styles.ts";

/** The browser itself refuses any request. */
const POLICY =
  "default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'";

/** A phone on its side has room for this many. With more, it stacks the cells as it does upright. */
const MOST_COLUMNS = 6;
const MOST_WORDY_COLUMNS = 3;

const HINT = html`<p class="hint">Point at a chart, tap it, or use the arrow keys in it to read its values. Choose an engine’s name to single it out, and again to undo that.</p>`;

/** What the parts of a page are called outside it: in a file's name, or in a link. */
interface Names {
  files: Map<CaptionedFigure, string>;
  headings: Map<Block, string>;
}

export async function renderPage(article: Article): Promise<string> {
  const names = {
    files: catalogue(article),
    headings: new Map(article.sections.flatMap((section) => [...headingIds(section)])),
  };
  const hasFigures = names.files.size > 0;
  const body = html`<header>
<p class="brand">loglab <span>how should a message log be stored?</span></p>
<h1>${article.title}</h1>
${await blocksHtml(article.opening, names)}
${contentsHtml(article)}
${hasFigures && HINT}
</header>
<main>
${await Promise.all(article.sections.map((section) => sectionHtml(section, names)))}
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
${hasFigures && html`<script>${new Html(readBundle("report.js"))}</script>`}
</body>
</html>
`.markup;
}

async function sectionHtml({ id, title, blocks }: Section, names: Names): Promise<Html> {
  return html`<section id="${id}"><h2>${textHtml(title)}</h2>
${await blocksHtml(blocks, names)}</section>\n`;
}

function blocksHtml(blocks: readonly Block[], names: Names): Promise<Html[]> {
  return Promise.all(blocks.map(async (block) => html`${await blockHtml(block, names)}\n`));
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

async function blockHtml(block: Block, names: Names): Promise<Html> {
  const paragraphs = (texts: Text[]) => texts.map((text) => html`<p>${textHtml(text)}</p>`);
  switch (block.kind) {
    case "heading":
      return html`<h3${idHtml(names.headings.get(block))}>${textHtml(block.text)}</h3>`;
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
      return figuresHtml(block.figures, names);
    case "details":
      return html`<details${idHtml(block.id)}><summary>${block.summary}</summary>${await blocksHtml(block.blocks, names)}</details>`;
    case "table":
      return tableHtml(block);
  }
}

function idHtml(id: string | undefined): Html | null {
  return id === undefined ? null : html` id="${id}"`;
}

async function figuresHtml(figures: readonly CaptionedFigure[], { files }: Names): Promise<Html> {
  if (figures.length === 0) return html`<p class="none">No data.</p>`;
  // Once for each group of figures is enough.
  const terms = [...new Set(figures.flatMap((figure) => figure.terms))].join(" ");
  const note = terms !== "" && html`<p class="terms">${terms}</p>`;
  const drawn = figures.map((figure) => figureHtml(figure, files.get(figure)!));
  return html`<div class="figures">${await Promise.all(drawn)}${note}</div>`;
}

async function figureHtml(figure: CaptionedFigure, fileName: string): Promise<Html> {
  const { title, draw } = figure;
  const { svg, map } = await toMappedSvg(draw(PHONE));
  const caption = wrap(fullCaption(figure), PHONE.width, CAPTION_SIZE);
  const data: FigureData = { ...map, fileName, caption, csv: dataCsv(figure.data) };
  // A chart over time has thousands of tips and rows, which are much alike.
  const packed = gzipSync(JSON.stringify(data)).toString("base64");
  const buttons = ["SVG", "PNG", "CSV"].map(
    (format) =>
      html`<button value="${format.toLowerCase()}" aria-label="Save ${title} as ${format}">${format}</button>`,
  );
  return html`<figure>
<div class="plot"><div class="chart" role="img" aria-label="${title}">${new Html(svg)}</div></div>
<p class="save">Save ${buttons}</p><script type="application/gzip">${packed}</script>
<figcaption>${figure.caption}</figcaption>
</figure>`;
}

function tableHtml({ style, corner, columns, groups }: Table): Html {
  const heads = columns.map((column) => html`<th scope="col">${textHtml(column)}</th>`);
  const bodies = groups.map(
    ({ heading, rows }) => html`<tbody>
${heading !== undefined && html`<tr class="phase">${cellsHtml(heading, "rowgroup", columns)}</tr>`}
${rows.map((row) => html`<tr>${cellsHtml(row, "row", columns)}</tr>\n`)}</tbody>`,
  );
  const isWide = columns.length > (style === "scoreboard" ? MOST_WORDY_COLUMNS : MOST_COLUMNS);
  return html`<div class="scroll${isWide && " wide"}" tabindex="0"><table${style !== undefined && html` class="${style}"`} style="--engines: ${columns.length}">
<thead><tr><td>${corner}</td>${heads}</tr></thead>
${bodies}
</table></div>`;
}

/** On a phone the cells stand one below another, and each then needs its column's name. */
function cellsHtml({ head, cells }: Row, scope: string, columns: Text[]): Html {
  const data = cells.map(
    ({ text, isAbsent = false }, at) =>
      html`<td data-column="${briefText(columns[at] ?? "")}"${isAbsent && html` class="none"`}><div>${textHtml(text)}</div></td>`,
  );
  return html`<th scope="${scope}">${textHtml(head)}</th>${data}`;
}

/** An engine's label after the symbol that it has in the charts. It may break between options. */
function engineName({ label, color, shape }: StyledEngine): Html {
  const symbol = html`<svg viewBox="-1 -1 2 2" aria-hidden="true"><path d="${shape}" fill="${color}"/></svg>`;
  const pieces = label.split(/(?<=:)/).map((piece) => html`${piece}<wbr>`);
  return html`<span class="engine">${symbol}${pieces}</span>`;
}
