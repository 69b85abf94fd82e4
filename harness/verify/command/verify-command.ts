import { availableParallelism, tmpdir } from "node:os";
import { ENGINES } from "../../../engines/registry.ts";
import { InputError } from "../../../workloads/input-error.ts";
import { countText } from "../../../workloads/quantity-text.ts";
import { EXIT } from "../../cli/exit-codes.ts";
import { shellCommand } from "../../cli/flag-values.ts";
import { interruptionSignal } from "../../cli/interruption.ts";
import { EXEC_PREFIX, findDesign } from "../../trial/designs/find-design.ts";
import { escapeText } from "../../experiments/inspect/escape.ts";
import { type EngineChoice, parseEngineChoices } from "../../trial/engine-choice.ts";
import { withStoresFolder } from "../../trial/stores-folder.ts";
import type { EngineReport, Finding } from "./report.ts";
import { type Outcome, superviseEngine } from "./supervise.ts";
import {
  DEFAULT_TIMEOUT_MS,
  readVerifyFlags,
  type VerifyFlags,
  type VerifySettings,
} from "./verify-flags.ts";
import { describeResults, type EngineResult } from "./verify-text.ts";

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
