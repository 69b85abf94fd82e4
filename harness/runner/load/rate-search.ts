// Finds the highest rate of appends that an engine sustains, with the phase's other clients at work.

import type { Phase, Produce } from "../../../workloads/workload.ts";

/** Of the phase's time. The rest is spent holding a rate, and is what the phase's numbers cover. */
const SEARCH_SHARE = 0.6;
const STEPS = 8;
/** Flat out over so short a time can flatter an engine or wrong it, so the search looks above it too. */
const HEADROOM = 1.25;
/** A step counts as sustained if it ends, deferred work included, no more than this share late. */
const TOLERANCE = 0.05;
/** At its very limit an engine's queue never empties, and its latency says nothing. */
const HOLD_SHARE = 0.9;

export interface Step {
  appendedRecords: number;
  elapsedMs: number;
  isComplete: boolean;
}

/** Returns the rate, and the phase to measure now: a fixed rate a little below it. */
export async function searchRate(
  phase: Phase,
  produce: Produce,
  runStep: (step: Phase) => Promise<Step>,
): Promise<{ sustainableRate: number; hold: Phase }> {
  const durationMs = phase.durationMs!;
  const stepMs = (durationMs * SEARCH_SHARE) / STEPS;
  const at = (rate: number | "max", lengthMs: number): Phase => ({
    ...phase,
    durationMs: lengthMs,
    produce: { ...produce, records: null, rate },
  });

  const flatOut = await runStep(at("max", stepMs));
  let sustained = 0;
  let tooHigh = HEADROOM * achievedRate(flatOut);
  let rate = tooHigh / 2;
  for (let number = 1; number < STEPS; number++) {
    const step = await runStep(at(rate, stepMs));
    const keptUp = step.isComplete && step.elapsedMs <= stepMs * (1 + TOLERANCE);
    if (keptUp) sustained = rate;
    else tooHigh = rate;
    rate = (sustained + tooHigh) / 2;
    // Lower rates mean smaller batches, so the limit can lie far below flat out. Until some rate
    // has held, what the engine did manage is a better guide than halving.
    if (sustained === 0) rate = Math.min(rate, achievedRate(step) / 2);
  }
  const sustainableRate = sustained > 0 ? sustained : rate;
  return {
    sustainableRate,
    hold: at(sustainableRate * HOLD_SHARE, durationMs * (1 - SEARCH_SHARE)),
  };
}

/** Never zero, from which a search could not rise again. */
function achievedRate({ appendedRecords, elapsedMs }: Step): number {
  return (Math.max(1, appendedRecords) * 1000) / elapsedMs;
}
