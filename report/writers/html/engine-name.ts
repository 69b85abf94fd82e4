import type { StyledEngine } from "../../engine-style.ts";
import { type Html, html } from "./html.ts";

/** An engine's label after the symbol that it has in the charts. It may break between options. */
export function engineName({ label, color, shape }: StyledEngine): Html {
  const symbol = html`<svg viewBox="-1 -1 2 2" aria-hidden="true"><path d="${shape}" fill="${color}"/></svg>`;
  const pieces = label.split(/(?<=:)/).map((piece) => html`${piece}<wbr>`);
  return html`<span class="engine">${symbol}${pieces}</span>`;
}
