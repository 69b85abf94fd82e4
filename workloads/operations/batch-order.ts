import { batchRecords } from "../batching.ts";
import type { Random } from "../random.ts";
import type { Produce, Workload } from "../workload.ts";
import { PartitionOrder } from "./partition-order.ts";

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
