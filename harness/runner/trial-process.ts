// The program that runs one trial. It loads no parser and no chart, so that its memory and its
// compiled code are the engine's.

import { json } from "node:stream/consumers";
import { attemptTask } from "./attempt-task.ts";
import { phaseResult } from "./trial/phase-result.ts";
import { sendToRun, type TrialTask } from "./trial-task.ts";
import { runWorkers } from "./workers/run-workers.ts";

const task = (await json(process.stdin)) as TrialTask;
const ended = await (task.workload.workers > 1 ? runWorkers(task) : attemptTask(task));
sendToRun(task.storesDir, {
  outcome: ended.status === "ok" ? { status: "ok", phases: ended.tallies.map(phaseResult) } : ended,
});
// A plug-in's timer, or a worker at a barrier, would keep the process alive.
process.exit();
