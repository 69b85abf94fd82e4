import type { RunEngine } from "../../results/run.ts";
import type { Plan, PlannedWorkload } from "./plan.ts";

export interface Slot {
  workload: PlannedWorkload;
  engine: RunEngine;
  /** From 1. */
  number: number;
}

/**
 * The order of trials. Engines take turns, so that a slow minute on the machine hits them all, and
 * each round starts one engine further on, so that going first or last favours none.
 */
export function scheduleTrials(plan: Pick<Plan, "engines" | "workloads">): Slot[] {
  return plan.workloads.flatMap((workload) => {
    const engines = plan.engines.filter(({ id }) => Object.hasOwn(workload.engineOptions, id));
    return Array.from({ length: workload.repeat }, (_, round) =>
      engines.map((_engine, turn) => ({
        workload,
        engine: engines[(round + turn) % engines.length]!,
        number: round + 1,
      })),
    ).flat();
  });
}

/**
 * All workloads get their first trial before any gets its second. Where workloads are compared with
 * each other, the machine's drift then widens the intervals and does not pass for a difference.
 */
export function roundByRound(slots: readonly Slot[]): Slot[] {
  return slots.toSorted((left, right) => left.number - right.number);
}
