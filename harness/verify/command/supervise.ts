import { fileURLToPath } from "node:url";
import { serialize } from "node:v8";
import { runChild } from "../../trial/supervise.ts";
import { type EngineReport, emptyReport, type Options, type VerifyPlan } from "./report.ts";
import type { Progress } from "./verify-engine.ts";

export interface EngineTask {
  design: string;
  options: Options;
  plan: VerifyPlan;
  spawnedAt: number;
}

export type EngineOutcome = { finished: EngineReport } | { badInput: string };

export interface Outcome extends EngineReport {
  status: "passed" | "failed" | "nothing-tried" | "interrupted" | "bad-input" | "could-not-start";
  /** Why it did not start. */
  reason: string | null;
}

export interface Supervision {
  /** An engine that gives no sign of life for this long has hung. */
  timeoutMs: number;
  signal: AbortSignal;
  onProgress: (report: EngineReport) => void;
}

const ENGINE_PROGRAM = fileURLToPath(new URL("./engine-process.js", import.meta.url));
/** Nearly all that a check allocates dies within a few recoveries, and a larger nursery lets it. */
const NODE_FLAGS = ["--min-semi-space-size=16", "--v8-pool-size=1"];

/** Verifies an engine in a fresh process. However that ends, the process is gone on return. */
export async function superviseEngine(
  task: Omit<EngineTask, "spawnedAt">,
  { timeoutMs, signal, onProgress }: Supervision,
): Promise<Outcome> {
  const report = emptyReport();
  let last: Progress = { report, doing: null };
  const { outcome, problem } = await runChild<EngineOutcome, Progress>(
    [...NODE_FLAGS, ENGINE_PROGRAM],
    serialize({ ...task, spawnedAt: Date.now() }),
    {
      timeoutMs,
      signal,
      hasUntimedStart: true,
      onProgress: (progress) => onProgress((last = progress).report),
    },
  );
  if (outcome !== null) {
    if ("finished" in outcome) return outcomeOfFinished(outcome.finished);
    return { ...report, status: "bad-input", reason: outcome.badInput };
  }
  if (signal.aborted) return outcomeOf(last.report, "interrupted");
  if (last.doing === null) return { ...report, status: "could-not-start", reason: problem };
  last.report.failures.push({
    ...last.doing,
    operations: [],
    originalOperationCount: 0,
    fault: null,
    problem,
    stack: null,
  });
  return outcomeOf(last.report, "failed");
}

function outcomeOfFinished(report: EngineReport): Outcome {
  const hasTried = Object.values(report.counts).some((count) => count > 0);
  return outcomeOf(report, hasTried ? "passed" : "nothing-tried");
}

function outcomeOf(report: EngineReport, unlessFailed: Outcome["status"]): Outcome {
  return { ...report, status: report.failures.length > 0 ? "failed" : unlessFailed, reason: null };
}
