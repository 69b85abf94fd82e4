// Which number ranks the engines in a phase, and whether it names a winner.

import { SAMPLES_FOR_P99 } from "../results/histogram.ts";
import { type Operation, REOPEN_PHASE } from "../results/metrics.ts";
import { type PhaseSummary, suiteOf } from "../results/phase-summary.ts";
import type { PhaseMark, RunEngine } from "../results/run.ts";
import { type Estimate, marginOn, verdictOf } from "../results/statistics.ts";
import { hasData, type Measure, read } from "./measure.ts";

/** A number that ranks the engines. */
export interface Criterion extends Measure {
  kind: "throughput" | "expiry" | "search" | "latency" | "drain" | "reopen";
}

export interface Score {
  engine: RunEngine;
  value: number;
}

interface Rival extends Score {
  /** How many times better the leader did, over the trials that the two ran side by side. */
  lead: Estimate | null;
}

export interface Ranking {
  /** The best number, which alone proves nothing. */
  leader: Score;
  /** The rest, best first. */
  rivals: Rival[];
  /** The rivals that the leader did not clearly beat. */
  unbeaten: Rival[];
  /** The leader and the unbeaten, in the run's order. */
  inFront: RunEngine[];
  winner: RunEngine | null;
  /** A zero among the leader and the unbeaten, which no number of trials can turn into a ratio. */
  hasZero: boolean;
}

/** An engine that fell behind has a latency, or a drain time, that the deadline chose. */
const DISQUALIFYING: Partial<Record<Criterion["kind"], PhaseMark[]>> = {
  latency: ["saturated", "records-skipped"],
  drain: ["saturated", "backlog-not-drained", "cut-short", "disk-budget", "records-skipped"],
};

/** An engine that only moves a start offset would win any race to delete. */
const LEAST_FREED_SHARE = 0.5;

export function criteriaIn(summary: PhaseSummary): Criterion[] {
  return candidates(summary).filter(hasData);
}

/** Of a rate more is better, and of a time less. */
export function isRate(kind: Criterion["kind"]): boolean {
  return kind === "throughput" || kind === "expiry" || kind === "search";
}

export function durableOf(criterion: Criterion): Criterion {
  return { ...criterion, metric: "throughput_durable" };
}

/** The operations that set a phase's pace. Beside appends, all others advance in step with them. */
export function leadingOperations({ operations }: PhaseSummary): Operation[] {
  if (operations.includes("append")) return ["append"];
  return operations.filter((operation) => operation !== "sync" && operation !== "end-to-end");
}

/** A slower engine would gain from having less to search, drain or reopen. */
export function isUnrankable(summary: PhaseSummary): boolean {
  const worksOnOldData = summary.phase.drains || !summary.operations.includes("append");
  return worksOnOldData && summary.storesDiffer("live_bytes_before");
}

export function isDisqualified({ kind, summary }: Criterion, engine: RunEngine): boolean {
  if (kind === "expiry" && freedShare(summary, engine.id) < LEAST_FREED_SHARE) return true;
  return summary.marks(engine.id).some((mark) => DISQUALIFYING[kind]?.includes(mark));
}

/** The space that came back, over the keys and values that expired. NaN without data. */
function freedShare(summary: PhaseSummary, engine: string): number {
  const [freed, before, after] = (["bytes_freed", "live_bytes_before", "live_bytes"] as const).map(
    (metric) => summary.estimate(engine, null, metric)?.value ?? Number.NaN,
  );
  return freed! / (before! - after!);
}

/** Null if no engine can be ranked. Baselines are limits to measure against, and take no part. */
export function rank(criterion: Criterion, engines: readonly RunEngine[]): Ranking | null {
  const { summary, operation, metric } = criterion;
  const isHigherBetter = isRate(criterion.kind);
  const [leader, ...others] = engines
    .filter((engine) => !engine.isBaseline && !isDisqualified(criterion, engine))
    .flatMap((engine) => {
      const reading = read(criterion, engine.id);
      return reading === null ? [] : [{ engine, value: reading.value }];
    })
    .sort((left, right) => (isHigherBetter ? right.value - left.value : left.value - right.value));
  if (leader === undefined) return null;

  const rivals = others.map((other) => {
    const [above, below] = isHigherBetter ? [leader, other] : [other, leader];
    return { ...other, lead: summary.ratio(above.engine.id, below.engine.id, operation, metric) };
  });
  // A rival is beaten once it is refuted that the lead is at most this. The pairs may favour the
  // rival although the totals do not, and that is no lead either.
  const noLead = { direction: "at-most", value: marginOn(summary.workload.device) } as const;
  const unbeaten = rivals.filter(
    ({ lead }) => verdictOf(lead?.interval ?? null, noLead) !== "fails",
  );
  const front = [leader, ...unbeaten];
  return {
    leader,
    rivals,
    unbeaten,
    inFront: engines.filter((one) => front.some(({ engine }) => engine === one)),
    winner: rivals.length > 0 && unbeaten.length === 0 ? leader.engine : null,
    hasZero: front.some(({ value }) => value === 0),
  };
}

function candidates(summary: PhaseSummary): Criterion[] {
  const { name, load } = summary.phase;
  if (name === REOPEN_PHASE || suiteOf(summary.workload)?.suite === "startup")
    return [{ kind: "reopen", summary, operation: "open", metric: "duration" }];
  if (load === "search") {
    return [{ kind: "search", summary, operation: "append", metric: "sustainable_rate" }];
  }
  const expiry: Criterion = {
    kind: "expiry",
    summary,
    operation: "retention",
    metric: "freeing_rate",
  };
  if (hasData(expiry)) return [expiry];
  const leading = leadingOperations(summary);
  if (load === "flat-out") {
    return leading.map((operation) => ({
      kind: "throughput",
      summary,
      operation,
      metric: "throughput",
    }));
  }
  if (summary.phase.drains) {
    // End-to-end latency would only say how old the backlog was.
    const drain: Criterion = { kind: "drain", summary, operation: null, metric: "duration" };
    return [drain, ...leading.map((operation) => latencyCriterion(summary, operation))];
  }
  if (summary.operations.includes("end-to-end")) return [latencyCriterion(summary, "end-to-end")];
  return leading.map((operation) => latencyCriterion(summary, operation));
}

/** By p99 where every trial has the samples for it, since the trials are compared one by one. */
function latencyCriterion(summary: PhaseSummary, operation: Operation): Criterion {
  const hasTail = summary.engines
    .flatMap((engine) => summary.results(engine))
    .flatMap((result) => result.latencies)
    .every((entry) => entry.operation !== operation || entry.latency.count >= SAMPLES_FOR_P99);
  return { kind: "latency", summary, operation, metric: hasTail ? "latency_p99" : "latency_p50" };
}
