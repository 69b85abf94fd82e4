// Batches on their way from a producer into a store. As in Kafka, they are checked and given their
// offsets, and never encoded again: the checksum leaves out the two fields that a broker sets.

import type { NewRecord } from "../../contract.ts";
import { EngineError, invalid } from "../../errors.ts";
import { checkBatch, checkOffsetsLeft, MAX_BATCH_BYTES } from "../store/arguments.ts";
import { crc32c } from "./crc32c.ts";
import { writeUint32 } from "./integers.ts";
import {
  ATTRIBUTES_AT,
  BatchHeader,
  CHECKSUM_AT,
  CODEC_BITS,
  LEADER_EPOCH_AT,
  MAX_TIMESTAMP_AT,
  writeInt64,
} from "./kafka-batch.ts";
import { BatchWriter } from "./kafka-records.ts";
import { malformed, parseFramed, RecordCursor } from "./record-cursor.ts";

const NO_LEADER_EPOCH = -1;

const producer = new BatchWriter(NO_LEADER_EPOCH);

/** One uncompressed batch, as a producer would send it. */
export function encodeBatch(records: readonly NewRecord[]): Uint8Array {
  producer.encode(records, 0, checkBatch(records));
  return new Uint8Array(producer.bytes.subarray(0, producer.sizeBytes));
}

export class ProducedBatches {
  /** What was last accepted lies in `[0, sizeBytes)`. */
  bytes: Uint8Array = new Uint8Array(0);
  sizeBytes = 0;
  recordCount = 0;
  readonly #leaderEpoch: number;
  readonly #header = new BatchHeader();
  readonly #records = new RecordCursor();

  constructor(leaderEpoch = 0) {
    this.#leaderEpoch = leaderEpoch;
  }

  /** Copies and checks the batches, and numbers their records from `baseOffset`. */
  accept(batches: Uint8Array, baseOffset: number): void {
    if (!(batches instanceof Uint8Array) || batches.length === 0) {
      throw invalid("appendEncoded takes a Uint8Array with at least one batch");
    }
    if (batches.length > MAX_BATCH_BYTES) {
      throw new EngineError(
        "TOO_LARGE",
        `${batches.length} bytes of batches are over the limit of ${MAX_BATCH_BYTES}`,
      );
    }
    if (this.bytes.length < batches.length) this.bytes = new Uint8Array(2 * batches.length);
    this.bytes.set(batches);
    this.sizeBytes = batches.length;
    this.recordCount = 0;
    const copy = new Uint8Array(this.bytes.buffer, this.bytes.byteOffset, batches.length);
    this.#records.reset(copy);
    for (let start = 0; start < copy.length; start += this.#header.sizeBytes) {
      this.#acceptBatch(copy, start, baseOffset + this.recordCount);
      this.recordCount += this.#header.recordCount;
    }
  }

  #acceptBatch(bytes: Uint8Array, start: number, baseOffset: number): void {
    const header = this.#header;
    parseFramed(header, bytes, start);
    writeInt64(bytes, start, baseOffset);
    writeUint32(bytes, start + LEADER_EPOCH_AT, this.#leaderEpoch);
    if (!header.parseChecked(bytes, start)) throw malformed(start, "does not match its checksum");
    if (header.attributes & ~CODEC_BITS) {
      throw malformed(start, "is part of a transaction, or has flags that only a broker sets");
    }
    checkOffsetsLeft(baseOffset, header.recordCount);
    header.parseExtent(bytes, start);
    if (header.recordCount !== header.offsetCount) {
      throw malformed(start, `has ${header.recordCount} records for ${header.offsetCount} offsets`);
    }
    const maxTimestamp = this.#checkRecords(start);
    if (maxTimestamp === header.maxTimestamp) return;
    // Some producers leave this field to the broker, and the time index depends on it.
    writeInt64(bytes, start + MAX_TIMESTAMP_AT, maxTimestamp);
    const checksum = crc32c(bytes, start + ATTRIBUTES_AT, start + header.sizeBytes);
    writeUint32(bytes, start + CHECKSUM_AT, checksum);
  }

  /** Returns their highest timestamp. */
  #checkRecords(start: number): number {
    const { baseOffset, lastOffset, baseTimestamp } = this.#header;
    const records = this.#records;
    let maxTimestamp = 0;
    for (let offset = baseOffset; offset <= lastOffset; offset++) {
      if (!records.next() || records.offset !== offset) {
        throw malformed(start, "does not number its records 0, 1, 2 and so on");
      }
      const { timestamp } = records;
      if (!(timestamp >= 0 && Math.max(timestamp, baseTimestamp) <= Number.MAX_SAFE_INTEGER)) {
        throw malformed(start, "has a timestamp outside 0 to 2^53 - 1");
      }
      if (timestamp > maxTimestamp) maxTimestamp = timestamp;
    }
    return maxTimestamp;
  }
}
