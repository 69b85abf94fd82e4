// Measures the search for steps on invented timings, where the truth is known.

import { noisySteps, searchOf, type Step } from "./steps.ts";
import { Random } from "../../workloads/random.ts";

/** In one invented history. */
const SERIES_COUNT = 48;

interface Noise {
  /** The share of values that are 1.5 to 3 times too slow. */
  spikes?: number;
  /** Between one value's noise and the next one's. */
  correlation?: number;
}

/** Rates around 1, with a standard deviation somewhere from 10% to 14%. */
function inventTimings(random: Random, length: number, noise: Noise = {}): number[] {
  const { spikes = 0, correlation = 0 } = noise;
  const deviation = 0.1 + 0.04 * random.next();
  let deviate = normal(random);
  return Array.from({ length }, () => {
    deviate = correlation * deviate + Math.sqrt(1 - correlation ** 2) * normal(random);
    const slowness = random.next() < spikes ? 1.5 + 1.5 * random.next() : 1;
    return Math.exp(deviation * deviate) / slowness;
  });
}

/** The share of histories without a step in which any series shows one. */
export function falseAlarmRate(
  histories: number,
  length: number,
  noise: Noise = {},
  counts: (step: Step) => boolean = () => true,
): number {
  const random = new Random(101);
  const alarms = Array.from({ length: histories }, () => {
    const all = Array.from({ length: SERIES_COUNT }, () => inventTimings(random, length, noise));
    const search = searchOf(all);
    return all.some((values) => noisySteps(values, search).some(counts));
  });
  return alarms.filter(Boolean).length / histories;
}

interface Slowdown {
  share: number;
  commitsBefore: number;
  commitsAfter: number;
}

/** The share of slowdowns that are found; of those, at the very commit, and within the range. */
export function detectionRates(count: number, { share, commitsBefore, commitsAfter }: Slowdown) {
  const random = new Random(102);
  let search;
  // Every series of a history has the step, as when a commit slows all that an engine does.
  const all = Array.from({ length: count }, () =>
    inventTimings(random, commitsBefore + commitsAfter).map((value, index) =>
      index < commitsBefore ? value : value * (1 - share),
    ),
  );
  const found = all.flatMap((values, at) => {
    const first = at - (at % SERIES_COUNT);
    if (at === first) search = searchOf(all.slice(first, first + SERIES_COUNT));
    return noisySteps(values, search).find(({ before, after }) => after < before) ?? [];
  });
  const exact = found.filter(({ index }) => index === commitsBefore);
  const inRange = found.filter(
    ({ earliest, latest }) => earliest <= commitsBefore && commitsBefore <= latest,
  );
  return {
    found: found.length / count,
    exact: exact.length / found.length,
    inRange: inRange.length / found.length,
  };
}

function normal(random: Random): number {
  const radius = Math.sqrt(-2 * Math.log(1 - random.next()));
  return radius * Math.cos(2 * Math.PI * random.next());
}
