// Reads and time lookups among foreign batches, for a partition that Kafka wrote and for the
// segments that the engine adopted from one. It assumes less than log-reader.ts, and is slower.

import type { StoredRecord } from "../contract.ts";
import { CONTROL } from "../shared/records/kafka-batch.ts";
import type { RecordReader } from "../shared/records/kafka-record-reader.ts";
import { BatchCursor } from "./batch-cursor.ts";
import { foreignBatches, foreignRecords, type LogExtent } from "./foreign-batches.ts";
import type { LogWatcher } from "./watcher.ts";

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
