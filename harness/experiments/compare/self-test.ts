// `--self-test`: compares an engine with itself, with and without a planted regression, and counts
// how often the gate is right.

import { InputError } from "../../../workloads/input-error.ts";
import { parseCount } from "../../../workloads/quantity-text.ts";
import { EXIT } from "../../cli/exit-codes.ts";
import { number } from "../../cli/flag-values.ts";
import { EXEC_PREFIX } from "../../trial/designs.ts";
import { describeMachine } from "../machine.ts";
import { type CompareFlags, type CompareSettings, readCompareFlags } from "./compare-flags.ts";
import { type Contest, oneEngine, planContest } from "./contest.ts";
import { runGate, type Watch } from "./gate.ts";
import { failureSentence } from "./output/wording.ts";
import {
  addRound,
  type Case,
  countOf,
  LEAST_CAUGHT,
  parseCases,
  type Score,
} from "./self-test-cases.ts";
import { renderSelfTest, selfTestResult } from "./self-test/self-test-result.ts";

const DEFAULT_ENGINE = "segmented-log";
const MOST_ROUNDS = 1000;

/** Returns the exit code. */
export async function selfTestCommand(
  flags: CompareFlags,
  { signal, onProgress }: Watch,
): Promise<number> {
  const settings = readCompareFlags(flags);
  const cases = parseCases(
    flags.plant,
    number("--rounds", flags.rounds, parseCount, 1, MOST_ROUNDS),
  );
  const { format } = settings;
  if (format === "junit") throw new InputError("--self-test prints a table, markdown or json.");
  const [written = DEFAULT_ENGINE, ...others] = settings.engines;
  if (others.length > 0) throw new InputError("--self-test takes one --engine.");
  const engine = oneEngine(written);
  const contest = await planContest([engine, { ...engine, id: `${engine.id}#2` }], settings, 2);
  checkPlantable(cases, contest);

  const scores = cases.map((each): Score => ({ ...each, outcomes: [], seconds: [], changes: [] }));
  const names = { base: engine.id, head: engine.id };
  let failure: string | null = null;
  for (const score of roundsOf(scores)) {
    const round = score.outcomes.length;
    const startedAt = performance.now();
    const comparison = await runGate({
      ...settings,
      contest,
      names,
      isOneEngine: true,
      plant: score.plant,
      seed: settings.seed + round,
      signal,
      onProgress() {},
    });
    if (comparison.failures.length > 0) failure = failureSentence(comparison.failures[0]!);
    if (signal.aborted || failure !== null) break;
    const seconds = (performance.now() - startedAt) / 1000;
    addRound(score, comparison, seconds);
    onProgress(
      `${score.name}, round ${round + 1} of ${score.rounds}: ${score.outcomes.at(-1)} in ${Math.round(seconds)} s`,
    );
  }
  if (failure !== null) onProgress(failure);
  const isFinished = !signal.aborted && failure === null;
  const result = selfTestResult(scores, { ...circumstances(contest, settings), isFinished });
  console.log(renderSelfTest(result, format));
  if (!isFinished) return EXIT.couldNotFinish;
  return result.cases.some(({ isMet }) => isMet === false) ? EXIT.finding : EXIT.done;
}

/** The cases take turns, so that Ctrl-C leaves some rounds of each. The ladder is slow, and comes last. */
function* roundsOf(scores: Score[]): Generator<Score> {
  const isOpen = ({ outcomes, rounds }: Score) => outcomes.length < rounds;
  const main = scores.filter(({ isRung }) => !isRung);
  while (main.some(isOpen)) yield* main.filter(isOpen);
  for (const rung of scores.filter(({ isRung }) => isRung)) {
    while (isOpen(rung)) {
      yield rung;
      const missed = rung.outcomes.length - countOf(rung, "caught");
      if (rung.rounds - missed < rung.rounds * LEAST_CAUGHT) return;
    }
  }
}

function checkPlantable(cases: Case[], { engines: [engine], workloads }: Contest): void {
  const kinds = cases.flatMap(({ plant }) => plant?.kind ?? []);
  if (kinds.length > 0 && workloads.some(({ workers }) => workers > 1)) {
    throw new InputError("--self-test can plant nothing in a workload with several workers.");
  }
  if (kinds.includes("slowdown") && workloads.some(({ device }) => device.simulation !== null)) {
    throw new InputError(
      "A simulated device's clock does not see a planted slowdown. Leave out --device, or give --plant none,sync,bytes=6%.",
    );
  }
  const hasCounts = engine!.usesDisk || engine!.design.startsWith(EXEC_PREFIX);
  if (!hasCounts && kinds.some((kind) => kind !== "slowdown")) {
    throw new InputError(
      `${engine!.id} has no exact counts to plant a sync or bytes in. Give --plant none,15%,ladder.`,
    );
  }
}

function circumstances({ engines, workloads, dataDir }: Contest, settings: CompareSettings) {
  return {
    engine: engines[0]!.id,
    workloads: workloads.map(({ name }) => name),
    set: settings.set,
    budgetMs: settings.budgetMs,
    limit: settings.limits.general,
    machine: describeMachine(dataDir),
  };
}
