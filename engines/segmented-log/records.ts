// The layer above the batches, for callers who want records. The reader finds and checks a batch, as
// it does for `fetch`, and a cursor walks the records in it.
//
//   offset ──▶ BatchReader ──▶ [ header | record, record, record ] ──▶ RecordCursor ──▶ objects

import type { StoredRecord } from "../contract.ts";
import { CONTROL } from "../shared/records/kafka-batch.ts";
import { RecordCursor } from "../shared/records/record-cursor.ts";
import { indexOfOffset } from "../shared/segments/bisect.ts";
import { BatchReader, type IndexedSegment, type ReadableLog } from "./reader.ts";

/** A consumer that takes a record at a time still reads this much at once. */
const MIN_SCAN_BYTES = 4096;

/**
 * With `fresh` buffers the records are views of what was read, which suits a scan. With a `reused`
 * one they are copies, which suits a lookup.
 */
export class RecordReader {
  readonly batches: BatchReader;
  readonly #cursor = new RecordCursor();
  readonly #copies: boolean;
  #fromOffset = 0;
  /** Whether the cursor has entered the reader's batch. It does not enter a control batch. */
  #isInBatch = false;
  /** Whether the cursor stands on a record that did not fit the last read. */
  #isWaiting = false;

  constructor(buffers: "fresh" | "reused", checksChecksums: boolean) {
    this.batches = new BatchReader(buffers, checksChecksums);
    this.#copies = buffers === "reused";
  }

  /** The memory that it holds: what was read, and the expansion of a compressed batch. */
  get heldBytes(): number {
    const { bytes } = this.batches;
    return bytes.length + (this.#cursor.bytes === bytes ? 0 : this.#cursor.bytes.length);
  }

  /** The first record at or after an offset, if there is one. */
  lookUp(log: ReadableLog, offset: number): StoredRecord[] {
    return this.seek(log, offset, 0) ? this.read(log, 1, 0) : [];
  }

  /** Goes to an offset through the index. False if compaction has left no batch from there on. */
  seek(log: ReadableLog, offset: number, wantedBytes: number): boolean {
    this.#fromOffset = offset;
    if (!this.batches.seek(log, offset, wantedBytes)) return false;
    this.#enterBatch();
    return true;
  }

  /** Goes to an offset in the batch at a known position. */
  resume(segment: IndexedSegment, position: number, baseOffset: number, offset: number): void {
    this.batches.open(segment, position, baseOffset);
    this.#fromOffset = offset;
    this.#isInBatch = this.#isWaiting = false;
  }

  /** Reads on from where it stands. It skips gaps and control records. */
  read(log: ReadableLog, maxRecords: number, maxBytes: number): StoredRecord[] {
    const { batches } = this;
    const cursor = this.#cursor;
    const records: StoredRecord[] = [];
    for (let bytesLeft = maxBytes; records.length < maxRecords; ) {
      if (!this.#isWaiting && !(this.#isInBatch && this.#nextRecord())) {
        if (this.#nextBatch(log, maxRecords - records.length, bytesLeft)) continue;
        break;
      }
      bytesLeft -= cursor.payloadBytes;
      this.#isWaiting = bytesLeft < 0 && records.length > 0;
      if (this.#isWaiting) break;
      records.push(this.#copies ? cursor.copyRecord() : cursor.toRecord());
      if (batches.watcher !== null) this.#endLookup(cursor.offset);
    }
    this.#endLookup(null);
    return records;
  }

  /**
   * The lowest offset whose record reaches the timestamp, which none before `segments[first]` does.
   * The first segment tried has the answer, unless its maximum belongs to a deleted record.
   */
  findTime(log: ReadableLog, timestamp: number, first: number): number | null {
    const { segments, startOffset, watcher } = log;
    this.batches.watcher = watcher;
    const firstLive = indexOfOffset(segments, startOffset);
    for (let index = Math.max(first, firstLive); index < segments.length; index++) {
      const segment = segments[index]!;
      if (segment.sizeBytes === 0 || segment.maxTimestamp < timestamp) continue;
      watcher?.choseSegment(segments, segment, { timestamp });
      const from = Math.max(startOffset, segment.firstCandidate(timestamp, watcher));
      const found = from < segment.endOffset ? this.#scanForTime(segment, timestamp, from) : null;
      watcher?.endedScan(found);
      // The batch of a failed append may lie beyond the end.
      if (found !== null) return found < log.endOffset ? found : null;
    }
    watcher?.foundNoSegment(segments, timestamp);
    return null;
  }

  /** As in Kafka, a control record can be the answer. */
  #scanForTime(segment: IndexedSegment, timestamp: number, fromOffset: number): number | null {
    const { batches } = this;
    const cursor = this.#cursor;
    if (!batches.seekIn(segment, fromOffset, 0)) return null;
    const firstPosition = batches.position;
    do {
      // A batch that is passed over is verified too: its maximum timestamp decides the answer.
      batches.verify();
      if (batches.header.maxTimestamp >= timestamp) {
        cursor.enter(batches, fromOffset);
        while (this.#nextRecord()) if (cursor.timestamp >= timestamp) return cursor.offset;
      }
      const scannedBytes = batches.endPosition - firstPosition;
      batches.window.aheadBytes = Math.max(batches.window.aheadBytes, scannedBytes);
    } while (batches.next());
    return null;
  }

  #nextRecord(): boolean {
    if (!this.#cursor.next()) return false;
    const { timestamp, offset } = this.#cursor;
    if (timestamp >= 0 && timestamp <= Number.MAX_SAFE_INTEGER) return true;
    if (this.batches.segment.isForeign) return true;
    throw this.batches.damage(`the timestamp at offset ${offset} is out of range`);
  }

  #nextBatch(log: ReadableLog, maxRecords: number, maxBytes: number): boolean {
    const { batches } = this;
    const offset = batches.header.lastOffset + 1;
    if (offset >= log.endOffset) return false;
    const segment = batches.segment as IndexedSegment;
    const wantedBytes = bytesToRead(segment, log.endOffset - offset, maxRecords, maxBytes);
    batches.window.aheadBytes = Math.max(wantedBytes, segment.meanBatchBytes);
    if (!batches.next()) {
      batches.watcher?.endedScan(null);
      const from = segment.isForeign ? segment.endOffset : offset;
      if (!batches.seek(log, from, wantedBytes, batches.watcher)) return false;
    }
    this.#enterBatch();
    return true;
  }

  #enterBatch(): void {
    this.batches.verify();
    this.#isWaiting = false;
    this.#isInBatch = !(this.batches.header.attributes & CONTROL);
    if (this.#isInBatch) this.#cursor.enter(this.batches, this.#fromOffset);
  }

  /** The lookup is over at the first record. What follows is only reading on. */
  #endLookup(offset: number | null): void {
    this.batches.watcher?.endedScan(offset);
    this.batches.watcher = null;
  }
}

/** About how much of a segment a read with these limits needs, with `leftRecords` ahead in the log. */
export function bytesToRead(
  segment: IndexedSegment,
  leftRecords: number,
  maxRecords: number,
  maxBytes: number,
): number {
  const meanRecordBytes = segment.sizeBytes / Math.max(1, segment.endOffset - segment.baseOffset);
  // The mean falls short half of the time, which costs a second read. The file's end needs no guess.
  const recordBytes = maxRecords >= leftRecords ? Infinity : maxRecords * meanRecordBytes;
  return Math.max(Math.min(recordBytes, maxBytes + segment.meanBatchBytes), MIN_SCAN_BYTES);
}
