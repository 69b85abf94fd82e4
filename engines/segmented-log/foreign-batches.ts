// Kafka writes more than we do: compressed batches, control batches, a broker's timestamps or none,
// and gaps in the offsets where compaction took records away. Such batches are called foreign here.

import type { KafkaRecord } from "../contract.ts";
import { EngineError } from "../errors.ts";
import {
  BASE_TIMESTAMP_AT,
  BATCH_HEADER_BYTES,
  type BatchHeader,
  CODEC_BITS,
  LENGTH_AT,
  LOG_APPEND_TIME,
  MAX_TIMESTAMP_AT,
  readExactInt64,
  readInt64,
} from "../shared/records/kafka-batch.ts";
import { CODECS, expand, MAX_EXPANDED_BYTES } from "../shared/records/kafka-codecs.ts";
import { RecordReader } from "../shared/records/kafka-record-reader.ts";
import type { Extent } from "../shared/segments/file-window.ts";
import { BatchCursor } from "./batch-cursor.ts";

/** Indexes hold offsets relative to the segment's base, as signed 32-bit integers. */
export const MAX_SEGMENT_OFFSETS = 2 ** 31;

/** A `.log` file, and the offsets that its batches must lie within. */
export interface LogExtent extends Extent {
  readonly baseOffset: number;
  readonly endOffset: number;
}

class ForeignRecordReader extends RecordReader {
  /** Null where `timestamp` is exact. */
  exactTimestamp: string | null = null;

  override toRecord(): KafkaRecord {
    const { exactTimestamp } = this;
    return exactTimestamp === null ? super.toRecord() : { ...super.toRecord(), exactTimestamp };
  }
}

export function exactTimeOf({ timestamp, exactTimestamp }: KafkaRecord): number | bigint {
  return exactTimestamp === undefined ? timestamp : BigInt(exactTimestamp);
}

/** Of a verified batch. */
export function exactMaxTime({ window, start }: BatchCursor): number | bigint {
  return readExactInt64(window.bytes, start + MAX_TIMESTAMP_AT);
}

/** A batch's maximum timestamp as an index keeps it: -1 for none, and never more than can be sought. */
export function indexedTime({ maxTimestamp }: BatchHeader): number {
  return Math.min(Math.max(maxTimestamp, -1), Number.MAX_SAFE_INTEGER);
}

/**
 * The batches from a position on that reach `fromOffset`, verified. The cursor is the same each time.
 *
 * Damage must not pass for a gap. So a batch is stepped over unchecked only if the next one follows
 * on from it, and one that comes after a gap must end before the next begins.
 */
export function* foreignBatches(
  log: LogExtent,
  position = 0,
  fromOffset = 0,
  cursor = new BatchCursor("fresh"),
): Generator<BatchCursor> {
  const { header } = cursor;
  cursor.open(log);
  let nextOffset = log.baseOffset;
  for (let at = position; at < log.sizeBytes; at = cursor.endPosition) {
    cursor.readHeader(at);
    const { baseOffset, lastOffset, offsetCount } = header;
    const following = followingOffset(log, cursor);
    const isWanted = lastOffset >= fromOffset;
    if (isWanted || following !== lastOffset + 1) cursor.verifyChecksum();
    const overlapsNext = following >= nextOffset + offsetCount && following <= lastOffset;
    const isTooHigh =
      lastOffset >= log.endOffset || lastOffset >= log.baseOffset + MAX_SEGMENT_OFFSETS;
    if (baseOffset < nextOffset || isTooHigh || overlapsNext) {
      throw cursor.damage(`the batch's offsets, ${baseOffset} to ${lastOffset}, are out of order`);
    }
    if (isWanted) yield cursor;
    nextOffset = lastOffset + 1;
  }
}

/** The base offset of what comes after the cursor's batch. */
function followingOffset(log: LogExtent, cursor: BatchCursor): number {
  const { window, header, position, endPosition } = cursor;
  if (endPosition + LENGTH_AT > log.sizeBytes) return log.endOffset;
  const start = window.cover(position, header.sizeBytes + LENGTH_AT);
  return readInt64(window.bytes, start + header.sizeBytes);
}

/** The records of a verified batch, control records too. The reader is the same each time. */
export function* foreignRecords(cursor: BatchCursor): Generator<ForeignRecordReader> {
  const { header } = cursor;
  const bytes = recordBytes(cursor);
  const reader = new ForeignRecordReader(header, true);
  reader.begin(bytes, 0, bytes.length);
  let nextOffset = header.baseOffset;
  for (let count = 0; count < header.recordCount; count++) {
    const recordStart = reader.nextStart;
    const isInBatch =
      reader.next() && reader.offset >= nextOffset && reader.offset <= header.lastOffset;
    if (!isInBatch || !Number.isFinite(reader.timestamp) || !reader.parseBody()) {
      throw cursor.damage(`the batch has no valid record from offset ${nextOffset} on`);
    }
    if (header.attributes & LOG_APPEND_TIME) reader.timestamp = header.maxTimestamp;
    // A rounded base or delta would spoil even a small sum.
    const isExact = Math.abs(header.baseTimestamp) + Math.abs(reader.timestamp) < 2 ** 53;
    const exact = isExact ? null : exactTime(cursor, bytes, recordStart);
    if (exact !== null) reader.timestamp = Number(exact);
    reader.exactTimestamp = Number.isSafeInteger(reader.timestamp) ? null : String(exact);
    nextOffset = reader.offset + 1;
    yield reader;
  }
  if (!reader.isAtEnd) throw cursor.damage("the batch holds more than its count of records");
}

/** The timestamp of a valid record, in Kafka's own 64-bit arithmetic. */
function exactTime(cursor: BatchCursor, bytes: Uint8Array, recordStart: number): bigint {
  if (cursor.header.attributes & LOG_APPEND_TIME) return BigInt(exactMaxTime(cursor));
  let at = recordStart;
  const readVarint = () => {
    let folded = 0n;
    for (let shift = 0n; shift < 64n; shift += 7n) {
      const byte = bytes[at++]!;
      folded |= BigInt(byte & 0x7f) << shift;
      if (byte < 0x80) break;
    }
    return (folded >> 1n) ^ -(folded & 1n);
  };
  // The record's length and a byte of attributes come before the delta.
  readVarint();
  at++;
  const base = readExactInt64(cursor.window.bytes, cursor.start + BASE_TIMESTAMP_AT);
  return BigInt.asIntN(64, BigInt(base) + readVarint());
}

function recordBytes(cursor: BatchCursor): Uint8Array {
  const { header, window, start, path, position } = cursor;
  const stored = window.bytes.subarray(start + BATCH_HEADER_BYTES, start + header.sizeBytes);
  const codec = header.attributes & CODEC_BITS;
  if (codec === 0) return stored;
  const name = CODECS[codec] ?? "compressed";
  let expanded: Uint8Array | null;
  try {
    expanded = expand(codec, stored);
  } catch (error) {
    if (error instanceof EngineError) throw error;
    throw cursor.damage(`the ${name} batch does not expand: ${(error as Error).message}`);
  }
  if (expanded !== null) return expanded;
  throw new EngineError(
    "TOO_LARGE",
    `the ${name} batch at byte ${position} of ${path} expands past the limit of ${MAX_EXPANDED_BYTES / 2 ** 20} MiB`,
    { file: path, position },
  );
}
