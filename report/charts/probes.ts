// What the page's script needs to know of a drawing, taken from Vega's scenegraph: where its values
// and its engines' names lie, and which of its elements belong to which engine.

import type { Box, ChartMap, Key, Probe } from "../page/chart-map.ts";

/** The parts of the scenegraph that are read here. Vega's own types leave most of them out. */
export interface SceneMark {
  marktype: string;
  role: string;
  items: SceneItem[];
}

export interface SceneItem {
  mark: SceneMark;
  /** Of a group. */
  items?: SceneMark[];
  x?: number;
  y?: number;
  bounds: { x1: number; y1: number; x2: number; y2: number };
  /** False at a gap in a line. */
  defined?: boolean;
  tooltip?: unknown;
  datum?: { engine?: string; value?: unknown; tip?: string[] | null; isKey?: boolean };
}

interface Placed {
  item: SceneItem;
  /** Where its group lies in the drawing. */
  left: number;
  top: number;
}

/** A name's symbol stands to its left. */
const SYMBOL_WIDTH = 15;

/** `tags` has the number of each item's engine, or null where it has none. */
export function mapScene(root: SceneMark, left: number, top: number) {
  const placed = itemsIn(root, left, top);
  const named = placed.filter(({ item }) => isKey(item));
  const names = [...new Set(named.map(({ item }) => engineOf(item)))];
  // Among fewer than two, there is nothing to single out.
  const seriesOf = (item: SceneItem) => {
    const series = names.indexOf(engineOf(item));
    return series < 0 || names.length < 2 ? null : series;
  };
  const keys = named.flatMap((each): Key[] => {
    const series = seriesOf(each.item);
    if (series === null) return [];
    const [x, ...rest] = boxOf(each);
    const name = engineOf(each.item)!.replaceAll("\n", " ").trim();
    return [{ series, name, box: [Math.max(0, x - SYMBOL_WIDTH), ...rest] }];
  });
  const map: ChartMap = { keys, probes: probesOf(placed, seriesOf) };
  return { map, tags: new Map(placed.map(({ item }) => [item, seriesOf(item)])) };
}

function itemsIn(mark: SceneMark, left: number, top: number): Placed[] {
  return mark.items.flatMap((item) =>
    mark.marktype === "group"
      ? item.items!.flatMap((inner) => itemsIn(inner, left + (item.x ?? 0), top + (item.y ?? 0)))
      : { item, left, top },
  );
}

function isKey({ mark, datum }: SceneItem): boolean {
  return mark.marktype === "text" && (mark.role === "legend-label" || datum?.isKey === true);
}

function engineOf({ mark, datum }: SceneItem): string | undefined {
  if (mark.role === "legend-label" || mark.role === "legend-symbol") return String(datum?.value);
  return mark.role === "mark" ? datum?.engine : undefined;
}

/** Marks that have the same tip, such as a bar and its number, are one probe that covers them all. */
function probesOf(placed: Placed[], seriesOf: (item: SceneItem) => number | null): Probe[] {
  const probes: Probe[] = [];
  const byTip = new Map<string, Probe>();
  for (const [index, each] of placed.entries()) {
    const { item } = each;
    const tip = item.mark.role === "mark" ? item.datum?.tip : null;
    if (!tip || item.defined === false) continue;
    const probe = { series: seriesOf(item), tip, box: boxOf(each), isJoined: false };
    if (item.mark.marktype === "line") {
      const before = placed[index - 1]?.item;
      probes.push({ ...probe, isJoined: before?.mark === item.mark && before.defined !== false });
    } else if (item.tooltip !== undefined) {
      const known = byTip.get(tip.join("\n"));
      if (known) known.box = union(known.box, probe.box);
      else {
        probes.push(probe);
        byTip.set(tip.join("\n"), probe);
      }
    }
  }
  return probes;
}

function boxOf({ item, left, top }: Placed): Box {
  const { x = 0, y = 0, bounds, mark } = item;
  const isPoint = mark.marktype === "line" || mark.marktype === "symbol";
  const { x1, y1, x2, y2 } = isPoint ? { x1: x, y1: y, x2: x, y2: y } : bounds;
  const round = (value: number) => Math.round(value * 10) / 10;
  return [round(left + x1), round(top + y1), round(left + x2), round(top + y2)];
}

function union([left, top, right, bottom]: Box, other: Box): Box {
  const { min, max } = Math;
  return [min(left, other[0]), min(top, other[1]), max(right, other[2]), max(bottom, other[3])];
}
