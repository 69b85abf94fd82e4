// The header of Kafka's record batch, version 2. Integers are big-endian.
//
//    0 base offset (8)      17 CRC-32C (4)             35 maximum timestamp (8)
//    8 length - 12 (4)      21 attributes (2)          43 producer id (8), epoch (2), sequence (4)
//   12 leader epoch (4)     23 last offset delta (4)   57 record count (4)
//   16 magic, 2 (1)         27 base timestamp (8)      61 the records
//
// The checksum covers byte 21 to the end, so a reader must check the base offset by other means.

import { corrupt, type EngineError, invalid } from "../../errors.ts";
import { crc32c } from "./crc32c.ts";
import { readUint32, readUint56, uint56Bytes, writeUint56 } from "./integers.ts";

export const LENGTH_AT = 8;
export const LEADER_EPOCH_AT = 12;
export const MAGIC_AT = 16;
export const CHECKSUM_AT = 17;
export const ATTRIBUTES_AT = 21;
export const LAST_OFFSET_DELTA_AT = 23;
export const BASE_TIMESTAMP_AT = 27;
export const MAX_TIMESTAMP_AT = 35;
export const PRODUCER_AT = 43;
export const RECORD_COUNT_AT = 57;
export const BATCH_HEADER_BYTES = 61;

export const MAGIC = 2;

/** The bits of a batch's attributes. */
export const CODEC_BITS = 0x07;
export const LOG_APPEND_TIME = 0x08;
export const TRANSACTIONAL = 0x10;
export const CONTROL = 0x20;
export const DELETE_HORIZON = 0x40;

/** One batch's header, parsed again for each batch so that a scan allocates nothing. */
export class BatchHeader {
  baseOffset = 0;
  lastOffset = 0;
  /** Of the whole batch. */
  sizeBytes = 0;
  magic = 0;
  /** Compression, timestamp type and transaction flags. */
  attributes = 0;
  baseTimestamp = 0;
  maxTimestamp = 0;
  recordCount = 0;

  /** How many offsets the batch covers. Compaction leaves it fewer records than that. */
  get offsetCount(): number {
    return this.lastOffset - this.baseOffset + 1;
  }

  /** Only what it takes to step over the batch. */
  parseExtent(bytes: Uint8Array, start: number): void {
    this.baseOffset = readInt64(bytes, start);
    this.lastOffset = this.baseOffset + readUint32(bytes, start + LAST_OFFSET_DELTA_AT);
    this.sizeBytes = LEADER_EPOCH_AT + readUint32(bytes, start + LENGTH_AT);
    this.magic = bytes[start + MAGIC_AT]!;
  }

  /** The other fields. */
  parseRest(bytes: Uint8Array, start: number): void {
    this.attributes = (bytes[start + ATTRIBUTES_AT]! << 8) | bytes[start + ATTRIBUTES_AT + 1]!;
    this.baseTimestamp = readInt64(bytes, start + BASE_TIMESTAMP_AT);
    this.maxTimestamp = readInt64(bytes, start + MAX_TIMESTAMP_AT);
    this.recordCount = readUint32(bytes, start + RECORD_COUNT_AT);
  }

  /** The other fields, once the whole batch is in `bytes`. False if its checksum does not match. */
  parseChecked(bytes: Uint8Array, start: number): boolean {
    this.parseRest(bytes, start);
    const checksum = crc32c(bytes, start + ATTRIBUTES_AT, start + this.sizeBytes);
    return checksum === readUint32(bytes, start + CHECKSUM_AT);
  }
}

/** A batch whose bytes are in memory, and whose header has been parsed. */
export interface Batch {
  readonly header: BatchHeader;
  readonly bytes: Uint8Array;
  readonly start: number;
  /** The file that it came from, and where it starts there. Null for a caller's bytes. */
  readonly source: { path: string; position: number } | null;
}

/** A bad batch in a file is damage, and one from a caller is a wrong argument. */
export function badBatch({ source, start }: Batch, problem: string): EngineError {
  if (source === null) return invalid(`the batch at byte ${start} ${problem}`);
  return corrupt(source.path, source.position, `the batch ${problem}`);
}

/** Steps through batches that lie one after another in memory. It leaves checksums to its user. */
export class Batches implements Batch {
  readonly header = new BatchHeader();
  readonly source = null;
  bytes: Uint8Array = new Uint8Array(0);
  start = 0;
  #nextStart = 0;
  #end = 0;

  /** Stands before the first batch in `bytes[0, end)`. */
  reset(bytes: Uint8Array, end: number): void {
    this.bytes = bytes;
    this.#nextStart = 0;
    this.#end = end;
  }

  next(): boolean {
    const { header, bytes } = this;
    const leftBytes = this.#end - this.#nextStart;
    if (leftBytes === 0) return false;
    this.start = this.#nextStart;
    if (leftBytes < BATCH_HEADER_BYTES) throw badBatch(this, "ends within its header");
    header.parseExtent(bytes, this.start);
    header.parseRest(bytes, this.start);
    if (header.magic !== MAGIC) throw badBatch(this, `has version ${header.magic}, not ${MAGIC}`);
    if (header.sizeBytes < BATCH_HEADER_BYTES || header.sizeBytes > leftBytes) {
      throw badBatch(this, `claims ${header.sizeBytes} bytes, where there are ${leftBytes}`);
    }
    this.#nextStart += header.sizeBytes;
    return true;
  }
}

/** Exact from -2^53 to 2^53. */
export function readInt64(bytes: Uint8Array, at: number): number {
  if (bytes[at] === 0) return readUint56(bytes, at + 1);
  return (readUint32(bytes, at) | 0) * 2 ** 32 + readUint32(bytes, at + 4);
}

/** A number where that is exact, else a bigint. */
export function readExactInt64(bytes: Uint8Array, at: number): number | bigint {
  const value = readInt64(bytes, at);
  if (Number.isSafeInteger(value)) return value;
  return new DataView(bytes.buffer, bytes.byteOffset).getBigInt64(at);
}

/** For values from 0 to 2^53 - 1. */
export function writeInt64(bytes: Uint8Array, at: number, value: number): void {
  bytes[at] = 0;
  writeUint56(bytes, at + 1, value);
}

/** The low bytes of the base offset that follows the batch with this header, if there is no gap. */
export function nextBaseOffset(header: Uint8Array): Uint8Array {
  return uint56Bytes(readInt64(header, 0) + readUint32(header, LAST_OFFSET_DELTA_AT) + 1);
}
