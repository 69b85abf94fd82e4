// The look of the site. Its paper and ink are those of the reports, in a light and a dark theme.

import { GRID, INK, inTheme, MUTED, PAPER, type Theme } from "../../report/charts/theme.ts";
import { colorOf } from "../../report/engine-style.ts";

function colors(theme: Theme): string {
  const shared = {
    paper: PAPER,
    ink: INK,
    muted: MUTED,
    rule: GRID,
    accent: colorOf("segmented-log"),
  };
  const variables = Object.entries(shared).map(
    ([name, color]) => `--${name}: ${inTheme(color, theme)};`,
  );
  return `color-scheme: ${theme}; ${variables.join(" ")} --wash: ${theme === "light" ? "#f5f7f9" : "#1a2027"};`;
}

/** These also go into the reports, and so use only the colours that those define. */
export const BAR_STYLES = `
.site-bar { display: flex; align-items: center; gap: clamp(10px, 3.4vw, 26px); font-size: 15px; border-bottom: 1px solid var(--rule); }
.site-bar a { padding: 14px 0; color: var(--muted); text-decoration: none; white-space: nowrap; }
.site-bar a:hover, .site-bar [aria-current] { color: var(--ink); }
.site-bar [aria-current] { box-shadow: 0 2px 0 var(--ink); }
.site-bar .site-name { display: flex; align-items: center; gap: 8px; margin-right: auto; font-size: 18px; font-weight: 700; color: var(--ink); }
.site-name svg { width: 22px; height: 22px; }
@media (max-width: 440px) { .site-bar { font-size: 14px; } .site-name svg { display: none; } }
@media print { .site-bar { display: none; } }
`;

const BASE = `
:root { ${colors("light")} --edge: max(clamp(16px, 4vw, 24px), 50vw - 576px); }
@media screen and (prefers-color-scheme: dark) { :root { ${colors("dark")} } }
* { box-sizing: border-box; }
body {
  margin: 0; color: var(--ink); background: var(--paper); overflow-wrap: break-word;
  font: 16px/1.6 system-ui, -apple-system, "Segoe UI", "Liberation Sans", sans-serif;
}
.site-bar, .home, .manual { padding-inline: var(--edge); }
h1, h2, h3 { line-height: 1.2; letter-spacing: -0.015em; }
a { color: var(--accent); text-underline-offset: 3px; }
img, .flowchart { max-width: 100%; height: auto; }
code { font: 0.875em/1.55 ui-monospace, "SF Mono", Menlo, Consolas, "Liberation Mono", monospace; }
:not(pre) > code { padding: 1px 4px; background: var(--wash); border-radius: 4px; }
pre { padding: 14px 16px; overflow-x: auto; line-height: 1.35; background: var(--wash); border-radius: 8px; }
.skip { position: absolute; top: -60px; padding: 12px; background: var(--paper); }
.skip:focus { top: 0; }
.button { display: inline-block; padding: 10px 22px; font-weight: 600; color: var(--ink); text-decoration: none; border: 1px solid var(--muted); border-radius: 8px; }
.button.first { color: var(--paper); background: var(--accent); border-color: var(--accent); }
.card { display: block; padding: 16px 18px; color: inherit; text-decoration: none; border: 1px solid var(--rule); border-radius: 10px; }
.card:hover, .button:not(.first):hover { background: var(--wash); }
`;

const HOME = `
.home { padding-bottom: 72px; }
.opening { padding-top: clamp(32px, 6vw, 64px); text-align: center; }
.opening h1 { margin: 0; font-size: clamp(32px, 5.4vw, 56px); line-height: 1.08; letter-spacing: -0.03em; text-wrap: balance; }
.opening p { max-width: 40em; margin: 18px auto 0; font-size: clamp(17px, 2vw, 19px); color: var(--muted); }
.opening .actions { display: flex; flex-wrap: wrap; justify-content: center; gap: 12px; margin-block: 26px 40px; font-size: 16px; }
.opening .caption { max-width: none; margin-top: 14px; font-size: 14px; }
.screen { display: block; overflow: hidden; border: 1px solid var(--rule); border-radius: 12px; }
.screen img { display: block; width: 100%; }
.opening .screen { box-shadow: 0 18px 50px -20px #0006; }
.home section { margin-top: clamp(48px, 7vw, 80px); }
.home h2 { margin: 0 0 20px; font-size: clamp(23px, 3vw, 28px); }
.cards { display: grid; gap: 14px; }
.card h3 { margin: 0 0 6px; font-size: 18px; color: var(--accent); }
.card p { margin: 0; font-size: 15px; line-height: 1.5; color: var(--muted); }
.design { border-top: 4px solid var(--design); }
.design h3 { color: var(--ink); }
.beside { display: grid; grid-template-columns: minmax(0, 1fr); gap: 20px 40px; align-items: center; }
.beside .card + .card { margin-top: 14px; }
.beside pre, .beside div > p { margin: 0; }
@media (max-width: 440px) { .actions .button { flex: 1 0 auto; padding-inline: 12px; } }
@media (min-width: 560px) { .cards { grid-template-columns: repeat(2, 1fr); } }
@media (min-width: 900px) {
  .cards { grid-template-columns: repeat(4, 1fr); }
  .beside { grid-template-columns: minmax(0, 2fr) minmax(0, 3fr); }
}
`;

const MANUAL = `
.manual main { padding-block: 24px 64px; }
.manual h1 { margin: 8px 0 16px; font-size: clamp(27px, 4vw, 36px); }
.manual h1.path { font-size: 22px; }
.manual h2 { margin: 44px 0 12px; font-size: 23px; }
.manual h3 { margin: 30px 0 8px; font-size: 18px; }
.manual [id] { scroll-margin-top: 16px; }
main > p, main > ul, main > ol, blockquote { max-width: 46em; }
main > ul, main > ol { padding-left: 24px; }
main li { margin-bottom: 6px; }
.manual img { border-radius: 6px; }
blockquote { margin: 16px 0; padding-left: 16px; border-left: 3px solid var(--accent); }
.download { float: right; margin: 4px 0 8px 16px; padding: 5px 14px; font-size: 14px; }
.source { clear: both; }
.flowchart { display: block; margin: 24px auto; }
.flowchart rect { fill: var(--wash); stroke: var(--muted); }
.flowchart path { fill: none; stroke: var(--muted); stroke-width: 1.3; }
.flowchart text { font-size: 14px; text-anchor: middle; fill: var(--ink); }
.outputs { padding-left: 14px; overflow-x: auto; font-size: 15px; border-left: 3px solid var(--rule); }
.outputs small, .neighbours small { display: block; color: var(--muted); }
.outputs img { padding: 8px; background: ${PAPER}; }
.outputs table { width: auto; }
.neighbours { display: grid; grid-template-columns: 1fr 1fr; gap: 14px; margin-top: 56px; line-height: 1.35; }
.neighbours [rel="next"] { grid-column: 2; text-align: right; }

.table { margin: 18px 0; overflow-x: auto; }
table { width: 100%; border-collapse: collapse; font-size: 14.5px; line-height: 1.45; }
th, td { padding: 7px 14px 7px 0; text-align: left; vertical-align: baseline; border-bottom: 1px solid var(--rule); }
th { border-color: var(--muted); }
@media (max-width: 640px) {
  .table td, .outputs td, .outputs th, .commands { overflow-wrap: anywhere; }
  .commands { white-space: pre-wrap; }
  .outputs table { font-size: 13px; }
  .table:not(.wide) table { table-layout: fixed; }
  .table:not(.wide) th:first-child { width: 42%; }
  .wide table, .wide tbody, .wide tr, .wide td { display: block; }
  .wide thead, .wide td:empty { display: none; }
  .wide tr { padding: 10px 0; border-top: 1px solid var(--rule); }
  .wide td { padding: 2px 0; border: 0; }
  .wide td:not([data-column=""])::before { content: attr(data-column) ": "; font-weight: normal; color: var(--muted); }
  .wide td:first-child { font-weight: 600; }
}

.menu { font-size: 14.5px; line-height: 1.35; }
.menu summary { padding: 9px 0; font-weight: 600; cursor: pointer; }
.menu ul { margin: 0 0 8px; padding: 0; list-style: none; }
.menu a { display: block; padding: 6px 10px; color: var(--muted); text-decoration: none; border-radius: 6px; }
.menu a:hover { color: var(--ink); }
.menu [aria-current] { font-weight: 600; color: var(--accent); background: var(--wash); }
.menu ul ul { margin: 4px 0 4px 12px; font-size: 13.5px; border-left: 1px solid var(--rule); }
.folded { margin-top: 14px; padding: 2px 14px; border: 1px solid var(--rule); border-radius: 8px; }
.beside-text { display: none; }
@media screen and (min-width: 900px) {
  .manual { display: grid; grid-template-columns: 240px minmax(0, 1fr); gap: 48px; align-items: start; }
  .beside-text { display: block; position: sticky; top: 0; max-height: 100vh; padding: 28px 0; overflow-y: auto; }
  .folded { display: none; }
}
@media print { .menu, .neighbours, .download { display: none; } }
`;

export const SITE_STYLES = [BASE, BAR_STYLES, HOME, MANUAL].join("");
