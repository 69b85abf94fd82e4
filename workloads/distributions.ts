import type { Random } from "./random.ts";
import type { Access, Sizes } from "./workload.ts";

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
