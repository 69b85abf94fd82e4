// A trial's timeline on a coarser grid. A short trial stores finer intervals than a long one, and
// the worst latency in 5 ms cannot be compared with the worst in 80 ms.

import type { Operation } from "../../results/metrics.ts";
import type { PhaseResult } from "../../results/run.ts";

export interface Interval {
  /** Of its middle, since the phase began. */
  ms: number;
  lengthMs: number;
  /** The stored values that it covers. None makes it a gap. */
  values: number[];
}

/** A rate over a sliver of time is noise, so a last interval this short joins the one before. */
const SHORTEST_SHARE = 0.25;
const MOST_INTERVALS = 50;
const FEWEST_INTERVALS = 12;
/** With fewer in an interval, its rate would mostly show where the boundaries happened to fall. */
const OPERATIONS_PER_INTERVAL = 3;

/** One length for all the results: no finer than any stored, nor than a small chart can show. */
export function commonIntervalMs(results: readonly PhaseResult[], operation: Operation): number {
  const samples = results
    .flatMap(({ latencies }) => latencies.filter((entry) => entry.operation === operation))
    .map(({ latency }) => latency.count);
  const filled = Math.min(...samples) / OPERATIONS_PER_INTERVAL;
  const most = Math.min(MOST_INTERVALS, Math.max(FEWEST_INTERVALS, filled));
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
      ms: Number((index * stepMs + lengthMs / 2).toPrecision(4)),
      lengthMs,
      values: covered.filter((value) => value !== null),
    };
  });
}
