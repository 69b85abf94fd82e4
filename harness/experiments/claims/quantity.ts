// A number with one value for each trial. Arithmetic goes trial by trial, so that a ratio's interval
// comes from trials that ran side by side.

import type { Amount, Unit } from "../../../results/claims.ts";
import type { PhaseMark } from "../../../results/run.ts";
import { estimate } from "../../../results/statistics.ts";
import type { Question } from "./benchmark.ts";

export interface Observed {
  /** By trial number. */
  values: ReadonlyMap<number, number>;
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
  readonly questions: readonly Question[];
  /** What a ratio was made of. */
  readonly sides: readonly [Quantity, Quantity] | null;

  constructor(
    observed: Observed,
    unit: Unit,
    questions: readonly Question[],
    sides: Quantity["sides"] = null,
  ) {
    this.observed = observed;
    this.unit = unit;
    this.questions = questions;
    this.sides = sides;
  }

  over(other: Quantity, unit: Unit = "ratio"): Quantity {
    const { observed, questions } = this.combine(other, unit, (above, below) => above / below);
    return new Quantity(observed, unit, questions, this.unit === other.unit ? [this, other] : null);
  }

  minus(other: Quantity): Quantity {
    return this.combine(other, this.unit, (left, right) => left - right);
  }

  map(unit: Unit, change: (value: number) => number): Quantity {
    return this.combine(this, unit, change);
  }

  /** For counts that were multiplied up to a size that did not run. */
  projected(): Quantity {
    return new Quantity({ ...this.observed, source: "projected" }, this.unit, this.questions);
  }

  combine(other: Quantity, unit: Unit, operate: (left: number, right: number) => number): Quantity {
    return Quantity.from([this, other], unit, operate);
  }

  static from(
    inputs: readonly Quantity[],
    unit: Unit,
    operate: (...values: number[]) => number,
  ): Quantity {
    const all = inputs.map(({ observed }) => observed);
    const values = new Map<number, number>();
    for (const trial of new Set(all.flatMap((each) => [...each.values.keys()]))) {
      const value = operate(...all.map((each) => valueAt(each, trial)));
      if (Number.isFinite(value)) values.set(trial, value);
    }
    const observed = {
      values,
      source: BY_DOUBT.find((source) => all.some((each) => each.source === source))!,
      marks: all.flatMap(({ marks }) => marks),
      absence: all.find(({ absence }) => absence !== null)?.absence ?? null,
    };
    return new Quantity(
      observed,
      unit,
      inputs.flatMap(({ questions }) => questions),
    );
  }

  /** Null where there is no data. */
  get amount(): Amount | null {
    const { values, source, merged } = this.observed;
    const found = estimate([...values.values()]);
    if (found === null) return null;
    return merged === undefined
      ? { ...found, source }
      : { ...found, source, value: merged, interval: null };
  }
}

/** What is counted or simulated is the same in every trial, so one stands for all. */
function valueAt({ values, source }: Observed, trial: number): number {
  return values.get(trial) ?? (source === "measured" ? undefined : values.get(1)) ?? Number.NaN;
}
