// The look of the page, in a light and a dark theme.

import { INK, inTheme, MUTED, PAPER } from "../charts/theme.ts";
import { Html } from "./markup.ts";

/** Gives each colour that the markup's drawings use its dark counterpart. CSS outranks SVG's attributes. */
export function darkDrawings({ markup }: Html): Html {
  const colors = [...new Set(markup.match(/(?<=")#[0-9a-f]{6}(?=")/g))];
  const rules = colors.flatMap((color) =>
    ["fill", "stroke"].map(
      (paint) => `[${paint}="${color}"] { ${paint}: ${inTheme(color, "dark")}; }`,
    ),
  );
  return new Html(`<style media="${DARK}">${rules.join("\n")}</style>`);
}

/** Paper is white, whatever the screen is. */
const DARK = "screen and (prefers-color-scheme: dark)";

/** Sets the cells of each row one below another, each after its column's name. */
function stacked(box: string): string {
  return `
  ${box} table, ${box} tbody, ${box} tbody th { display: block; width: auto; min-width: 0; }
  ${box} thead { position: absolute; width: 1px; height: 1px; overflow: hidden; }
  ${box} tbody tr { display: block; padding: 6px 0; border-bottom: 1px solid var(--rule); }
  ${box} tbody tr > * { padding: 2px 4px; border: 0; }
  ${box} tbody th { position: static; font-weight: 600; }
  ${box} tbody td { display: grid; grid-template-columns: minmax(0, 2fr) minmax(0, 3fr); gap: 10px; text-align: left; overflow-wrap: anywhere; }
  ${box} tbody td:has(> :empty) { display: none; }
  ${box} tbody td::before { content: attr(data-column); color: var(--muted); font-weight: normal; }
  ${box} .verdict { white-space: normal; }
`;
}

export const STYLES = new Html(`<style>
:root {
  color-scheme: light; --paper: ${PAPER}; --ink: ${INK}; --muted: ${MUTED};
  --rule: #dfe3e8; --wash: #f5f7f9; --caution: #8a5200; --caution-wash: #fff6e5;
  --holds: #0b6b3a; --holds-wash: #e1f5e9; --fails: #a3261c; --fails-wash: #fde9e6;
}
@media ${DARK} {
  :root {
    color-scheme: dark; --paper: ${inTheme(PAPER, "dark")}; --ink: ${inTheme(INK, "dark")}; --muted: ${inTheme(MUTED, "dark")};
    --rule: #30373f; --wash: #1a2027; --caution: #f0b65a; --caution-wash: #2b2313;
    --holds: #7fdca6; --holds-wash: #14301f; --fails: #ffa69c; --fails-wash: #3a1a17;
  }
}
* { box-sizing: border-box; }
body {
  max-width: 1200px; margin: 0 auto; padding: 32px 24px 64px;
  font: 16px/1.5 system-ui, -apple-system, "Segoe UI", "Liberation Sans", sans-serif;
  color: var(--ink); background: var(--paper); overflow-wrap: anywhere;
}
h1 { margin: 12px 0 4px; font-size: 34px; line-height: 1.15; letter-spacing: -0.02em; }
h2 { margin: 52px 0 12px; font-size: 23px; letter-spacing: -0.01em; }
h3 { margin: 32px 0 14px; padding-bottom: 5px; font-size: 17px; border-bottom: 1px solid var(--ink); }
.aside, .brand span { color: var(--muted); font-weight: normal; }
h3 .aside, .brand span { margin-left: 6px; font-size: 14px; }
p, dl, dd, ul, figure { margin: 0; }
a { color: inherit; text-underline-offset: 3px; }
.brand { font-weight: bold; }
.muted, .note, .hint, .none, figcaption, small { color: var(--muted); }
.note, .hint { margin-top: 12px; font-size: 14px; }
.hint, .save { display: none; }
.live .hint { display: block; }
:focus-visible { outline: 2px solid var(--ink); outline-offset: 2px; }

nav { display: flex; gap: 2px 22px; margin-top: 18px; padding: 10px 16px; font-size: 14px; background: var(--wash); border-radius: 6px; }
nav > span { flex: none; padding: 2px 0; color: var(--muted); }
nav ol, nav .divided { display: flex; flex-wrap: wrap; align-items: baseline; gap: 0 18px; margin: 0; padding: 0; list-style: none; }
nav .divided { flex-basis: 100%; }
nav .divided > ol { display: contents; }
nav .divided li { color: var(--muted); }
nav a { display: inline-block; padding: 2px 0; }
nav > ol > li > a { font-weight: 600; }
nav summary { margin: 0; }
nav summary::after { content: attr(data-count); }
nav details[open] { flex-basis: 100%; }
nav details ol { display: block; columns: 24em; padding-left: 16px; }
nav details li { break-inside: avoid; }
nav .back {
  position: fixed; right: 10px; bottom: 10px; z-index: 1; padding: 5px 12px; font-size: 13px; text-decoration: none;
  color: var(--muted); background: var(--paper); border: 1px solid var(--rule); border-radius: 16px;
}
h2, h3, nav, details { scroll-margin-top: 12px; }

.engine svg { width: 0.7em; height: 0.7em; margin-right: 0.35em; }
.key { display: flex; flex-wrap: wrap; gap: 2px 22px; margin-top: 14px; padding: 0; list-style: none; }

dl > div { display: grid; grid-template-columns: 170px minmax(0, 1fr); gap: 0 20px; }
dt { font-weight: 600; }
#findings h2 { margin-top: 36px; }
#findings h3 { margin: 22px 0 8px; padding: 0; border: 0; }
.findings > div, .warnings > div { padding: 9px 0; border-top: 1px solid var(--rule); }
.findings dt, .facts dt { color: var(--muted); }
.caveats { margin-bottom: 12px; padding: 8px 14px; background: var(--caution-wash); border-left: 3px solid var(--caution); }
.understood, pre { margin: 12px 0; padding: 12px 16px; background: var(--wash); border-radius: 6px; }
.understood { list-style: none; font-size: 14px; }
.understood li, pre, .warnings p { white-space: pre-wrap; }
pre { font-size: 14px; }
/* A cluster's placement is in columns. */
[id^="scenario-"] pre { white-space: pre; overflow-x: auto; }
.warnings, .facts, .method { font-size: 15px; }
.method { max-width: 52em; padding-left: 20px; }
.method li { margin-bottom: 5px; }

.prose, .statement { max-width: 46em; margin-bottom: 14px; }
.statement { padding-left: 14px; font-size: 18px; border-left: 3px solid var(--ink); }
.verdict { padding: 1px 7px; border-radius: 4px; white-space: nowrap; color: var(--muted); background: var(--wash); }
.verdict.holds { color: var(--holds); background: var(--holds-wash); }
.verdict.fails { color: var(--fails); background: var(--fails-wash); }
.verdict.inconclusive { color: var(--caution); background: var(--caution-wash); }
.verdict.not-applicable { font-weight: normal; }
.parts { margin-bottom: 26px; font-size: 15px; border-bottom: 1px solid var(--rule); }
.parts > div { grid-template-columns: 260px minmax(0, 1fr); padding: 8px 0; border-top: 1px solid var(--rule); }
.parts p + p { margin-top: 3px; }
.prose + .figures, .figures + .figures, .figures + .parts { margin-top: 24px; }
header .caveats { margin-top: 12px; }

.figures {
  display: grid; gap: 28px 36px;
  grid-template-columns: repeat(auto-fill, minmax(min(320px, 100%), 1fr));
}
figure { max-width: 420px; break-inside: avoid; }
.chart svg { display: block; width: 100%; height: auto; overflow: visible; background: none !important; }
.plot { position: relative; }
.live .chart { touch-action: pan-y pinch-zoom; user-select: none; -webkit-tap-highlight-color: transparent; }
.faded { opacity: 0.1; }
text.faded { opacity: 0.4; }
.name, .ring, .tip { position: absolute; }
.name { box-sizing: content-box; margin: -2px; padding: 2px; background: none; border: 0; border-radius: 4px; cursor: pointer; }
.name[aria-pressed="true"] { box-shadow: 0 0 0 1px var(--muted); }
.ring { border-radius: 2px; box-shadow: 0 0 0 1px var(--paper), 0 0 0 2px var(--ink); pointer-events: none; }
.ring.point { margin: -5px; padding: 5px; border-radius: 50%; }
.tip {
  z-index: 2; width: max-content; max-width: min(320px, 100vw - 24px); padding: 6px 10px; font-size: 12.5px; line-height: 1.35;
  background: var(--paper); border: 1px solid var(--rule); border-radius: 6px; box-shadow: 0 2px 10px #0003; pointer-events: none;
}
.tip p:nth-child(2) { font-weight: 600; }
.tip p:nth-child(n + 3) { color: var(--muted); }
.live figure { display: flex; flex-direction: column; }
.live .save { display: flex; order: 1; align-items: baseline; gap: 6px; margin-top: 8px; font-size: 12px; color: var(--muted); }
figure:not(.ready) .save { visibility: hidden; }
.save button { padding: 3px 9px; font: inherit; color: inherit; background: none; border: 1px solid var(--rule); border-radius: 4px; cursor: pointer; }
@media (hover: hover) {
  .name:hover { box-shadow: 0 0 0 1px var(--muted); }
  .save button:hover { color: var(--ink); background: var(--wash); }
}
@media print { .live .save, .live .hint, nav .back { display: none; } }
.terms { grid-column: 1 / -1; margin-top: -14px; color: var(--muted); font-size: 12.5px; line-height: 1.4; }
figcaption { margin-top: 6px; font-size: 12.5px; line-height: 1.4; }

@media (min-width: 900px) {
  #overview { display: grid; grid-template-columns: 460px minmax(0, 1fr); gap: 0 48px; }
  #overview h2 { grid-column: 1 / -1; }
  #overview figure { max-width: none; }
}
#overview h2 { margin-top: 30px; }
#overview dl > div { display: block; }
#overview dt { color: var(--ink); }
#overview dd p { margin-top: 3px; font-size: 15px; }

.scroll { overflow-x: auto; }
table {
  --names: 330px; width: min(100%, var(--names) + var(--engines) * 220px);
  min-width: calc(var(--names) + var(--engines) * 132px);
  table-layout: fixed; border-collapse: collapse; font-size: 14px; line-height: 1.3;
}
th, td { padding: 5px 10px; text-align: right; vertical-align: baseline; border-bottom: 1px solid var(--rule); }
td { font-variant-numeric: tabular-nums; }
tbody th, thead td { position: sticky; left: 0; width: var(--names); background: var(--paper); }
tbody th { text-align: left; font-weight: normal; }
tbody th .aside, small { color: var(--muted); font-size: 11.5px; font-weight: normal; }
small { display: block; }
.phase > * { background: var(--wash); font-weight: 600; }
.phase td { color: var(--caution); font-size: 12px; }
.scoreboard { width: min(100%, 480px + var(--engines) * 190px); min-width: calc(120px + var(--engines) * 112px); table-layout: auto; }
.scoreboard th, .scoreboard td { position: static; width: auto; text-align: left; overflow-wrap: normal; }
.scoreboard small { margin-top: 3px; }
#scoreboard table, #losses table { width: 100%; }
#scoreboard thead td, #losses thead td { width: 36%; }
#scoreboard td small, #losses td small { color: var(--ink); font-size: 12.5px; }
#conclusion h2 { margin-top: 30px; }
#conclusion h3 { margin: 20px 0 6px; padding: 0; border: 0; }
#experiments summary { margin: 0; padding: 7px 0; color: var(--ink); border-top: 1px solid var(--rule); }
#experiments details[open] summary { margin-bottom: 10px; font-weight: 600; }
summary { margin: 14px 0; cursor: pointer; color: var(--muted); }

@media (max-width: 640px) {
  body { padding: 20px 16px 48px; }
  h1 { font-size: 27px; }
  nav { flex-direction: column; }
  dl > div, .parts > div { grid-template-columns: minmax(0, 1fr); }
  ${stacked(".scroll")}
  .facts > div { margin-bottom: 6px; }
}
@media (max-width: 960px) {
  table { --names: 128px; min-width: 0; font-size: 13px; }
  th, td { padding-inline: 6px; }
  .scoreboard { min-width: 0; }
  ${stacked(".scroll.wide")}
  tbody th .aside { display: block; }
}
</style>`);
