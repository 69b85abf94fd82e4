// A log does not say when its batches arrived, only how their records were stamped.

import type { Time } from "./timestamps.ts";

/** The earliest and the latest this share of the batches may be strays. */
const STRAY_SHARE = 0.01;
/** A stray lies this many times further out than all the others span. */
const STRAY_DISTANCE = 100;

/** By batch. A record without a timestamp, which no engine takes, gets that of the one before. */
export function timestampsOf(times: readonly (Time | null)[][], fallbackMs: number): number[][] {
  let lastMs = firstTimeMs(times) ?? fallbackMs;
  return times.map((batch) => batch.map((time) => (lastMs = time?.timeMs ?? lastMs)));
}

export function firstTimeMs(times: readonly (Time | null)[][]): number | undefined {
  const isTime = (time: Time | null) => time !== null;
  return times.find((batch) => batch.some(isTime))?.find(isTime)?.timeMs;
}

/**
 * A batch is sent once its newest record exists. Where producers' clocks disagree those times are out
 * of order, and sorting them keeps every burst and gap without letting one clock hold up the rest.
 */
export function arrivalsOf(timestamps: readonly number[][]): number[] {
  return timestamps
    .map((batch) => batch.reduce((newest, time) => Math.max(newest, time)))
    .sort((left, right) => left - right);
}

/**
 * The first and last of some sorted times, strays aside. One batch stamped 1970 would otherwise
 * squeeze all the others into an instant.
 */
export function rangeWithoutStrays(sorted: Float64Array): { first: number; last: number } {
  const outer = Math.min(Math.ceil(sorted.length * STRAY_SHARE), (sorted.length - 1) >> 1);
  const low = sorted[outer]!;
  const high = sorted.at(-1 - outer)!;
  const reach = high === low ? Infinity : STRAY_DISTANCE * (high - low);
  return {
    first: sorted.find((time) => time >= low - reach)!,
    last: sorted.findLast((time) => time <= high + reach)!,
  };
}
