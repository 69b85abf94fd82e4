import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { statusAtEnd, type Run, type Trial } from "../../results/run.ts";
import { saveRun, saveTrial, WriteFailure } from "../../results/run-folder.ts";
import { withTrialWarnings } from "../../results/warnings.ts";
import { checkStillHeld } from "./run-lock.ts";
import { type AnySlot, type Slot, type SlotOutcome, taskOf } from "./schedule.ts";
import type { Supervision } from "../trial/supervise.ts";
import { whyUnsupported } from "./terms.ts";
import { removeStore } from "../trial/phases/kernel.ts";
import type { TrialOutcome, TrialTask } from "../trial/trial-task.ts";

/** A large run is written out whole only so often that this share of its time goes to that. */
const SAVING_SHARE = 0.02;
const MOST_TRIALS_SAVED_EACH = 50;

interface Execution {
  /** It gains the trials of `slots`, each of which is in `folder` as soon as it ends. */
  run: Run;
  folder: string;
  slots: readonly AnySlot[];
  /** How many simulated trials may run at once. No clock times them, so they cannot disturb each other. */
  simulationLanes?: number;
  nextPair?: () => readonly Slot[] | null;
  /** A folder that the harness made for this run's stores. */
  storesDir: string;
  freeBytes: number;
  signal: AbortSignal;
  runTask: (task: TrialTask, slot: Slot) => Promise<TrialOutcome | null>;
  supervisionOf: (slot: AnySlot) => Supervision;
  onTrial: (trial: Trial) => void;
}

/** Runs the trials in order, and those on the real disk alone. One that fails does not stop the rest. */
export async function executeTrials(execution: Execution): Promise<void> {
  const { run, folder, slots, simulationLanes = 1, nextPair, signal, onTrial } = execution;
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
    const outcome = await runSlot(execution, slot, lane);
    // A trial that the interruption killed says nothing about its engine.
    if (outcome === null || (signal.aborted && outcome.status === "failed")) return;
    const trial: Trial = {
      workload: slot.workload.name,
      engine: slot.engine.id,
      device: slot.workload.device.name,
      number: slot.number,
      status: outcome.status,
      reason: outcome.status === "ok" ? null : outcome.reason,
      ...(outcome.status === "failed" && { isFinding: outcome.isFinding }),
      phases: outcome.status === "ok" ? outcome.phases : [],
      ...(outcome.status === "ok" && outcome.laterPasses && { laterPasses: outcome.laterPasses }),
    };
    checkStillHeld(folder);
    saveTrial(folder, trial);
    run.trials.push(trial);
    onTrial(trial);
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

function* untilAborted(slots: readonly AnySlot[], signal: AbortSignal): Generator<AnySlot> {
  for (const slot of slots) if (!signal.aborted) yield slot;
}

function isSimulated({ workload }: AnySlot): boolean {
  return workload.device.simulation !== null;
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

async function runSlot(
  execution: Execution,
  slot: AnySlot,
  lane: number,
): Promise<SlotOutcome | null> {
  const { run, folder, storesDir, freeBytes, runTask, supervisionOf } = execution;
  const dir = join(storesDir, lane === 0 ? "trial" : `trial-${lane}`);
  const site = { seed: run.seed, storesDir, dir, freeBytes };
  try {
    mkdirSync(dir);
  } catch (error) {
    throw new WriteFailure(dir, folder, error);
  }
  try {
    if ("perform" in slot) return await slot.perform(site, supervisionOf(slot));
    const task = taskOf(slot.workload, slot.engine, site);
    const reason = whyUnsupported(task.design, task.options, task.workload);
    return reason === null ? await runTask(task, slot) : { status: "unsupported", reason };
  } finally {
    removeStore(dir);
  }
}
