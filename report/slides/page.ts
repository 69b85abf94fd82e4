// A deck as one HTML file that needs no network. Without a script it is a page of slides to scroll.

import { inTheme, MUTED, GRID, INK, PAPER, type Theme } from "../charts/theme.ts";
import { FONT } from "../charts/text.ts";
import { Html, html } from "../writers/markup.ts";
import { darkRules, type Deck } from "./slide.ts";

const POLICY =
  "default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'";

const colors = (theme: Theme) =>
  `color-scheme: ${theme}; ` +
  Object.entries({ paper: PAPER, ink: INK, muted: MUTED, grid: GRID })
    .map(([name, color]) => `--${name}: ${inTheme(color, theme)};`)
    .join(" ");

const STYLES = `
:root { ${colors("light")} }
* { box-sizing: border-box; }
body { margin: 0; background: var(--paper); color: var(--ink); font: 17px/1.5 ${FONT}; }
svg { display: block; width: 100%; }
aside { padding: 4px max(16px, 50vw - 440px); border-top: 1px solid var(--grid); overflow-wrap: anywhere; }
nav { display: none; }
@media screen {
  .dark { ${colors("dark")} }
  .live body { height: 100dvh; display: flex; flex-direction: column; }
  .live main, .live .current { flex: 1; min-height: 0; display: flex; flex-direction: column; }
  .live section:not(.current), .live:not(.noted) aside { display: none; }
  .live svg { flex: 1; min-height: 0; touch-action: pinch-zoom; user-select: none; }
  .live aside { height: 36dvh; overflow-y: auto; }
  .live nav { display: flex; gap: 2px; white-space: nowrap; align-items: center; justify-content: center; color: var(--muted); }
  nav output { min-width: 3.4em; text-align: center; }
  nav button { min-width: 44px; height: 44px; padding: 0 6px; border: 0; border-radius: 8px; background: none; color: inherit; font: inherit; font-size: 15px; cursor: pointer; }
  nav button:hover, nav [aria-pressed="true"] { background: var(--grid); color: var(--ink); }
  nav button:disabled { opacity: 0.35; cursor: default; }
}
@media screen and (hover: hover) {
  :fullscreen nav { position: fixed; inset: auto 0 0; background: var(--paper); opacity: 0; }
  :fullscreen nav:hover, :fullscreen nav:has(:focus-visible) { opacity: 1; }
}
@page { size: 16in 9in; margin: 0; }
@media print {
  aside { display: none; }
  section { height: 9in; overflow: hidden; }
  section + section { break-before: page; }
}`;

const SCRIPT = `
const root = document.documentElement;
const slides = [...document.querySelectorAll("section")];
const button = (id) => document.getElementById(id);
let current = 0;

function show(wanted) {
  current = Math.max(0, Math.min(slides.length - 1, wanted));
  slides.forEach((slide, at) => slide.classList.toggle("current", at === current));
  document.querySelector("output").textContent = current + 1 + " / " + slides.length;
  button("previous").disabled = current === 0;
  button("next").disabled = current === slides.length - 1;
}
function go(wanted) {
  show(wanted);
  location.replace(location.href.split("#")[0] + "#" + (current + 1));
}
function toggle(id, name, isOn) {
  button(id)?.setAttribute("aria-pressed", root.classList.toggle(name, isOn));
}
const actions = {
  previous: () => go(current - 1),
  next: () => go(current + 1),
  first: () => go(0),
  last: () => go(Infinity),
  notes: () => toggle("notes", "noted"),
  dark: () => toggle("dark", "dark"),
  full: () => (document.fullscreenElement ? document.exitFullscreen() : root.requestFullscreen?.()),
};
const keys = {
  arrowleft: "previous", arrowup: "previous", pageup: "previous",
  arrowright: "next", arrowdown: "next", pagedown: "next", " ": "next",
  home: "first", end: "last", n: "notes", d: "dark", f: "full",
};

for (const each of document.querySelectorAll("button")) {
  each.addEventListener("click", ({ detail }) => {
    actions[each.id]();
    // After a click, the space bar should turn the slide and not press the button again.
    if (detail > 0) each.blur();
  });
}
addEventListener("keydown", (event) => {
  const action = actions[keys[event.key.toLowerCase()]];
  const isPress = event.key === " " && event.target.matches("button");
  const isScroll = /^Arrow(Up|Down)$/.test(event.key) && event.target.matches("aside");
  if (!action || isPress || isScroll || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  (event.key === " " && event.shiftKey ? actions.previous : action)();
});
let start = null;
addEventListener("pointerdown", (event) => {
  start = event.isPrimary && event.button === 0 && event.target.closest("svg") ? event : null;
});
addEventListener("pointerup", ({ clientX, clientY }) => {
  if (start === null) return;
  const [across, down] = [clientX - start.clientX, clientY - start.clientY];
  start = null;
  if (Math.hypot(across, down) < 10) go(current + (clientX < innerWidth / 3 ? -1 : 1));
  else if (Math.abs(across) > Math.max(40, Math.abs(down))) go(current - Math.sign(across));
});
const showLinked = () => show((Number.parseInt(location.hash.slice(1)) || 1) - 1);
addEventListener("hashchange", showLinked);

if (!document.fullscreenEnabled) button("full").remove();
toggle("dark", "dark", root.classList.contains("dark") || matchMedia("(prefers-color-scheme: dark)").matches);
root.classList.add("live");
showLinked();
`;

/** `pictures` has each slide in the light theme. Unless it opens dark, the page follows the system. */
export function renderDeck(
  { title, slides }: Deck,
  pictures: readonly string[],
  opensDark: boolean,
): string {
  const sections = slides.map(({ notes }, at) => {
    const aside = html`<aside tabindex="0" aria-label="Notes">${notes.map((note) => html`<p>${note}</p>`)}</aside>`;
    return html`<section aria-label="Slide ${at + 1}">${new Html(pictures[at]!)}${notes.length > 0 && aside}</section>\n`;
  });
  const hasNotes = slides.some(({ notes }) => notes.length > 0);
  return html`<!doctype html>
<html lang="en"${opensDark && html` class="dark"`}>
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>loglab: ${title}</title>
<style>${new Html(STYLES)}
@media screen {
${new Html(darkRules(pictures.join(""), ".dark"))}
}</style>
</head>
<body>
<main>
${sections}</main>
<nav aria-label="Slides">
<button id="previous" aria-label="Previous slide" title="Left arrow">←</button>
<output></output>
<button id="next" aria-label="Next slide" title="Right arrow or space">→</button>
${hasNotes && html`<button id="notes" aria-pressed="false" title="N">Notes</button>`}
<button id="dark" title="D">Dark</button>
<button id="full" title="F">Full screen</button>
</nav>
<script>${new Html(SCRIPT)}</script>
</body>
</html>
`.markup;
}
