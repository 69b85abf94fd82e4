import { mkdirSync } from "node:fs";
import { join } from "node:path";
import type { Run, Trial } from "../../results/run.ts";
import { saveRun } from "../../results/run-folder.ts";
import { trialWarnings } from "../../results/warnings.ts";
import { whyUnsupported } from "./plan.ts";
import type { Slot } from "./schedule.ts";
import { removeStore } from "./trial/kernel.ts";
import type { TrialOutcome, TrialTask } from "./trial-task.ts";

export interface Execution {
  /** With no trials yet. It is filled in, and saved in `folder` after every trial. */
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
export async function executeTrials(execution: Execution): Promise<{ hasFinding: boolean }> {
  const { run, folder, slots, signal, onTrial } = execution;
  const machineWarnings = run.warnings;
  const save = () => {
    run.warnings = [...machineWarnings, ...trialWarnings(run)];
    saveRun(folder, run);
  };
  let hasFinding = false;
  save();
  for (const slot of slots) {
    if (signal.aborted) break;
    const unsupported = whyUnsupported(slot.engine.design, slot.workload.resolved);
    const outcome =
      unsupported === null
        ? await runSlot(execution, slot)
        : ({ status: "unsupported", reason: unsupported } as const);
    // A trial that the interruption killed says nothing about its engine.
    if (signal.aborted && outcome.status === "failed") break;
    if (outcome.status === "failed" && outcome.isFinding) hasFinding = true;
    const trial: Trial = {
      workload: slot.workload.name,
      engine: slot.engine.id,
      device: "real",
      number: slot.number,
      status: outcome.status,
      reason: outcome.status === "ok" ? null : outcome.reason,
      phases: outcome.status === "ok" ? outcome.phases : [],
    };
    run.trials.push(trial);
    save();
    onTrial(trial);
  }
  run.status = run.trials.length === slots.length ? "complete" : "interrupted";
  save();
  return { hasFinding };
}

async function runSlot(execution: Execution, slot: Slot): Promise<TrialOutcome> {
  const { run, storesDir, freeBytes, runTask } = execution;
  const { workload, engine } = slot;
  const dir = join(storesDir, "trial");
  mkdirSync(dir);
  try {
    const options = workload.engineOptions[engine.id]!;
    const task = {
      workload: workload.resolved,
      design: engine.design,
      options,
      seed: run.seed,
      storesDir,
      dir,
      freeBytes,
    };
    return await runTask(task, slot);
  } finally {
    removeStore(dir);
  }
}
