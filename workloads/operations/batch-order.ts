// Which partition each batch goes to, and when it is due. Partitions are numbered across topics:
// topic 0's first, then topic 1's, and so on.

import { drawZipf, type Random, zipfShare } from "../random.ts";
import { batchRecords, type Produce, type Workload } from "../workload.ts";

/** When things come due at a rate. Time is in beats: one beat is the mean time between two of them. */
export interface Rhythm {
  /** When the last of the first `count` is due. */
  beatOf(count: number): number;
  /** How many are due by then. */
  countBy(beat: number): number;
}

export const EVEN_RHYTHM: Rhythm = { beatOf: (count) => count, countBy: (beat) => beat };

/** The batches that the producers of one phase send, one after another. */
export interface BatchOrder {
  /** Of the records, from the start of the phase. */
  readonly rhythm: Rhythm;
  /** The records in the next so many batches. */
  recordsIn(batches: number): number;
  /** Moves on by a batch, or by its first `count` records, and returns the partition. */
  take(count: number): number;
}

/** Batches of one size, spread as the workload says. */
export class EvenBatches implements BatchOrder {
  readonly rhythm = EVEN_RHYTHM;
  readonly #records: number;
  readonly #partitions: PartitionOrder;

  constructor(workload: Workload, produce: Produce, random: Random) {
    this.#records = batchRecords(workload, produce);
    this.#partitions = new PartitionOrder(workload, produce.producers, random);
  }

  recordsIn(batches: number): number {
    return batches * this.#records;
  }

  take(): number {
    return this.#partitions.next();
  }
}

const ALL_RANKS = { first: 0, step: 1 };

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
    if (spread === "zipf") return this.#drawByRank();
    // Topics take turns, and so do a topic's producers; each goes round from a partition of its own.
    const topic = this.#batchNumber % topics;
    const turn = Math.floor(this.#batchNumber++ / topics);
    const producer = turn % this.#producers;
    const round = Math.floor(turn / this.#producers);
    return topic * partitions + ((producer + round) % partitions);
  }

  /** A worker draws from the whole's ranks, and passes over those of other workers. */
  #drawByRank(): number {
    const { topics, partitions, ranks = ALL_RANKS } = this.#workload;
    for (;;) {
      const rank = drawZipf(this.#random, topics * partitions * ranks.step);
      if (rank % ranks.step === ranks.first) return Math.floor(rank / ranks.step);
    }
  }
}

/** By partition: the share of all records that it can expect. */
export function partitionShares(workload: Workload): number[] {
  const { topics, partitions, spread, ranks = ALL_RANKS } = workload;
  const count = topics * partitions;
  const weights = Array.from({ length: count }, (_, partition) =>
    spread === "zipf" ? zipfShare(ranks.first + partition * ranks.step, count * ranks.step) : 1,
  );
  const total = weights.reduce((sum, weight) => sum + weight, 0);
  return weights.map((weight) => weight / total);
}
