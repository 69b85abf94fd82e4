// Kafka writes more than we do: compressed batches, control batches, a broker's timestamps or none,
// and gaps in the offsets where compaction took records away. Such batches are called foreign here.

import type { KafkaRecord, StoredRecord } from "../contract.ts";
import { EngineError } from "../errors.ts";
import {
  BASE_TIMESTAMP_AT,
  BATCH_HEADER_BYTES,
  type BatchHeader,
  CODEC_BITS,
  CONTROL,
  LENGTH_AT,
  LOG_APPEND_TIME,
  MAX_TIMESTAMP_AT,
  readExactInt64,
  readInt64,
} from "../shared/records/kafka-batch.ts";
import { CODECS, expand, MAX_EXPANDED_BYTES } from "../shared/records/kafka-codecs.ts";
import { RecordReader } from "../shared/records/kafka-records.ts";
import type { Extent } from "../shared/segments/file-window.ts";
import { BatchCursor } from "./batch-cursor.ts";
import type { LogWatcher } from "./watcher.ts";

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

export function recordBytes(cursor: BatchCursor): Uint8Array {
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

// Reads and time lookups among foreign batches, for a partition that Kafka wrote and for the
// segments that the engine adopted from one. It assumes less than log-reader.ts, and is slower.

/** About two of Kafka's default index intervals. A scan that goes on doubles it. */
const FIRST_READ_BYTES = 8192;

export interface IndexedLog extends LogExtent {
  /** Where a batch starts that comes no later than the first to reach the offset. */
  positionFor(offset: number): number;
  /** An offset below which no record of this segment reaches the timestamp. */
  firstCandidate(timestamp: number): number;
}

/** A partition's segments, each of which ends at the next one's base offset. */
interface SegmentList {
  readonly segments: readonly IndexedLog[];
  segmentOf(offset: number): IndexedLog;
}

/** A read that ended, kept so that the next can go on without the index or a second expansion. */
interface Paused {
  list: SegmentList;
  offset: number;
  records: Generator<RecordReader, void>;
  /** The record that did not fit. */
  waiting: RecordReader | null;
}

export class ForeignReader {
  #paused: Paused | null = null;

  /** Skips gaps and control records, so it may start above `offset`, or find nothing. */
  read(
    list: SegmentList,
    offset: number,
    maxRecords: number,
    maxBytes: number,
    watcher: LogWatcher | null,
  ): StoredRecord[] {
    const paused = this.#paused;
    this.#paused = null;
    const goesOn = paused?.list === list && paused.offset === offset && watcher === null;
    const records = goesOn ? paused.records : recordsFrom(list, offset, watcher);
    let waiting = goesOn ? paused.waiting : null;
    const found: StoredRecord[] = [];
    for (let bytesLeft = maxBytes; found.length < maxRecords; waiting = null) {
      waiting ??= records.next().value ?? null;
      if (waiting === null) return found;
      bytesLeft -= waiting.payloadBytes;
      if (bytesLeft < 0 && found.length > 0) break;
      found.push(waiting.toRecord());
    }
    this.#paused = { list, offset: found.at(-1)!.offset + 1, records, waiting };
    return found;
  }
}

function* recordsFrom(
  list: SegmentList,
  offset: number,
  listener: LogWatcher | null,
): Generator<RecordReader, void> {
  // The lookup is over at the first record. What follows is only reading on.
  let watcher = listener;
  for (let from = offset; from < list.segments.at(-1)!.endOffset; ) {
    const log = list.segmentOf(from);
    watcher?.choseSegment(list.segments, log, { offset: from });
    const cursor = scanCursor(watcher);
    for (const { header } of scan(log, from, cursor)) {
      if (header.attributes & CONTROL) continue;
      for (const record of foreignRecords(cursor)) {
        if (record.offset < from) continue;
        cursor.trail?.end(log.file.path, record.offset);
        watcher = cursor.trail = null;
        yield record;
      }
    }
    cursor.trail?.end(log.file.path, null);
    from = log.endOffset;
  }
}

/** The lowest offset in the segment, from `fromOffset` on, whose record reaches the timestamp. */
export function findForeignTime(
  log: IndexedLog,
  timestamp: number,
  fromOffset: number,
  watcher: LogWatcher | null,
): number | null {
  const from = Math.max(fromOffset, log.firstCandidate(timestamp));
  const cursor = scanCursor(watcher);
  const search = () => {
    for (const { header } of scan(log, from, cursor)) {
      if (header.maxTimestamp < timestamp) continue;
      // As in Kafka, a control record can be the answer.
      for (const record of foreignRecords(cursor)) {
        if (record.offset >= from && record.timestamp >= timestamp) return record.offset;
      }
    }
    return null;
  };
  const found = search();
  cursor.trail?.end(log.file.path, found);
  return found;
}

/** A cursor for a scan that may well end within an index interval. */
export function scanCursor(watcher: LogWatcher | null): BatchCursor {
  const cursor = new BatchCursor("fresh");
  cursor.window.aheadBytes = FIRST_READ_BYTES;
  cursor.trail = watcher && watcher.beginScan();
  return cursor;
}

function* scan(log: IndexedLog, offset: number, cursor: BatchCursor): Generator<BatchCursor> {
  const position = log.positionFor(offset);
  for (const batch of foreignBatches(log, position, offset, cursor)) {
    yield batch;
    cursor.window.aheadBytes = Math.max(FIRST_READ_BYTES, batch.endPosition - position);
  }
}
