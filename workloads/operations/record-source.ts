import type { NewRecord } from "../../engines/contract.ts";
import { Random } from "../random.ts";
import type { Workload } from "../workload.ts";
import { partitionShares } from "./partition-order.ts";
import { makeKeys, makeValues } from "./payloads.ts";
import { STREAMS } from "./streams.ts";

/** A date in 2023, so that timestamps are as wide as real ones. */
const FIRST_TIMESTAMP = 1_700_000_000_000;
const FEWEST_SLOTS = 4096;
const MOST_DIFFERENT_KEYS = 65_536;
/** Partitions start at different slots, so that a record from the wrong partition shows. */
const SLOTS_BETWEEN_PARTITIONS = 7919;

export interface Template extends NewRecord {
  readonly key: Uint8Array | null;
  readonly value: Uint8Array;
  readonly delayMs: number;
}

/**
 * Every record of a workload, as a pure function of seed, partition and offset. So the right answer
 * to any read or lookup can be worked out at once, and nothing is remembered per record.
 *
 * A partition's records go round a ring of ready-made templates, of which only the timestamp changes.
 */
export class RecordSource {
  readonly templates: readonly Template[];
  /** Key and value bytes before each slot. */
  readonly #bytesBefore: Float64Array;
  /** By partition: how far its logical clock moves with each record. */
  readonly #stepMs: Float64Array;
  readonly #batch: NewRecord[] = [];

  constructor(workload: Workload, seed: number) {
    this.templates = makeTemplates(workload, seed);
    this.#bytesBefore = new Float64Array(this.templates.length + 1);
    this.templates.forEach(({ key, value }, slot) => {
      this.#bytesBefore[slot + 1] = this.#bytesBefore[slot]! + (key?.length ?? 0) + value.length;
    });
    this.#stepMs = Float64Array.from(
      partitionShares(workload),
      (share) => 1000 / (workload.timestamps.recordsPerSecond * share),
    );
  }

  slotOf(partition: number, offset: number): number {
    return (offset + partition * SLOTS_BETWEEN_PARTITIONS) % this.templates.length;
  }

  /** The logical time at which a record is produced. Its timestamp is this, less its delay. */
  clockAt(partition: number, offset: number): number {
    return FIRST_TIMESTAMP + Math.floor(offset * this.#stepMs[partition]!);
  }

  timestampAt(partition: number, offset: number): number {
    const { delayMs } = this.templates[this.slotOf(partition, offset)]!;
    return this.clockAt(partition, offset) - delayMs;
  }

  /** Valid until the next call: the array and its records are reused. */
  batchAt(partition: number, offset: number, count: number): readonly NewRecord[] {
    const batch = this.#batch;
    if (batch.length > count) batch.length = count;
    let slot = this.slotOf(partition, offset);
    for (let index = 0; index < count; index++) {
      const template = this.templates[slot]!;
      template.timestamp = this.clockAt(partition, offset + index) - template.delayMs;
      batch[index] = template;
      if (++slot === this.templates.length) slot = 0;
    }
    return batch;
  }

  /** The key and value bytes of the records from one offset up to another. */
  bytesBetween(partition: number, from: number, to: number): number {
    const slots = this.templates.length;
    const first = this.slotOf(partition, from);
    const last = first + (to - from);
    const ringBytes = Math.floor(last / slots) * this.#bytesBefore[slots]!;
    return ringBytes + this.#bytesBefore[last % slots]! - this.#bytesBefore[first]!;
  }

  /** The lowest offset from `from` up to `to` whose timestamp is at or after a time. */
  offsetForTime(partition: number, timestamp: number, from: number, to: number): number | null {
    // No timestamp is ahead of the clock, so nothing before this offset can be the answer.
    const earliest = Math.floor((timestamp - FIRST_TIMESTAMP) / this.#stepMs[partition]!) - 1;
    for (let offset = Math.max(from, earliest); offset < to; offset++) {
      if (this.timestampAt(partition, offset) >= timestamp) return offset;
    }
    return null;
  }
}

function makeTemplates(workload: Workload, seed: number): Template[] {
  const largestBatch = Math.max(1, ...workload.phases.map((phase) => phase.produce?.batch ?? 1));
  const values = makeValues(workload, seed, largestBatch);
  const keyCount = Math.min(workload.keys?.count ?? 0, MOST_DIFFERENT_KEYS);
  // Whole turns of the values, so that none repeats where the ring closes.
  const turns = Math.ceil(Math.max(FEWEST_SLOTS, largestBatch, keyCount) / values.length);
  const slots = turns * values.length;
  const keys = workload.keys === null ? null : makeKeys(workload.keys, seed, slots);
  const { disorder, maxDelayMs } = workload.timestamps;
  const random = new Random(seed, STREAMS.delays);
  return Array.from({ length: slots }, (_, slot) => ({
    timestamp: FIRST_TIMESTAMP,
    key: keys?.[slot] ?? null,
    value: values[slot % values.length]!,
    delayMs: random.next() < disorder ? 1 + random.below(maxDelayMs) : 0,
  }));
}
