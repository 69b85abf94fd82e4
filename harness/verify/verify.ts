import { availableParallelism, tmpdir } from "node:os";
import { fileURLToPath } from "node:url";
import { serialize } from "node:v8";
import { ENGINES } from "../../engines/registry.ts";
import { InputError } from "../../workloads/input-error.ts";
import { countText } from "../../workloads/quantity-text.ts";
import { EXIT } from "../cli/exit-codes.ts";
import { shellCommand } from "../../results/format.ts";
import { interruptionSignal } from "../cli/present.ts";
import { escapeText } from "../../results/format.ts";
import { EXEC_PREFIX, findDesign } from "../trial/designs.ts";
import { type EngineChoice, parseEngineChoices } from "../trial/engine-choice.ts";
import { withStoresFolder } from "../trial/stores-folder.ts";
import { runChild } from "../trial/supervise.ts";
import { describeResults, type EngineResult } from "./article.ts";
import {
  DEFAULT_TIMEOUT_MS,
  readVerifyFlags,
  type VerifyFlags,
  type VerifySettings,
} from "./command/verify-flags.ts";
import {
  emptyReport,
  type EngineReport,
  type Finding,
  type Options,
  type VerifyPlan,
} from "./findings.ts";
import type { Progress } from "./search/verify-engine.ts";

/** More than the cores, so that none idles while the slowest engine finishes. */
const MOST_AT_ONCE = Math.max(4, 2 * availableParallelism());
/** The pauses between lines of progress double, from the first to the longest. */
const FIRST_PAUSE_MS = 2000;
const LONGEST_PAUSE_MS = 30_000;

/** Returns the exit code. */
export async function verifyCommand(flags: VerifyFlags): Promise<number> {
  const settings = readVerifyFlags(flags);
  const choices = parseEngineChoices(flags.engine ?? ENGINES.map(({ name }) => name));
  const baseline = choices.find(({ design }) => findDesign(design) === null);
  if (baseline !== undefined) {
    throw new InputError(
      `--engine ${baseline.id}: a baseline keeps no promises, so there is nothing to verify.`,
    );
  }

  const interruption = interruptionSignal();
  const outcomes = await withStoresFolder(settings.dataDir ?? tmpdir(), (scratchDir) => {
    console.error(
      escapeText(`Verifying ${choices.map(({ id }) => id).join(", ")} with seed ${settings.seed}`),
    );
    return verifyAll(choices, settings, scratchDir, interruption);
  });

  const results = choices.map((choice) => resultOf(choice, outcomes.get(choice)!, settings));
  const refused = results.find(({ status }) => status === "bad-input");
  if (refused !== undefined) {
    const lines = `--engine ${refused.engine}: ${refused.reason}`.split("\n");
    throw new InputError(lines.map(escapeText).join("\n"));
  }
  const passed = results.every(({ status }) => status === "passed");
  const { seed, checks } = settings;
  console.log(
    flags.json
      ? JSON.stringify({ passed, seed, checks, engines: results }, null, 2)
      : describeResults(results, checks),
  );
  if (results.some(({ status }) => status === "failed")) return EXIT.finding;
  return passed ? EXIT.done : EXIT.couldNotFinish;
}

/** In lanes that run side by side. The engines of one lane share its time. */
async function verifyAll(
  choices: readonly EngineChoice[],
  { seed, checks, budget, timeoutMs }: VerifySettings,
  scratchDir: string,
  interruption: AbortSignal,
): Promise<Map<EngineChoice, Outcome>> {
  const outcomes = new Map<EngineChoice, Outcome>();
  const refusal = new AbortController();
  const signal = AbortSignal.any([interruption, refusal.signal]);
  const runLane = async (lane: number) => {
    const own = choices.filter((_, index) => index % MOST_AT_ONCE === lane);
    for (const [index, choice] of own.entries()) {
      const share =
        budget.kind === "time"
          ? {
              ...budget,
              milliseconds: (budget.milliseconds - performance.now()) / (own.length - index),
            }
          : budget;
      const outcome = await superviseEngine(
        {
          design: choice.design,
          options: choice.options,
          plan: { seed, checks, budget: share, scratchDir },
        },
        { timeoutMs, signal, onProgress: progressPrinter(choice.id) },
      );
      outcomes.set(choice, outcome);
      if (outcome.status === "bad-input") refusal.abort();
    }
  };
  await Promise.all(Array.from({ length: MOST_AT_ONCE }, (_, lane) => runLane(lane)));
  return outcomes;
}

function progressPrinter(engine: string): (report: EngineReport) => void {
  let printedAt = performance.now();
  let pauseMs = FIRST_PAUSE_MS;
  return ({ counts, failures }) => {
    if (performance.now() - printedAt < pauseMs) return;
    pauseMs = Math.min(LONGEST_PAUSE_MS, 2 * pauseMs);
    printedAt = performance.now();
    const figures = {
      operations: counts.operations,
      "crash states": counts.crashStates,
      "failed calls": counts.faults,
      "bit flips": counts.bitFlips,
      kills: counts.kills,
      failures: failures.length,
    };
    const done = Object.entries(figures).flatMap(([name, count]) =>
      count === 0 ? [] : `${name} ${countText(count)}`,
    );
    console.error(escapeText(`${engine}: ${done.join("; ") || "in the named cases"}`));
  };
}

function resultOf(
  choice: EngineChoice,
  outcome: Outcome,
  { seed, dataDir, timeoutMs }: VerifySettings,
): EngineResult {
  const repeatable = (finding: Finding) => ({
    ...finding,
    command: shellCommand([
      ...["loglab", "verify", "--engine", spelling(choice), "--seed", String(seed)],
      ...["--only", finding.check, "--round", String(finding.round)],
      ...(dataDir === null ? [] : ["--data-dir", dataDir]),
      ...(timeoutMs === DEFAULT_TIMEOUT_MS ? [] : ["--timeout", `${timeoutMs / 1000}s`]),
    ]),
  });
  return {
    engine: choice.id,
    ...outcome,
    failures: outcome.failures.map(repeatable),
    advice: outcome.advice.map(repeatable),
  };
}

/** A choice's id may be a label, which names nothing in another command. */
function spelling({ design, options }: EngineChoice): string {
  const settings = Object.entries(options).map(([name, value]) => `${name}=${value}`);
  return (design.startsWith(EXEC_PREFIX) ? [...settings, design] : [design, ...settings]).join(":");
}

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

interface Supervision {
  /** An engine that gives no sign of life for this long has hung. */
  timeoutMs: number;
  signal: AbortSignal;
  onProgress: (report: EngineReport) => void;
}

const ENGINE_PROGRAM = fileURLToPath(new URL("./engine-process.js", import.meta.url));
/** Nearly all that a check allocates dies within a few recoveries, and a larger nursery lets it. */
const NODE_FLAGS = ["--min-semi-space-size=16", "--v8-pool-size=1"];

/** Verifies an engine in a fresh process. However that ends, the process is gone on return. */
async function superviseEngine(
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
