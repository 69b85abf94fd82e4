// Lines for a hall. Each has its name at its end, so nobody has to match a legend.

import type { Scale } from "../charts/scales.ts";
import { GRID, INK, MUTED } from "../charts/theme.ts";
import { type Html, html } from "../writers/markup.ts";
import {
  type Box,
  inset,
  label,
  line,
  type Point,
  type Ratio,
  ratioBadge,
  ratioWidth,
  SMALL_SIZE,
  symbol,
  widest,
} from "./shapes.ts";

export interface Curve {
  name: string;
  color: string;
  shape: string;
  /** In the units of the axes. */
  points: Point[];
}

export interface Axis {
  scale: Scale;
  format: (value: number) => string;
}

export interface Plot {
  curves: Curve[];
  across: Axis & { title: string };
  up: Axis;
  /** The distance between two values, at one place across. */
  gap?: Ratio & { at: number; between: readonly [number, number] };
}

/** For the labels and the title of a horizontal axis. */
export const AXIS_HEIGHT = 82;
const WIDEST_NAME_SHARE = 0.28;
const NAME_HEIGHT = 76;
const TICK = { size: SMALL_SIZE, color: MUTED };

/** How far along a scale a value lies, from 0 to 1. */
export function shareOf({ type, low, high }: Scale, value: number): number {
  if (type === "log") return Math.log(value / low) / Math.log(high / low);
  return (value - low) / (high - low);
}

/** Beneath the box. */
export function drawAcross({ scale, format }: Axis, title: string, box: Box): Html {
  const bottom = box.y + box.height;
  const look = { ...TICK, anchor: "middle" } as const;
  const room = widest(scale.ticks.map(format), SMALL_SIZE);
  const stride = Math.ceil(((room + 16) * (scale.ticks.length - 1)) / box.width) || 1;
  const ticks = scale.ticks.filter((_, at) => at % stride === 0);
  return html`${[
    ticks.map((tick) =>
      label(format(tick), [box.x + box.width * shareOf(scale, tick), bottom + 26], room, look),
    ),
    title !== "" && label(title, [box.x + box.width / 2, bottom + 64], box.width, look),
  ]}`;
}

export function drawCurves({ curves, across, up, gap }: Plot, room: Box): Html {
  const tickText = (tick: number) => (tick === 0 ? "0" : up.format(tick));
  const left = widest(up.scale.ticks.map(tickText), SMALL_SIZE) + 16;
  const namesWidth = Math.min(
    widest(curves.map(({ name }) => name)),
    room.width * WIDEST_NAME_SHARE,
  );
  const box = inset(room, { left, top: 16, right: namesWidth + 60, bottom: AXIS_HEIGHT });
  const xOf = (value: number) => box.x + box.width * shareOf(across.scale, value);
  const yOf = (value: number) => box.y + box.height * (1 - shareOf(up.scale, value));
  const paths = curves.map(({ points }) => points.map(([x, y]): Point => [xOf(x), yOf(y)]));
  const right = box.x + box.width;
  const isWrapped = curves.some(({ name }) => widest([name]) > namesWidth);
  const height = Math.min(
    isWrapped ? NAME_HEIGHT : NAME_HEIGHT / 2 + 2,
    box.height / curves.length,
  );
  const nameHeights = spreadOut(
    paths.map((path) => path.at(-1)![1]),
    height,
    box,
  );
  return html`${[
    up.scale.ticks.map((tick) => [
      line(
        [
          [box.x, yOf(tick)],
          [right, yOf(tick)],
        ],
        GRID,
        2,
      ),
      label(tickText(tick), [box.x - 14, yOf(tick)], left, { ...TICK, anchor: "end" }),
    ]),
    drawAcross(across, across.title, box),
    curves.map(({ name, color, shape, points }, at) => [
      line(paths[at]!, color, 6),
      points.map(
        ([x], step) => across.scale.ticks.includes(x) && symbol(shape, paths[at]![step]!, color),
      ),
      line(
        [paths[at]!.at(-1)!, [right + 26, nameHeights[at]!], [right + 48, nameHeights[at]!]],
        color,
        2.5,
      ),
      label(name, [right + 60, nameHeights[at]!], namesWidth, { height }),
    ]),
    gap !== undefined && drawGap(gap, xOf(gap.at), gap.between.map(yOf), box),
  ]}`;
}

function drawGap(ratio: Ratio, x: number, ends: number[], box: Box): Html {
  const [top, bottom] = [Math.min(...ends), Math.max(...ends)];
  // Lines rise to the right, so the space above and to the left of them is free.
  const at: Point = [Math.max(box.x, x - ratioWidth(ratio) - 30), Math.max(box.y + 20, top - 84)];
  return html`${[
    line(
      [
        [x, top],
        [x, bottom],
      ],
      INK,
      4,
    ),
    [top, bottom].map((y) =>
      line(
        [
          [x - 16, y],
          [x + 16, y],
        ],
        INK,
        4,
      ),
    ),
    line(
      [
        [x, top],
        [at[0] + ratioWidth(ratio), at[1]],
      ],
      INK,
      2,
    ),
    ratioBadge(ratio, at),
  ]}`;
}

/** Heights as near as may be to those wanted, in the same order, with `distance` between any two. */
function spreadOut(wanted: readonly number[], distance: number, box: Box): number[] {
  const order = wanted.map((_, at) => at).sort((left, right) => wanted[left]! - wanted[right]!);
  const heights = [...wanted];
  let least = box.y;
  for (const [rank, at] of order.entries()) {
    const most = box.y + box.height - (order.length - 1 - rank) * distance;
    heights[at] = Math.min(Math.max(wanted[at]!, least), most);
    least = heights[at] + distance;
  }
  return heights;
}
