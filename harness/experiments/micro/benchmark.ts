// What a micro-benchmark is: one operation, done by one or more pieces of the engines' code, at several sizes.

import type { Measurement, PhaseResult } from "../../../results/run.ts";
import type { Random } from "../../../workloads/random.ts";
import { barePhase } from "../schedule.ts";

export interface Benchmark {
  name: string;
  description: string;
  /** What one call does, for each implementation. */
  summary: string[];
  /** What `sizes` count, such as "entries". */
  sizeName: string;
  sizes: number[];
  labelOf: (size: number) => string;
  /** Whether one implementation could take another's place, so that the quicker may be named. */
  areRivals: boolean;
  implementations: Implementation[];
}

export interface Implementation {
  id: string;
  /** Whose code it is, which gives it its colour. */
  design: string;
  /** Why it cannot run on this machine. */
  whyMissing?: string | undefined;
  prepare: (size: number, random: Random) => Calls;
}

/** Inputs are made ahead and numbered. A call must leave no state behind that changes the next. */
export interface Calls {
  /** The result as an integer. */
  call: (input: number) => number;
  /** The right result for each input. */
  answers: readonly number[];
}

export class WrongResult extends Error {
  override readonly name = "WrongResult";
}

/** Too many for a branch predictor to learn. */
export const INPUT_COUNT = 16_384;

export function drawInputs(random: Random, below: number, count = INPUT_COUNT): number[] {
  return Array.from({ length: count }, () => random.below(below));
}

/** A phase that is only a few readings of a clock. */
export function timedPhase(
  name: string,
  elapsedMs: number,
  readings: Omit<Measurement, "source">[],
): PhaseResult {
  const measurements = readings.map((reading): Measurement => ({ ...reading, source: "measured" }));
  return { ...barePhase(name), elapsedMs, measurements };
}
