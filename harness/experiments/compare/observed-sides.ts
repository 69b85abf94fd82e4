// The observed passes of both sides on one workload: how many are made, and what they come to.

import type { Change } from "../../../results/comparison/comparison.ts";
import { SIDES } from "../../../results/comparison/comparison.ts";
import { type Readings, readingsOf } from "../../../results/comparison/readings.ts";
import type { BlindSpot } from "../../../results/comparison/unchecked.ts";
import type { Metric } from "../../../results/metrics.ts";
import { EXEC_PREFIX, findDesign } from "../../trial/designs.ts";
import { WRITE_METRICS } from "../../trial/observers/write-counts.ts";
import type { Supervision } from "../../trial/supervise.ts";
import {
  needsTrace,
  nothingSeen,
  type Observation,
  observeInstructions,
  observeWrites,
  ON_A_JVM,
  whyUnobservable,
} from "./observe.ts";
import type { SideTask } from "./turn-clock.ts";

const MOST_TRACES = 3;
const MOST_NAMED_FUNCTIONS = 3;
/** Of a phase's growth. A function with less of it is not worth a name. */
const LEAST_SHARE = 0.05;
const LONGEST_NAME = 80;

export class ObservedSides {
  /** For each side. */
  readonly passes: Observation[][] = [[], []];
  readonly #tasks: readonly SideTask[];
  readonly #judge: () => Change[];

  /** `judge` gives the gated changes, with the passes so far. */
  constructor(tasks: readonly SideTask[], judge: () => Change[]) {
    this.#tasks = tasks;
    this.#judge = judge;
  }

  /** A difference stands only if it comes again, since another program's threads may be its cause. */
  async countWrites(supervision: Supervision): Promise<void> {
    if (!this.#tasks.some(needsTrace) || this.#isUnobservable(WRITE_METRICS)) return;
    for (let traces = 1; traces <= MOST_TRACES; traces++) {
      await this.#observe((task) => observeWrites(task, supervision));
      const moved = this.#moved(WRITE_METRICS);
      const hasRepeated =
        traces > 1 && this.#changes(WRITE_METRICS).every((each) => !each.interval);
      if (moved.length === 0 || hasRepeated) return;
    }
  }

  /** `limitMs` ends the first pass. The one that confirms a difference may take as long as it needs. */
  async countInstructions(supervision: Supervision, limitMs: number): Promise<void> {
    if (this.#tasks[0]!.simulation !== null || this.#isUnobservable(["instructions"])) return;
    const obstacle = this.#whyNoInstructions();
    if (obstacle !== null)
      return this.#observe(async () => nothingSeen(["instructions"], obstacle));
    const deadline = AbortSignal.timeout(Math.min(Math.max(0, Math.floor(limitMs)), 2 ** 31 - 1));
    const signal = AbortSignal.any([supervision.signal, deadline]);
    await this.#observe((task) => observeInstructions(task, { ...supervision, signal }));
    // Node may collect a timeout's signal to which only another signal refers.
    if (deadline.aborted || this.#moved(["instructions"]).length === 0) return;
    await this.#observe((task) => observeInstructions(task, supervision));
  }

  /** For each side. A metric that only one of them has is left out. */
  get readings(): Readings[] {
    const all = this.passes.map((own) =>
      readingsOf(own.map(({ phases }, number) => ({ number, phases }))),
    );
    return all.map(
      (own) =>
        new Map(
          [...own]
            .filter(([key]) => all.every((side) => side.has(key)))
            .map(([key, reading]) => [key, { ...reading, isObserved: true }]),
        ),
    );
  }

  /** What both sides have in common is said once. */
  get blindSpots(): BlindSpot[] {
    const spots = this.passes.map((own) => own.flatMap(({ blindSpots }) => blindSpots));
    return spots.flatMap((own, at) =>
      own.map(({ reason, ...spot }) => {
        const isShared = spots[1 - at]!.some((other) => other.reason === reason);
        return { ...spot, reason: isShared ? reason : `for the ${SIDES[at]}, ${reason}` };
      }),
    );
  }

  get notes(): string[] {
    return this.passes.flatMap((own, at) =>
      (own[0]?.notes ?? []).map((note) => `The ${SIDES[at]}: ${note}.`),
    );
  }

  /** The functions in which a phase's instructions grew most, with their shares of its count. */
  grownFunctions(phase: string): Change["functions"] {
    const [base, head] = this.passes.map((own) => own.at(-1)?.profiles.get(phase));
    if (!base || !head) return [];
    const sum = (counts: Iterable<number>) => [...counts].reduce((total, each) => total + each, 0);
    const [before, after] = [sum(base.values()), sum(head.values())];
    const grown = [...head]
      .map(([name, count]) => ({ name, more: count - (base.get(name) ?? 0) }))
      .sort((left, right) => right.more - left.more);
    // A JavaScript function leaves much of its work to V8's, whose names say nothing to its author.
    const own = grown.filter(({ name }) => !/^(Builtins_|v8::)/.test(name));
    return own
      .filter(({ more }, at) => more > 0 && (at === 0 || more >= LEAST_SHARE * (after - before)))
      .slice(0, MOST_NAMED_FUNCTIONS)
      .map(({ name, more }) => ({ name: name.slice(0, LONGEST_NAME), change: more / before }));
  }

  async #observe(pass: (task: SideTask) => Promise<Observation>): Promise<void> {
    const both = await Promise.all(this.#tasks.map(pass));
    for (const [at, observation] of both.entries()) this.passes[at]!.push(observation);
  }

  #changes(metrics: readonly Metric[]): Change[] {
    return this.#judge().filter(({ metric }) => metrics.includes(metric));
  }

  #moved(metrics: readonly Metric[]): Change[] {
    return this.#changes(metrics).filter(({ verdict }) => verdict !== "passed");
  }

  #isUnobservable(metrics: readonly Metric[]): boolean {
    const reason = whyUnobservable(this.#tasks[0]!);
    if (reason === null) return false;
    const blindSpots = [{ metrics, reason, isOfWorkload: true }];
    for (const own of this.passes) own.push({ ...nothingSeen(metrics, reason), blindSpots });
    return true;
  }

  #whyNoInstructions(): string | null {
    const tasks = this.#tasks;
    if (tasks.some(({ server }) => server)) return "a server's counts do not repeat";
    const isOnJvm = tasks.some(({ design }) => findDesign(design)?.isSelfTimed);
    if (isOnJvm || this.passes.flat().some((pass) => pass.isOnJvm)) return ON_A_JVM;
    const programs = tasks.filter(({ design }) => design.startsWith(EXEC_PREFIX));
    return programs.length === 1
      ? "a module's count includes the harness, and a program's does not"
      : null;
  }
}
