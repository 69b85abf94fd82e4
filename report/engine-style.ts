// How each engine looks wherever it appears: a colour that belongs to its design, and a shape and
// a dash for those who cannot tell the colours apart.

import { engineLabel } from "../results/format.ts";
import type { RunEngine } from "../results/run.ts";
import { type Hole, HOLES, OUTLINES, SPARE_OUTLINES, symbolOf } from "./symbols.ts";

export interface StyledEngine extends RunEngine {
  label: string;
  color: string;
  /** An SVG path within -1 to 1, which Vega takes as a symbol and the page draws itself. */
  shape: string;
  dash: number[];
}

// From the palettes of Okabe and Ito and of Paul Tol, both made for colour-blind readers. None is
// pale, since that marks a rate of the page cache.
const DESIGNS = new Map([
  ["segmented-log", { color: "#0072b2", outline: OUTLINES.circle }],
  ["hash-index", { color: "#e69f00", outline: OUTLINES.square }],
  ["btree", { color: "#009e73", outline: OUTLINES.triangle }],
  ["lsm", { color: "#aa3377", outline: OUTLINES.diamond }],
  // A peer has another tone of the design that it shares.
  ["kafka-log", { color: "#003355", outline: OUTLINES.house }],
  ["lmdb", { color: "#225522", outline: OUTLINES.wedge }],
  ["sqlite", { color: "#88b83a", outline: OUTLINES.right }],
  ["rocksdb", { color: "#cc3311", outline: OUTLINES.left }],
  ["leveldb", { color: "#661144", outline: OUTLINES.bowtie }],
  // Servers never share a chart with the engines above.
  ["kafka", { color: "#332288", outline: OUTLINES.circle }],
  ["mysql", { color: "#44aa99", outline: OUTLINES.triangle }],
  ["redis", { color: "#cc6677", outline: OUTLINES.square }],
  ["activemq", { color: "#882255", outline: OUTLINES.diamond }],
  ["rabbitmq", { color: "#ee7733", outline: OUTLINES.wedge }],
  ["raw-file", { color: "#5f6670", outline: OUTLINES.plus }],
  ["null", { color: "#3a3f47", outline: OUTLINES.hourglass }],
]);
const OTHER_COLORS = ["#8a4fc7", "#332288", "#999933", "#44aa99", "#663300"];

/** Variants of one design keep its hue, and are darker. */
const SHADES = [0, -0.45, -0.22, -0.7, -0.58];
const DASHES = [[], [6, 3], [2, 2], [8, 2, 2, 2], [1, 4]];

export function styleEngines(engines: readonly RunEngine[]): StyledEngine[] {
  // The plain form of a design keeps the plain look, wherever it stands in the list.
  const plainFirst = engines.toSorted(
    (left, right) => Number(isPlain(right)) - Number(isPlain(left)),
  );
  const shapes = shapesOf(engines);
  return engines.map((engine) => {
    const color = colorOf(engine.design);
    const variant = plainFirst.filter(({ design }) => colorOf(design) === color).indexOf(engine);
    return {
      ...engine,
      label: engineLabel(engine),
      color: shaded(color, SHADES[variant % SHADES.length]!),
      shape: shapes.get(engine)!,
      dash: DASHES[variant % DASHES.length]!,
    };
  });
}

function isPlain({ id, design }: RunEngine): boolean {
  return DESIGNS.has(design) ? id === design : !/[:#]/.test(id);
}

/**
 * An engine's symbol follows from its id, so that it is the same in every chart and every run. Only
 * where two would get the same does the later id take the next hole that is free.
 */
function shapesOf(engines: readonly RunEngine[]): Map<RunEngine, string> {
  const taken = new Set<string>();
  const byId = engines.toSorted(
    (left, right) => Number(left.id > right.id) - Number(left.id < right.id),
  );
  return new Map(
    byId.map((engine) => {
      const { id, design } = engine;
      const known = DESIGNS.get(design);
      const outline =
        known?.outline ?? SPARE_OUTLINES[hashOf(id.split(/[:#]/)[0]!) % SPARE_OUTLINES.length]!;
      const holes = HOLES.map((_, step) => HOLES[(hashOf(id) + step) % HOLES.length]!);
      const wanted = isPlain(engine) ? [null, ...holes] : holes;
      // A server and an engine may share an outline, and neither gives way.
      const claimOn = (hole: Hole | null) => (known ? design : "") + symbolOf(outline, hole);
      const hole =
        wanted[
          Math.max(
            0,
            wanted.findIndex((each) => !taken.has(claimOn(each))),
          )
        ] ?? null;
      taken.add(claimOn(hole));
      return [engine, symbolOf(outline, hole)];
    }),
  );
}

/** FNV-1a. */
function hashOf(text: string): number {
  const bytes = new TextEncoder().encode(text);
  return bytes.reduce((hash, byte) => Math.imul(hash ^ byte, 0x01000193), 0x811c9dc5) >>> 0;
}

/** The engines without the baselines, unless nothing else ran. */
export function withoutBaselines(engines: readonly StyledEngine[]): readonly StyledEngine[] {
  const real = engines.filter((engine) => !engine.isBaseline);
  return real.length > 0 ? real : engines;
}

/** An unknown design's colour depends on its name alone, so that it is the same in every run. */
export function colorOf(design: string): string {
  const sum = new TextEncoder().encode(design).reduce((total, byte) => total + byte, 0);
  return DESIGNS.get(design)?.color ?? OTHER_COLORS[sum % OTHER_COLORS.length]!;
}

export function shaded(color: string, amount: number): string {
  const target = amount > 0 ? 255 : 0;
  const channels = channelsOf(color).map((channel) =>
    Math.round(channel + (target - channel) * Math.abs(amount)),
  );
  return `#${channels.map((channel) => channel.toString(16).padStart(2, "0")).join("")}`;
}

/** Red, green and blue, from 0 to 255. */
export function channelsOf(color: string): number[] {
  return [1, 3, 5].map((at) => Number.parseInt(color.slice(at, at + 2), 16));
}
