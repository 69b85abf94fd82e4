// Writes records into a Kafka batch, as an uncompressed, non-transactional producer would. The
// header is in kafka-batch.ts, and record-cursor.ts reads the records back. Each is:
//
//   length | attributes (1 byte, 0) | timestamp delta | offset delta | key | value | header count |
//   each header's name and value
//
// Numbers are zigzag varints. A byte string is its length, or -1 for null, then its bytes.

import type { Header, NewRecord } from "../../contract.ts";
import { ensureRoom } from "./bytes.ts";
import { crc32c } from "./crc32c.ts";
import {
  ATTRIBUTES_AT,
  BASE_TIMESTAMP_AT,
  BATCH_HEADER_BYTES,
  BatchHeader,
  CHECKSUM_AT,
  LAST_OFFSET_DELTA_AT,
  LEADER_EPOCH_AT,
  LENGTH_AT,
  MAGIC,
  MAGIC_AT,
  MAX_TIMESTAMP_AT,
  PRODUCER_AT,
  RECORD_COUNT_AT,
} from "./kafka-batch.ts";
import { writeZigzag, zigzagBytes } from "./zigzag.ts";

/** The varint of -1. */
const NULL_STRING = 1;

export class BatchWriter {
  /** The last batch lies in `[0, sizeBytes)`. */
  bytes: Buffer = Buffer.alloc(4096);
  /** What parsing that batch would give. */
  readonly header = new BatchHeader();
  /** It writes a number with one instruction, which counts when a batch has one record. */
  #numbers = new DataView(this.bytes.buffer, this.bytes.byteOffset);

  constructor(leaderEpoch: number) {
    // These fields are the same in every batch. A producer id, epoch and sequence of -1 mean none.
    this.#numbers.setInt32(LEADER_EPOCH_AT, leaderEpoch);
    this.bytes[MAGIC_AT] = this.header.magic = MAGIC;
    this.bytes.fill(0xff, PRODUCER_AT, RECORD_COUNT_AT);
  }

  get sizeBytes(): number {
    return this.header.sizeBytes;
  }

  /** The encoded records must fit in `boundBytes`. */
  encode(records: readonly NewRecord[], baseOffset: number, boundBytes: number): void {
    if (BATCH_HEADER_BYTES + boundBytes > this.bytes.length) {
      this.bytes = ensureRoom(this.bytes, BATCH_HEADER_BYTES + boundBytes, BATCH_HEADER_BYTES);
      this.#numbers = new DataView(this.bytes.buffer, this.bytes.byteOffset);
    }
    const { bytes, header } = this;
    const baseTimestamp = records[0]!.timestamp;
    let maxTimestamp = baseTimestamp;
    let at = BATCH_HEADER_BYTES;
    for (let index = 0; index < records.length; index++) {
      const record = records[index]!;
      if (record.timestamp > maxTimestamp) maxTimestamp = record.timestamp;
      at = writeRecord(bytes, at, record, record.timestamp - baseTimestamp, index);
    }
    header.baseOffset = baseOffset;
    header.lastOffset = baseOffset + (records.length - 1);
    header.sizeBytes = at;
    header.baseTimestamp = baseTimestamp;
    header.maxTimestamp = maxTimestamp;
    header.recordCount = records.length;
    this.#writeHeader();
  }

  #writeHeader(): void {
    const numbers = this.#numbers;
    const { baseOffset, sizeBytes, baseTimestamp, maxTimestamp, recordCount } = this.header;
    setInt64(numbers, 0, baseOffset);
    numbers.setUint32(LENGTH_AT, sizeBytes - LEADER_EPOCH_AT);
    numbers.setUint32(LAST_OFFSET_DELTA_AT, recordCount - 1);
    setInt64(numbers, BASE_TIMESTAMP_AT, baseTimestamp);
    setInt64(numbers, MAX_TIMESTAMP_AT, maxTimestamp);
    numbers.setUint32(RECORD_COUNT_AT, recordCount);
    numbers.setUint32(CHECKSUM_AT, crc32c(this.bytes, ATTRIBUTES_AT, sizeBytes));
  }
}

/** For values from 0 to 2^53 - 1. Each half keeps the low 32 bits of its number's whole part. */
function setInt64(numbers: DataView, at: number, value: number): void {
  numbers.setUint32(at, value / 2 ** 32);
  numbers.setUint32(at + 4, value);
}

function writeRecord(
  target: Buffer,
  start: number,
  record: NewRecord,
  timestampDelta: number,
  offsetDelta: number,
): number {
  const { key = null, value, headers } = record;
  const hasHeaders = headers !== undefined && headers.length > 0;
  let length = 1 + zigzagBytes(timestampDelta) + zigzagBytes(offsetDelta);
  length += stringBytes(key) + stringBytes(value);
  length += hasHeaders ? headersBytes(headers) : 1;
  let at = writeZigzag(target, start, length);
  target[at++] = 0;
  at = writeZigzag(target, at, timestampDelta);
  at = writeZigzag(target, at, offsetDelta);
  at = writeString(target, at, key);
  at = writeString(target, at, value);
  if (hasHeaders) return writeHeaders(target, at, headers);
  target[at] = 0;
  return at + 1;
}

function stringBytes(bytes: Uint8Array | null): number {
  return bytes === null ? 1 : zigzagBytes(bytes.length) + bytes.length;
}

function writeString(target: Buffer, start: number, bytes: Uint8Array | null): number {
  if (bytes === null) {
    target[start] = NULL_STRING;
    return start + 1;
  }
  const at = writeZigzag(target, start, bytes.length);
  target.set(bytes, at);
  return at + bytes.length;
}

function headersBytes(headers: readonly Header[]): number {
  let size = zigzagBytes(headers.length);
  for (const { key, value } of headers) {
    const keyBytes = Buffer.byteLength(key);
    size += zigzagBytes(keyBytes) + keyBytes + stringBytes(value);
  }
  return size;
}

function writeHeaders(target: Buffer, start: number, headers: readonly Header[]): number {
  let at = writeZigzag(target, start, headers.length);
  for (const { key, value } of headers) {
    at = writeZigzag(target, at, Buffer.byteLength(key));
    at += target.write(key, at);
    at = writeString(target, at, value);
  }
  return at;
}
