// Turns both sides' readings into a change and a verdict for each metric.

import { PERCENTILES, unitOf } from "../metrics.ts";
import { pairedRatios, verdictOf } from "../statistics.ts";
import type { Change, Limits } from "./comparison.ts";
import {
  type Bounds,
  boundsOf,
  verdictOnLoss,
  decideInSequence,
  decideOnce,
  type Decision,
  pairedLoss,
  type Test,
  unpairedLoss,
} from "./decision.ts";
import {
  canOnlyAlarm,
  isExact,
  isMemory,
  limitOf,
  namesOf,
  type ComparedWorkload,
  type Sides,
  sidesOf,
} from "./gating.ts";
import { ROLES } from "./metric-roles.ts";
import { centerOf, type Reading } from "./readings.ts";

/** What is only shown gets a plain 95% interval. */
const SHOWN_RISKS = { low: 0.025, high: 0.025 };
/** In binary, 105 / 100 - 1 is just over 0.05. */
const ROUNDING = 1e-12;
/** Counts that differ from pass to pass may be off by this many times their spread. */
const SPREADS = 2;

type Judgement = Pick<Change, "base" | "head" | "change" | "interval" | "verdict">;

export function judge(
  workloads: readonly ComparedWorkload[],
  limits: Limits,
  { onlyGated = false } = {},
): Change[] {
  const cases = workloads.flatMap((compared) =>
    sidesOf(compared).map((sides) => ({
      compared,
      sides,
      limit: limitOf(sides, compared, limits),
    })),
  );
  const gated = cases.filter(({ limit }) => limit !== null);
  const gatedTimings = gated.filter(({ sides }) => !isExact(sides)).length;
  return (onlyGated ? gated : cases).map(({ compared, sides, limit }) => {
    const { phase, operation, metric } = (sides.base ?? sides.head)!;
    const { verdict, ...figures } = judgeOne(sides, compared, limit, gatedTimings);
    const isMeant = namesOf({ phase, operation, metric }).some((name) =>
      limits.accepted?.includes(name),
    );
    const isAccepted = isMeant && (verdict === "regressed" || verdict === "undecided");
    return {
      workload: compared.workload,
      engine: compared.engine,
      phase,
      operation,
      metric,
      unit: unitOf(metric, operation),
      ...figures,
      isExact: isExact(sides),
      limit,
      verdict: limit === null ? "not-gated" : isAccepted ? "accepted" : verdict,
      ...(limit !== null && canOnlyAlarm(sides, compared, limits) && { canOnlyAlarm: true }),
    };
  });
}

/** Whether it seems worse than is allowed by more than a factor, however few pairs say so. */
export function isBeyondLimit({ metric, change, limit }: Change, factor = 1): boolean {
  if (change === null || limit === null) return false;
  const sign = signOfLoss({ metric });
  return sign * Math.log1p(change) > lossOf(limit, sign) + Math.log(factor);
}

function judgeOne(
  sides: Sides,
  compared: ComparedWorkload,
  limit: number | null,
  gatedTimings: number,
) {
  const { base, head } = sides;
  if (base === undefined || head === undefined) return unjudged(sides);
  if (isExact(sides)) return judgeCounts(base, head, limit ?? 0, compared);
  const [ours, theirs] = [valuesOf(base), valuesOf(head)];
  const all = [...ours, ...theirs];
  const isSame =
    compared.timings === "same-trials"
      ? String(ours) === String(theirs)
      : all.every((value) => value === 0);
  if (isSame) return { ...unjudged(sides), verdict: "passed" as const };
  // The model's clock leaves no noise to measure, and zero has no logarithm.
  if (head.doubt === "clock" || all.some((value) => value <= 0)) return unjudged(sides);
  const judgement = judgeTimings(base, head, compared, limit, gatedTimings);
  if (compared.timings !== "not-comparable") return judgement;
  return { ...judgement, verdict: "undecided" as const };
}

function unjudged(sides: Sides): Judgement {
  const [base, head] = [sides.base?.value ?? null, sides.head?.value ?? null];
  const change = base === head ? 0 : base && head !== null ? head / base - 1 : null;
  return { base, head, change, interval: null, verdict: "undecided" };
}

function judgeCounts(
  base: Reading,
  head: Reading,
  limit: number,
  { isOneEngine }: ComparedWorkload,
): Judgement {
  const difference = head.value - base.value;
  // A sync that has gone may have been needed.
  const isTwoSided = base.metric === "sync_calls" && isOneEngine;
  const worseBy = isTwoSided ? Math.abs(difference) : difference * signOfLoss(base);
  const spreads = [base, head].map(valuesOf).map((own) => Math.max(...own) - Math.min(...own));
  const margin = SPREADS * Math.max(...spreads);
  const allowed = base.value * limit * (1 + ROUNDING);
  const bounds = { low: worseBy - margin, high: worseBy + margin };
  const verdict = isImprovement(bounds, allowed) ? "improved" : verdictOnLoss(bounds, allowed);
  const [low, high] = [-margin, margin].map((end) => (difference + end) / base.value);
  const interval = margin > 0 && base.value > 0 ? { low: low!, high: high! } : null;
  return { ...unjudged({ base, head }), interval, verdict };
}

function judgeTimings(
  base: Reading,
  head: Reading,
  compared: ComparedWorkload,
  limit: number | null,
  gatedTimings: number,
): Judgement {
  const sign = signOfLoss(base);
  const test =
    limit === null
      ? null
      : { limit: lossOf(limit, sign), gatedTimings, isSteady: isMemory(base.metric) };
  const lossesOf = (values: Iterable<number>) =>
    Array.from(values, (value) => sign * Math.log(value));
  const ratios = pairedRatios(head.values, base.values);
  const trials = [...ratios.keys()];
  const isPaired =
    compared.timings === "paired" &&
    [base, head].every(({ values }) => values.size === ratios.size);
  const { verdict, center, bounds, keptPairs } = isPaired
    ? decidePairs(lossesOf(ratios.values()), test, compared.isBudgetSpent ?? false)
    : decideApart(lossesOf(valuesOf(head)), lossesOf(valuesOf(base)), test);
  // From the pairs that the change came from, so that the three figures agree.
  const valueOf = (reading: Reading) =>
    keptPairs === undefined || reading.metric in PERCENTILES
      ? reading.value
      : centerOf(keptPairs.map((pair) => reading.values.get(trials[pair]!)!));
  const changeOf = (loss: number) => Math.expm1(sign * loss);
  const ends = bounds && [changeOf(bounds.low), changeOf(bounds.high)];
  const hasImproved = verdict === "passed" && isImprovement(bounds, test!.limit);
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

/** Better by as much as it might have been worse. */
function isImprovement(loss: Bounds | null, limit: number): boolean {
  return verdictOf(loss, { direction: "at-least", value: -limit }) === "fails";
}

function valuesOf({ values }: Reading): number[] {
  return [...values.values()];
}

/** 1 where more is worse. */
function signOfLoss({ metric }: Pick<Reading, "metric">): 1 | -1 {
  return ROLES[metric].better === "higher" ? -1 : 1;
}

/** A limit of 5% lets a time rise to 1.05 times the base's, and a rate fall to 0.95. */
function lossOf(limit: number, sign: 1 | -1): number {
  return sign * Math.log(Math.max(0, 1 + sign * limit));
}
