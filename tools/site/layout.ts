// What the site's pages share: the document, and the bar of links at its top.

import { colorOf } from "../../report/engine-style.ts";
import { type Html, html } from "../../report/writers/markup.ts";
import { ADDRESS, linkFrom } from "./addresses.ts";
import { BAR_STYLES } from "./styles.ts";

const DESIGNS = ["segmented-log", "hash-index", "btree", "lsm"];

const BAR_LINKS = [
  ["Lab", ADDRESS.lab],
  ["Article", ADDRESS.article],
  ["Tour", ADDRESS.tour],
  ["Slides", `${ADDRESS.home}#slides`],
  ["Manual", ADDRESS.manual],
] as const;

/** A log of four records, in the colours of the four designs. */
const LOGO = html`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 23 23" aria-hidden="true">${DESIGNS.map(
  (design, at) =>
    html`<rect x="${6 * at}" y="3" width="5" height="17" rx="1.2" fill="${colorOf(design)}"/>`,
)}</svg>`;

interface Page {
  address: string;
  title: string;
  /** The address in the bar that this page belongs to. */
  part: string;
  body: Html;
}

export function pageHtml({ address, title, part, body }: Page): string {
  return html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title}</title>
<link rel="icon" href="data:image/svg+xml,${encodeURIComponent(LOGO.markup)}">
<link rel="stylesheet" href="${linkFrom(address, ADDRESS.styles)}">
</head>
<body>
<a class="skip" href="#main">Skip to the text</a>
${bar(address, part)}
${body}
</body>
</html>
`.markup;
}

/** A report is a page of its own. This gives a reader who arrives there a way to the rest. */
export function withSiteLinks(report: string, address: string): string {
  const fitting = ".site-bar { margin: -20px 0 24px; } .brand { display: none; }";
  const linked = report.replace(
    /<\/head>\s*(<body[^>]*>)/,
    (_, body: string) =>
      `<style>${BAR_STYLES}${fitting}</style></head>${body}${bar(address, address).markup}`,
  );
  if (linked === report) throw new Error(`${address} has no body to put the site's links in`);
  return linked;
}

/** No `nav` element, since a report styles those as its table of contents. */
function bar(page: string, part: string): Html {
  const links = BAR_LINKS.map(
    ([name, address]) =>
      html`<a href="${linkFrom(page, address)}"${address === part && html` aria-current="true"`}>${name}</a>`,
  );
  return html`<div class="site-bar" role="navigation" aria-label="Site"><a class="site-name" href="${linkFrom(page, ADDRESS.home)}">${LOGO}loglab</a>${links}</div>`;
}
