// The one path that every experiment takes: a plan becomes trials, and the trials a run folder.

import { FORMAT_VERSION, type Run, type Trial } from "../../results/run.ts";
import { saveReport, saveRun } from "../../results/run-folder.ts";
import { withStoresFolder } from "../trial/stores-folder.ts";
import { type Supervision, superviseTrial } from "../trial/supervise.ts";
import type { TrialOutcome, TrialTask } from "../trial/trial-task.ts";
import { executeTrials } from "./execute.ts";
import { makeRunFolder, type Places } from "./folders.ts";
import { currentCommit, describeMachine, machineWarnings } from "./machine.ts";
import type { AnySlot, Slot } from "./schedule.ts";
import { VERSION } from "./version.ts";

/** All that is decided before the first trial. */
export interface Experiment {
  /** It gains the trials of `slots`. */
  run: Run;
  slots: readonly AnySlot[];
  places: Places;
  timeoutMs: number;
  /** What the input files had that was passed over. */
  notices?: readonly string[];
  /** The folder of a run that goes on. By default, a new one is made. */
  folder?: string;
  simulationLanes?: number;
  /**
   * For a run that decides its own length. After `slots`, it is asked again and again for two trials,
   * until it gives none. Both start at once, and `runTrial` makes them take turns.
   */
  nextPair?: () => readonly Slot[] | null;
  /** By default, each trial gets a fresh process. Null for one that was stopped, and is not kept. */
  runTrial?: (
    task: TrialTask,
    supervision: Supervision,
    slot: Slot,
  ) => Promise<TrialOutcome | null>;
  /** Adds to the run what follows from its trials, such as verdicts. */
  conclude?: (run: Run) => void;
}

/** How the caller follows an experiment, and stops it. */
export interface Watch {
  signal: AbortSignal;
  onStart?: (experiment: Experiment) => void;
  onActivity?: (slot: AnySlot, activity: string) => void;
  onTrial?: (trial: Trial) => void;
  onEnd?: () => void;
}

export interface Finished {
  run: Run;
  folder: string;
}

export function emptyRun(
  { engines, workloads }: Pick<Run, "engines" | "workloads">,
  { command, seed }: Pick<Run, "command" | "seed">,
  places: Places,
): Run {
  const machine = describeMachine(places.existingDataDir);
  const usesRealDisk = workloads.some(({ device }) => device.simulation === null);
  return {
    formatVersion: FORMAT_VERSION,
    loglabVersion: VERSION,
    startedAt: new Date().toISOString(),
    status: "running",
    command,
    commit: currentCommit(),
    seed,
    machine,
    engines,
    workloads,
    sweep: null,
    trials: [],
    warnings: usesRealDisk ? machineWarnings(machine) : [],
  };
}

export async function conduct(experiment: Experiment, watch: Watch): Promise<Finished> {
  const { run, places, timeoutMs, runTrial = superviseTrial, conclude } = experiment;
  watch.onStart?.(experiment);
  try {
    const folder = experiment.folder ?? makeRunFolder(places, new Date(run.startedAt));
    const { signal } = watch;
    const supervisionOf = (slot: AnySlot) => ({
      timeoutMs,
      signal,
      onActivity: (activity: string) => watch.onActivity?.(slot, activity),
    });
    await withStoresFolder(places.dataDir ?? folder, (storesDir) =>
      executeTrials({
        ...experiment,
        folder,
        storesDir,
        freeBytes: places.freeBytes,
        signal,
        supervisionOf,
        runTask: (task, slot) => runTrial(task, supervisionOf(slot), slot),
        onTrial: (trial) => watch.onTrial?.(trial),
      }),
    );
    if (conclude !== undefined) {
      conclude(run);
      saveRun(folder, run);
    }
    return { run, folder };
  } finally {
    watch.onEnd?.();
  }
}

/** Returns the page's path. */
export async function writeReport({ run, folder }: Finished): Promise<string> {
  // Loaded late, so that no trial shares the machine with it.
  const { renderReport } = await import("../../report/render.ts");
  return saveReport(folder, await renderReport(run));
}
