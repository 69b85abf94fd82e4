// Turns both sides' readings into a change and a verdict for each metric.

import { PERCENTILES, unitOf } from "../metrics.ts";
import type { Change, Limits } from "./comparison.ts";
import {
  boundsOf,
  decideInSequence,
  decideOnce,
  type Decision,
  pairedLoss,
  type Test,
  unpairedLoss,
} from "./decision.ts";
import { isExact, limitOf, type Matchup, type Sides, sidesOf } from "./gating.ts";
import { ROLES } from "./metric-roles.ts";
import { centerOf, type Reading } from "./readings.ts";

/** What is only shown gets a plain 95% interval. */
const SHOWN_RISKS = { least: 0.025, most: 0.025 };
/** In binary, 105 / 100 - 1 is just over 0.05. */
const ROUNDING = 1e-12;
/** Noise so seldom goes this far past a limit that waiting on it adds next to nothing to the risks. */
const FAR_LOSS = Math.log(1.5);

type Judgement = Pick<Change, "base" | "head" | "change" | "interval" | "verdict">;

export function judge(
  matchups: readonly Matchup[],
  limits: Limits,
  { onlyGated = false } = {},
): Change[] {
  const cases = matchups.flatMap((matchup) =>
    sidesOf(matchup).map((sides) => ({ matchup, sides, limit: limitOf(sides, matchup, limits) })),
  );
  const gated = cases.filter(({ limit }) => limit !== null);
  const gatedTimings = gated.filter(({ sides }) => !isExact(sides)).length;
  return (onlyGated ? gated : cases).map(({ matchup, sides, limit }) => {
    const { phase, operation, metric } = (sides.base ?? sides.head)!;
    const { verdict, ...figures } = judgeOne(sides, matchup, limit, gatedTimings);
    return {
      workload: matchup.workload,
      engine: matchup.engine,
      phase,
      operation,
      metric,
      unit: unitOf(metric, operation),
      ...figures,
      isExact: isExact(sides),
      limit,
      verdict: limit === null ? "not-gated" : verdict,
    };
  });
}

/** Whether it seems much worse than is allowed, however few pairs say so. */
export function isFarBeyondLimit({ metric, change, limit }: Change): boolean {
  if (change === null || limit === null) return false;
  const sign = signOfLoss({ metric });
  return sign * Math.log1p(change) > lossOf(limit, sign) + FAR_LOSS;
}

function judgeOne(sides: Sides, matchup: Matchup, limit: number | null, gatedTimings: number) {
  const { base, head } = sides;
  if (base === undefined || head === undefined) return unjudged(sides);
  if (isExact(sides)) return judgeExactly(base, head, limit ?? 0);
  const all = [...base.values, ...head.values];
  const isSame =
    matchup.timings === "same-trials"
      ? String(base.values) === String(head.values)
      : all.every((value) => value === 0);
  if (isSame) return { ...unjudged(sides), verdict: "passed" as const };
  // The model's clock leaves no noise to measure, and zero has no logarithm.
  if (head.doubt === "clock" || all.some((value) => value <= 0)) return unjudged(sides);
  const judgement = judgeTimings(base, head, matchup, limit, gatedTimings);
  if (matchup.timings !== "not-comparable") return judgement;
  return { ...judgement, verdict: "undecided" as const };
}

function unjudged(sides: Sides): Judgement {
  const [base, head] = [sides.base?.value ?? null, sides.head?.value ?? null];
  const change = base === head ? 0 : base && head !== null ? head / base - 1 : null;
  return { base, head, change, interval: null, verdict: "undecided" };
}

function judgeExactly(base: Reading, head: Reading, limit: number): Judgement {
  const worseBy = (head.value - base.value) * signOfLoss(base);
  const allowed = base.value * limit * (1 + ROUNDING);
  const verdict = worseBy > allowed ? "regressed" : -worseBy > allowed ? "improved" : "passed";
  return { ...unjudged({ base, head }), verdict };
}

function judgeTimings(
  base: Reading,
  head: Reading,
  matchup: Matchup,
  limit: number | null,
  gatedTimings: number,
): Judgement {
  const sign = signOfLoss(base);
  const test = limit === null ? null : { limit: lossOf(limit, sign), gatedTimings };
  const [baseLogs = [], headLogs = []] = [base, head].map(({ values }) =>
    values.map((value) => sign * Math.log(value)),
  );
  const isPaired = matchup.timings === "paired" && baseLogs.length === headLogs.length;
  const { verdict, center, bounds, keptPairs } = isPaired
    ? decidePairs(
        headLogs.map((log, pair) => log - baseLogs[pair]!),
        test,
        matchup.isBudgetSpent ?? false,
      )
    : decideApart(headLogs, baseLogs, test);
  // From the pairs that the change came from, so that the three figures agree.
  const valueOf = (reading: Reading) =>
    keptPairs === undefined || reading.metric in PERCENTILES
      ? reading.value
      : centerOf(keptPairs.map((pair) => reading.values[pair]!));
  const changeOf = (loss: number) => Math.expm1(sign * loss);
  const ends = bounds && [changeOf(bounds.least), changeOf(bounds.most)];
  const hasImproved = verdict === "passed" && bounds!.most < -test!.limit;
  return {
    base: valueOf(base),
    head: valueOf(head),
    change: changeOf(center),
    interval: ends?.every(Number.isFinite)
      ? { low: Math.min(...ends), high: Math.max(...ends) }
      : null,
    verdict: hasImproved ? "improved" : verdict,
  };
}

type AnyDecision = Decision & { keptPairs?: number[] };

function decidePairs(losses: number[], test: Test | null, isLast: boolean): AnyDecision {
  if (test !== null) return decideInSequence(losses, test, isLast);
  const loss = pairedLoss(losses);
  return { ...loss, verdict: "undecided", bounds: boundsOf(loss, SHOWN_RISKS) };
}

function decideApart(headLogs: number[], baseLogs: number[], test: Test | null): AnyDecision {
  const loss = unpairedLoss(headLogs, baseLogs);
  if (test !== null) return decideOnce(loss, test);
  return { ...loss, verdict: "undecided", bounds: boundsOf(loss, SHOWN_RISKS) };
}

/** 1 where more is worse. */
function signOfLoss({ metric }: Pick<Reading, "metric">): 1 | -1 {
  return ROLES[metric].better === "higher" ? -1 : 1;
}

/** A limit of 5% lets a time rise to 1.05 times the base's, and a rate fall to 0.95. */
function lossOf(limit: number, sign: 1 | -1): number {
  return sign * Math.log(Math.max(0, 1 + sign * limit));
}
