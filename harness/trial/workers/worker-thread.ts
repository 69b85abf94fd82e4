// The program of one worker thread in a trial.

import { parentPort, workerData } from "node:worker_threads";
import { attemptTask } from "../attempt-task.ts";
import { meetAt } from "./barrier.ts";
import type { WorkerTask } from "./run-workers.ts";

const { task, workers, barrier } = workerData as WorkerTask;
parentPort!.postMessage(await attemptTask(task, { workers, meet: () => meetAt(barrier, workers) }));
