// From trials to an estimate with its interval, and from an interval to a verdict.

import { bisect, mean, sampleStandardDeviation } from "simple-statistics";
import type { Threshold } from "./claims.ts";
import type { RunDevice } from "./run.ts";

const CONFIDENCE = 0.95;

/** Of a model that timed I/O alone, and stored no error of its own. */
const IO_MODEL_ERROR = 0.1;

/**
 * A simulation has no noise, but its model is not exact. A simulated number within this factor of a
 * threshold, or of another engine's number, decides nothing. It is 1 on the real disk.
 */
export function marginOn({ simulation }: RunDevice): number {
  return simulation === null ? 1 : 1 + (simulation.modelError ?? IO_MODEL_ERROR);
}

/** A value from several trials. One trial gives no interval. */
export interface Estimate {
  value: number;
  interval: { low: number; high: number } | null;
  trials: number;
}

/**
 * The geometric mean with its 95% interval. Noise multiplies a speed more than it adds to it, and
 * the ratio of two such means equals the mean of the paired ratios. Values that include a zero get
 * the arithmetic mean.
 */
export function estimate(values: readonly number[]): Estimate | null {
  const [first] = values;
  if (first === undefined) return null;
  const trials = values.length;
  if (trials === 1) return { value: first, interval: null, trials };
  if (values.every((value) => value === first)) {
    return { value: first, interval: { low: first, high: first }, trials };
  }
  const isPositive = values.every((value) => value > 0);
  const scaled = values.map((value) => (isPositive ? Math.log(value) : value));
  const restore = (value: number) => (isPositive ? Math.exp(value) : Math.max(0, value));
  const center = mean(scaled);
  const margin = (studentT(trials - 1) * sampleStandardDeviation(scaled)) / Math.sqrt(trials);
  const interval = { low: restore(center - margin), high: restore(center + margin) };
  return { value: restore(center), interval, trials };
}

/** One quantity's values, by trial number. Trials of one number ran side by side. */
export type ByTrial = ReadonlyMap<number, number>;

/** Taken trial by trial, so that what slowed a whole round cancels out. */
export function pairedRatios(above: ByTrial, below: ByTrial): ByTrial {
  const ratios = [...above].map(([trial, value]): [number, number] => [
    trial,
    value / (below.get(trial) ?? Number.NaN),
  ]);
  return new Map(ratios.filter(([, ratio]) => Number.isFinite(ratio)));
}

/** The rule behind every verdict: the whole interval must lie on one side of the threshold. */
export function verdictOf(
  interval: Estimate["interval"],
  { direction, value: limit }: Threshold,
): "holds" | "fails" | "inconclusive" {
  if (interval === null) return "inconclusive";
  const meets = (value: number) => (direction === "at-least" ? value >= limit : value <= limit);
  if (meets(interval.low) !== meets(interval.high)) return "inconclusive";
  return meets(interval.low) ? "holds" : "fails";
}

/** Whether a ratio is told apart from 1, in either direction. */
export function excludesOne({ interval }: Estimate): boolean {
  const directions = ["at-least", "at-most"] as const;
  return directions.some((direction) => verdictOf(interval, { direction, value: 1 }) === "fails");
}

/** The two-sided critical value of Student's t, which simple-statistics lacks. */
export function studentT(degreesOfFreedom: number, confidence = CONFIDENCE): number {
  const shortfall = (angle: number) => massWithin(angle, degreesOfFreedom) - confidence;
  return Math.sqrt(degreesOfFreedom) * Math.tan(bisect(shortfall, 0, Math.PI / 2, 100, 1e-12));
}

const criticalValues = new Map<string, number>();

/** The value that Student's t exceeds with a risk. Each is a search, and the same few are needed often. */
export function criticalValue(degreesOfFreedom: number, risk: number): number {
  const key = `${degreesOfFreedom} ${risk}`;
  if (!criticalValues.has(key)) criticalValues.set(key, studentT(degreesOfFreedom, 1 - 2 * risk));
  return criticalValues.get(key)!;
}

/** P(|T| < √ν · tan(angle)), which for a whole ν is a finite series in the angle's cosine. */
function massWithin(angle: number, degreesOfFreedom: number): number {
  const isOdd = degreesOfFreedom % 2 === 1;
  const cosine = Math.cos(angle);
  let term = isOdd ? cosine : 1;
  let series = 0;
  for (let power = isOdd ? 1 : 0; power <= degreesOfFreedom - 2; power += 2) {
    series += term;
    term *= (cosine * cosine * (power + 1)) / (power + 2);
  }
  return isOdd ? (2 / Math.PI) * (angle + Math.sin(angle) * series) : Math.sin(angle) * series;
}
