// The one path that every experiment takes: a plan becomes trials, and the trials a run folder.

import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { FORMAT_VERSION, type Run, statusAtEnd, type Trial } from "../../results/run.ts";
import { saveReport, saveRun, saveTrial, WriteFailure } from "../../results/run-folder.ts";
import { withTrialWarnings } from "../../results/warnings.ts";
import { removeStore } from "../trial/phases/kernel.ts";
import { withStoresFolder } from "../trial/stores-folder.ts";
import { type Supervision, superviseTrial } from "../trial/supervise.ts";
import type { TrialOutcome, TrialTask } from "../trial/trial-task.ts";
import { makeRunFolder, type Places } from "./folders.ts";
import { currentCommit, describeMachine, machineWarnings } from "./machine.ts";
import { checkStillHeld } from "./run-lock.ts";
import { type AnySlot, type Slot, type SlotOutcome, type TrialSite, taskOf } from "./schedule.ts";
import { whyUnsupported } from "./terms.ts";
import { VERSION } from "./version.ts";

/** A large run is written out whole only so often that this share of its time goes to that. */
const SAVING_SHARE = 0.02;
const MOST_TRIALS_SAVED_EACH = 50;

/** All that is decided before the first trial. */
export interface Experiment {
  /** It gains the trials of `slots`, each of which is in its folder as soon as it ends. */
  run: Run;
  slots: readonly AnySlot[];
  places: Places;
  timeoutMs: number;
  /** What the input files had that was passed over. */
  notices?: readonly string[];
  /** The folder of a run that goes on. By default, a new one is made. */
  folder?: string;
  /** How many simulated trials may run at once. No clock times them, so they cannot disturb each other. */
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

/** Runs the trials in order, and those on the real disk alone. One that fails does not stop the rest. */
export async function conduct(experiment: Experiment, watch: Watch): Promise<Finished> {
  const { run, places, conclude } = experiment;
  watch.onStart?.(experiment);
  try {
    const folder = experiment.folder ?? makeRunFolder(places, new Date(run.startedAt));
    await withStoresFolder(places.dataDir ?? folder, (storesDir) =>
      runTrials(experiment, watch, folder, storesDir),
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

async function runTrials(
  experiment: Experiment,
  watch: Watch,
  folder: string,
  storesDir: string,
): Promise<void> {
  const { run, slots, places, simulationLanes = 1, nextPair } = experiment;
  const { signal } = watch;
  const planned = run.trials.length + slots.length;
  const isSmall = run.sweep === null && !nextPair && planned <= MOST_TRIALS_SAVED_EACH;
  let nextSaveAt = 0;
  const save = () => {
    const startedAt = performance.now();
    run.warnings = withTrialWarnings(run).warnings;
    checkStillHeld(folder);
    saveRun(folder, run);
    nextSaveAt = startedAt + (performance.now() - startedAt) / SAVING_SHARE;
  };
  const runAndKeep = async (slot: AnySlot, lane: number) => {
    const dir = join(storesDir, lane === 0 ? "trial" : `trial-${lane}`);
    try {
      mkdirSync(dir);
    } catch (error) {
      throw new WriteFailure(dir, folder, error);
    }
    const site = { seed: run.seed, storesDir, dir, freeBytes: places.freeBytes };
    const outcome = await runSlot(experiment, watch, slot, site).finally(() => removeStore(dir));
    // A trial that the interruption killed says nothing about its engine.
    if (outcome === null || (signal.aborted && outcome.status === "failed")) return;
    const trial = trialOf(slot, outcome);
    checkStillHeld(folder);
    saveTrial(folder, trial);
    run.trials.push(trial);
    watch.onTrial?.(trial);
    if (isSmall || performance.now() >= nextSaveAt) save();
  };
  run.status = "running";
  save();
  for (const stretch of stretchesOf(slots)) {
    // The lanes share one generator, which ends for all of them when one throws.
    const waiting = untilAborted(stretch, signal);
    const runLane = async (lane: number) => {
      for (const slot of waiting) await runAndKeep(slot, lane);
    };
    const lanes = isSimulated(stretch[0]!) ? simulationLanes : 1;
    await allEnded(Array.from({ length: lanes }, (_, at) => runLane(at)));
  }
  for (let pair = nextPair?.(); pair && !signal.aborted; pair = nextPair?.()) {
    await allEnded(pair.map(runAndKeep));
  }
  const isWhole = nextPair ? !signal.aborted : run.trials.length === planned;
  run.status = isWhole ? statusAtEnd(run.trials) : "interrupted";
  save();
}

/** Unlike `Promise.all`, it leaves nothing running when it throws. */
async function allEnded(lanes: Promise<void>[]): Promise<void> {
  for (const lane of await Promise.allSettled(lanes)) {
    if (lane.status === "rejected") throw lane.reason;
  }
}

async function runSlot(
  { timeoutMs, runTrial = superviseTrial }: Experiment,
  { signal, onActivity }: Watch,
  slot: AnySlot,
  site: TrialSite,
): Promise<SlotOutcome | null> {
  const supervision = {
    timeoutMs,
    signal,
    onActivity: (activity: string) => onActivity?.(slot, activity),
  };
  if ("perform" in slot) return slot.perform(site, supervision);
  const task = taskOf(slot.workload, slot.engine, site);
  const reason = whyUnsupported(task.design, task.options, task.workload);
  return reason === null ? runTrial(task, supervision, slot) : { status: "unsupported", reason };
}

function trialOf({ workload, engine, number }: AnySlot, outcome: SlotOutcome): Trial {
  return {
    workload: workload.name,
    engine: engine.id,
    device: workload.device.name,
    number,
    status: outcome.status,
    reason: outcome.status === "ok" ? null : outcome.reason,
    ...(outcome.status === "failed" && { isFinding: outcome.isFinding }),
    phases: outcome.status === "ok" ? outcome.phases : [],
    ...(outcome.status === "ok" && outcome.laterPasses && { laterPasses: outcome.laterPasses }),
  };
}

/** Cuts the slots wherever they change from simulated to real, or back. */
function stretchesOf(slots: readonly AnySlot[]): AnySlot[][] {
  const stretches: AnySlot[][] = [];
  for (const slot of slots) {
    const last = stretches.at(-1);
    if (last !== undefined && isSimulated(last[0]!) === isSimulated(slot)) last.push(slot);
    else stretches.push([slot]);
  }
  return stretches;
}

function isSimulated({ workload }: AnySlot): boolean {
  return workload.device.simulation !== null;
}

function* untilAborted(slots: readonly AnySlot[], signal: AbortSignal): Generator<AnySlot> {
  for (const slot of slots) if (!signal.aborted) yield slot;
}
