// Holds engines to the contract. Each is searched in a process of its own (engine-process.ts), so
// that one that hangs or exits is a finding and not the end of the search.

import { availableParallelism, tmpdir } from "node:os";
import { fileURLToPath } from "node:url";
import { escapeText } from "../../results/format.ts";
import { InputError } from "../../workloads/input-error.ts";
import { findDesign } from "../trial/designs.ts";
import type { EngineChoice } from "../trial/engine-choice.ts";
import { withStoresFolder } from "../trial/stores-folder.ts";
import { runChild } from "../trial/supervise.ts";
import type { EngineOutcome, EngineTask } from "./engine-process.ts";
import {
  type EngineReport,
  type EngineResult,
  emptyReport,
  type Level,
  type Progress,
  type Verification,
  type VerifyPlan,
} from "./findings.ts";

/** A budget of time is for all engines together, and any other for each. */
export interface VerifyOptions extends Omit<VerifyPlan, "scratchDir"> {
  engines: readonly EngineChoice[];
  level: Level;
  /** Where real stores go. Null for the temporary folder. */
  dataDir: string | null;
  /** An engine that gives no sign of life for this long has hung. */
  timeoutMs: number;
}

export interface VerifyWatch {
  /** Ends the search. What was found until then is returned. */
  signal: AbortSignal;
  onStart?: () => void;
  onProgress?: (engine: string, report: EngineReport) => void;
}

const ENGINE_PROGRAM = fileURLToPath(new URL("./engine-process.js", import.meta.url));
/** Nearly all that a check allocates dies within a few recoveries, and a larger nursery lets it. */
const NODE_FLAGS = ["--min-semi-space-size=16", "--v8-pool-size=1"];
/** More than the cores, so that none idles while the slowest engine finishes. */
const LANES = Math.max(4, 2 * availableParallelism());

/** Throws an `InputError` for an engine that is a baseline, or refuses its options. */
export async function verify(options: VerifyOptions, watch: VerifyWatch): Promise<Verification> {
  const { seed, level, checks, dataDir } = options;
  const baseline = options.engines.find(({ design }) => findDesign(design) === null);
  if (baseline !== undefined) {
    throw new InputError(
      `--engine ${baseline.id}: a baseline keeps no promises, so there is nothing to verify.`,
    );
  }
  const server = options.engines.find(({ design }) => findDesign(design)?.kind === "server");
  if (server !== undefined) {
    throw new InputError(
      `--engine ${server.id}: verify crashes and damages a store's files, which it cannot do to a server. Every run checks a server's answers.`,
    );
  }
  const engines = await withStoresFolder(dataDir ?? tmpdir(), (scratchDir) => {
    watch.onStart?.();
    return verifyInLanes(options, scratchDir, watch);
  });
  const refused = engines.find(({ status }) => status === "bad-input");
  if (refused !== undefined) {
    // The reason may be in a plug-in's own words.
    const lines = `--engine ${refused.engine}: ${refused.reason}`.split("\n");
    throw new InputError(lines.map(escapeText).join("\n"));
  }
  const passed = engines.every(({ status }) => status === "passed");
  return { passed, level, seed, checks, engines };
}

/** The lanes run side by side. The engines of one lane share its time. */
async function verifyInLanes(
  { engines, seed, level, checks, budget, timeoutMs }: VerifyOptions,
  scratchDir: string,
  watch: VerifyWatch,
): Promise<EngineResult[]> {
  const startedAt = performance.now();
  const results: EngineResult[] = [];
  const refusal = new AbortController();
  const signal = AbortSignal.any([watch.signal, refusal.signal]);
  const runLane = async (first: number) => {
    for (let index = first; index < engines.length; index += LANES) {
      const share = { ...budget };
      if (share.kind === "time") {
        const leftMs = share.milliseconds - (performance.now() - startedAt);
        share.milliseconds = leftMs / Math.ceil((engines.length - index) / LANES);
      }
      const plan = { seed, level, checks, budget: share, scratchDir };
      const result = await verifyApart(engines[index]!, plan, timeoutMs, { ...watch, signal });
      if (result.status === "bad-input") refusal.abort();
      results[index] = result;
    }
  };
  await Promise.all(Array.from({ length: LANES }, (_, lane) => runLane(lane)));
  return results;
}

/** If the process ends early, its last progress says what was done and which round is to blame. */
async function verifyApart(
  { id: engine, design, options }: EngineChoice,
  plan: VerifyPlan,
  timeoutMs: number,
  { signal, onProgress }: VerifyWatch,
): Promise<EngineResult> {
  let last: Progress = { report: emptyReport(), doing: null };
  const { outcome, problem } = await runChild<EngineOutcome, Progress>(
    [...NODE_FLAGS, ENGINE_PROGRAM],
    JSON.stringify({ design, options, plan } satisfies EngineTask),
    {
      timeoutMs,
      signal,
      hasUntimedStart: true,
      onProgress(progress) {
        last = progress;
        onProgress?.(engine, progress.report);
      },
    },
  );
  const report = outcome !== null && "finished" in outcome ? outcome.finished : last.report;
  const result = (status: EngineResult["status"], reason: string | null = null) => {
    const isDurabilityChecked = report.counts.crashStates > 0 && report.unseen === undefined;
    return { engine, ...report, status, isDurabilityChecked, reason };
  };

  if (outcome !== null && "badInput" in outcome) return result("bad-input", outcome.badInput);
  if (outcome === null && !signal.aborted) {
    if (last.doing === null) return result("could-not-start", problem);
    const untraced = { operations: [], originalOperationCount: 0, fault: null };
    report.failures.push({ ...last.doing, ...untraced, problem, stack: null });
  }
  if (report.failures.length > 0) return result("failed");
  if (outcome === null) return result("interrupted");
  const hasTried = Object.values(report.counts).some((count) => count > 0);
  return result(hasTried ? "passed" : "nothing-tried");
}
