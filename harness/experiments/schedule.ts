import { randomBytes } from "node:crypto";
import type { PhaseResult, RunEngine, RunWorkload } from "../../results/run.ts";
import type { Plan, PlannedWorkload } from "./plan.ts";
import { addressOf } from "../trial/server-url.ts";
import type { Supervision } from "../trial/supervise.ts";
import type { TrialOutcome, TrialTask } from "../trial/trial-task.ts";

/** One trial of an engine on a workload. */
export interface Slot {
  workload: PlannedWorkload;
  engine: RunEngine;
  /** From 1. */
  number: number;
}

/** One trial of something else, such as a probe of the disk. It is stored like any other. */
export interface CustomSlot extends Omit<Slot, "workload"> {
  workload: RunWorkload;
  perform(context: TrialContext, supervision: Supervision): Promise<SlotOutcome>;
}

export type AnySlot = Slot | CustomSlot;
export type SlotOutcome = TrialOutcome | { status: "unsupported"; reason: string };

export interface TrialContext extends Pick<TrialTask, "seed" | "dir" | "freeBytes"> {
  /** Holds `dir`, and lasts for the whole run. */
  storesDir: string;
}

/** What stands in a run for something that is tested and is no engine. */
export function bareEngine(id: string): RunEngine {
  return { id, design: id, version: null, usesDisk: false, isBaseline: true, naive: [], terms: [] };
}

/** A phase with no latencies and no course over time. */
export function barePhase(name: string, details: PhaseResult["details"] = {}): PhaseResult {
  const timeline = { intervalMs: 0, operations: [], events: {}, consumerLag: [] };
  return {
    name,
    elapsedMs: 0,
    marks: [],
    measurements: [],
    latencies: [],
    timeline,
    io: null,
    details,
  };
}

export function taskOf(
  { resolved: workload, engineOptions, servers, device: { simulation } }: PlannedWorkload,
  { id, design, usesDisk, server }: RunEngine,
  { seed, dir, freeBytes }: Omit<TrialContext, "storesDir">,
): TrialTask {
  return {
    workload,
    design,
    options: engineOptions[id]!,
    usesDisk,
    simulation: simulation && {
      profile: simulation.profile,
      pageCacheBytes: simulation.pageCacheBytes[id]!,
    },
    ...(server && {
      server: {
        address: server.url === null ? null : addressOf(server.url),
        prefix: `loglab_${randomBytes(6).toString("hex")}_`,
        limits: servers![id]!.limits,
        unsupportedPhases: Object.keys(servers![id]!.unsupportedPhases),
      },
    }),
    seed,
    dir,
    freeBytes,
  };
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
export function roundByRound<Kind extends AnySlot>(slots: readonly Kind[]): Kind[] {
  return slots.toSorted((left, right) => left.number - right.number);
}
