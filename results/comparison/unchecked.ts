// What a comparison could not check. It is always said, and where it matters nothing passes.

import type { Metric } from "../metrics.ts";
import type { Change, Limits } from "./comparison.ts";
import { isNamedWithLimit, isWanted } from "./gating.ts";

/** Metrics that could not be observed. */
export interface BlindSpot {
  metrics: readonly Metric[];
  reason: string;
  /** The workload is the cause, and its user has chosen that. */
  isOfWorkload?: boolean;
}

/** Without these, an engine could stop syncing unseen. */
const ESSENTIAL: readonly Metric[] = ["bytes_written", "sync_calls"];

/** The metrics of a blind spot that keep a comparison from passing. */
function owed({ metrics, isOfWorkload }: BlindSpot, limits: Limits): Metric[] {
  const isEssential = (metric: Metric) => ESSENTIAL.includes(metric) && !isOfWorkload;
  return metrics.filter(
    (metric) =>
      isWanted(metric, limits) && (isEssential(metric) || isNamedWithLimit(metric, limits)),
  );
}

export function isBlind(spots: readonly BlindSpot[], limits: Limits): boolean {
  return spots.some((spot) => owed(spot, limits).length > 0);
}

/** A sentence for each. */
export function uncheckedIn(
  spots: readonly BlindSpot[],
  changes: readonly Change[],
  limits: Limits,
): string[] {
  const unseen = spots.map((spot) => {
    const off = owed(spot, limits).map((metric) => `${metric}=off`);
    const advice =
      off.length > 0 ? ` To pass without them, give --fail-over ${off.join(",")}.` : "";
    return `${spot.metrics.join(", ")} could not be observed: ${spot.reason}.${advice}`;
  });
  const varying = changes.filter(
    ({ isExact, verdict, interval }) => isExact && verdict === "undecided" && interval,
  );
  const names = [...new Set(varying.map(({ metric }) => metric))].join(", ");
  const unsteady =
    names && `${names} did not repeat from pass to pass, so only a large change would show.`;
  return [...new Set([...unseen, unsteady])].filter(Boolean);
}
