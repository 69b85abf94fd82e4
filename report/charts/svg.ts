// A spec as SVG, drawn without a browser.

import * as vega from "vega";
import { compile, type TopLevelSpec } from "vega-lite";
import type { ChartMap } from "../page/chart-map.ts";
import { mapScene, type SceneItem, type SceneMark } from "./probes.ts";
import { textWidth } from "./text.ts";

interface TextItem {
  fontSize?: number;
  fontWeight?: string | number;
}

// Vega exports these hooks, but its types leave them out.
const { textMetrics, SVGStringRenderer, renderModule } = vega as unknown as {
  textMetrics: { width: (item: TextItem, text: unknown) => number };
  SVGStringRenderer: new () => {
    attr(mark: SceneMark, item: SceneItem, ...rest: unknown[]): object;
  };
  renderModule: (name: "svg") => { headless: unknown };
};
textMetrics.width = ({ fontSize = 11, fontWeight }, text) =>
  textWidth(String(text), fontSize, fontWeight === "bold");

/** The items that get a `data-series`. Only a drawing for a page has any. */
const seriesTags = new WeakMap<SceneItem, number | null>();

renderModule("svg").headless = class extends SVGStringRenderer {
  override attr(mark: SceneMark, item: SceneItem, ...rest: unknown[]) {
    return { ...super.attr(mark, item, ...rest), "data-series": seriesTags.get(item) };
  }
};

export function toSvg(spec: TopLevelSpec): Promise<string> {
  return withView(spec, async (view) => withoutControls(await view.toSVG()));
}

/** Each element of an engine has that engine's number in `data-series`. */
export function toMappedSvg(spec: TopLevelSpec): Promise<{ svg: string; map: ChartMap }> {
  return withView(spec, async (view) => {
    await view.runAsync();
    const { root } = view.scenegraph() as unknown as { root: SceneMark };
    const [x, y] = view.origin();
    const { left, top } = view.padding() as { left: number; top: number };
    const { map, tags } = mapScene(root, left + x, top + y);
    for (const [item, series] of tags) seriesTags.set(item, series);
    return { svg: withoutControls(await view.toSVG()), map };
  });
}

async function withView<Result>(
  spec: TopLevelSpec,
  use: (view: vega.View) => Promise<Result>,
): Promise<Result> {
  const view = new vega.View(vega.parse(compile(spec).spec), { renderer: "none" });
  try {
    return await use(view);
  } finally {
    view.finalize();
  }
}

/** XML has no way to write most control characters. */
export function withoutControls(svg: string): string {
  return svg.replace(/(?!\n)[\p{Control}\uFFFE\uFFFF]/gu, " ");
}
