// The program that runs trials, and each of a trial's worker threads. It loads no parser and no
// chart, so that its memory and its compiled code are the engine's.

import { isMainThread, parentPort, workerData } from "node:worker_threads";
import { askRun, serveTask } from "./supervised.ts";
import { phaseResult } from "./tally.ts";
import { attemptTask } from "./trial.ts";
import type { TrialOutcome, TrialTask } from "./trial-task.ts";
import { runWorkerShare, runWorkers, type WorkerTask } from "./workers.ts";

if (isMainThread) {
  await serveTask((task: TrialTask | { isPooled: true }) =>
    "isPooled" in task ? servePool() : runTask(task, { isWarm: false }),
  );
} else parentPort!.postMessage(await runWorkerShare(workerData as WorkerTask));

async function runTask(task: TrialTask, history: { isWarm: boolean }): Promise<TrialOutcome> {
  const ended = await (task.workload.workers > 1 ? runWorkers(task) : attemptTask(task, history));
  return ended.status === "ok" ? { status: "ok", phases: ended.tallies.map(phaseResult) } : ended;
}

/** Gives each outcome in exchange for the next task, until it gets none. */
async function servePool(): Promise<null> {
  let outcome: TrialOutcome | null = null;
  for (let task; (task = askRun(outcome) as TrialTask | null); ) {
    outcome = await runTask(task, { isWarm: outcome !== null });
  }
  return null;
}
