import type { Figure } from "../charts/figure.ts";
import { toSvg } from "../charts/svg.ts";
import { embeddedJson, Html, html } from "./html.ts";

export async function figureGroup(name: string, note: string, figures: Figure[]): Promise<Html> {
  const drawn = await Promise.all(figures.map(figureElement));
  return html`<h3>${name} <span>${note}</span></h3>
${drawn.length > 0 ? html`<div class="figures">${drawn}</div>` : html`<p class="none">No data.</p>`}`;
}

async function figureElement(
  { title, caption, terms, spec }: Figure,
  place: number,
): Promise<Html> {
  // Once for each group of figures is enough.
  const text = [caption, ...(place === 0 ? terms : [])].join(" ");
  return html`<figure>
<div class="chart" role="img" aria-label="${title}">${new Html(await toSvg(spec))}</div>
<figcaption>${text}</figcaption>${embeddedJson(spec)}
</figure>`;
}
