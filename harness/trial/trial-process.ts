// The program that runs one trial. It loads no parser and no chart, so that its memory and its
// compiled code are the engine's.

import { json } from "node:stream/consumers";
import { attemptTask, outcomeOf } from "./attempt-task.ts";
import { sendToRun } from "./supervised.ts";
import type { TrialTask } from "./trial-task.ts";
import { runWorkers } from "./workers/run-workers.ts";

const task = (await json(process.stdin)) as TrialTask;
const ended = await (task.workload.workers > 1 ? runWorkers(task) : attemptTask(task));
sendToRun({ outcome: outcomeOf(ended) });
// A plug-in's timer, or a worker at a barrier, would keep the process alive.
process.exit();
