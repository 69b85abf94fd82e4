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
import { isExact, limitOf, type ComparedWorkload, type Sides, sidesOf } from "./gating.ts";
import { ROLES } from "./metric-roles.ts";
import { centerOf, type Reading } from "./readings.ts";

/** What is only shown gets a plain 95% interval. */
const SHOWN_RISKS = { low: 0.025, high: 0.025 };
/** In binary, 105 / 100 - 1 is just over 0.05. */
const ROUNDING = 1e-12;
/** Noise so seldom goes this far past a limit that waiting on it adds next to nothing to the risks. */
const FAR_LOSS = Math.log(1.5);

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

function judgeOne(
  sides: Sides,
  compared: ComparedWorkload,
  limit: number | null,
  gatedTimings: number,
) {
  const { base, head } = sides;
  if (base === undefined || head === undefined) return unjudged(sides);
  if (isExact(sides)) return judgeExactly(base, head, limit ?? 0);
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

function judgeExactly(base: Reading, head: Reading, limit: number): Judgement {
  const worseBy = (head.value - base.value) * signOfLoss(base);
  const allowed = base.value * limit * (1 + ROUNDING);
  const bounds = { low: worseBy, high: worseBy };
  const verdict = isImprovement(bounds, allowed) ? "improved" : verdictOnLoss(bounds, allowed);
  return { ...unjudged({ base, head }), verdict };
}

function judgeTimings(
  base: Reading,
  head: Reading,
  compared: ComparedWorkload,
  limit: number | null,
  gatedTimings: number,
): Judgement {
  const sign = signOfLoss(base);
  const test = limit === null ? null : { limit: lossOf(limit, sign), gatedTimings };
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
