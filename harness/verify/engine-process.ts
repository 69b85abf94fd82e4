// The program that verifies one engine, so that one that hangs or exits takes nothing else with it.

import { buffer } from "node:stream/consumers";
import { deserialize } from "node:v8";
import { InputError } from "../../workloads/input-error.ts";
import { findDesign } from "../trial/designs.ts";
import { awaitBackgroundWork, sendToRun } from "../trial/supervised.ts";
import type { EngineOutcome, EngineTask } from "./verify.ts";
import { type Progress, verifyEngine } from "./search/verify-engine.ts";

const QUIET_MS = 200;

const { design, options, plan, spawnedAt } = deserialize(await buffer(process.stdin)) as EngineTask;
let lastSentAt = 0;
// Starting this process was part of the time.
if (plan.budget.kind === "time") plan.budget.milliseconds -= Date.now() - spawnedAt;

try {
  const finished = await verifyEngine(findDesign(design)!, options, plan, onProgress);
  await awaitBackgroundWork();
  sendToRun<EngineOutcome>({ outcome: { finished } });
} catch (error) {
  if (!(error instanceof InputError)) throw error;
  sendToRun<EngineOutcome>({ outcome: { badInput: error.message } });
}
// An engine may have left timers or handles behind.
process.exit(0);

function onProgress(progress: Progress, isNews: boolean): void {
  if (!isNews && performance.now() - lastSentAt < QUIET_MS) return;
  sendToRun({ progress });
  lastSentAt = performance.now();
}
