// Finds the lasting steps in a series. For timings: take the spikes out, propose generously, then
// drop the weakest proposal until each that is left is more than noise would make.

import { mean, median, sampleStandardDeviation } from "simple-statistics";
import { criticalValue } from "../statistics.ts";

/** However sure we are of a smaller step in a timing, nobody would act on it. */
export const SMALLEST_STEP = 0.05;

/** One or two values that stand out are a spike. */
export const SHORTEST_LEVEL = 3;

/** Spikes come in clusters now and then, so a level that is left the way it came must last longer. */
const SHORTEST_EXCURSION = 5;

/** Nearer to 1, the correction for it would grow without bound. */
const MOST_CORRELATION = 0.8;

/** Decides how many false steps a whole history may show. docs/reference/measurements.md has the rates. */
const LENIENCY = 0.2;
/** A clock that gives the same value many times is coarse, not certain. */
const LEAST_NOISE = 0.005;
const SPIKE_DEVIATIONS = 3.5;
const GAP_DEVIATIONS = 4;
/** Capping the gaps, and cutting a series at its best place, both hide some correlation. */
const CORRELATION_MARGIN = 1.5;
/** The newest value is flagged at once if it is this far off, and this sure not to be noise. */
export const LARGE_STEP = 0.25;
const LARGE_STEP_RISK = 0.005;
const PROPOSAL_DEVIATIONS = 3;
/** 19 times in 20, the true place of a step fits no worse than the best place by this much. */
const PLAUSIBLE_MISFIT = -2 * Math.log(1 - Math.sqrt(0.95));

export interface Step {
  /** Of the first value after the step. */
  index: number;
  /** Noise blurs the edge: `index` could be any from `earliest` to `latest`. */
  earliest: number;
  latest: number;
  before: number;
  after: number;
  /** Only the newest value or two show it, so it may yet turn out to be a spike. */
  isProvisional?: boolean;
}

/** What is known of the whole history that a series lies in. */
export interface Search {
  /** Each series is another chance of a false step. */
  seriesCount: number;
  /** Between one value's noise and the next one's. */
  correlation: number;
}

/**
 * A runner that is slow for hours makes neighbours alike in every series. One short series cannot tell
 * that from a step, but all of them together can: their gaps over two commits exceed those over one.
 */
export function searchOf(all: readonly (readonly number[])[]): Search {
  const searched = all.filter(({ length }) => length >= 2 * SHORTEST_LEVEL);
  const squares = [0, 0];
  for (const logs of searched.map(logarithms)) {
    const noise = noiseOf(logs);
    for (const lag of [1, 2]) {
      // Capped, so that a true step counts for little.
      const gaps = logs
        .slice(lag)
        .map((value, at) => Math.min(Math.abs(value - logs[at]!) / noise, GAP_DEVIATIONS));
      squares[lag - 1]! += mean(gaps.map((gap) => gap * gap));
    }
  }
  const correlation = squares[0]! > 0 ? squares[1]! / squares[0]! - 1 : 0;
  return { seriesCount: searched.length, correlation: CORRELATION_MARGIN * correlation };
}

/** Any change is real, and counts at once; but one that the very next value undoes is a spike. */
export function exactSteps(values: readonly number[]): Step[] {
  const steps: Step[] = [];
  let level = values[0]!;
  for (const [index, value] of values.entries()) {
    if (value === level || values[index + 1] === level) continue;
    steps.push({ index, earliest: index, latest: index, before: level, after: value });
    level = value;
  }
  return steps;
}

export function noisySteps(
  values: readonly number[],
  search: Search,
  smallest = SMALLEST_STEP,
): Step[] {
  if (values.length < 2 * SHORTEST_LEVEL) return [];
  const lasting = lastingSteps(values, search).filter(
    ({ before, after }) => Math.abs(after - before) > smallest * Math.abs(before),
  );
  return [...lasting, ...newestStep(values, lasting.at(-1)?.index ?? 0, search)];
}

/** A step that is too young to be told from a spike, but too large to wait for. */
function newestStep(values: readonly number[], levelStart: number, search: Search): Step[] {
  const logs = logarithms(values);
  for (let index = values.length - SHORTEST_LEVEL + 1; index < values.length; index++) {
    const level = logs.slice(levelStart, index);
    if (level.length < 2 * SHORTEST_LEVEL - 1) continue;
    const spread =
      Math.max(sampleStandardDeviation(level), LEAST_NOISE) * Math.sqrt(1 + 1 / level.length);
    const freedom = Math.min(level.length - 1, 60);
    const sure = spread * criticalValue(freedom, LARGE_STEP_RISK / search.seriesCount / 2);
    const reach = Math.max(sure, Math.log1p(LARGE_STEP));
    const gaps = logs.slice(index).map((value) => value - mean(level));
    if (!gaps.every((gap) => gap > reach) && !gaps.every((gap) => gap < -reach)) continue;
    const heights = {
      before: median(values.slice(levelStart, index)),
      after: median(values.slice(index)),
    };
    return [{ index, earliest: index, latest: index, ...heights, isProvisional: true }];
  }
  return [];
}

function lastingSteps(values: readonly number[], { seriesCount, correlation }: Search): Step[] {
  const logs = logarithms(values);
  const noise = noiseOf(logs);
  const levels = new Levels(withoutSpikes(logs, noise));
  levels.split((PROPOSAL_DEVIATIONS * noise) ** 2);

  const bar = 2 * Math.log((seriesCount * values.length) / LENIENCY);
  while (levels.edges.length > 2) {
    const { place, evidence } = levels.weakestEdge(LEAST_NOISE, correlation);
    if (evidence >= bar) break;
    levels.join(place);
  }

  const edges = [...levels.edges];
  const deviation = Math.max(levels.deviation(), LEAST_NOISE);
  const spans = edges.slice(1, -1).map((_, place) => {
    const [start, edge, end] = edges.slice(place, place + 3) as [number, number, number];
    const span = locate(
      logs,
      start,
      end,
      [levels.mean(start, edge), levels.mean(edge, end)],
      deviation,
    );
    edges[place + 1] = span.index;
    return span;
  });
  const heights = edges.slice(1).map((end, place) => median(values.slice(edges[place], end)));
  return spans.map((span, place) => ({
    ...span,
    before: heights[place]!,
    after: heights[place + 1]!,
  }));
}

/** Noise multiplies a timing. A series that touches zero is lifted by its own typical size. */
function logarithms(values: readonly number[]): number[] {
  const positive = values.filter((value) => value > 0);
  const lift = positive.length === values.length ? 0 : positive.length > 0 ? median(positive) : 1;
  return values.map((value) => Math.log(Math.max(value, 0) + lift));
}

/** A standard deviation from the gaps between neighbours, of which steps and spikes touch few. */
function noiseOf(logs: readonly number[]): number {
  const gaps = Float64Array.from(logs.slice(1), (value, index) => Math.abs(value - logs[index]!));
  const withinOneDeviation = gaps.sort()[Math.floor(0.683 * (gaps.length - 1))]!;
  return Math.max(withinOneDeviation / Math.SQRT2, LEAST_NOISE);
}

/** The median of five follows a step at once, and ignores one or two strays. */
function withoutSpikes(logs: readonly number[], noise: number): number[] {
  const width = 2 * SHORTEST_LEVEL - 1;
  // A few values may show less noise than there is, and flattening them would confirm it.
  const reach = SPIKE_DEVIATIONS * noise * (1 + width / logs.length);
  return logs.map((value, index) => {
    const start = Math.min(Math.max(index - SHORTEST_LEVEL + 1, 0), logs.length - width);
    let side = 0;
    // Counting finds nearly every value innocent, without sorting.
    for (let other = start; other < start + width; other++)
      side += Number(Math.abs(logs[other]! - value) > reach);
    if (side < SHORTEST_LEVEL) return value;
    const middle = median(logs.slice(start, start + width));
    return Math.abs(value - middle) > reach ? middle : value;
  });
}

/** Where the values as they were measured leave one height for the other. */
function locate(
  logs: readonly number[],
  start: number,
  end: number,
  [before, after]: [number, number],
  deviation: number,
): Pick<Step, "index" | "earliest" | "latest"> {
  // Capped, so that a spike beside the step fits neither height and pulls neither way.
  const misfit = (value: number, height: number) =>
    Math.min(((value - height) / deviation) ** 2, SPIKE_DEVIATIONS ** 2);
  let total = 0;
  const misfits = logs
    .slice(start, end - 1)
    .map((value) => (total += misfit(value, before) - misfit(value, after)));
  const least = misfits.reduce((left, right) => Math.min(left, right));
  const isPlausible = (each: number) => each <= least + PLAUSIBLE_MISFIT;
  return {
    index: start + 1 + misfits.lastIndexOf(least),
    earliest: start + 1 + misfits.findIndex(isPlausible),
    latest: start + 1 + misfits.findLastIndex(isPlausible),
  };
}

interface Cut {
  index: number;
  /** By how much the cut lowers the sum of squared residuals. */
  gain: number;
}

/** A series cut into stretches, each of which is taken to be flat. */
class Levels {
  /** Level `i` runs from `edges[i]` up to `edges[i + 1]`. */
  readonly edges: number[];
  readonly #values: readonly number[];
  /** Of the first `i` values, which gives any stretch's mean at once. */
  readonly #sums: Float64Array;

  constructor(values: readonly number[]) {
    this.#values = values;
    this.#sums = new Float64Array(values.length + 1);
    for (const [index, value] of values.entries())
      this.#sums[index + 1] = this.#sums[index]! + value;
    this.edges = [0, values.length];
  }

  mean(start: number, end: number): number {
    return (this.#sums[end]! - this.#sums[start]!) / (end - start);
  }

  /** Cuts, and cuts the parts again, wherever that gains enough. */
  split(leastGain: number): void {
    for (let place = 0; place < this.edges.length - 1; ) {
      const { index, gain } = this.#bestCutInside(this.edges[place]!, this.edges[place + 1]!);
      if (gain > leastGain) this.edges.splice(place + 1, 0, index);
      else place++;
    }
  }

  /** Removes an edge, and lets its neighbours move to where they now fit best. */
  join(place: number): void {
    const { edges } = this;
    edges.splice(place, 1);
    for (const next of [place - 1, place].filter((each) => each > 0 && each < edges.length - 1))
      edges[next] = this.#bestCut(edges[next - 1]!, edges[next + 1]!).index;
  }

  /** `evidence` is Student's t between the edge's two levels, as the square of a normal deviate. */
  weakestEdge(
    leastDeviation: number,
    leastCorrelation: number,
  ): { place: number; evidence: number } {
    const { edges } = this;
    const gains = edges
      .slice(1, -1)
      .map((edge, level) =>
        this.#isBriefExcursion(level) || this.#isBriefExcursion(level + 1)
          ? 0
          : this.#gain(edges[level]!, edge, edges[level + 2]!),
      );
    const gain = Math.min(...gains);
    const { variance, correlation, freedom } = this.#residuals();
    // A runner that is slow for hours makes neighbours alike, and so each is worth less.
    const likeness = Math.min(Math.max(correlation, leastCorrelation, 0), MOST_CORRELATION);
    const noise = (Math.max(variance, leastDeviation ** 2) * (1 + likeness)) / (1 - likeness);
    const evidence = (freedom - 0.5) * Math.log1p(gain / noise / freedom);
    return { place: gains.indexOf(gain) + 1, evidence };
  }

  deviation(): number {
    return Math.sqrt(this.#residuals().variance);
  }

  #isBriefExcursion(level: number): boolean {
    if (level === 0 || level + 2 >= this.edges.length) return false;
    const [before, start, end, after] = this.edges.slice(level - 1, level + 3) as [
      number,
      number,
      number,
      number,
    ];
    const own = this.mean(start, end);
    const isTurn = (own - this.mean(before, start)) * (own - this.mean(end, after)) > 0;
    return isTurn && end - start < SHORTEST_EXCURSION;
  }

  #residuals() {
    let [squares, products, previous] = [0, 0, 0];
    for (let place = 1; place < this.edges.length; place++) {
      const [start, end] = [this.edges[place - 1]!, this.edges[place]!];
      const mean = this.mean(start, end);
      for (let index = start; index < end; index++) {
        const residual = this.#values[index]! - mean;
        squares += residual * residual;
        products += residual * previous;
        previous = residual;
      }
    }
    const freedom = this.#values.length - (this.edges.length - 1);
    // Fitting each level, and its edge, takes some of the correlation with it.
    const correlation =
      (products / squares || 0) + (2 * this.edges.length - 3) / this.#values.length;
    return { variance: squares / freedom, correlation, freedom };
  }

  /** Looks through ever narrower windows, since a short dip hardly moves the mean of a long level. */
  #bestCutInside(start: number, end: number): Cut {
    let best = this.#bestCut(start, end);
    for (let width = (end - start) >> 1; width >= 2 * SHORTEST_LEVEL; width >>= 1) {
      for (let from = start; from + width / 2 < end; from += width >> 1) {
        const cut = this.#bestCut(from, Math.min(from + width, end));
        if (cut.gain > best.gain) best = cut;
      }
    }
    return best;
  }

  #bestCut(start: number, end: number): Cut {
    const best = { index: start, gain: -1 };
    for (let index = start + SHORTEST_LEVEL; index <= end - SHORTEST_LEVEL; index++) {
      const gain = this.#gain(start, index, end);
      if (gain > best.gain) [best.index, best.gain] = [index, gain];
    }
    return best;
  }

  #gain(start: number, index: number, end: number): number {
    const rise = this.mean(index, end) - this.mean(start, index);
    return (rise * rise * (index - start) * (end - index)) / (end - start);
  }
}
