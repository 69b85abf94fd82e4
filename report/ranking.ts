// Which number ranks the engines in a phase, and whether it names a winner.

import { SAMPLES_FOR_P99 } from "../results/histogram.ts";
import { type Operation, REOPEN_PHASE } from "../results/metrics.ts";
import { type PhaseSummary, suiteOf } from "../results/phase-summary.ts";
import type { PhaseMark, RunEngine } from "../results/run.ts";
import { type Estimate, excludesOne } from "../results/statistics.ts";
import { hasData, type Measure, read } from "./measure.ts";

export interface Contest extends Measure {
  kind: "throughput" | "search" | "latency" | "drain" | "reopen";
}

export interface Standing {
  engine: RunEngine;
  value: number;
}

interface Rival extends Standing {
  /** How many times better the leader did, over the trials that the two ran side by side. */
  lead: Estimate | null;
}

export interface Verdict {
  /** The best number, which alone proves nothing. */
  leader: Standing;
  /** The rest, best first, and then those that the leader did not clearly beat. */
  rivals: Rival[];
  unbeaten: Rival[];
  winner: RunEngine | null;
  /** A zero among the leader and the unbeaten, which no number of trials can turn into a ratio. */
  hasZero: boolean;
}

/** A simulation has no noise, but a smaller lead says more about the model than about the engines. */
export const LEAST_SIMULATED_LEAD = 1.1;

/** An engine that fell behind has a latency, or a drain time, that the deadline chose. */
const DISQUALIFYING: Partial<Record<Contest["kind"], PhaseMark[]>> = {
  latency: ["saturated", "records-skipped"],
  drain: ["saturated", "backlog-not-drained", "cut-short", "disk-budget", "records-skipped"],
};

export function contestsIn(summary: PhaseSummary): Contest[] {
  return candidates(summary).filter(hasData);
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

export function isDisqualified({ kind, summary }: Contest, engine: RunEngine): boolean {
  return summary.marks(engine.id).some((mark) => DISQUALIFYING[kind]?.includes(mark));
}

/** Null if no engine can be ranked. Baselines are limits to measure against, and take no part. */
export function judge(contest: Contest, engines: readonly RunEngine[]): Verdict | null {
  const { summary, operation, metric, kind } = contest;
  const isHigherBetter = kind === "throughput" || kind === "search";
  const [leader, ...others] = engines
    .filter((engine) => !engine.isBaseline && !isDisqualified(contest, engine))
    .flatMap((engine) => {
      const reading = read(contest, engine.id);
      return reading === null ? [] : [{ engine, value: reading.value }];
    })
    .sort((left, right) => (isHigherBetter ? right.value - left.value : left.value - right.value));
  if (leader === undefined) return null;

  const rivals = others.map((other) => {
    const [above, below] = isHigherBetter ? [leader, other] : [other, leader];
    return { ...other, lead: summary.ratio(above.engine.id, below.engine.id, operation, metric) };
  });
  // The pairs may favour the rival although the totals do not, so the direction is checked too.
  const leastLead = summary.isSimulated ? LEAST_SIMULATED_LEAD : 1;
  const unbeaten = rivals.filter(
    ({ lead }) => !(lead && excludesOne(lead) && lead.value > leastLead),
  );
  const winner = rivals.length > 0 && unbeaten.length === 0 ? leader.engine : null;
  const hasZero = [leader, ...unbeaten].some(({ value }) => value === 0);
  return { leader, rivals, unbeaten, winner, hasZero };
}

function candidates(summary: PhaseSummary): Contest[] {
  const { name, load } = summary.phase;
  if (name === REOPEN_PHASE || suiteOf(summary.workload)?.suite === "startup")
    return [{ kind: "reopen", summary, operation: "open", metric: "duration" }];
  if (load === "search") {
    return [{ kind: "search", summary, operation: "append", metric: "sustainable_rate" }];
  }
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
    const drain: Contest = { kind: "drain", summary, operation: null, metric: "duration" };
    return [drain, ...leading.map((operation) => latencyContest(summary, operation))];
  }
  if (summary.operations.includes("end-to-end")) return [latencyContest(summary, "end-to-end")];
  return leading.map((operation) => latencyContest(summary, operation));
}

/** By p99 where every trial has the samples for it, since the trials are compared one by one. */
function latencyContest(summary: PhaseSummary, operation: Operation): Contest {
  const hasTail = summary.engines
    .flatMap((engine) => summary.results(engine))
    .flatMap((result) => result.latencies)
    .every((entry) => entry.operation !== operation || entry.latency.count >= SAMPLES_FOR_P99);
  return { kind: "latency", summary, operation, metric: hasTail ? "latency_p99" : "latency_p50" };
}
