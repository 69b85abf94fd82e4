// The batches of an `encoded` workload, as producers would send them. Encoding is the producers' work,
// and would cost more than a log's append, so each batch is encoded once and then sent again and again.
//
// Records go round a ring, and only their timestamps differ from one turn to the next. A batch stores
// those as distances from its base timestamp, so a new turn changes nothing but the header:
//
//   … checksum | attributes … base timestamp, maximum timestamp | producer, count, the records
//              |<------------- head: 22 bytes ---------------->|<----- tail: never changes ---->
//
// The checksum of the whole follows from those of head and tail, without reading the tail again.

import type { NewRecord } from "../../engines/contract.ts";
import { crc32c } from "../../engines/shared/records/crc32c.ts";
import { writeUint32 } from "../../engines/shared/records/integers.ts";
import {
  ATTRIBUTES_AT,
  BASE_TIMESTAMP_AT,
  CHECKSUM_AT,
  MAX_TIMESTAMP_AT,
  PRODUCER_AT,
  writeInt64,
} from "../../engines/shared/records/kafka-batch.ts";
import { encodeBatch } from "../../engines/shared/records/produced-batches.ts";
import { RecordCursor } from "../../engines/shared/records/record-cursor.ts";
import type { RecordSource } from "../../workloads/operations/record-source.ts";
import type { Template } from "../../workloads/operations/template.ts";

/** It counts in the trial's peak memory. Beyond it, a batch is encoded each time that it is needed. */
const MOST_KEPT_BYTES = 32 * 2 ** 20;

export class EncodedBatches {
  readonly #source: RecordSource;
  /** By ring, and then by the slot of the first record. */
  readonly #kept = new Map<readonly Template[], Map<number, ReusableBatch>>();
  #keptBytes = 0;

  constructor(source: RecordSource) {
    this.#source = source;
  }

  /** Null if `encode` is needed. The bytes are valid until the next call of either. */
  reuse(partition: number, offset: number, count: number): Uint8Array | null {
    const source = this.#source;
    const batch = this.#keptFor(partition).get(source.slotOf(partition, offset));
    if (batch?.clockSteps.length !== count) return null;
    const clockMs = source.clockAt(partition, offset);
    // The clock gives whole milliseconds, so at some paces it ticks at other records in each turn.
    for (let index = 1; index < count; index++) {
      const stepMs = source.clockAt(partition, offset + index) - clockMs;
      if (stepMs !== batch.clockSteps[index]) return null;
    }
    return batch.stampedAt(clockMs);
  }

  encode(partition: number, offset: number, count: number): Uint8Array {
    const source = this.#source;
    const kept = this.#keptFor(partition);
    const slot = source.slotOf(partition, offset);
    const clockAt = (index: number) => source.clockAt(partition, offset + index);
    const batch = new ReusableBatch(source.batchAt(partition, offset, count), clockAt);
    const keptBytes = this.#keptBytes + batch.bytes.length - (kept.get(slot)?.bytes.length ?? 0);
    if (keptBytes <= MOST_KEPT_BYTES) {
      kept.set(slot, batch);
      this.#keptBytes = keptBytes;
    }
    return batch.bytes;
  }

  #keptFor(partition: number): Map<number, ReusableBatch> {
    const ring = this.#source.templatesOf(partition);
    if (!this.#kept.has(ring)) this.#kept.set(ring, new Map());
    return this.#kept.get(ring)!;
  }
}

class ReusableBatch {
  readonly bytes: Uint8Array;
  /** For each record, how far the clock has moved since the first. */
  readonly clockSteps: number[];
  /** The header's two timestamps, less the clock at the first record. */
  readonly #baseStepMs: number;
  readonly #maxStepMs: number;
  readonly #tailChecksum: number;
  readonly #tailFactor: number;

  constructor(records: readonly NewRecord[], clockAt: (index: number) => number) {
    const bytes = encodeBatch(records);
    const clockMs = clockAt(0);
    this.bytes = bytes;
    this.clockSteps = records.map((_, index) => clockAt(index) - clockMs);
    this.#baseStepMs = records[0]!.timestamp - clockMs;
    this.#maxStepMs = records.reduce((max, { timestamp }) => Math.max(max, timestamp), 0) - clockMs;
    // A checksum is linear: crc(tail, seed) = seed × factor + crc(tail, 0). A seed of 1 gives the factor.
    this.#tailChecksum = crc32c(bytes, PRODUCER_AT, bytes.length);
    this.#tailFactor = crc32c(bytes, PRODUCER_AT, bytes.length, ONE) ^ this.#tailChecksum;
  }

  stampedAt(clockMs: number): Uint8Array {
    const { bytes } = this;
    writeInt64(bytes, BASE_TIMESTAMP_AT, clockMs + this.#baseStepMs);
    writeInt64(bytes, MAX_TIMESTAMP_AT, clockMs + this.#maxStepMs);
    const headChecksum = crc32c(bytes, ATTRIBUTES_AT, PRODUCER_AT);
    writeUint32(bytes, CHECKSUM_AT, multiply(headChecksum, this.#tailFactor) ^ this.#tailChecksum);
    return bytes;
  }
}

// A checksum is a polynomial with a bit for each term, the constant term being the highest bit.
const ONE = 0x80000000;
const CRC32C_POLYNOMIAL = 0x82f63b78;

/** Modulo the checksum's polynomial. Masks stand in for branches, which would be mispredicted. */
function multiply(left: number, right: number): number {
  let product = 0;
  for (let term = 0, shifted = right | 0; term < 32; term++) {
    product ^= shifted & ((left << term) >> 31);
    shifted = (shifted >>> 1) ^ (CRC32C_POLYNOMIAL & -(shifted & 1));
  }
  return product;
}

/** The fallback for an engine without `appendEncoded`. Keys and values are views of the batch. */
export function decodeBatch(batch: Uint8Array): NewRecord[] {
  const records: NewRecord[] = [];
  for (const cursor = new RecordCursor(batch); cursor.next(); ) records.push(cursor.toRecord());
  return records;
}
