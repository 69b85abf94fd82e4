// The program that verifies one engine.

import { InputError } from "../../workloads/input-error.ts";
import { findDesign } from "../trial/designs.ts";
import { awaitBackgroundWork, sendToRun, serveTask } from "../trial/supervised.ts";
import type { EngineReport, Options, Progress, VerifyPlan } from "./findings.ts";
import { verifyEngine } from "./search/verify-engine.ts";

export interface EngineTask {
  design: string;
  options: Options;
  plan: VerifyPlan;
}

export type EngineOutcome = { finished: EngineReport } | { badInput: string };

const QUIET_MS = 200;
let lastSentAt = 0;

await serveTask<EngineTask, EngineOutcome>(async ({ design, options, plan }) => {
  // Starting this process was part of the time.
  if (plan.budget.kind === "time") plan.budget.milliseconds -= performance.now();
  try {
    const finished = await verifyEngine(findDesign(design)!, options, plan, onProgress);
    await awaitBackgroundWork();
    return { finished };
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return { badInput: error.message };
  }
});

function onProgress(progress: Progress, isNews: boolean): void {
  if (!isNews && performance.now() - lastSentAt < QUIET_MS) return;
  sendToRun({ progress });
  lastSentAt = performance.now();
}
