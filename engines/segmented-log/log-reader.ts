// Reading our own batches, and remembering where each read ended so that the next needs no index.

import type { StoredRecord } from "../contract.ts";
import { BATCH_HEADER_BYTES } from "../shared/records/kafka-batch.ts";
import { RecordReader } from "../shared/records/kafka-records.ts";
import type { ByteCache, CacheItem } from "../shared/segments/byte-cache.ts";
import type { SegmentChain } from "../shared/segments/segment-chain.ts";
import { BatchCursor } from "./batch-cursor.ts";
import { recordBytes } from "./foreign-batches.ts";
import type { LogSegment } from "./log-segment.ts";

/** A consumer that takes a record at a time still reads this much at once. */
const MIN_SCAN_BYTES = 4096;

/** The start of a batch, or the end of a segment. */
interface Place {
  segment: LogSegment;
  position: number;
  baseOffset: number;
}

/**
 * Turns batches into records. With `fresh` buffers the records are views of what was read, which
 * suits a scan; with a `reused` one they are copies, which suits a lookup.
 */
export class LogReader {
  readonly #batches: BatchCursor;
  readonly #records: RecordReader;
  readonly #minimumBytes: number;
  #segment: LogSegment | null = null;
  /** The offset that the next read starts at. It lies in the cursor's batch, or just after it. */
  #nextOffset = 0;
  /** Whether `#records` already stands on that record, because it did not fit the last read. */
  #isParsed = false;

  constructor(buffers: "fresh" | "reused", checksChecksums: boolean) {
    this.#batches = new BatchCursor(buffers, checksChecksums);
    this.#records = new RecordReader(this.#batches.header, buffers === "fresh");
    this.#minimumBytes = buffers === "fresh" ? MIN_SCAN_BYTES : 0;
  }

  /** Where another reader would have to begin, to go on from here. */
  get place(): Place {
    const { header, position, endPosition } = this.#batches;
    const segment = this.#segment!;
    return this.#nextOffset > header.lastOffset
      ? { segment, position: endPosition, baseOffset: this.#nextOffset }
      : { segment, position, baseOffset: header.baseOffset };
  }

  /** The size of the buffer if it holds anything unread, else 0. */
  get heldBytes(): number {
    const { header, window, endPosition } = this.#batches;
    const hasUnread = this.#nextOffset <= header.lastOffset || window.holds(endPosition);
    return hasUnread ? window.bytes.length : 0;
  }

  /** Goes to an offset through the index. The limits are those of the read that will follow. */
  seek(segment: LogSegment, offset: number, maxRecords: number, maxBytes: number): void {
    this.#segment = segment;
    const extraBytes = Math.min((maxRecords - 1) * segment.meanRecordBytes, maxBytes);
    this.#beginTrail(segment);
    segment.seek(this.#batches, offset, extraBytes);
    this.#enterBatch(offset);
    this.#endTrail(segment, offset);
  }

  /** Goes to an offset in the batch at a known place. */
  resume(place: Place, offset: number, maxRecords: number, maxBytes: number): void {
    this.#segment = place.segment;
    this.#batches.open(place.segment);
    this.#planAhead(maxRecords, maxBytes);
    this.#batches.moveTo(place.position, place.baseOffset);
    this.#enterBatch(offset);
  }

  /** The `maxRecords` records from here on must exist. */
  read(chain: SegmentChain<LogSegment>, maxRecords: number, maxBytes: number): StoredRecord[] {
    const { header } = this.#batches;
    const reader = this.#records;
    const records: StoredRecord[] = [];
    for (let bytesLeft = maxBytes; records.length < maxRecords; this.#nextOffset++) {
      if (this.#nextOffset > header.lastOffset) {
        this.#nextBatch(chain, maxRecords - records.length, bytesLeft);
      }
      if (!this.#isParsed) {
        this.#nextRecord();
        if (!reader.parseBody()) throw this.#malformed();
      }
      bytesLeft -= reader.payloadBytes;
      this.#isParsed = bytesLeft < 0 && records.length > 0;
      if (this.#isParsed) break;
      records.push(reader.toRecord());
    }
    return records;
  }

  /** The lowest offset in the segment, from `fromOffset` on, whose record reaches the timestamp. */
  findTime(segment: LogSegment, timestamp: number, fromOffset: number): number | null {
    this.#beginTrail(segment);
    const found = this.#scanForTime(segment, timestamp, fromOffset);
    this.#endTrail(segment, found);
    return found;
  }

  #scanForTime(segment: LogSegment, timestamp: number, fromOffset: number): number | null {
    const batches = this.#batches;
    const { header } = batches;
    let offset = Math.max(fromOffset, segment.firstCandidate(timestamp));
    if (offset >= segment.endOffset) return null;
    segment.seek(batches, offset, 0);
    for (;;) {
      // A batch that is passed over is verified too: its maximum timestamp decides the answer.
      this.#enterBatch(offset);
      if (header.maxTimestamp >= timestamp) {
        for (; this.#nextOffset <= header.lastOffset; this.#nextOffset++) {
          this.#nextRecord();
          if (this.#records.timestamp >= timestamp) return this.#nextOffset;
        }
      }
      offset = header.lastOffset + 1;
      if (offset >= segment.endOffset) return null;
      batches.moveTo(batches.endPosition, offset);
    }
  }

  #nextBatch(chain: SegmentChain<LogSegment>, maxRecords: number, maxBytes: number): void {
    const batches = this.#batches;
    let position = batches.endPosition;
    if (this.#nextOffset >= this.#segment!.endOffset) {
      this.#segment = chain.segmentOf(this.#nextOffset);
      batches.open(this.#segment);
      position = 0;
    }
    this.#planAhead(maxRecords, maxBytes);
    batches.moveTo(position, this.#nextOffset);
    this.#enterBatch(this.#nextOffset);
  }

  /** Sizes the next read of the file by what the caller still wants. */
  #planAhead(maxRecords: number, maxBytes: number): void {
    const { meanRecordBytes, meanBatchBytes } = this.#segment!;
    const wantedBytes = Math.min(maxRecords * meanRecordBytes, maxBytes + meanBatchBytes);
    this.#batches.window.aheadBytes = Math.max(wantedBytes, meanBatchBytes, this.#minimumBytes);
  }

  /** Verifies the cursor's batch, and stands before one of its offsets. */
  #enterBatch(offset: number): void {
    const batches = this.#batches;
    batches.verify();
    batches.checkAttributes();
    const { header, window, start } = batches;
    if (header.attributes === 0) {
      this.#records.begin(window.bytes, start + BATCH_HEADER_BYTES, start + header.sizeBytes);
    } else {
      const expanded = recordBytes(batches);
      this.#records.begin(expanded, 0, expanded.length);
    }
    this.#nextOffset = offset;
    this.#isParsed = false;
    for (let skipped = header.baseOffset; skipped < offset; skipped++) {
      if (!this.#records.skip()) throw this.#malformed();
    }
  }

  #nextRecord(): void {
    const reader = this.#records;
    const isNext = reader.next() && reader.offset === this.#nextOffset;
    if (!isNext || !Number.isSafeInteger(reader.timestamp) || reader.timestamp < 0) {
      throw this.#malformed();
    }
  }

  #beginTrail({ watcher }: LogSegment): void {
    this.#batches.trail = watcher && watcher.beginScan();
  }

  #endTrail({ file }: LogSegment, offset: number | null): void {
    this.#batches.trail?.end(file.path, offset);
    this.#batches.trail = null;
  }

  #malformed(): Error {
    return this.#batches.damage(`the batch has no valid record at offset ${this.#nextOffset}`);
  }
}

/** Consumers beyond this many in one partition go through the index for each read. */
const MAX_BOOKMARKS = 8;

/** Where a read ended, and the reader that made it for as long as the cache has room for it. */
export class Bookmark implements CacheItem {
  readonly offset: number;
  readonly place: Place;
  readonly sizeBytes: number;
  reader: LogReader | null;
  chances = 0;

  constructor(offset: number, place: Place, reader: LogReader | null) {
    this.offset = offset;
    this.place = place;
    this.sizeBytes = reader?.heldBytes ?? 0;
    this.reader = this.sizeBytes > 0 ? reader : null;
  }

  onEvicted(): void {
    this.reader = null;
  }
}

/** Where the last few reads of a partition ended, since that is where the next tend to start. */
export class Bookmarks {
  readonly #cache: ByteCache;
  readonly #ring: Bookmark[] = [];
  #oldest = 0;

  constructor(cache: ByteCache) {
    this.#cache = cache;
  }

  find(offset: number): Bookmark | null {
    let found: Bookmark | null = null;
    for (const bookmark of this.#ring) {
      if (bookmark.offset !== offset) continue;
      if (bookmark.reader !== null) return bookmark;
      found = bookmark;
    }
    return found;
  }

  /** A reader serves one caller, so that no two callers get views of the same record. */
  takeReader(bookmark: Bookmark): LogReader | null {
    const { reader } = bookmark;
    if (reader !== null) this.#cache.remove(bookmark);
    bookmark.reader = null;
    return reader;
  }

  add(bookmark: Bookmark): void {
    const replaced = this.#ring[this.#oldest];
    if (replaced !== undefined) this.takeReader(replaced);
    this.#ring[this.#oldest] = bookmark;
    this.#oldest = (this.#oldest + 1) % MAX_BOOKMARKS;
    if (bookmark.reader !== null) this.#cache.add(bookmark);
  }
}
