// An interval as a whisker. Where one is cut short, it ends in an arrow.

import type { Estimate } from "../../results/statistics.ts";
import type { Layer } from "./figure.ts";
import { INK, PAPER } from "./theme.ts";

export const CUT_REMARK = "An arrow marks what is cut off.";

export interface Whisker {
  low: number | null;
  high: number | null;
  isLowCut: boolean;
  isHighCut: boolean;
}

/** The part of an interval from `least` to `most`. */
export function whiskerOf(interval: Estimate["interval"], least: number, most: number): Whisker {
  if (interval === null) return { low: null, high: null, isLowCut: false, isHighCut: false };
  const clamp = (value: number) => Math.min(Math.max(value, least), most);
  const { low, high } = interval;
  return { low: clamp(low), high: clamp(high), isLowCut: low < least, isHighCut: high > most };
}

export function isCut({ isLowCut, isHighCut }: Whisker): boolean {
  return isLowCut || isHighCut;
}

/** The tip is at the origin, so it takes no room beyond its whisker. The notch tells it from a triangle. */
export const ARROWS = {
  x: { low: "M0,0L2.2,-1.2L1.2,0L2.2,1.2Z", high: "M0,0L-2.2,1.2L-1.2,0L-2.2,-1.2Z" },
  y: { low: "M0,0L-1.2,-2.2L0,-1.2L1.2,-2.2Z", high: "M0,0L1.2,2.2L0,1.2L-1.2,2.2Z" },
};

type Encoding = NonNullable<Layer["encoding"]>;

/** For rows that are `Whisker`s. `encoding` places a row's value, on an axis that runs `along` it. */
export function arrowLayers(along: "x" | "y", encoding: Encoding): Layer[] {
  const cuts = { low: "datum.isLowCut", high: "datum.isHighCut" };
  return (["low", "high"] as const).map((end) => ({
    transform: [{ filter: cuts[end] }],
    mark: {
      type: "point",
      shape: ARROWS[along][end],
      size: 50,
      color: INK,
      stroke: PAPER,
      strokeWidth: 0.4,
    },
    encoding: { ...encoding, [along]: { ...encoding[along], field: end } },
  })) as Layer[];
}
