// Vega draws many things wrong without an error, so tests look at what it drew.

import * as vega from "vega";
import { compile } from "vega-lite";
import { PHONE } from "./figure.ts";

export async function sceneOf(figure) {
  const view = await new vega.View(vega.parse(compile(figure.draw(PHONE)).spec)).runAsync();
  const itemsOf = (mark) =>
    mark.items.flatMap((item) => (mark.marktype === "group" ? item.items.flatMap(itemsOf) : item));
  const items = itemsOf(view.scenegraph().root);
  const marks = (type) =>
    items.filter(({ mark }) => mark.role === "mark" && mark.marktype === type);
  return {
    marks,
    bars: marks("rule").filter((item) => item.strokeWidth > 5),
    texts: items.flatMap((item) => item.text ?? []),
  };
}
