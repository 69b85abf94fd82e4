// `--self-test`: compares an engine with itself, with and without a planted regression, and counts
// how often the gate is right.

import { median } from "simple-statistics";
import type { Article, Block } from "../../../report/article.ts";
import { failureSentence, percent } from "../../../report/comparison/wording.ts";
import type { Comparison } from "../../../results/comparison/comparison.ts";
import { MEDIAN_LIMIT } from "../../../results/comparison/gating.ts";
import type { Metric } from "../../../results/metrics.ts";
import type { Machine } from "../../../results/run.ts";
import { InputError } from "../../../workloads/input-error.ts";
import { plural, shareText, timeText } from "../../../workloads/quantity-text.ts";
import { EXEC_PREFIX } from "../../trial/designs.ts";
import { describeMachine } from "../machine.ts";
import type { Plan } from "../plan.ts";
import { compareInPairs } from "./engines.ts";
import { type CompareOptions, type CompareWatch, oneEngine, planComparison } from "./plan.ts";
import type { Plant } from "./turn-clock.ts";

const FORMAT_VERSION = 1;
const DEFAULT_ENGINE = "segmented-log";
/** Downwards, until one is missed. */
const LADDER = [0.14, 0.13, 0.12, 0.11];
/** The targets hold for these sizes and above. Smaller ones are only measured. */
const TARGET_SLOWDOWN = 0.15;
const TARGET_BYTES = 0.06;
const MOST_ALARMS = 1 / 20;
const LEAST_PASSES = 16 / 20;
const LEAST_CAUGHT = 9 / 10;

interface Case {
  name: string;
  plant: Plant | null;
  rounds: number;
  isRung: boolean;
}

interface Score extends Case {
  /** For each round that has ended. `alarm` is one on anything but what was planted. */
  outcomes: ("caught" | "alarm" | "passed" | "inconclusive")[];
  seconds: number[];
  /** What the gate measured in the planted metric. */
  changes: number[];
}

/** Null plants nothing, and the ladder is ever smaller slowdowns. */
export type PlantChoice = Plant | null | "ladder";

interface SelfTestOptions extends Omit<CompareOptions, "out"> {
  plants: readonly PlantChoice[];
  /** Null for as many as each target speaks of. */
  rounds: number | null;
}

/** `--format json` prints exactly this. */
interface SelfTest {
  formatVersion: typeof FORMAT_VERSION;
  engine: string;
  workloads: string[];
  set: string[];
  budgetMs: number;
  limit: number;
  machine: Machine;
  isFinished: boolean;
  cases: ReturnType<typeof resultOf>[];
  smallestSlowdownCaught: number | null;
}

export async function selfTest(
  given: SelfTestOptions,
  { signal, onProgress }: CompareWatch,
): Promise<SelfTest> {
  // What is planted lies outside the engine's code, and identical code gives identical counts.
  const limits = { ...given.limits, named: { instructions: null, ...given.limits.named } };
  const options = { ...given, limits, out: null };
  const cases = casesOf(options.plants, options.rounds);
  const [written = DEFAULT_ENGINE, ...others] = options.engines;
  if (others.length > 0) throw new InputError("--self-test takes one --engine.");
  const engine = oneEngine(written);
  const plan = await planComparison([engine, { ...engine, id: `${engine.id}#2` }], options, 2);
  checkPlantable(cases, plan);

  const scores = cases.map((each): Score => ({ ...each, outcomes: [], seconds: [], changes: [] }));
  const sides = { names: { base: engine.id, head: engine.id }, isOneEngine: true };
  let isFinished = true;
  for (const score of roundsOf(scores)) {
    const round = score.outcomes.length;
    const startedAt = performance.now();
    const own = { ...options, ...sides, plant: score.plant, seed: options.seed + round };
    const { comparison } = await compareInPairs(plan, own, { signal });
    const [failure] = comparison.failures;
    if (failure !== undefined) onProgress?.(failureSentence(failure));
    isFinished = !signal.aborted && failure === undefined;
    if (!isFinished) break;
    const seconds = (performance.now() - startedAt) / 1000;
    addRound(score, comparison, seconds);
    onProgress?.(
      `${score.name}, round ${round + 1} of ${score.rounds}: ${score.outcomes.at(-1)} in ${Math.round(seconds)} s`,
    );
  }
  return {
    formatVersion: FORMAT_VERSION,
    engine: engine.id,
    workloads: plan.workloads.map(({ name }) => name),
    set: options.set,
    budgetMs: options.budgetMs,
    limit: options.limits.general ?? MEDIAN_LIMIT,
    machine: describeMachine(plan.places.existingDataDir),
    isFinished,
    cases: scores.filter(({ outcomes }) => outcomes.length > 0).map(resultOf),
    smallestSlowdownCaught: smallestCaught(scores),
  };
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

function checkPlantable(cases: Case[], { engines: [engine], workloads }: Plan): void {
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

function resultOf(score: Score) {
  return {
    name: score.name,
    target: targetOf(score)?.text ?? null,
    isMet: targetOf(score)?.isMet ?? null,
    rounds: score.outcomes.length,
    caught: countOf(score, "caught"),
    falseAlarms: countOf(score, "alarm"),
    passed: countOf(score, "passed"),
    inconclusive: countOf(score, "inconclusive"),
    medianChange: score.changes.length === 0 ? null : median(score.changes),
    medianSeconds: median(score.seconds),
    longestSeconds: Math.max(...score.seconds),
  };
}

/** `rounds` is null for as many as each target speaks of. */
export function casesOf(plants: readonly PlantChoice[], rounds: number | null): Case[] {
  const caseOf = (plant: Plant | null, isRung = false): Case => ({
    name: nameOf(plant),
    plant,
    rounds: rounds ?? (plant === null ? 20 : 10),
    isRung,
  });
  return plants.flatMap((plant) =>
    plant === "ladder"
      ? LADDER.map((share) => caseOf({ kind: "slowdown", share }, true))
      : caseOf(plant),
  );
}

function nameOf(plant: Plant | null): string {
  if (plant === null) return "identical engines";
  if (plant.kind === "sync") return "one extra sync";
  return `${shareText(plant.share)} ${plant.kind === "bytes" ? "more bytes" : "slower"}`;
}

export function addRound(score: Score, comparison: Comparison, seconds: number): void {
  const metrics = plantedMetrics(score.plant);
  const own = comparison.changes.filter(
    (each) => metrics.includes(each.metric) && each.limit !== null,
  );
  const isCaught = score.plant !== null && own.some(({ verdict }) => verdict === "regressed");
  const { verdict } = comparison;
  const otherwise = verdict === "passed" || verdict === "inconclusive" ? verdict : "alarm";
  score.outcomes.push(isCaught ? "caught" : otherwise);
  score.seconds.push(seconds);
  const moved = own.filter((each) => each.change);
  const change = (moved.find(({ verdict }) => verdict === "regressed") ?? moved[0])?.change;
  if (change) score.changes.push(change);
}

function countOf({ outcomes }: Score, wanted: Score["outcomes"][number]): number {
  return outcomes.filter((outcome) => outcome === wanted).length;
}

/** Null for a case that has none. */
export function targetOf(score: Score): { text: string; isMet: boolean } | null {
  const { plant, outcomes } = score;
  const shareOf = (outcome: Score["outcomes"][number]) => countOf(score, outcome) / outcomes.length;
  if (plant === null) {
    const isMet = shareOf("alarm") <= MOST_ALARMS && shareOf("passed") >= LEAST_PASSES;
    return { text: "of 20: at most 1 alarm, 16 pass", isMet };
  }
  if (plant.kind === "slowdown") {
    if (plant.share < TARGET_SLOWDOWN) return null;
    return { text: "caught 9 times in 10", isMet: shareOf("caught") >= LEAST_CAUGHT };
  }
  if (plant.kind === "bytes" && plant.share < TARGET_BYTES) return null;
  return { text: "caught every time", isMet: shareOf("caught") === 1 };
}

/** The least that was caught 9 times in 10, over all its rounds, as was every larger one. */
export function smallestCaught(scores: readonly Score[]): number | null {
  const slowdowns = scores
    .flatMap((score) => (score.plant?.kind === "slowdown" ? { ...score, ...score.plant } : []))
    .sort((left, right) => right.share - left.share);
  const missed = slowdowns.findIndex(
    (each) => countOf(each, "caught") < each.rounds * LEAST_CAUGHT,
  );
  return slowdowns.slice(0, missed < 0 ? undefined : missed).at(-1)?.share ?? null;
}

function plantedMetrics(plant: Plant | null): Metric[] {
  if (plant?.kind === "sync") return ["sync_calls"];
  return plant?.kind === "bytes" ? ["bytes_written"] : ["latency_p50", "throughput"];
}

export function selfTestArticle(result: SelfTest): Pick<Article, "title" | "opening"> {
  const { engine, workloads, set, limit, budgetMs, machine, smallestSlowdownCaught } = result;
  const rows = result.cases.map((each) => {
    const cells = [
      each.target ?? "",
      each.isMet === null ? "" : each.isMet ? "met" : "missed",
      ...[each.rounds, each.caught + each.falseAlarms, each.passed, each.inconclusive].map(String),
      each.medianChange === null ? "" : percent(each.medianChange),
      ...[each.medianSeconds, each.longestSeconds].map((seconds) => `${Math.round(seconds)} s`),
    ];
    return { head: each.name, cells: cells.map((text) => ({ text })) };
  });
  const counts = ["rounds", "alarms", "passed", "inconclusive"];
  const columns = ["target", "", ...counts, "change seen", "median time", "longest"];
  const text =
    `For ${engine} on ${[...workloads, ...set].join(", ")}, with a limit of ${shareText(limit)} and a budget of ${timeText(budgetMs)}. ` +
    `${machine.cpu}, ${plural(machine.cores, "core")}, ${machine.fileSystem}, Node ${machine.node}.`;
  const closing = [
    smallestSlowdownCaught !== null &&
      `The smallest slowdown caught 9 times in 10: ${shareText(smallestSlowdownCaught)}.`,
    !result.isFinished && "It was stopped early; these are the rounds that had ended.",
  ].filter((line) => line !== false);
  const opening: Block[] = [
    { kind: "paragraph", text },
    { kind: "table", corner: "planted", columns, groups: [{ rows }] },
    ...closing.map((line): Block => ({ kind: "paragraph", text: line })),
  ];
  return { title: "self-test of the gate", opening };
}
