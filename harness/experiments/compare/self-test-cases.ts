// What the self-test plants, and what the gate is expected to make of it.

import type { Comparison } from "../../../results/comparison/comparison.ts";
import type { Metric } from "../../../results/metrics.ts";
import { shareText } from "../../../workloads/quantity-text.ts";
import type { Plant } from "./turn-clock.ts";

/** Downwards, until one is missed. */
const LADDER = [0.12, 0.1, 0.08, 0.07, 0.06];
/** The targets hold for these sizes and above. Smaller ones are only measured. */
const TARGET_SLOWDOWN = 0.15;
const TARGET_BYTES = 0.06;
const MOST_ALARMS = 1 / 20;
const LEAST_PASSES = 16 / 20;
export const LEAST_CAUGHT = 9 / 10;

export interface Case {
  name: string;
  plant: Plant | null;
  rounds: number;
  isRung: boolean;
}

export interface Score extends Case {
  /** For each round that has ended. `alarm` is one on anything but what was planted. */
  outcomes: ("caught" | "alarm" | "passed" | "inconclusive")[];
  seconds: number[];
  /** What the gate measured in the planted metric. */
  changes: number[];
}

/** Null plants nothing, and the ladder is ever smaller slowdowns. */
export type PlantChoice = Plant | null | "ladder";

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
  const metric = plantedMetric(score.plant);
  const own = comparison.changes.filter((each) => each.metric === metric && each.limit !== null);
  const isCaught = score.plant !== null && own.some(({ verdict }) => verdict === "regressed");
  const { verdict } = comparison;
  const otherwise = verdict === "passed" || verdict === "inconclusive" ? verdict : "alarm";
  score.outcomes.push(isCaught ? "caught" : otherwise);
  score.seconds.push(seconds);
  const change = own.find((each) => each.change)?.change;
  if (change) score.changes.push(change);
}

export function countOf({ outcomes }: Score, wanted: Score["outcomes"][number]): number {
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

function plantedMetric(plant: Plant | null): Metric {
  if (plant?.kind === "sync") return "sync_calls";
  return plant?.kind === "bytes" ? "bytes_written" : "throughput";
}
