// Batches on their way from a producer into a store. As in Kafka, they are checked and given their
// offsets, and never encoded again: the checksum leaves out the two fields that a broker sets.
//
//   base offset | length | leader epoch | magic | checksum | attributes … the records
//   ^^^^^^^^^^^            ^^^^^^^^^^^^                      |<---- as they were sent ---->

import type { NewRecord } from "../../contract.ts";
import { EngineError, invalid } from "../../errors.ts";
import { checkBatch, checkOffsetsLeft, MAX_BATCH_BYTES } from "../store/arguments.ts";
import { crc32c } from "./crc32c.ts";
import { writeUint32 } from "./integers.ts";
import {
  ATTRIBUTES_AT,
  badBatch,
  type Batch,
  BATCH_HEADER_BYTES,
  Batches,
  CHECKSUM_AT,
  CODEC_BITS,
  LEADER_EPOCH_AT,
  MAX_TIMESTAMP_AT,
  writeInt64,
} from "./kafka-batch.ts";
import { MAX_EXPANDED_BYTES } from "./kafka-codecs.ts";
import { BatchWriter } from "./kafka-records.ts";
import { RecordCursor } from "./record-cursor.ts";
import { SHORT_VARINT_RANGE } from "./zigzag.ts";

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
  readonly #batches = new Batches();
  readonly #records = new RecordCursor();
  #expandedBytes = 0;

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
    this.#expandedBytes = 0;
    for (this.#batches.reset(this.bytes, this.sizeBytes); this.#batches.next(); ) {
      this.#acceptBatch(baseOffset + this.recordCount);
      this.recordCount += this.#batches.header.recordCount;
    }
  }

  #acceptBatch(baseOffset: number): void {
    const batch = this.#batches;
    const { header, bytes, start } = batch;
    writeInt64(bytes, start, baseOffset);
    writeUint32(bytes, start + LEADER_EPOCH_AT, this.#leaderEpoch);
    if (!header.parseChecked(bytes, start)) throw badBatch(batch, "does not match its checksum");
    if (header.attributes & ~CODEC_BITS) {
      throw badBatch(batch, "is part of a transaction, or has flags that only a broker sets");
    }

    header.parseExtent(bytes, start);
    checkOffsetsLeft(baseOffset, header.recordCount);
    if (header.recordCount !== header.offsetCount) {
      throw badBatch(batch, `has ${header.recordCount} records for ${header.offsetCount} offsets`);
    }
    const maxTimestamp = checkPlainRecords(batch) ?? this.#checkRecords();
    if (maxTimestamp === header.maxTimestamp) return;
    // Some producers leave this field to the broker, and the time index depends on it.
    writeInt64(bytes, start + MAX_TIMESTAMP_AT, maxTimestamp);
    const checksum = crc32c(bytes, start + ATTRIBUTES_AT, start + header.sizeBytes);
    writeUint32(bytes, start + CHECKSUM_AT, checksum);
  }

  /** The cursor refuses whatever could not be read back. Returns the highest timestamp. */
  #checkRecords(): number {
    const records = this.#records;
    const { baseTimestamp } = this.#batches.header;
    let minTimestamp = baseTimestamp;
    let maxTimestamp = 0;
    records.enter(this.#batches);
    if (records.bytes !== this.bytes) this.#countExpansion(records.bytes.length);
    while (records.next()) {
      const { timestamp } = records;
      if (timestamp < minTimestamp) minTimestamp = timestamp;
      if (timestamp > maxTimestamp) maxTimestamp = timestamp;
    }
    if (minTimestamp < 0 || Math.max(maxTimestamp, baseTimestamp) > Number.MAX_SAFE_INTEGER) {
      throw badBatch(this.#batches, "has a timestamp outside 0 to 2^53 - 1");
    }
    return maxTimestamp;
  }

  /** With a limit for each batch alone, a small call of many batches could take hours to check. */
  #countExpansion(sizeBytes: number): void {
    this.#expandedBytes += sizeBytes;
    if (this.#expandedBytes <= MAX_EXPANDED_BYTES) return;
    throw new EngineError(
      "TOO_LARGE",
      `the batches up to the one at byte ${this.#batches.start} expand past the limit of ` +
        `${MAX_EXPANDED_BYTES / 2 ** 20} MiB for one call`,
    );
  }
}

/**
 * The usual batch is uncompressed, and its records have no headers and no varint over two bytes. This
 * loop checks those as the cursor's own short path does, and at half its cost, since it
 * keeps nothing. Returns the highest timestamp, or null to leave the verdict to the cursor.
 */
function checkPlainRecords({ header, bytes, start }: Batch): number | null {
  const { attributes, baseTimestamp, recordCount } = header;
  if (attributes !== 0) return null;
  let at = start + BATCH_HEADER_BYTES;
  let minDelta = 0;
  let maxDelta = -SHORT_VARINT_RANGE;
  for (let index = 0; index < recordCount; index++) {
    let length = bytes[at++]!;
    if (length >= 0x80) length += (bytes[at++]! - 1) << 7;
    const end = at++ + (length >> 1);
    let time = bytes[at++]!;
    if (time >= 0x80) time += (bytes[at++]! - 1) << 7;
    let offset = bytes[at++]!;
    if (offset >= 0x80) offset += (bytes[at++]! - 1) << 7;
    let key = bytes[at++]!;
    if (key >= 0x80) key += (bytes[at++]! - 1) << 7;
    at += key >> 1;
    let value = bytes[at++]!;
    if (value >= 0x80) value += (bytes[at++]! - 1) << 7;
    at += value >> 1;
    if (bytes[at] !== 0 || at + 1 !== end || offset !== 2 * index) return null;
    if ((length | time | offset | key | value) >= SHORT_VARINT_RANGE) return null;
    if (length & 1 || (key & 1 && key !== 1) || (value & 1 && value !== 1)) return null;
    const delta = (time >> 1) ^ -(time & 1);
    if (delta < minDelta) minDelta = delta;
    if (delta > maxDelta) maxDelta = delta;
    at = end;
  }
  const isInRange = baseTimestamp + minDelta >= 0 && baseTimestamp + SHORT_VARINT_RANGE < 2 ** 53;
  return isInRange && at === start + header.sizeBytes ? baseTimestamp + maxDelta : null;
}
