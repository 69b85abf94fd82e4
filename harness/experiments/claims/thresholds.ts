// What the words of a claim mean in numbers. A claim's file holds any threshold that is its alone.

import type { Threshold } from "../../../results/claims.ts";

export function atLeast(value: number): Threshold {
  return { direction: "at-least", value };
}

export function atMost(value: number): Threshold {
  return { direction: "at-most", value };
}

export const A_THOUSAND_TIMES = atLeast(300);
export const AN_ORDER_OF_MAGNITUDE = atLeast(10);
export const MILLIONS = atLeast(2_000_000);
export const NEARLY_ALL = atLeast(0.7);
export const FASTER = atLeast(1.2);
/** The same margin, for a cost. */
export const MORE = FASTER;
export const LOSES_LITTLE = atLeast(0.5);
/** Also "does not disturb". */
export const DOES_NOT_GROW = atMost(1.5);
export const NEXT_TO_NOTHING = atMost(0.01);
