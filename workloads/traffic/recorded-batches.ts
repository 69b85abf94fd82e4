// The batches of a replay. They are numbered on through pass after pass over the traffic.

import { firstWhere } from "../first-where.ts";
import { type BatchOrder, EVEN_RHYTHM, type Rhythm } from "../operations/batch-order.ts";
import type { Traffic } from "../workload.ts";
import { readColumn, readSteps } from "./columns.ts";

/** The batches of all partitions, in the order of their arrival. */
export class Timetable {
  readonly #partitions: Uint32Array;
  readonly #arrivalsMs: Float64Array;
  readonly #recordsBefore: Float64Array;
  readonly #passRecords: number;
  readonly #passMs: number;

  constructor({ partitions, passMs }: Traffic) {
    const batches = partitions
      .flatMap(({ batchRecords, arrivalSteps }, partition) => {
        const arrivalsMs = readSteps(arrivalSteps);
        return readColumn(batchRecords).map((records, index) => {
          return { partition, records, arrivalMs: arrivalsMs[index]! };
        });
      })
      .sort((left, right) => left.arrivalMs - right.arrivalMs);
    let total = 0;
    this.#partitions = Uint32Array.from(batches, ({ partition }) => partition);
    this.#arrivalsMs = Float64Array.from(batches, ({ arrivalMs }) => arrivalMs);
    this.#recordsBefore = Float64Array.from(batches, ({ records }) => (total += records) - records);
    this.#passRecords = total;
    this.#passMs = passMs;
  }

  partitionOf(batch: number): number {
    return this.#partitions[batch % this.#partitions.length]!;
  }

  recordsBefore(batch: number): number {
    const { length } = this.#partitions;
    return Math.floor(batch / length) * this.#passRecords + this.#recordsBefore[batch % length]!;
  }

  /** The batch that holds the record which follows so many others. */
  batchOf(record: number): number {
    const { length } = this.#partitions;
    const first = Math.floor(record / this.#passRecords) * length;
    return firstWhere(first, first + length, (batch) => this.recordsBefore(batch + 1) > record);
  }

  /** The rhythm of the records that follow the first `start`. The first of them is due at once. */
  rhythmFrom(start: number): Rhythm {
    if (this.#passMs === 0) return EVEN_RHYTHM;
    const first = this.batchOf(start);
    const beatOf = (batch: number) => this.#beatOf(batch) - this.#beatOf(first);
    return {
      beatOf: (count) => beatOf(this.batchOf(start + Math.max(0, count - 1))),
      countBy: (beat) => {
        if (beat === Infinity) return beat;
        const end = first + (Math.floor(beat / this.#passRecords) + 2) * this.#partitions.length;
        return this.recordsBefore(firstWhere(first, end, (batch) => beatOf(batch) > beat)) - start;
      },
    };
  }

  #beatOf(batch: number): number {
    const { length } = this.#partitions;
    const passes = Math.floor(batch / length) + this.#arrivalsMs[batch % length]! / this.#passMs;
    return passes * this.#passRecords;
  }
}

/** Goes on from where earlier phases stopped, even within a batch. */
export class RecordedBatches implements BatchOrder {
  readonly rhythm: Rhythm;
  readonly #timetable: Timetable;
  #sentRecords: number;
  #batch: number;

  constructor(timetable: Timetable, sentRecords: number) {
    this.rhythm = timetable.rhythmFrom(sentRecords);
    this.#timetable = timetable;
    this.#sentRecords = sentRecords;
    this.#batch = timetable.batchOf(sentRecords);
  }

  recordsIn(batches: number): number {
    return this.#timetable.recordsBefore(this.#batch + batches) - this.#sentRecords;
  }

  take(count: number): number {
    const partition = this.#timetable.partitionOf(this.#batch);
    if (count === this.recordsIn(1)) this.#batch++;
    this.#sentRecords += count;
    return partition;
  }
}
