// Keys and values are made before the clock starts, and then only pointed at.

import { readFileSync } from "node:fs";
import { drawSize, drawZipf, meanSize } from "../distributions.ts";
import { Random } from "../random.ts";
import type { Keys, Workload } from "../workload.ts";
import { STREAMS } from "./streams.ts";

/** Far beyond the window of any block compressor, yet small enough to make in milliseconds. */
const POOL_BYTES = 2 * 2 ** 20;
const MOST_VALUES = 20_011;
/** Large values get a larger pool, so that their sizes still sample the distribution. */
const FEWEST_VALUES = 251;
const LARGE_POOL_BYTES = 64 * 2 ** 20;

/** Unless the workload sizes the pool itself, no batch holds a value twice. */
export function makeValues(workload: Workload, seed: number, largestBatch: number): Uint8Array[] {
  const { payload, valueBytes } = workload;
  if (payload.kind === "file") return [new Uint8Array(readFileSync(payload.path))];

  const valuesIn = (bytes: number) => Math.ceil(bytes / Math.max(1, meanSize(valueBytes)));
  const count =
    payload.poolSize ??
    Math.max(
      largestBatch,
      Math.min(MOST_VALUES, valuesIn(POOL_BYTES)),
      Math.min(FEWEST_VALUES, valuesIn(LARGE_POOL_BYTES)),
    );
  const random = new Random(seed, STREAMS.values);
  const sizes = Array.from({ length: count }, () => drawSize(random, valueBytes));
  const pool = new Uint8Array(sizes.reduce((total, size) => total + size, 0));
  let end = 0;
  return sizes.map((size) => {
    end += size;
    const value = pool.subarray(end - size, end);
    random.fill(value.subarray(0, Math.round(size * payload.randomRatio)));
    return value;
  });
}

/** A sequence of `length` keys. Each is its number, in `keys.bytes` big-endian bytes. */
export function makeKeys(keys: Keys, seed: number, length: number): Uint8Array[] {
  const random = new Random(seed, STREAMS.keys);
  const made = new Map<number, Uint8Array>();
  return Array.from({ length }, (_, place) => {
    const number = drawKeyNumber(keys, random, place);
    if (!made.has(number)) made.set(number, encodeKey(number, keys.bytes));
    return made.get(number)!;
  });
}

function drawKeyNumber({ distribution, count }: Keys, random: Random, place: number): number {
  if (distribution === "round-robin") return place % count;
  return distribution === "zipf" ? drawZipf(random, count) : random.below(count);
}

function encodeKey(number: number, length: number): Uint8Array {
  const key = new Uint8Array(length);
  for (let at = length - 1, rest = number; at >= 0 && rest > 0; at--) {
    key[at] = rest % 256;
    rest = Math.floor(rest / 256);
  }
  return key;
}
