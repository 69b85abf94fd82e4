// Runs pairs of processes until the data decides or the budget ends.

import { join } from "node:path";
import {
  type Change,
  type Comparison,
  conclude,
  type Failure,
} from "../../../results/comparison/comparison.ts";
import { FIRST_ALARM_PAIRS, FIRST_LOOK_PAIRS } from "../../../results/comparison/decision.ts";
import { type Matchup, notesOn } from "../../../results/comparison/gating.ts";
import { isFarBeyondLimit, judge } from "../../../results/comparison/judge.ts";
import { readingsOf } from "../../../results/comparison/readings.ts";
import type { PhaseResult } from "../../../results/run.ts";
import { Random } from "../../../workloads/random.ts";
import { withStoresFolder } from "../../trial/stores-folder.ts";
import { describeMachine, machineWarnings } from "../machine.ts";
import type { PlannedWorkload } from "../plan.ts";
import type { CompareSettings } from "./compare-flags.ts";
import { type Contest, sideTask } from "./contest.ts";
import { runPair } from "./pair.ts";
import type { Plant } from "./turn-clock.ts";

const SIDES = ["base", "head"] as const;

export interface Watch {
  signal: AbortSignal;
  onProgress: (line: string) => void;
}

interface Gate extends Watch, Pick<CompareSettings, "limits" | "budgetMs" | "seed" | "timeoutMs"> {
  /** Its two engines are the base and the head. */
  contest: Contest;
  names: Pick<Comparison, "base" | "head">;
  isOneEngine: boolean;
  /** Goes into the head. */
  plant?: Plant | null;
}

/** One workload's pairs so far. */
interface Race {
  workload: PlannedWorkload;
  /** By side, then by pair. */
  trials: PhaseResult[][][];
  pairs: number;
  longestPairMs: number;
  isBudgetSpent: boolean;
}

export async function runGate(gate: Gate): Promise<Comparison> {
  const { contest, limits, signal } = gate;
  const races = contest.workloads.map(
    (workload): Race => ({
      workload,
      trials: [[], []],
      pairs: 0,
      longestPairMs: 0,
      isBudgetSpent: false,
    }),
  );
  const failures = await withStoresFolder(contest.dataDir, (dir) => runRaces(gate, races, dir));
  const matchups = matchupsOf(gate, races);
  const changes = judge(matchups, limits);
  const paired = races.filter(({ workload }) => workload.device.simulation === null);
  const pairs = paired.length === 0 ? null : paired.reduce((sum, race) => sum + race.pairs, 0);
  const warnings = pairs === null ? [] : machineWarnings(describeMachine(contest.dataDir));
  const notes = [
    ...contest.notices,
    ...warnings.map(({ message, advice }) => `${message} ${advice}`),
    ...notesOn(matchups, changes, limits),
  ];
  const isFinished = !signal.aborted && failures.length === 0;
  const comparison = conclude({ ...gate.names, pairs, changes, failures, notes }, { isFinished });
  if (comparison.verdict === "inconclusive" && races.some((race) => race.isBudgetSpent)) {
    comparison.notes.push(
      "The budget ended first. Raise --budget or --fail-over; or, if there were few pairs, shorten the workload with --set records=N.",
    );
  }
  return comparison;
}

async function runRaces(gate: Gate, races: Race[], storesDir: string): Promise<Failure[]> {
  const startedAt = performance.now();
  const random = new Random(gate.seed);
  for (;;) {
    const changes = judge(matchupsOf(gate, races), gate.limits, { onlyGated: true });
    const race = nextRace(races, changes);
    if (race === undefined || gate.signal.aborted) return [];
    const pairStartedAt = performance.now();
    const isOverBudget = pairStartedAt - startedAt + race.longestPairMs > gate.budgetMs;
    if (isOverBudget && !mayOverrun(race, changes)) {
      race.isBudgetSpent = true;
      continue;
    }
    const failures = await addPair(gate, race, storesDir, random);
    if (failures.length > 0 || gate.signal.aborted) return failures;
    const now = performance.now();
    race.longestPairMs = Math.max(race.longestPairMs, now - pairStartedAt);
    const seconds = Math.round((now - startedAt) / 1000);
    gate.onProgress(`${race.workload.name}: pair ${race.pairs} ended at ${seconds} s`);
  }
}

/** Of those that more pairs could still decide, the one that has had the fewest. */
function nextRace(races: Race[], changes: Change[]): Race | undefined {
  const needsMore = (race: Race) => {
    const { workload, pairs, isBudgetSpent } = race;
    if (pairs === 0) return true;
    if (isBudgetSpent || workload.device.simulation !== null) return false;
    // After a regression the timings decide nothing, but a few pairs give them an interval.
    if (hasRegressed(changes) && pairs >= FIRST_LOOK_PAIRS) return false;
    return openChanges(race, changes).length > 0;
  };
  return races.filter(needsMore).sort((left, right) => left.pairs - right.pairs)[0];
}

function mayOverrun(race: Race, changes: Change[]): boolean {
  // The counts come from the first pair.
  if (race.pairs === 0) return true;
  if (race.pairs >= FIRST_ALARM_PAIRS || hasRegressed(changes)) return false;
  // Otherwise the slowest heads would get away, by using up the budget before an alarm is possible.
  return openChanges(race, changes).some(isFarBeyondLimit);
}

function hasRegressed(changes: Change[]): boolean {
  return changes.some(({ verdict }) => verdict === "regressed");
}

/** Undecided for want of pairs, and not for want of a value. */
function openChanges(race: Race, changes: Change[]): Change[] {
  return changes.filter(
    ({ workload, verdict, base, head }) =>
      workload === race.workload.name && verdict === "undecided" && base && head,
  );
}

async function addPair(gate: Gate, race: Race, storesDir: string, random: Random) {
  const { contest, seed, timeoutMs, signal, plant = null } = gate;
  const tasks = SIDES.map((side, at) => {
    const site = { seed, dir: join(storesDir, side), freeBytes: contest.freeBytes };
    const task = sideTask(race.workload, contest.engines[at]!, site);
    return { ...task, plant: side === "head" ? plant : null };
  });
  const outcomes = await runPair(tasks, { timeoutMs, signal, onActivity() {} }, random);
  const finished = outcomes.flatMap((outcome) =>
    outcome?.status === "ok" ? [outcome.phases] : [],
  );
  if (finished.length === SIDES.length) {
    finished.forEach((phases, at) => race.trials[at]!.push(phases));
    race.pairs++;
  }
  return SIDES.flatMap((side, at): Failure[] => {
    const outcome = outcomes[at];
    if (outcome?.status !== "failed") return [];
    const place = { side, workload: race.workload.name, engine: gate.names[side] };
    return [{ ...place, reason: outcome.reason, isWrongAnswer: outcome.isFinding }];
  });
}

function matchupsOf({ isOneEngine }: Gate, races: Race[]): Matchup[] {
  return races.map(({ workload, trials: [base = [], head = []], isBudgetSpent }) => ({
    workload: workload.name,
    engine: null,
    phases: workload.phases,
    base: readingsOf(base),
    head: readingsOf(head),
    timings: "paired",
    isOneEngine,
    isBudgetSpent,
  }));
}
