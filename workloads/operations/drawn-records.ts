// The records of a workload that describes its data by distributions. Keys and values are made before
// the clock starts, and then only pointed at.

import { readFileSync } from "node:fs";
import { drawSize, drawZipf, meanSize, Random, STREAMS } from "../random.ts";
import { batchRecords, type Keys, type Workload } from "../workload.ts";
import { partitionShares } from "./batch-order.ts";
import { type LogicalClock, Ring } from "./template.ts";

/** A date in 2023, so that timestamps are as wide as real ones. */
export const FIRST_TIMESTAMP = 1_700_000_000_000;
const FEWEST_SLOTS = 4096;
const MOST_DIFFERENT_KEYS = 65_536;

/** Far beyond the window of any block compressor, yet small enough to make in milliseconds. */
const POOL_BYTES = 2 * 2 ** 20;
const MOST_VALUES = 20_011;
/** Large values get a larger pool, so that their sizes still sample the distribution. */
const FEWEST_VALUES = 251;
const LARGE_POOL_BYTES = 64 * 2 ** 20;

/** Moves on by the same step with each record of a partition. */
export class SteadyClock implements LogicalClock {
  readonly #stepMs: Float64Array;

  constructor(workload: Workload) {
    this.#stepMs = Float64Array.from(
      partitionShares(workload),
      (share) => 1000 / (workload.timestamps.recordsPerSecond * share),
    );
  }

  at(partition: number, offset: number): number {
    return FIRST_TIMESTAMP + Math.floor(offset * this.#stepMs[partition]!);
  }

  earliestFor(partition: number, timestamp: number): number {
    return Math.floor((timestamp - FIRST_TIMESTAMP) / this.#stepMs[partition]!) - 1;
  }
}

/**
 * Encoded batches are made once and reused, so they must begin at the same slots in each turn of the
 * ring and in each partition. Both are therefore laid out in units of this many records.
 */
export function ringUnit(workload: Workload): number {
  if (!workload.encoded) return 1;
  const sizes = workload.phases.map(({ produce }) =>
    produce ? batchRecords(workload, produce) : 1,
  );
  return Math.max(...sizes);
}

function inWholeUnits(count: number, workload: Workload): number {
  const unit = ringUnit(workload);
  return Math.ceil(count / unit) * unit;
}

/** One ring, for all partitions. */
export function drawRing(workload: Workload, seed: number): Ring {
  const largestBatch = Math.max(1, ...workload.phases.map((phase) => phase.produce?.batch ?? 1));
  const values = makeValues(workload, seed, largestBatch);
  const keyCount = Math.min(workload.keys?.count ?? 0, MOST_DIFFERENT_KEYS);
  // Whole turns of the values, so that none repeats where the ring closes.
  const turns = Math.ceil(Math.max(FEWEST_SLOTS, largestBatch, keyCount) / values.length);
  const slots = inWholeUnits(turns * values.length, workload);
  const keys = workload.keys === null ? null : makeKeys(workload.keys, seed, slots);
  const { disorder, maxDelayMs } = workload.timestamps;
  const random = new Random(seed, STREAMS.delays);
  const templates = Array.from({ length: slots }, (_, slot) => ({
    timestamp: FIRST_TIMESTAMP,
    key: keys?.[slot] ?? null,
    value: values[slot % values.length]!,
    delayMs: random.next() < disorder ? 1 + random.below(maxDelayMs) : 0,
  }));
  return new Ring(templates);
}

/** Unless the workload sizes the pool itself, no batch holds a value twice. */
function makeValues(workload: Workload, seed: number, largestBatch: number): Uint8Array[] {
  const { payload, valueBytes } = workload;
  if (payload.kind === "file") return [new Uint8Array(readFileSync(payload.path))];

  const valuesIn = (bytes: number) => Math.ceil(bytes / Math.max(1, meanSize(valueBytes)));
  const enough = Math.max(
    largestBatch,
    Math.min(MOST_VALUES, valuesIn(POOL_BYTES)),
    Math.min(FEWEST_VALUES, valuesIn(LARGE_POOL_BYTES)),
  );
  const count = payload.poolSize ?? inWholeUnits(enough, workload);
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
function makeKeys(keys: Keys, seed: number, length: number): Uint8Array[] {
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
