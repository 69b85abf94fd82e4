// What every command that runs trials does once it has a plan.

import { FORMAT_VERSION, type Run } from "../../results/run.ts";
import { saveReport } from "../../results/run-folder.ts";
import { executeTrials } from "../runner/execute.ts";
import type { Places } from "../runner/folders.ts";
import { currentCommit, describeMachine, machineWarnings } from "../runner/machine.ts";
import type { AnySlot, Slot } from "../runner/schedule.ts";
import { withStoresFolder } from "../runner/stores-folder.ts";
import { type Supervision, superviseTrial } from "../runner/supervise.ts";
import type { TrialOutcome, TrialTask } from "../runner/trial-task.ts";
import { EXIT } from "./exit-codes.ts";
import { interruptionSignal } from "./interruption.ts";
import { Progress } from "./progress.ts";
import type { RunSettings } from "./run-flags.ts";
import { runJson } from "./run-json.ts";
import { describeRun } from "./run-text.ts";
import { VERSION } from "./version.ts";

export interface Sitting {
  run: Run;
  folder: string;
  slots: readonly AnySlot[];
  simulationLanes?: number;
  /** By default, each trial gets a fresh process. */
  runTrial?: (task: TrialTask, supervision: Supervision, slot: Slot) => Promise<TrialOutcome>;
  places: Places;
  timeoutMs: number;
  json: boolean;
}

export function emptyRun(
  { engines, workloads }: Pick<Run, "engines" | "workloads">,
  settings: Pick<RunSettings, "command" | "seed">,
  places: Places,
): Run {
  const machine = describeMachine(places.existingDataDir);
  const usesRealDisk = workloads.some(({ device }) => device.simulation === null);
  return {
    formatVersion: FORMAT_VERSION,
    loglabVersion: VERSION,
    startedAt: new Date().toISOString(),
    status: "running",
    command: settings.command,
    commit: currentCommit(),
    seed: settings.seed,
    machine,
    engines,
    workloads,
    sweep: null,
    trials: [],
    warnings: usesRealDisk ? machineWarnings(machine) : [],
  };
}

/** Runs the trials, draws the report, prints the results, and returns the exit code. */
export async function conduct(sitting: Sitting): Promise<number> {
  const { run, folder, json } = sitting;
  await runTrials(sitting);
  await present(run, folder, json);
  return exitCodeOf(run);
}

export function runTrials(sitting: Sitting): Promise<void> {
  const { folder, slots, places, timeoutMs, runTrial = superviseTrial } = sitting;
  const signal = interruptionSignal();
  const progress = new Progress(slots);
  const supervisionOf = (slot: AnySlot) => ({
    timeoutMs,
    signal,
    onActivity: (activity: string) => progress.show(slot, activity),
  });
  return withStoresFolder(places.dataDir ?? folder, (storesDir) =>
    executeTrials({
      ...sitting,
      storesDir,
      freeBytes: places.freeBytes,
      signal,
      supervisionOf,
      runTask: (task, slot) => runTrial(task, supervisionOf(slot), slot),
      onTrial: (trial) => progress.finishTrial(trial),
    }),
  ).finally(() => progress.stop());
}

export async function present(run: Run, folder: string, json: boolean): Promise<void> {
  // First, so that a report that cannot be written does not take the tables with it.
  if (!json) console.log(describeRun(run));
  // Loaded late, so that no trial shares the machine with it.
  const { renderReport } = await import("../../report/render.ts");
  const report = saveReport(folder, await renderReport(run));
  console.log(json ? JSON.stringify(runJson(run, folder, report), null, 2) : `Report: ${report}`);
}

export function exitCodeOf({ status, trials }: Run): number {
  if (trials.some(({ isFinding }) => isFinding)) return EXIT.finding;
  return status === "complete" ? EXIT.done : EXIT.couldNotFinish;
}
