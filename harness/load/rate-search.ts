// Finds the highest rate of appends that an engine sustains, with the phase's other clients at work.

import type { Phase, Produce } from "../../workloads/workload.ts";
import { STANDSTILL_CALLS } from "./pace.ts";

/** Of the phase's time. The rest is spent holding a rate, and is what the phase's numbers cover. */
const SEARCH_SHARE = 0.6;
const STEPS = 8;
/** One short step can wrong an engine, so the search looks above what any step suggests. */
const HEADROOM = 1.25;
/** On a simulated device a step that fits in a cache takes no time, and suggests any rate at all. */
const MOST_GROWTH = 100;
/** A flat-out step that ends within this share of its time has met a clock that stands still. */
const TIMELESS_SHARE = 0.01;
/** At its very limit an engine's queue never empties, and its latency says nothing. */
const HOLD_SHARE = 0.9;
/** Where calls overlap, a step may end this much later than its last call could. A queue that grew takes longer. */
const OVERRUN_SHARE = 0.03;
/** At a rate, any number of appends may be in flight, so the flat-out step has up to this many producers. */
const MOST_PRODUCERS = 256;

export interface Step {
  appendedRecords: number;
  /** The time not spent waiting for work to come due, deferred work included. */
  busyMs: number;
  /** Whether everything that came due was done. */
  isComplete: boolean;
  /** What the quickest appends took, which had no queue before them. */
  quickestMs: number;
}

/** Returns the rate (null if none held), and the phase to measure now: a fixed rate a little below it. */
export async function searchRate(
  phase: Phase,
  produce: Produce,
  maxInFlight: number,
  runStep: (step: Phase) => Promise<Step>,
): Promise<{ sustainableRate: number | null; hold: Phase }> {
  const durationMs = phase.durationMs!;
  const stepMs = (durationMs * SEARCH_SHARE) / STEPS;
  const producers = Math.max(produce.producers, Math.min(maxInFlight, MOST_PRODUCERS));
  const at = (rate: number | "max", lengthMs: number): Phase => ({
    ...phase,
    durationMs: lengthMs,
    produce: { ...produce, records: null, rate, ...(rate === "max" && { producers }) },
  });

  const flatOut = await runStep(at("max", stepMs));
  if (flatOut.appendedRecords >= STANDSTILL_CALLS && flatOut.busyMs < stepMs * TIMELESS_SHARE) {
    throw new Error("appends take next to no time on this device, so there is no highest rate");
  }
  let sustained = 0;
  let tooHigh = HEADROOM * capacityIn(flatOut);
  let hasFailed = false;
  let rate = tooHigh / 2;
  for (let number = 1; number < STEPS; number++) {
    const step = await runStep(at(rate, stepMs));
    // A queue stays bounded when the work fits in the time, wherever in the step a stall falls.
    // With overlap some call is in flight at any rate, so only the time that the last one needs can tell.
    const overrunMs = maxInFlight > 1 ? step.quickestMs + OVERRUN_SHARE * stepMs : 0;
    if (step.isComplete && step.busyMs <= stepMs + overrunMs) {
      sustained = rate;
      const suggested = Math.min(HEADROOM * capacityIn(step), MOST_GROWTH * tooHigh);
      if (!hasFailed) tooHigh = Math.max(tooHigh, suggested);
    } else {
      tooHigh = rate;
      hasFailed = true;
    }
    rate = (sustained + tooHigh) / 2;
    // Lower rates mean smaller batches, so the limit can lie far below flat out. Until some rate
    // has held, what the engine did manage is a better guide than halving.
    if (sustained === 0) rate = Math.min(rate, capacityIn(step) / 4);
  }
  const hold = at((sustained || rate) * HOLD_SHARE, durationMs * (1 - SEARCH_SHARE));
  return { sustainableRate: sustained || null, hold };
}

/** Records a second of work. Never zero, from which a search could not rise again. */
function capacityIn({ appendedRecords, busyMs }: Step): number {
  return (Math.max(1, appendedRecords) * 1000) / Math.max(busyMs, 0.001);
}
