// A number with one value for each trial. Arithmetic goes trial by trial, so that a ratio's interval
// comes from trials that ran side by side.

import { linearRegression } from "simple-statistics";
import type { Amount, Unit } from "../../../results/claims.ts";
import type { PhaseMark } from "../../../results/run.ts";
import { type ByTrial, estimate, pairedRatios } from "../../../results/statistics.ts";
import type { Query } from "./benchmark.ts";

export interface Observed {
  values: ByTrial;
  source: Amount["source"];
  marks: readonly PhaseMark[];
  /** Why there are no values, if that is known. */
  absence: string | null;
  /** Of a percentile: that of the merged histograms, which is what may be quoted. */
  merged?: number;
}

/** A result is as doubtful as the most doubtful of its inputs. */
const BY_DOUBT = ["measured", "simulated", "projected", "counted"] as const;

export class Quantity {
  readonly observed: Observed;
  readonly unit: Unit;
  readonly queries: readonly Query[];
  /** What a ratio was made of. */
  readonly sides: readonly [Quantity, Quantity] | null;

  constructor(
    observed: Observed,
    unit: Unit,
    queries: readonly Query[],
    sides: Quantity["sides"] = null,
  ) {
    this.observed = observed;
    this.unit = unit;
    this.queries = queries;
    this.sides = sides;
  }

  over(other: Quantity, unit: Unit = "ratio"): Quantity {
    const [above, below] = sideBySide([this, other]);
    const sides = this.unit === other.unit ? ([this, other] as const) : null;
    return derived([this, other], pairedRatios(above!, below!), unit, sides);
  }

  minus(other: Quantity): Quantity {
    return this.combine(other, this.unit, (left, right) => left - right);
  }

  map(unit: Unit, change: (value: number) => number): Quantity {
    return this.combine(this, unit, change);
  }

  /** For counts that were multiplied up to a size that did not run. */
  projected(): Quantity {
    return new Quantity({ ...this.observed, source: "projected" }, this.unit, this.queries);
  }

  combine(other: Quantity, unit: Unit, operate: (left: number, right: number) => number): Quantity {
    return Quantity.from([this, other], unit, operate);
  }

  static from(
    inputs: readonly Quantity[],
    unit: Unit,
    operate: (...values: number[]) => number,
  ): Quantity {
    const all = sideBySide(inputs);
    const values = Array.from(all[0]!.keys(), (trial): [number, number] => [
      trial,
      operate(...all.map((each) => each.get(trial)!)),
    ]);
    return derived(inputs, new Map(values.filter(([, value]) => Number.isFinite(value))), unit);
  }

  /**
   * The exponent with which some values grow with their sizes, by least squares on the logarithms.
   * Each trial keeps it as the growth over a tenfold size, whose noise multiplies like any other.
   */
  static slope(
    sizes: readonly number[],
    valueAt: (size: number, step: number) => Quantity,
  ): Quantity {
    return Quantity.from(sizes.map(valueAt), "slope", (...values) => {
      const points = values.map((value, at) => [Math.log(sizes[at]!), Math.log(value)]);
      return 10 ** linearRegression(points).m;
    });
  }

  /** Null where there is no data. */
  get amount(): Amount | null {
    const { values, source, merged } = this.observed;
    const found = estimate([...values.values()]);
    if (found === null) return null;
    if (this.unit === "slope") {
      const { value, interval, trials } = found;
      const range = interval && { low: Math.log10(interval.low), high: Math.log10(interval.high) };
      return { value: Math.log10(value), interval: range, trials, source };
    }
    return merged === undefined
      ? { ...found, source }
      : { ...found, source, value: merged, interval: null };
  }
}

/**
 * Each input's value in every trial that any of them has, or NaN. What is counted or simulated is
 * the same in every trial, so its first stands for all.
 */
function sideBySide(inputs: readonly Quantity[]): ByTrial[] {
  const trials = inputs.flatMap(({ observed }) => [...observed.values.keys()]);
  return inputs.map(({ observed: { values, source } }) => {
    const standIn = (source === "measured" ? undefined : values.get(1)) ?? Number.NaN;
    return new Map(trials.map((trial) => [trial, values.get(trial) ?? standIn]));
  });
}

function derived(
  inputs: readonly Quantity[],
  values: ByTrial,
  unit: Unit,
  sides: Quantity["sides"] = null,
): Quantity {
  const all = inputs.map(({ observed }) => observed);
  const observed = {
    values,
    source: BY_DOUBT.find((source) => all.some((each) => each.source === source))!,
    marks: all.flatMap(({ marks }) => marks),
    absence: all.find(({ absence }) => absence !== null)?.absence ?? null,
  };
  const queries = inputs.flatMap((input) => input.queries);
  return new Quantity(observed, unit, queries, sides);
}
