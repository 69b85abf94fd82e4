// The records of a workload that describes its data by distributions.

import { Random } from "../random.ts";
import type { Workload } from "../workload.ts";
import { partitionShares } from "./partition-order.ts";
import { makeKeys, makeValues } from "./payloads.ts";
import { STREAMS } from "./streams.ts";
import { type LogicalClock, Ring } from "./template.ts";

/** A date in 2023, so that timestamps are as wide as real ones. */
const FIRST_TIMESTAMP = 1_700_000_000_000;
const FEWEST_SLOTS = 4096;
const MOST_DIFFERENT_KEYS = 65_536;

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

/** One ring, for all partitions. */
export function drawRing(workload: Workload, seed: number): Ring {
  const largestBatch = Math.max(1, ...workload.phases.map((phase) => phase.produce?.batch ?? 1));
  const values = makeValues(workload, seed, largestBatch);
  const keyCount = Math.min(workload.keys?.count ?? 0, MOST_DIFFERENT_KEYS);
  // Whole turns of the values, so that none repeats where the ring closes.
  const turns = Math.ceil(Math.max(FEWEST_SLOTS, largestBatch, keyCount) / values.length);
  const slots = turns * values.length;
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
