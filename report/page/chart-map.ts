// What a page knows of each chart beside its drawing, and how it finds the value at a place.

/** In the drawing's own units. A point has no width and no height. */
export type Box = [left: number, top: number, right: number, bottom: number];

/** A value that can be pointed at. */
export interface Probe {
  /** The number of its engine, or null in a chart where none can be singled out. */
  series: number | null;
  tip: string[];
  box: Box;
  /** Whether a line runs to it from the probe before. */
  isJoined: boolean;
}

/** An engine's name, in a legend or beside its bars. */
export interface Key {
  series: number;
  name: string;
  box: Box;
}

export interface ChartMap {
  probes: Probe[];
  keys: Key[];
}

/** All that a figure carries for the script. */
export interface FigureData extends ChartMap {
  fileName: string;
  /** For a picture that is seen without its page, in lines as wide as the drawing. */
  caption: string[];
  csv: string;
}

/** A line or a dot is thin, so it answers from further away than a bar or a tile. */
const POINT_REACH = 36;
const BOX_REACH = 8;

export function isPoint({ box: [left, top, right, bottom] }: Probe): boolean {
  return left === right && top === bottom;
}

/** Of the nearest line, the nearer end of its nearest stretch. Null if nothing is within reach. */
export function nearest(probes: readonly Probe[], x: number, y: number): Probe | null {
  let best: Probe | null = null;
  let least = Number.POSITIVE_INFINITY;
  for (const [index, probe] of probes.entries()) {
    const { found, distance } = probe.isJoined
      ? alongLine(probes[index - 1]!, probe, x, y)
      : { found: probe, distance: distanceToBox(probe.box, x, y) };
    // Of two that lie on each other, the later is the one that is seen.
    if (distance <= Math.min(least, isPoint(probe) ? POINT_REACH : BOX_REACH)) {
      [best, least] = [found, distance];
    }
  }
  return best;
}

function distanceToBox([left, top, right, bottom]: Box, x: number, y: number): number {
  return Math.hypot(Math.max(left - x, 0, x - right), Math.max(top - y, 0, y - bottom));
}

function alongLine(from: Probe, to: Probe, x: number, y: number) {
  const [startX, startY] = from.box;
  const [width, height] = [to.box[0] - startX, to.box[1] - startY];
  const projected = ((x - startX) * width + (y - startY) * height) / (width ** 2 + height ** 2);
  const share = Math.min(1, Math.max(0, projected || 0));
  const distance = Math.hypot(startX + share * width - x, startY + share * height - y);
  return { found: share < 0.5 ? from : to, distance };
}

/** `along` goes through all the values in turn. `across` goes to another line or row, at the same place. */
export function neighbour(
  probes: readonly Probe[],
  from: Probe | null,
  way: "along" | "across",
  step: 1 | -1,
): Probe | null {
  if (from === null) return probes[0] ?? null;
  if (way === "along") return probes[probes.indexOf(from) + step] ?? from;
  const rows = rowsOf(probes);
  const row = rows[rows.findIndex((each) => each.includes(from)) + step] ?? [from];
  const offset = ({ box }: Probe) => Math.abs(box[0] - from.box[0]);
  return row.reduce((best, probe) => (offset(probe) < offset(best) ? probe : best));
}

function rowsOf(probes: readonly Probe[]): Probe[][] {
  const rows: Probe[][] = [];
  for (const [index, probe] of probes.entries()) {
    const before = probes[index - 1];
    const isLevel = before?.box[1] === probe.box[1] && before.box[0] < probe.box[0];
    if (probe.isJoined || isLevel) rows.at(-1)!.push(probe);
    else rows.push([probe]);
  }
  return rows;
}
