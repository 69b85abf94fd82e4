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
import { writeUint32 } from "./integers.ts";
import {
  ATTRIBUTES_AT,
  BASE_TIMESTAMP_AT,
  BATCH_HEADER_BYTES,
  CHECKSUM_AT,
  LAST_OFFSET_DELTA_AT,
  LEADER_EPOCH_AT,
  LENGTH_AT,
  MAGIC,
  MAGIC_AT,
  MAX_TIMESTAMP_AT,
  PRODUCER_AT,
  RECORD_COUNT_AT,
  writeInt64,
} from "./kafka-batch.ts";
import { writeZigzag, zigzagBytes } from "./zigzag.ts";

export class BatchWriter {
  /** The last batch lies in `[0, sizeBytes)`. */
  bytes: Buffer = Buffer.alloc(4096);
  sizeBytes = 0;
  maxTimestamp = 0;

  constructor(leaderEpoch: number) {
    // These fields are the same in every batch. A producer id, epoch and sequence of -1 mean none.
    writeUint32(this.bytes, LEADER_EPOCH_AT, leaderEpoch);
    this.bytes[MAGIC_AT] = MAGIC;
    this.bytes.fill(0xff, PRODUCER_AT, RECORD_COUNT_AT);
  }

  /** The encoded records must fit in `boundBytes`. */
  encode(records: readonly NewRecord[], baseOffset: number, boundBytes: number): void {
    const bytes = ensureRoom(this.bytes, BATCH_HEADER_BYTES + boundBytes, BATCH_HEADER_BYTES);
    const baseTimestamp = records[0]!.timestamp;
    let maxTimestamp = baseTimestamp;
    let at = BATCH_HEADER_BYTES;
    for (let index = 0; index < records.length; index++) {
      const record = records[index]!;
      if (record.timestamp > maxTimestamp) maxTimestamp = record.timestamp;
      at = writeRecord(bytes, at, record, record.timestamp - baseTimestamp, index);
    }
    writeInt64(bytes, 0, baseOffset);
    writeUint32(bytes, LENGTH_AT, at - LEADER_EPOCH_AT);
    writeUint32(bytes, LAST_OFFSET_DELTA_AT, records.length - 1);
    writeInt64(bytes, BASE_TIMESTAMP_AT, baseTimestamp);
    writeInt64(bytes, MAX_TIMESTAMP_AT, maxTimestamp);
    writeUint32(bytes, RECORD_COUNT_AT, records.length);
    writeUint32(bytes, CHECKSUM_AT, crc32c(bytes, ATTRIBUTES_AT, at));
    this.bytes = bytes;
    this.sizeBytes = at;
    this.maxTimestamp = maxTimestamp;
  }
}

function writeRecord(
  target: Buffer,
  start: number,
  record: NewRecord,
  timestampDelta: number,
  offsetDelta: number,
): number {
  const { key = null, value, headers } = record;
  let length = 1 + zigzagBytes(timestampDelta) + zigzagBytes(offsetDelta);
  length += stringBytes(key) + stringBytes(value);
  length += headers === undefined ? 1 : headersBytes(headers);
  let at = writeZigzag(target, start, length);
  target[at++] = 0;
  at = writeZigzag(target, at, timestampDelta);
  at = writeZigzag(target, at, offsetDelta);
  at = writeString(target, at, key);
  at = writeString(target, at, value);
  if (headers !== undefined) return writeHeaders(target, at, headers);
  target[at] = 0;
  return at + 1;
}

function stringBytes(bytes: Uint8Array | null): number {
  return bytes === null ? 1 : zigzagBytes(bytes.length) + bytes.length;
}

function writeString(target: Buffer, start: number, bytes: Uint8Array | null): number {
  if (bytes === null) return writeZigzag(target, start, -1);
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
