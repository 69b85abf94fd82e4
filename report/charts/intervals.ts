// A phase's stored intervals as the points of a line over time.

import { quantile, sum } from "simple-statistics";
import { formatMilliseconds } from "../../results/format.ts";
import type { Operation } from "../../results/metrics.ts";
import type { PhaseResult } from "../../results/run.ts";
import { linearScale, type Scale } from "./scales.ts";

/** Thinner than other lines, since these have hundreds of points. */
export const LINE_WIDTH = 1.1;

/** A rate over a sliver of time is noise, so a last interval this short joins the one before. */
const SHORTEST_SHARE = 0.25;
const FEWEST_INTERVALS = 12;
/** With fewer in an interval, its rate would mostly show where the boundaries happened to fall. */
const OPERATIONS_PER_INTERVAL = 3;
/** A rate is a burst if it is this many times what the line stays under for most of its length. */
const BURST_FACTOR = 3;
const MOST_OF_A_LINE = 0.9;

export interface Interval {
  /** Of its middle, since the phase began. */
  ms: number;
  lengthMs: number;
  /** The stored values that it covers. There are none if nothing completed in it. */
  values: number[];
}

/**
 * One length for all the results: the finest that all have stored, unless that would leave intervals
 * empty without a stall. A short trial stores finer intervals than a long one, and the worst latency
 * in 5 ms cannot be compared with the worst in 80 ms.
 */
export function commonIntervalMs(results: readonly PhaseResult[], operation: Operation): number {
  const samples = results
    .flatMap(({ latencies }) => latencies.filter((entry) => entry.operation === operation))
    .map(({ latency }) => latency.count);
  const most = Math.max(FEWEST_INTERVALS, Math.min(...samples) / OPERATIONS_PER_INTERVAL);
  const longestMs = Math.max(...results.map(({ elapsedMs }) => elapsedMs));
  let intervalMs = Math.max(...results.map(({ timeline }) => timeline.intervalMs));
  while (longestMs / intervalMs > most) intervalMs *= 2;
  return intervalMs;
}

export function regroup(
  { timeline, elapsedMs }: PhaseResult,
  series: readonly (number | null)[],
  intervalMs: number,
): Interval[] {
  const stored = Math.max(1, Math.round(intervalMs / timeline.intervalMs));
  const stepMs = stored * timeline.intervalMs;
  const count = Math.max(1, Math.ceil(elapsedMs / stepMs - SHORTEST_SHARE));
  return Array.from({ length: count }, (_, index) => {
    const isLast = index === count - 1;
    const lengthMs = isLast ? elapsedMs - index * stepMs : stepMs;
    const covered = series.slice(index * stored, isLast ? undefined : (index + 1) * stored);
    return {
      ms: Number((index * stepMs + lengthMs / 2).toFixed(4)),
      lengthMs,
      values: covered.filter((value) => value !== null),
    };
  });
}

export function rateIn({ values, lengthMs }: Interval): number {
  return lengthMs > 0 ? (sum(values) * 1000) / lengthMs : 0;
}

export function worstIn({ values }: Interval): number | null {
  return values.length > 0 ? Math.max(...values) : null;
}

export interface TimePoint {
  ms: number;
  value: number;
  tip: string[];
}

/**
 * An interval without a value takes that of the next with one, so that the line has no gap: the
 * latency that ends a stall is the latency of the whole stall.
 */
export function timePoints(
  name: string,
  intervals: readonly Interval[],
  valueOf: (interval: Interval) => number | null,
  describe: (value: number) => string,
): TimePoint[] {
  const points: TimePoint[] = [];
  let value: number | null = null;
  for (const interval of intervals.toReversed()) {
    const own = valueOf(interval);
    value = own ?? value;
    if (value === null) continue;
    const amount = own === null ? `No sample. The next: ${describe(value)}` : describe(value);
    const tip = [name, amount, spanTip(interval)];
    points.push({ ms: interval.ms, value: Number(value.toPrecision(4)), tip });
  }
  return points.reverse();
}

/**
 * A linear scale, since a log scale has no zero to drop to. The burst that follows a stall is cut off,
 * or it would flatten the rest of the line until no stall could be seen.
 */
export function withBurstsCut<Point extends TimePoint>(points: readonly Point[]) {
  const rates = points.map(({ value }) => value).filter((value) => value > 0);
  const usual = rates.length > 0 ? quantile(rates, MOST_OF_A_LINE) : 0;
  const kept = rates.filter((rate) => rate <= BURST_FACTOR * usual);
  const headroom = kept.length < rates.length ? 1.5 : 1.05;
  const scale: Scale = linearScale(Math.max(0, ...kept) * headroom);
  const rows = points.map((point) => ({
    ...point,
    value: Math.min(point.value, scale.high),
    high: scale.high,
    isHighCut: point.value > scale.high,
  }));
  return { scale, rows, isCut: rows.some(({ isHighCut }) => isHighCut) };
}

/** By its start and its length, since both ends of a short interval may round to the same. */
export function spanTip({ ms, lengthMs }: Interval): string {
  const startMs = Math.round((ms - lengthMs / 2) * 1000) / 1000;
  const start = startMs > 0 ? formatMilliseconds(startMs) : "the start";
  return `In the ${formatMilliseconds(lengthMs)} from ${start}, in one trial`;
}
