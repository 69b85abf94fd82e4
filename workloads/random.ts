// All that is random in a workload: the generator, its streams, and the distributions drawn from it.

import type { Access, Sizes } from "./workload.ts";

/**
 * Seeded random numbers (the sfc32 generator). Each `stream` of a seed is independent, so drawing
 * more for one purpose never changes what another purpose gets.
 */
export class Random {
  #a: number;
  #b: number;
  #c: number;
  #counter = 1;

  constructor(seed: number, stream = 0) {
    this.#a = seed | 0;
    this.#b = Math.floor(seed / 2 ** 32) | 0;
    this.#c = stream | 0;
    // Seeds that differ in one bit need some turns to part ways.
    for (let turn = 0; turn < 15; turn++) this.uint32();
  }

  uint32(): number {
    const result = (this.#a + this.#b + this.#counter) | 0;
    this.#counter = (this.#counter + 1) | 0;
    this.#a = this.#b ^ (this.#b >>> 9);
    this.#b = (this.#c + (this.#c << 3)) | 0;
    this.#c = (((this.#c << 21) | (this.#c >>> 11)) + result) | 0;
    return result >>> 0;
  }

  /** From 0 up to, but not including, 1. */
  next(): number {
    return this.uint32() / 2 ** 32;
  }

  /** An integer from 0 to `count - 1`. */
  below(count: number): number {
    return Math.floor(this.next() * count);
  }

  fill(bytes: Uint8Array): void {
    for (let index = 0; index < bytes.length; index++) bytes[index] = this.uint32();
  }
}

/** One random stream for each purpose, so that changing one part of a workload leaves the rest. */
export const STREAMS = {
  values: 1,
  keys: 2,
  delays: 3,
  partitions: 4,
  "offset-lookup": 5,
  "time-lookup": 6,
  rewinds: 7,
  failures: 8,
} as const;

/** Gives each phase streams of its own. */
export function phaseStream(purpose: keyof typeof STREAMS, phaseNumber: number): number {
  return STREAMS[purpose] + 256 * phaseNumber;
}

/** Prime, so multiplying by it shuffles the ranks of any smaller count. */
const SCATTER_PRIME = 2_654_435_761;

/**
 * A rank from 0 to `count - 1` under Zipf's law with exponent 1, in its continuous form: that needs
 * no table, so `count` may change with every draw.
 */
export function drawZipf(random: Random, count: number): number {
  return Math.min(count - 1, Math.floor((count + 1) ** random.next()) - 1);
}

/** The chance that `drawZipf` gives this rank. */
export function zipfShare(rank: number, count: number): number {
  return Math.log((rank + 2) / (rank + 1)) / Math.log(count + 1);
}

/** A place from 0 (oldest) to `count - 1` (newest). */
export function drawPlace(random: Random, access: Access, count: number): number {
  if (access === "uniform") return random.below(count);
  const rank = drawZipf(random, count);
  if (access === "recent") return count - 1 - rank;
  // Left side by side, the popular records would share a few pages and flatter every cache.
  return ((rank + 1) * (SCATTER_PRIME % count)) % count;
}

export function drawSize(random: Random, { distribution, min, max }: Sizes): number {
  const count = max - min + 1;
  return min + (distribution === "zipf" ? drawZipf(random, count) : random.below(count));
}

export function meanSize({ distribution, min, max }: Sizes): number {
  const count = max - min + 1;
  if (distribution === "uniform" || count === 1) return (min + max) / 2;
  return Math.max(min, min + count / Math.log(count + 1) - 1.5);
}
