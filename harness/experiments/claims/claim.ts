// What a claim is made of. It only says which numbers it wants: the trials to run are worked out
// from that, by asking it once before there are any.

import type { ClaimChart, ClaimResult, Threshold } from "../../../results/claims.ts";
import type { Evidence } from "./evidence.ts";
import type { Quantity } from "./quantity.ts";

export interface Claim {
  id: string;
  /** By default a claim. */
  kind?: ClaimResult["kind"];
  /** The statement that is tested, without a full stop. */
  title: string;
  /** It stands beside any verdict, so it quotes no result and foretells none. */
  experiment: string;
  examine(found: Evidence): Examination;
}

export interface Examination {
  parts: Part[];
  notes?: Note[];
  charts: Chart[];
}

/** `real` marks what a model cannot say, and `simulated` what only a model can see. */
type DeviceKind = "real" | "simulated";

export interface Note {
  /** What the value is, as the subject of a sentence. */
  measure: string;
  value: Quantity;
  only?: DeviceKind;
  /** Why it does not apply here, for a reason of its own. */
  unless?: string | false;
}

export interface Part extends Note {
  statement: string;
  threshold: Threshold;
  /** Its number in a scoreboard, where N stands for the value. By default the value alone. */
  label?: string;
  /** For the article's conclusion, if the part holds. N stands for the value. */
  headline?: string;
  causes?: Cause[];
}

/** Why a part may hold or fail. It is given only if its control takes the effect away. */
export interface Cause {
  /** By default it explains why the part holds. */
  when?: "fails";
  /** A few words for the scoreboard, and the same in a sentence or two. Neither quotes a result. */
  words: string;
  explanation: string;
  /** How the cause is taken away, to open a sentence. */
  without: string;
  /** The part's own measure, with the cause taken away. */
  control: Quantity;
  only?: DeviceKind;
}

export interface Chart extends Pick<ClaimChart, "kind" | "title"> {
  caption?: string;
  better?: "higher" | "lower";
  valueTitle?: string;
  stepTitle?: string;
  /** The bars of one series, the points of a line, or the two axes of a scatter. */
  steps?: (string | Step)[];
  series: Series[];
  only?: DeviceKind;
}

interface Step {
  label: string;
  at: number;
}

interface Series {
  /** By default the design of the first value's engine. A naive form is named in any case. */
  label?: string | undefined;
  values: (Quantity | null)[];
}

/** A bar for each rate, named after its engine. */
export function rateBars(title: string, rates: Quantity[]): Chart {
  const series = rates.map((rate) => ({ values: [rate] }));
  return { kind: "bars", title, better: "higher", series };
}

/** A bar for each cost. Without `labels`, it is named after its engine. */
export function costBars(
  title: string,
  valueTitle: string,
  costs: Quantity[],
  labels?: string[],
): Chart {
  const series = costs.map((cost, at) => ({ label: labels?.[at], values: [cost] }));
  return { kind: "bars", title, valueTitle, better: "lower", series };
}

export function stepsOf(values: readonly number[], format: (value: number) => string): Step[] {
  return values.map((at) => ({ at, label: format(at) }));
}

// What the words of a claim mean in numbers. A threshold that only one claim has stands in that claim.

export function atLeast(value: number): Threshold {
  return { direction: "at-least", value };
}

export function atMost(value: number): Threshold {
  return { direction: "at-most", value };
}

export const A_THOUSAND_TIMES = atLeast(300);
export const AN_ORDER_OF_MAGNITUDE = atLeast(10);
export const MILLIONS = atLeast(2_000_000);
export const NEARLY_ALL = atLeast(0.7);
export const FASTER = atLeast(1.2);
/** The same margin, for a cost. */
export const MORE = FASTER;
export const LOSES_LITTLE = atLeast(0.5);
export const DOES_NOT_DISTURB = atMost(1.5);
/** These two are exponents of the store's size. */
export const GROWS = atLeast(0.7);
export const DOES_NOT_GROW = atMost(0.15);
export const NEXT_TO_NOTHING = atMost(0.01);
