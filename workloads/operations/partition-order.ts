// Partitions are numbered across topics: topic 0's first, then topic 1's, and so on.

import { drawZipf, zipfShare } from "../distributions.ts";
import type { Random } from "../random.ts";
import type { Workload } from "../workload.ts";

/** Which partition each batch goes to. */
export class PartitionOrder {
  readonly #workload: Workload;
  readonly #producers: number;
  readonly #random: Random;
  #batchNumber = 0;

  constructor(workload: Workload, producers: number, random: Random) {
    this.#workload = workload;
    this.#producers = producers;
    this.#random = random;
  }

  next(): number {
    const { topics, partitions, spread } = this.#workload;
    if (spread === "uniform") return this.#random.below(topics * partitions);
    if (spread === "zipf") return drawZipf(this.#random, topics * partitions);
    // Topics take turns, and so do a topic's producers; each goes round from a partition of its own.
    const topic = this.#batchNumber % topics;
    const turn = Math.floor(this.#batchNumber++ / topics);
    const producer = turn % this.#producers;
    const round = Math.floor(turn / this.#producers);
    return topic * partitions + ((producer + round) % partitions);
  }
}

/** The share of all records that a partition can expect. */
export function partitionShare(
  { topics, partitions, spread }: Workload,
  partition: number,
): number {
  const count = topics * partitions;
  return spread === "zipf" ? zipfShare(partition, count) : 1 / count;
}
