// An article as one HTML file that needs neither a network nor JavaScript.

import type { Article, Section } from "../../article/article.ts";
import { catalogue } from "../../article/catalogue.ts";
import { blocksHtml, textHtml } from "./blocks.ts";
import { type Html, html } from "./html.ts";
import { scripts } from "./scripts.ts";
import { darkDrawings, STYLES } from "./styles.ts";

/** The browser itself refuses any request. Vega compiles its expressions, hence the `eval`. */
const POLICY =
  "default-src 'none'; img-src data:; style-src 'unsafe-inline'; " +
  "script-src 'unsafe-inline' 'unsafe-eval'";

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
