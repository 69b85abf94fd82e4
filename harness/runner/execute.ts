import { mkdirSync } from "node:fs";
import { join } from "node:path";
import type { Run, Trial } from "../../results/run.ts";
import { saveRun, saveTrial } from "../../results/run-folder.ts";
import { withTrialWarnings } from "../../results/warnings.ts";
import type { Slot } from "./schedule.ts";
import { whyUnsupported } from "./terms.ts";
import { removeStore } from "./trial/kernel.ts";
import type { TrialOutcome, TrialTask } from "./trial-task.ts";

/** A large run is written out whole only so often that this share of its time goes to that. */
const SAVING_SHARE = 0.05;

export interface Execution {
  /** It gains the trials of `slots`, each of which is in `folder` as soon as it ends. */
  run: Run;
  folder: string;
  slots: readonly Slot[];
  /** A folder that the harness made for this run's stores. */
  storesDir: string;
  freeBytes: number;
  signal: AbortSignal;
  runTask: (task: TrialTask, slot: Slot) => Promise<TrialOutcome>;
  onTrial: (trial: Trial) => void;
}

/** Runs the trials one at a time. One that fails does not stop the rest. */
export async function executeTrials(execution: Execution): Promise<void> {
  const { run, folder, slots, signal, onTrial } = execution;
  const planned = run.trials.length + slots.length;
  let nextSaveAt = 0;
  const save = () => {
    const startedAt = performance.now();
    run.warnings = withTrialWarnings(run).warnings;
    saveRun(folder, run);
    nextSaveAt = startedAt + (performance.now() - startedAt) / SAVING_SHARE;
  };
  run.status = "running";
  save();
  for (const slot of slots) {
    if (signal.aborted) break;
    const outcome = await runSlot(execution, slot);
    // A trial that the interruption killed says nothing about its engine.
    if (signal.aborted && outcome.status === "failed") break;
    const trial: Trial = {
      workload: slot.workload.name,
      engine: slot.engine.id,
      device: slot.workload.device.name,
      number: slot.number,
      status: outcome.status,
      reason: outcome.status === "ok" ? null : outcome.reason,
      ...(outcome.status === "failed" && { isFinding: outcome.isFinding }),
      phases: outcome.status === "ok" ? outcome.phases : [],
    };
    run.trials.push(trial);
    saveTrial(folder, trial);
    if (run.sweep === null || performance.now() >= nextSaveAt) save();
    onTrial(trial);
  }
  run.status = run.trials.length === planned ? "complete" : "interrupted";
  save();
}

type SlotOutcome = TrialOutcome | { status: "unsupported"; reason: string };

async function runSlot(execution: Execution, slot: Slot): Promise<SlotOutcome> {
  const { run, storesDir, freeBytes, runTask } = execution;
  const { id, design, usesDisk } = slot.engine;
  const { resolved: workload, engineOptions, device } = slot.workload;
  const options = engineOptions[id]!;
  const reason = whyUnsupported(design, options, workload);
  if (reason !== null) return { status: "unsupported", reason };
  const simulation = device.simulation && {
    profile: device.simulation.profile,
    pageCacheBytes: device.simulation.pageCacheBytes[id]!,
  };
  const dir = join(storesDir, "trial");
  mkdirSync(dir);
  try {
    const engine = { design, options, usesDisk };
    const place = { storesDir, dir, freeBytes };
    return await runTask({ workload, ...engine, simulation, seed: run.seed, ...place }, slot);
  } finally {
    removeStore(dir);
  }
}
