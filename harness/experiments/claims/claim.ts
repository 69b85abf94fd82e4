// What a claim's file holds. It only says which numbers it wants: the trials to run are worked out
// from that, by asking it once before there are any.

import type { ClaimChart, Threshold } from "../../../results/claims.ts";
import type { Evidence } from "./evidence.ts";
import type { Quantity } from "./quantity.ts";

export interface Claim {
  id: string;
  /** By default a claim. A `loss` is a place where the log is said to do worse than a rival. */
  kind?: "loss";
  title: string;
  statement: string;
  /** These two stand beside any verdict, so they quote no result and foretell none. */
  experiment: string;
  reason: string;
  examine(found: Evidence): Examination;
}

interface Examination {
  parts: Part[];
  notes?: Note[];
  charts: Chart[];
}

/** `real` marks processor time, which a simulation leaves out; `simulated`, what only a model can see. */
type DeviceKind = "real" | "simulated";

export interface Note {
  /** What the value is, as the subject of a sentence. */
  measure: string;
  value: Quantity;
  only?: DeviceKind;
}

export interface Part extends Note {
  statement: string;
  threshold: Threshold;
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
  label?: string;
  values: (Quantity | null)[];
}

export function stepsOf(values: readonly number[], format: (value: number) => string): Step[] {
  return values.map((at) => ({ at, label: format(at) }));
}
