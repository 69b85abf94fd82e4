// How each engine looks wherever it appears: a colour that belongs to its design, and a shape and
// a dash for those who cannot tell the colours apart.

import { engineLabel } from "../results/format.ts";
import type { RunEngine } from "../results/run.ts";

export interface StyledEngine extends RunEngine {
  label: string;
  color: string;
  /** An SVG path within -1 to 1, which Vega takes as a symbol and the page draws itself. */
  shape: string;
  dash: number[];
}

const SHAPES = {
  circle: "M-1,0A1,1 0 1 0 1,0A1,1 0 1 0 -1,0Z",
  square: "M-.85,-.85H.85V.85H-.85Z",
  triangle: "M0,-1L1,.85H-1Z",
  diamond: "M0,-1L1,0L0,1L-1,0Z",
  plus: "M-.35,-1H.35V-.35H1V.35H.35V1H-.35V.35H-1V-.35H-.35Z",
  wedge: "M0,1L1,-.85H-1Z",
  hourglass: "M-.9,-.9H.9L-.9,.9H.9Z",
  right: "M1,0L-.85,1V-1Z",
  left: "M-1,0L.85,1V-1Z",
  bowtie: "M-.9,-.9V.9L.9,-.9V.9Z",
  house: "M0,-1L.9,-.1V.9H-.9V-.1Z",
};

// From the palettes of Okabe and Ito and of Paul Tol, both made for colour-blind readers.
const DESIGNS = new Map([
  ["segmented-log", { color: "#0072b2", shape: SHAPES.circle }],
  ["hash-index", { color: "#e69f00", shape: SHAPES.square }],
  ["btree", { color: "#009e73", shape: SHAPES.triangle }],
  ["lsm", { color: "#aa3377", shape: SHAPES.diamond }],
  // A peer has a darker or a lighter tone of the design that it shares.
  ["kafka-log", { color: "#003355", shape: SHAPES.house }],
  ["lmdb", { color: "#225522", shape: SHAPES.wedge }],
  ["sqlite", { color: "#88b83a", shape: SHAPES.right }],
  ["rocksdb", { color: "#cc3311", shape: SHAPES.left }],
  ["leveldb", { color: "#ee88aa", shape: SHAPES.bowtie }],
  // Servers never share a chart with the engines above.
  ["kafka", { color: "#332288", shape: SHAPES.circle }],
  ["mysql", { color: "#44aa99", shape: SHAPES.triangle }],
  ["redis", { color: "#cc6677", shape: SHAPES.square }],
  ["activemq", { color: "#882255", shape: SHAPES.diamond }],
  ["rabbitmq", { color: "#ee7733", shape: SHAPES.wedge }],
  ["raw-file", { color: "#5f6670", shape: SHAPES.plus }],
  ["null", { color: "#a3a9b1", shape: SHAPES.hourglass }],
]);
const OTHER_COLORS = ["#56b4e9", "#332288", "#999933", "#44aa99", "#663300"];

/** Variants of one design keep its hue: positive is lighter, negative darker. */
const SHADES = [0, -0.45, 0.4, -0.7, 0.6];
const DASHES = [[], [6, 3], [2, 2], [8, 2, 2, 2], [1, 4]];

export function styleEngines(engines: readonly RunEngine[]): StyledEngine[] {
  // The plain form of a design keeps the plain look, wherever it stands in the list.
  const plainFirst = engines.toSorted(
    (left, right) => Number(right.id === right.design) - Number(left.id === left.design),
  );
  const reserved = engines.map(({ design }) => DESIGNS.get(design)?.shape);
  const spare = Object.values(SHAPES).filter((shape) => !reserved.includes(shape));
  let sparesUsed = 0;

  return engines.map((engine) => {
    const color = colorOf(engine.design);
    const variant = plainFirst.filter(({ design }) => colorOf(design) === color).indexOf(engine);
    const ownShape = variant === 0 ? DESIGNS.get(engine.design)?.shape : undefined;
    return {
      ...engine,
      label: engineLabel(engine),
      color: shaded(color, SHADES[variant % SHADES.length]!),
      shape: ownShape ?? spare[sparesUsed++ % spare.length] ?? SHAPES.circle,
      dash: DASHES[variant % DASHES.length]!,
    };
  });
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
