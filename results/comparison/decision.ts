// When timings have shown that a loss is beyond its limit, or within it. A loss is the logarithm of
// how many times worse the head is than the base.

import { mean, median, sampleStandardDeviation, sampleVariance } from "simple-statistics";
import { criticalValue, verdictOf } from "../statistics.ts";

/** One stall of the machine can be larger than all the other noise together. */
const TRIMMED_SHARE = 1 / 8;

interface Loss {
  center: number;
  standardError: number;
  /** Under 1 if there is too little data for an interval. */
  degreesOfFreedom: number;
}

export interface Bounds {
  low: number;
  high: number;
}

/** The chance that the true loss lies beyond each end. */
type Risks = Bounds;

/**
 * A trimmed mean, with Tukey and McLaughlin's error. Pairs from the same two processes share their luck
 * with the compiler and with memory, which this does not see. So an alarm is confirmed in new ones.
 */
export function pairedLoss(losses: readonly number[]): Loss & { keptPairs: number[] } {
  const trimmed = Math.floor(losses.length * TRIMMED_SHARE);
  const keptPairs = [...losses.keys()]
    .sort((left, right) => losses[left]! - losses[right]!)
    .slice(trimmed, losses.length - trimmed);
  const kept = keptPairs.map((pair) => losses[pair]!);
  const clamped = losses.map((loss) => Math.min(Math.max(loss, kept[0]!), kept.at(-1)!));
  const spread = kept.length < 2 ? 0 : sampleStandardDeviation(clamped);
  return {
    center: mean(kept),
    standardError: (spread * Math.sqrt(losses.length)) / kept.length,
    degreesOfFreedom: kept.length - 1,
    keptPairs,
  };
}

/** The mean of `worse` less that of `better`, with Welch's error, for trials that ran apart. */
export function unpairedLoss(worse: number[], better: number[]): Loss {
  const center = mean(worse) - mean(better);
  const sides = [worse, better];
  if (sides.some(({ length }) => length < 2)) {
    return { center, standardError: 0, degreesOfFreedom: 0 };
  }
  const [one = 0, other = 0] = sides.map((side) => sampleVariance(side) / side.length);
  const weight = one ** 2 / (worse.length - 1) + other ** 2 / (better.length - 1);
  const degreesOfFreedom = weight === 0 ? 1 : Math.floor((one + other) ** 2 / weight + 1e-9);
  return { center, standardError: Math.sqrt(one + other), degreesOfFreedom };
}

export function boundsOf(loss: Loss, risks: Risks): Bounds | null {
  const { center, standardError, degreesOfFreedom } = loss;
  if (degreesOfFreedom < 1) return null;
  const margin = (risk: number) => criticalValue(degreesOfFreedom, risk) * standardError;
  return { low: center - margin(risks.low), high: center + margin(risks.high) };
}

/** Of a false alarm, and of a false pass, for a change that sits exactly at its limit. */
const RISK = 0.05;
/** The numbers of pairs at which the data may decide early. Together these looks spend half the risk. */
const EARLY_LOOKS = [4, 10, 20, 40, 80, 160];
const EARLY_RISK = RISK / 2 / EARLY_LOOKS.length;
/** The rest is for the look when the budget ends. */
const LAST_RISK = RISK / 2;
const CONFIRMING_PAIRS = 3;

/** No noise puts each of a few pairs this far beyond a limit. */
const CLEAR_LOSS = Math.log(2);
const CLEAR_PAIRS = 3;

export const FIRST_LOOK_PAIRS = EARLY_LOOKS[0]!;
export const FIRST_ALARM_PAIRS = FIRST_LOOK_PAIRS + CONFIRMING_PAIRS;

/** The pairs after a look need new processes, so that they cannot confirm the luck of the old. */
export function isLook(pairs: number): boolean {
  return EARLY_LOOKS.includes(pairs);
}

export interface Test {
  /** As a loss. */
  limit: number;
  /** How many timings are gated in the whole comparison. */
  gatedTimings: number;
  /** Such as memory, which no stall of the machine can change. One clear pair is then enough. */
  isSteady?: boolean;
}

export interface Decision {
  verdict: "regressed" | "passed" | "undecided";
  center: number;
  bounds: Bounds | null;
}

type PairedDecision = Decision & { keptPairs: number[] };

/** For data that is looked at once. */
export function decideOnce(loss: Loss, test: Test, risk = RISK): Decision {
  const bounds = boundsOf(loss, risksOf(risk, test));
  return { verdict: verdictOnLoss(bounds, test.limit), center: loss.center, bounds };
}

export function verdictOnLoss(bounds: Bounds | null, limit: number): Decision["verdict"] {
  const names = { holds: "passed", fails: "regressed", inconclusive: "undecided" } as const;
  return names[verdictOf(bounds, { direction: "at-most", value: limit })];
}

/**
 * Takes each pair's loss, in the order that they ran, and may be asked after every pair. A verdict,
 * once given, stays whatever comes later. `isLast` may be true only once, and not because of the losses.
 */
export function decideInSequence(
  losses: readonly number[],
  test: Test,
  isLast: boolean,
): PairedDecision {
  const lookAt = (pairs: number, risk: number): PairedDecision => {
    const loss = pairedLoss(losses.slice(0, pairs));
    const decision = { ...decideOnce(loss, test, risk), keptPairs: loss.keptPairs };
    if (decision.verdict !== "regressed") return decision;
    // Pairs that had no part in raising the alarm have to bear it out.
    const fresh = losses.slice(pairs, pairs + CONFIRMING_PAIRS);
    const isConfirmed = fresh.length === CONFIRMING_PAIRS && median(fresh) > test.limit;
    return isConfirmed ? decision : { ...decision, verdict: "undecided" };
  };
  const first = losses.slice(0, test.isSteady ? 1 : CLEAR_PAIRS);
  const isClear = first.every((loss) => loss > test.limit + CLEAR_LOSS);
  if (isClear && (test.isSteady || first.length === CLEAR_PAIRS)) {
    return { ...lookAt(first.length, LAST_RISK), verdict: "regressed" };
  }
  for (const pairs of EARLY_LOOKS.filter((each) => each <= losses.length)) {
    const decision = lookAt(pairs, EARLY_RISK);
    if (decision.verdict !== "undecided") return decision;
  }
  const whole = lookAt(losses.length, LAST_RISK);
  if (!isLast) return { ...whole, verdict: "undecided" };
  if (whole.verdict === "passed" || losses.length <= CONFIRMING_PAIRS) return whole;
  // No more pairs will come, so the last ones are held back to confirm.
  const held = lookAt(losses.length - CONFIRMING_PAIRS, LAST_RISK);
  return held.verdict === "regressed" ? held : whole;
}

/**
 * Any one timing can raise an alarm, so they share that risk (Bonferroni). A false pass needs the one
 * that regressed to pass, which more timings make no likelier.
 */
function risksOf(risk: number, { gatedTimings }: Test): Risks {
  return { low: risk / Math.max(1, gatedTimings), high: risk };
}
