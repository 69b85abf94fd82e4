import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { Worker } from "node:worker_threads";
import { messageOf } from "../../../engines/errors.ts";
import { shareOf } from "../../../workloads/shares.ts";
import type { PhaseTally } from "../phases/tally.ts";
import { describeExit } from "../supervised.ts";
import type { TallyOutcome, TrialTask } from "../trial-task.ts";
import { barrierMemory } from "./barrier.ts";
import { mergeTallies } from "./merge-tallies.ts";

const WORKER_PROGRAM = new URL("./worker-thread.js", import.meta.url);

export interface WorkerTask {
  task: TrialTask;
  workers: number;
  barrier: SharedArrayBuffer;
}

/** Gives each worker thread its share of the partitions, and an engine of its own. */
export async function runWorkers(task: TrialTask): Promise<TallyOutcome> {
  const { workers } = task.workload;
  const barrier = barrierMemory();
  const outcomes = Array.from({ length: workers }, (_, worker) =>
    runWorker(`worker ${worker + 1} of ${workers}`, {
      task: taskFor(task, worker),
      workers,
      barrier,
    }),
  );
  // After a failure the others wait at the barrier for ever, so the first one ends the trial.
  const failures = outcomes.map(async (pending) => {
    const outcome = await pending;
    return outcome.status === "ok" ? new Promise<never>(() => {}) : outcome;
  });
  const ended = await Promise.race([...failures, Promise.all(outcomes)]);
  if (!Array.isArray(ended)) return ended;
  const byWorker: PhaseTally[][] = [];
  for (const outcome of ended) {
    if (outcome.status !== "ok") return outcome;
    byWorker.push(outcome.tallies);
  }
  const tallies = byWorker[0]!.map((_, phase) => mergeTallies(byWorker.map((own) => own[phase]!)));
  return { status: "ok", tallies };
}

/** Node delivers a thread's messages before its exit, so an exit counts only if none came. */
function runWorker(name: string, workerData: WorkerTask): Promise<TallyOutcome> {
  return new Promise((resolve) => {
    const fail = (problem: string) =>
      resolve({ status: "failed", reason: `${name} ${problem}`, isFinding: false });
    new Worker(WORKER_PROGRAM, { workerData })
      .once("message", resolve)
      .once("error", (error) =>
        fail(`ended with an error that nothing handled: ${messageOf(error)}`),
      )
      .once("exit", (code) => fail(describeExit(code)));
  });
}

function taskFor(task: TrialTask, worker: number): TrialTask {
  const dir = join(task.dir, `worker-${worker}`);
  mkdirSync(dir);
  return { ...task, dir, workload: shareOf(task.workload, worker), seed: task.seed + worker };
}
