// The one path that every experiment takes: a plan becomes trials, and the trials a run folder.

import { setMaxListeners } from "node:events";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { FORMAT_VERSION, type Run, statusAtEnd, type Trial } from "../../results/run.ts";
import { saveReport, saveRun, saveTrial, WriteFailure } from "../../results/run-folder.ts";
import { withTrialWarnings } from "../../results/warnings.ts";
import { removeStore } from "../trial/kernel.ts";
import { withStoresFolder } from "../trial/stores-folder.ts";
import { type Supervision, superviseTrial } from "../trial/supervise.ts";
import type { TrialOutcome, TrialTask } from "../trial/trial-task.ts";
import { makeRunFolder, type Places } from "./folders.ts";
import { currentCommit, describeMachine, machineWarnings } from "./machine.ts";
import { checkStillHeld } from "./run-lock.ts";
import {
  type AnySlot,
  type Slot,
  type SlotOutcome,
  type TrialContext,
  taskOf,
} from "./schedule.ts";
import { whyNoPhaseRuns, whyUnsupported } from "./terms.ts";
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
  /** For a run that decides its own length. It comes after `slots`, and keeps each trial as it ends. */
  lead?: (context: TrialContext, supervision: Supervision, keep: Keep) => Promise<void>;
  /** By default, each trial gets a fresh process. */
  runTrial?: (task: TrialTask, supervision: Supervision, slot: Slot) => Promise<TrialOutcome>;
  /** Adds to the run what follows from its trials, such as verdicts. */
  conclude?: (run: Run) => void;
}

/** The outcome is null for a trial that was stopped, which is not kept. */
export type Keep = (slot: AnySlot, outcome: SlotOutcome | null) => void;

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

/** From now on Ctrl-C and its like no longer end the process, but abort the signal, so that it can clear up. */
export function interruptionSignal(): AbortSignal {
  const interruption = new AbortController();
  // Every process that waits for a trial listens.
  setMaxListeners(0, interruption.signal);
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(name, () => interruption.abort());
  return interruption.signal;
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
  // Callers begin to catch Ctrl-C when the signal is first read, which must be before any folder is made.
  const listening = { ...watch, signal: watch.signal };
  try {
    const folder = experiment.folder ?? makeRunFolder(places, new Date(run.startedAt));
    await withStoresFolder(places.dataDir ?? folder, (storesDir) =>
      runTrials(experiment, listening, folder, storesDir),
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
  const { run, slots, places, timeoutMs, simulationLanes = 1, lead } = experiment;
  const { signal } = watch;
  const planned = run.trials.length + slots.length;
  const isSmall = run.sweep === null && !lead && planned <= MOST_TRIALS_SAVED_EACH;
  let nextSaveAt = 0;
  const save = () => {
    const startedAt = performance.now();
    run.warnings = withTrialWarnings(run).warnings;
    checkStillHeld(folder);
    saveRun(folder, run);
    nextSaveAt = startedAt + (performance.now() - startedAt) / SAVING_SHARE;
  };
  const inLane = <Outcome>(lane: number, use: (context: TrialContext) => Promise<Outcome>) => {
    const dir = join(storesDir, lane === 0 ? "trial" : `trial-${lane}`);
    try {
      mkdirSync(dir);
    } catch (error) {
      throw new WriteFailure(dir, folder, error);
    }
    const context = { seed: run.seed, storesDir, dir, freeBytes: places.freeBytes };
    return use(context).finally(() => removeStore(dir));
  };
  const keep: Keep = (slot, outcome) => {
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
      for (const slot of waiting)
        keep(slot, await inLane(lane, (context) => runSlot(experiment, watch, slot, context)));
    };
    const lanes = isSimulated(stretch[0]!) ? simulationLanes : 1;
    const ended = await Promise.allSettled(Array.from({ length: lanes }, (_, at) => runLane(at)));
    for (const lane of ended) if (lane.status === "rejected") throw lane.reason;
  }
  if (lead)
    await inLane(0, (context) => lead(context, { timeoutMs, signal, onActivity() {} }, keep));
  const isWhole = lead ? !signal.aborted : run.trials.length === planned;
  run.status = isWhole ? statusAtEnd(run.trials) : "interrupted";
  save();
}

async function runSlot(
  { timeoutMs, runTrial = (task, supervision) => superviseTrial(task, supervision) }: Experiment,
  { signal, onActivity }: Watch,
  slot: AnySlot,
  context: TrialContext,
): Promise<SlotOutcome> {
  const supervision = {
    timeoutMs,
    signal,
    onActivity: (activity: string) => onActivity?.(slot, activity),
  };
  if ("perform" in slot) return slot.perform(context, supervision);
  const task = taskOf(slot.workload, slot.engine, context);
  const reason =
    whyUnsupported(task.design, task.options, task.workload) ??
    whyNoPhaseRuns(slot.workload, slot.engine.id);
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

function* untilAborted<Item>(items: Iterable<Item>, signal: AbortSignal): Generator<Item> {
  for (const item of items) {
    if (signal.aborted) return;
    yield item;
  }
}
