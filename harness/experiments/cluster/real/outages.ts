// When real brokers were unavailable. The model can look inside every broker; here only a producer can tell.

import type { Health } from "../../../../results/cluster.ts";

/** A batch, from when it was sent until it was acknowledged or the producers gave up. */
export interface Wait {
  partition: number;
  fromMs: number;
  /** Infinity if it never was acknowledged. */
  untilMs: number;
}

/** The times in which a partition had a batch waiting and acknowledged none, for more than `leastMs`. */
export function outagesOf(waits: readonly Wait[], leastMs: number, endMs: number): Wait[] {
  const lastAnswers = new Map<number, number>();
  return waits.flatMap(({ partition, fromMs, untilMs }) => {
    const lastAnswerMs = lastAnswers.get(partition) ?? 0;
    lastAnswers.set(partition, Math.max(lastAnswerMs, untilMs));
    const silentFromMs = Math.max(fromMs, lastAnswerMs);
    const isOutage = Math.min(untilMs, endMs) - silentFromMs > leastMs;
    return isOutage ? [{ partition, fromMs: silentFromMs, untilMs }] : [];
  });
}

/** Joins the outages with the brokers' states, the first of which is at 0. */
export function healthOf(
  states: readonly Omit<Health, "unavailable">[],
  outages: readonly Wait[],
): Health[] {
  const changes = new Set([
    ...states.map(({ atMs }) => atMs),
    ...outages.flatMap(({ fromMs, untilMs }) => [fromMs, untilMs]).filter(Number.isFinite),
  ]);
  return [...changes]
    .sort((left, right) => left - right)
    .map((atMs) => ({
      atMs,
      unavailable: outages.filter(({ fromMs, untilMs }) => fromMs <= atMs && atMs < untilMs).length,
      brokers: states.findLast((state) => state.atMs <= atMs)!.brokers,
    }));
}
