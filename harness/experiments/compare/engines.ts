// `compare BASE HEAD` on two engines: observed passes, and then pairs of trials, until the data decides or the budget ends.

import { join } from "node:path";
import { failureOf } from "../../../results/comparison/compare-runs.ts";
import {
  type Change,
  type Comparison,
  conclude,
  SIDES,
} from "../../../results/comparison/comparison.ts";
import {
  FIRST_ALARM_PAIRS,
  FIRST_LOOK_PAIRS,
  isLook,
} from "../../../results/comparison/decision.ts";
import {
  areOneEngine,
  type ComparedWorkload,
  decodedSides,
  isWanted,
  notesOn,
} from "../../../results/comparison/gating.ts";
import { isBeyondLimit, judge } from "../../../results/comparison/judge.ts";
import { readingsOf } from "../../../results/comparison/readings.ts";
import { isBlind, uncheckedIn } from "../../../results/comparison/unchecked.ts";
import type { Run } from "../../../results/run.ts";
import { termsOf } from "../../../report/caveats.ts";
import { InputError } from "../../../workloads/input-error.ts";
import { Random } from "../../../workloads/random.ts";
import { WRITE_METRICS } from "../../trial/observers/write-counts.ts";
import type { Supervision } from "../../trial/supervise.ts";
import type { TrialOutcome } from "../../trial/trial-task.ts";
import { emptyRun, type Keep } from "../experiment.ts";
import { machineWarnings } from "../machine.ts";
import type { PlannedWorkload } from "../plan.ts";
import { taskOf, type TrialContext } from "../schedule.ts";
import { withObserved } from "./observe.ts";
import { ObservedSides } from "./observed-sides.ts";
import { LiveSides } from "./pair.ts";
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
import type { Plant, SideTask } from "./turn-clock.ts";

/** Of the budget. The rest is kept for the timings. */
const INSTRUCTIONS_SHARE = 0.6;
/** Noise so seldom goes this far past a limit that waiting on it adds next to nothing to the risks. */
const FAR_BEYOND = 1.5;

interface PairOptions extends CompareOptions {
  /** What to call the plan's two engines. */
  names: Sides & Pick<Comparison, "commit">;
  isOneEngine: boolean;
  /** What the caller knows of the two sides. */
  notes?: readonly string[];
  /** Goes into the head. */
  plant?: Plant | null;
}

/** How far one workload has come. */
interface Progress {
  workload: PlannedWorkload;
  observed: ObservedSides | null;
  /** Those in which both sides gave numbers. */
  pairs: number;
  /** The longest that each has taken. */
  pairMs: number;
  warmUpMs: number;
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
  const gate = new Gate(run, plan, options, watch);
  const lead = gate.lead.bind(gate);
  const experiment = { run, places: plan.places, timeoutMs: options.timeoutMs, slots: [], lead };
  return conductComparison(experiment, watch, () =>
    comparisonOf(run, gate.all, options, plan.notices),
  );
}

/** Observes both sides, and then times pairs of trials. The first regression ends it. */
class Gate {
  readonly all: Progress[];
  readonly #run: Run;
  readonly #options: PairOptions;
  readonly #watch: CompareWatch;
  readonly #random: Random;
  readonly #startedAt = performance.now();

  constructor(run: Run, plan: ComparisonPlan, options: PairOptions, watch: CompareWatch) {
    const untried = { observed: null, pairs: 0, pairMs: 0, warmUpMs: 0, isBudgetSpent: false };
    this.all = plan.workloads.map((workload) => ({ workload, ...untried }));
    this.#run = run;
    this.#options = options;
    this.#watch = watch;
    this.#random = new Random(options.seed);
  }

  async lead(context: TrialContext, supervision: Supervision, keep: Keep): Promise<void> {
    for (const progress of this.all) await this.#observe(progress, context, supervision);
    while (!supervision.signal.aborted) {
      const changes = this.#changes();
      const [next] = this.all
        .filter((each) => this.#mayGoOn(each, changes, each.warmUpMs))
        .sort((left, right) => left.pairs - right.pairs);
      if (next === undefined || !(await this.#timePairs(next, context, supervision, keep))) return;
    }
  }

  get #elapsedMs(): number {
    return performance.now() - this.#startedAt;
  }

  #changes(): Change[] {
    const compared = comparedWorkloads(this.#run, this.all, this.#options);
    return judge(compared, this.#options.limits, { onlyGated: true });
  }

  #tasks({ workload }: Progress, context: TrialContext): SideTask[] {
    return SIDES.map((side, at) => ({
      ...taskOf(workload, this.#run.engines[at]!, { ...context, dir: join(context.dir, side) }),
      takesTurns: workload.device.simulation === null,
      plant: side === "head" ? (this.#options.plant ?? null) : null,
    }));
  }

  #report({ workload }: Progress, done: string): void {
    this.#watch.onProgress?.(
      `${workload.name}: ${done} at ${Math.round(this.#elapsedMs / 1000)} s`,
    );
  }

  async #observe(
    progress: Progress,
    context: TrialContext,
    supervision: Supervision,
  ): Promise<void> {
    const { limits, budgetMs } = this.#options;
    const own = () => this.#changes().filter(({ workload }) => workload === progress.workload.name);
    const observed = new ObservedSides(this.#tasks(progress, context), own);
    const hasSeen = (metrics: readonly string[]) =>
      own().some(({ metric }) => metrics.includes(metric));
    progress.observed = observed;
    if (WRITE_METRICS.some((metric) => isWanted(metric, limits)))
      await observed.countWrites(supervision);
    if (hasSeen(WRITE_METRICS)) this.#report(progress, "writes and syncs counted");
    if (!isWanted("instructions", limits) || hasRegressed(this.#changes())) return;
    await observed.countInstructions(supervision, INSTRUCTIONS_SHARE * budgetMs - this.#elapsedMs);
    if (hasSeen(["instructions"])) this.#report(progress, "instructions counted");
  }

  /** In one pair of processes, up to the next look at the data. False if a side has failed. */
  async #timePairs(
    progress: Progress,
    context: TrialContext,
    supervision: Supervision,
    keep: Keep,
  ): Promise<boolean> {
    const { workload, observed } = progress;
    const keepAll = (outcomes: readonly (TrialOutcome | null)[]) => {
      for (const [at, outcome] of outcomes.entries()) {
        const slot = { workload, engine: this.#run.engines[at]!, number: progress.pairs + 1 };
        const phases =
          outcome?.status === "ok" && withObserved(outcome.phases, observed!.passes[at]!);
        keep(slot, phases ? { status: "ok", phases } : outcome);
      }
    };
    let since = this.#elapsedMs;
    const lap = () => -since + (since = this.#elapsedMs);
    const sides = new LiveSides(this.#tasks(progress, context), supervision, this.#random);
    try {
      await sides.warmUp();
      progress.warmUpMs = Math.max(progress.warmUpMs, lap());
      do {
        const outcomes = await sides.runPair();
        keepAll(outcomes);
        if (outcomes.some((outcome) => outcome?.status !== "ok")) return false;
        progress.pairs++;
        progress.pairMs = Math.max(progress.pairMs, lap());
        if (sides.isOver) return true;
      } while (!isLook(progress.pairs) && this.#mayGoOn(progress, this.#changes(), 0));
      const failures = (await sides.end()).map((each) => (each?.status === "failed" ? each : null));
      keepAll(failures);
      return failures.every((failure) => failure === null);
    } finally {
      await sides.end();
      if (progress.pairs > 0) this.#report(progress, `pair ${progress.pairs} ended`);
    }
  }

  /** Whether another pair could decide something, and there is time for it. */
  #mayGoOn(progress: Progress, changes: Change[], warmUpMs: number): boolean {
    const { workload, pairs, pairMs } = progress;
    // The engines' own counts come from the first pair.
    if (pairs === 0) return true;
    if (progress.isBudgetSpent || workload.device.simulation || hasRegressed(changes)) return false;
    const open = changes.filter(
      (change) => change.workload === workload.name && isOpen(change, pairs),
    );
    if (open.length === 0) return false;
    if (this.#elapsedMs + warmUpMs + pairMs <= this.#options.budgetMs) return true;
    // Otherwise the slowest heads would get away, by using up the budget before an alarm is possible.
    const isFar = (change: Change) => !change.canOnlyAlarm && isBeyondLimit(change, FAR_BEYOND);
    progress.isBudgetSpent = pairs >= FIRST_ALARM_PAIRS || !open.some(isFar);
    return !progress.isBudgetSpent;
  }
}

function hasRegressed(changes: Change[]): boolean {
  return changes.some(({ verdict }) => verdict === "regressed");
}

/** Undecided for want of pairs, and not for want of a value. What can only alarm must also look as if it would. */
function isOpen(change: Change, pairs: number): boolean {
  const { verdict, base, head, isExact, canOnlyAlarm } = change;
  if (verdict !== "undecided" || !base || !head || isExact) return false;
  return !canOnlyAlarm || pairs < FIRST_LOOK_PAIRS || isBeyondLimit(change);
}

function comparedWorkloads(
  { engines, trials }: Run,
  all: Progress[],
  { isOneEngine }: PairOptions,
): ComparedWorkload[] {
  return all.map(({ workload: { name, phases }, pairs, observed, isBudgetSpent }) => {
    const paired = trials.filter(({ workload, number }) => workload === name && number <= pairs);
    const own = engines.map(({ id }) => paired.filter(({ engine }) => engine === id));
    const seen = observed?.readings;
    const [base, head] = own.map(
      (side, at) => new Map([...readingsOf(side), ...(seen?.[at] ?? [])]),
    );
    const sides = { base: base!, head: head!, decoded: decodedSides(own[0]!, own[1]!) };
    return {
      workload: name,
      engine: null,
      phases,
      ...sides,
      timings: "paired",
      isOneEngine,
      isBudgetSpent,
    };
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
  const changes = judge(compared, limits).map((change) => {
    if (change.metric !== "instructions" || change.verdict !== "regressed") return change;
    const { observed } = all.find(({ workload }) => workload.name === change.workload)!;
    return { ...change, functions: observed!.grownFunctions(change.phase) };
  });
  const blindSpots = all.flatMap(({ observed }) => observed?.blindSpots ?? []);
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
    ...new Set(all.flatMap(({ observed }) => observed?.notes ?? [])),
    ...notesOn(compared, changes, limits),
  ];
  const isFinished = run.status === "complete";
  const unchecked = failures.length > 0 ? [] : uncheckedIn(blindSpots, changes, limits);
  const comparison = conclude(
    { ...names, pairs, changes, failures, unchecked, notes },
    { isFinished, isBlind: isBlind(blindSpots, limits) },
  );
  if (comparison.verdict === "inconclusive" && all.some((each) => each.isBudgetSpent)) {
    comparison.notes.push(
      "The budget ended first. Raise --budget or --fail-over; or, if there were few pairs, shorten the workload with --set records=N.",
    );
  }
  comparison.notes.push(...(options.notes ?? []));
  return comparison;
}
