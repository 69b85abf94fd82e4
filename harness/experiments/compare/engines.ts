// `compare BASE HEAD` on two engines: pairs of trials, until the data decides or the budget ends.

import { join } from "node:path";
import { failureOf } from "../../../results/comparison/compare-runs.ts";
import {
  type Change,
  type Comparison,
  conclude,
  SIDES,
} from "../../../results/comparison/comparison.ts";
import { FIRST_ALARM_PAIRS, FIRST_LOOK_PAIRS } from "../../../results/comparison/decision.ts";
import {
  areOneEngine,
  type ComparedWorkload,
  decodedSides,
  notesOn,
} from "../../../results/comparison/gating.ts";
import { isFarBeyondLimit, judge } from "../../../results/comparison/judge.ts";
import { readingsOf } from "../../../results/comparison/readings.ts";
import type { Run } from "../../../results/run.ts";
import { termsOf } from "../../../report/caveats.ts";
import { InputError } from "../../../workloads/input-error.ts";
import { Random } from "../../../workloads/random.ts";
import { emptyRun, type Pair } from "../experiment.ts";
import { machineWarnings } from "../machine.ts";
import type { PlannedWorkload } from "../plan.ts";
import { taskOf } from "../schedule.ts";
import { runInTurn, runPair } from "./pair.ts";
import {
  type Compared,
  type CompareOptions,
  type CompareWatch,
  type ComparisonPlan,
  conductComparison,
  oneEngine,
  planComparison,
  type Sides,
} from "./plan.ts";
import type { Plant } from "./turn-clock.ts";

interface PairOptions extends CompareOptions {
  /** What to call the plan's two engines. */
  names: Sides;
  isOneEngine: boolean;
  /** What the caller knows of the two sides. */
  notes?: readonly string[];
  /** Goes into the head. */
  plant?: Plant | null;
}

/** How far one workload has come. */
interface Progress {
  workload: PlannedWorkload;
  /** Those in which both sides gave numbers. */
  pairs: number;
  longestPairMs: number;
  isBudgetSpent: boolean;
}

export async function compareEngines(
  options: CompareOptions & Sides,
  watch: CompareWatch,
): Promise<Compared> {
  const [base, head] = [engineNamed("BASE", options.base), engineNamed("HEAD", options.head)];
  const engines = [base, { ...head, id: head.id === base.id ? `${head.id}#2` : head.id }];
  const plan = await planComparison(engines, options, 2);
  const names = { base: base.id, head: head.id };
  const isOneEngine = areOneEngine(base.design, head.design);
  const servers = plan.engines.filter(({ server }) => server);
  const notes = termsOf(servers);
  if (servers.length === 1) {
    notes.unshift("Only one side is a server, whose numbers include a network and a client.");
  }
  return compareInPairs(plan, { ...options, names, isOneEngine, notes }, watch);
}

function engineNamed(side: string, text: string) {
  try {
    return oneEngine(text);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    const cause = error.message.replace(`--engine ${text}: `, "");
    throw new InputError(`${side} "${text}" is neither a run folder nor an engine: ${cause}`);
  }
}

/** The plan's two engines are the base and the head. */
export function compareInPairs(
  plan: ComparisonPlan,
  options: PairOptions,
  watch: CompareWatch,
): Promise<Compared> {
  const run = emptyRun(plan, options, plan.places);
  const all = plan.workloads.map(
    (workload): Progress => ({ workload, pairs: 0, longestPairMs: 0, isBudgetSpent: false }),
  );
  const pairs = schedulePairs(run, all, options, watch);
  const experiment = { run, places: plan.places, timeoutMs: options.timeoutMs, slots: [], pairs };
  return conductComparison(experiment, watch, () => comparisonOf(run, all, options, plan.notices));
}

/** It goes on from each `yield` when that pair has ended, and its trials are in `run`. */
function* schedulePairs(
  run: Run,
  all: Progress[],
  options: PairOptions,
  { onProgress }: CompareWatch,
): Generator<Pair> {
  const startedAt = performance.now();
  const random = new Random(options.seed);
  for (;;) {
    const changes = judge(comparedWorkloads(run, all, options), options.limits, {
      onlyGated: true,
    });
    const next = nextWorkload(all, changes);
    if (next === undefined) return;
    const pairStartedAt = performance.now();
    const isOverBudget = pairStartedAt - startedAt + next.longestPairMs > options.budgetMs;
    if (isOverBudget && !mayOverrun(next, changes)) {
      next.isBudgetSpent = true;
      continue;
    }
    const trialsBefore = run.trials.length;
    yield pairOf(run, next, options.plant ?? null, random);
    const finished = run.trials.slice(trialsBefore).filter(({ status }) => status === "ok");
    if (finished.length < SIDES.length) return;
    const now = performance.now();
    next.pairs++;
    next.longestPairMs = Math.max(next.longestPairMs, now - pairStartedAt);
    const seconds = Math.round((now - startedAt) / 1000);
    onProgress?.(`${next.workload.name}: pair ${next.pairs} ended at ${seconds} s`);
  }
}

/** Of those that more pairs could still decide, the one that has had the fewest. */
function nextWorkload(all: Progress[], changes: Change[]): Progress | undefined {
  const needsMore = ({ workload, pairs, isBudgetSpent }: Progress) => {
    if (pairs === 0) return true;
    if (isBudgetSpent || workload.device.simulation !== null) return false;
    // After a regression the timings decide nothing, but a few pairs give them an interval.
    if (hasRegressed(changes) && pairs >= FIRST_LOOK_PAIRS) return false;
    return openChanges(workload, changes).length > 0;
  };
  return all.filter(needsMore).sort((left, right) => left.pairs - right.pairs)[0];
}

function mayOverrun({ workload, pairs }: Progress, changes: Change[]): boolean {
  // The counts come from the first pair.
  if (pairs === 0) return true;
  if (pairs >= FIRST_ALARM_PAIRS || hasRegressed(changes)) return false;
  // Otherwise the slowest heads would get away, by using up the budget before an alarm is possible.
  return openChanges(workload, changes).some(isFarBeyondLimit);
}

function hasRegressed(changes: Change[]): boolean {
  return changes.some(({ verdict }) => verdict === "regressed");
}

/** Undecided for want of pairs, and not for want of a value. */
function openChanges({ name }: PlannedWorkload, changes: Change[]): Change[] {
  return changes.filter(
    ({ workload, verdict, base, head }) =>
      workload === name && verdict === "undecided" && base && head,
  );
}

function pairOf(
  { engines }: Run,
  { workload, pairs }: Progress,
  plant: Plant | null,
  random: Random,
): Pair {
  return {
    slots: engines.map((engine) => ({ workload, engine, number: pairs + 1 })),
    perform(context, supervision) {
      const tasks = SIDES.map((side, at) => ({
        ...taskOf(workload, engines[at]!, { ...context, dir: join(context.dir, side) }),
        takesTurns: workload.device.simulation === null,
        plant: side === "head" ? plant : null,
      }));
      const run = engines.some(({ server }) => server) ? runInTurn : runPair;
      return run(tasks, supervision, random);
    },
  };
}

function comparedWorkloads(
  { engines, trials }: Run,
  all: Progress[],
  { isOneEngine }: PairOptions,
): ComparedWorkload[] {
  return all.map(({ workload: { name, phases }, pairs, isBudgetSpent }) => {
    const paired = trials.filter(({ workload, number }) => workload === name && number <= pairs);
    const [base = [], head = []] = engines.map(({ id }) =>
      paired.filter(({ engine }) => engine === id),
    );
    const sides = {
      base: readingsOf(base),
      head: readingsOf(head),
      decoded: decodedSides(base, head),
      timings: "paired",
    } as const;
    return { workload: name, engine: null, phases, ...sides, isOneEngine, isBudgetSpent };
  });
}

function comparisonOf(
  run: Run,
  all: Progress[],
  options: PairOptions,
  notices: string[],
): Comparison {
  const { names, limits } = options;
  const compared = comparedWorkloads(run, all, options);
  const changes = judge(compared, limits);
  const failures = SIDES.flatMap((side, at) =>
    run.trials
      .filter(({ engine, status }) => engine === run.engines[at]!.id && status === "failed")
      .map((trial) => ({ ...failureOf(side, trial), engine: names[side] })),
  );
  const real = all.filter(({ workload }) => workload.device.simulation === null);
  const pairs = real.length === 0 ? null : real.reduce((sum, each) => sum + each.pairs, 0);
  const warnings = pairs === null ? [] : machineWarnings(run.machine);
  const notes = [
    ...notices,
    ...warnings.map(({ message, advice }) => `${message} ${advice}`),
    ...notesOn(compared, changes, limits),
  ];
  const isFinished = run.status === "complete";
  const comparison = conclude({ ...names, pairs, changes, failures, notes }, { isFinished });
  if (comparison.verdict === "inconclusive" && all.some((each) => each.isBudgetSpent)) {
    comparison.notes.push(
      "The budget ended first. Raise --budget or --fail-over; or, if there were few pairs, shorten the workload with --set records=N.",
    );
  }
  comparison.notes.push(...(options.notes ?? []));
  return comparison;
}
