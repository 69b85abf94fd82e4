// How much of a workload a check tries, and the count of what it has tried.

import type { Random } from "../../workloads/random.ts";

export const NO_COUNTS = {
  contractCases: 0,
  faultCases: 0,
  operations: 0,
  /** Disk images that were recovered and judged. The next two are among them. */
  crashStates: 0,
  crashesInRecovery: 0,
  crashesAfterRecovery: 0,
  /** Workloads in which no point was left out. */
  wholeCrashWorkloads: 0,
  faults: 0,
  lastingFaults: 0,
  wholeFaultWorkloads: 0,
  bitFlips: 0,
  /** Files removed, cut or garbled, and flips in a store that was not closed. */
  otherDamage: 0,
  kills: 0,
};

export type Counts = typeof NO_COUNTS;

export class Meter {
  readonly counts: Counts = { ...NO_COUNTS };
  /** Asked before each try. It can only end a check early, and never changes what is tried. */
  isSpent: () => boolean = () => false;

  count(name: keyof Counts): void {
    this.counts[name]++;
  }
}

export interface Search {
  seed: number;
  /** At most this many crashes, faults or damages are tried. */
  points: number;
  meter: Meter;
  /** A shrinker knows that the failure is in the last step, but not which draw brings it out. */
  isShrinking?: boolean;
  /** Judges only the first recovery, where a failure needs no further operations to explain it. */
  isShallow?: boolean;
}

/** For a named case, which tries the same points every time and counts as one. */
export function fixedSearch(points = Infinity): Search {
  return { seed: 1, points, meter: new Meter() };
}

/**
 * The points to try, in a seeded order, so that a search that is cut short is still spread over the
 * whole workload. A shrinker's search goes round again if there are too few.
 */
export function* choosePoints<Point>(
  all: readonly Point[],
  { points, meter, isShrinking }: Search,
  random: Random,
): Generator<Point> {
  let left = [...all];
  for (let taken = 0; taken < points && !meter.isSpent(); taken++) {
    if (left.length === 0 && isShrinking) left = [...all];
    if (left.length === 0) return;
    yield left.splice(random.below(left.length), 1)[0]!;
  }
}
