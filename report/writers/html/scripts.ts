// The page reads without any of this. With it, a figure that comes into view is drawn again by
// Vega, and so gains tooltips and a legend that filters.

import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { LIVE_SIGNAL } from "../../charts/figure.ts";
import { Html } from "./html.ts";

const BUNDLES = ["vega", "vega-lite", "vega-embed"];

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

export async function scripts(): Promise<Html> {
  const sources = [...(await Promise.all(BUNDLES.map(bundle))), ENLIVEN];
  return new Html(sources.map((source) => `<script>${source}</script>`).join("\n"));
}

/** The packages export only their modules; the browser's build lies beside each. */
async function bundle(name: string): Promise<string> {
  const folder = dirname(createRequire(import.meta.url).resolve(name));
  const source = await readFile(join(folder, `${name}.min.js`), "utf8");
  return source.replace(/^\/\/# sourceMappingURL=.*$/m, "");
}
