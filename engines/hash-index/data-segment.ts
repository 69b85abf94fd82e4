// A data file and its index by time. The `.times` file has an entry for each batch that raised the
// file's maximum timestamp: that maximum (8 bytes), and the batch's first offset less the file's (4).
// Both columns ascend however disordered the records are, and no earlier record reaches an entry's
// time, so the first entry at or after a target is where to start looking.

import { corrupt, isCorrupt } from "../errors.ts";
import { readUint56, uint56Bytes } from "../shared/records/integers.ts";
import type { Extent } from "../shared/segments/file-window.ts";
import { type Home, IndexFile } from "../shared/segments/index-file.ts";
import {
  checkSummary,
  type Segment,
  segmentFileName,
  type SegmentFormat,
} from "../shared/segments/segment.ts";
import { type SegmentSummary, SIDE_FILE } from "../shared/segments/side-file.ts";
import type { StoreFile } from "../shared/store/store-file.ts";
import { BLOCK_HEADER_BYTES, BlockCursor, FIRST_OFFSET_AT, recordCountOf } from "./block.ts";
import { watcherOf } from "./watcher.ts";

export const TIMES_SUFFIX = ".times";
const TIME_KEY_BYTES = 8;

export const DATA_FORMAT: SegmentFormat<DataSegment> = {
  dataSuffix: ".data",
  indexSuffixes: [TIMES_SUFFIX],
  /** The count and the checksum of the `.times` file. */
  extraCount: 2,
  headerBytes: BLOCK_HEADER_BYTES,
  nextMark: (header) => uint56Bytes(readUint56(header, FIRST_OFFSET_AT) + recordCountOf(header, 0)),
  open: (home, file, summary) => new DataSegment(home, file, summary),
  summarize: (segment) => segment.summarize(),
  replay: (segment, extent) => segment.replay(extent),
};

export interface Batch {
  position: number;
  firstOffset: number;
  recordCount: number;
  sizeBytes: number;
  maxTimestamp: number;
}

export class DataSegment implements Segment {
  readonly file: StoreFile;
  readonly baseOffset: number;
  endOffset: number;
  sizeBytes: number;
  syncedBytes: number;
  maxTimestamp: number;
  times: IndexFile;
  readonly #home: Home;

  constructor(home: Home, file: StoreFile, summary: SegmentSummary) {
    this.#home = home;
    this.file = file;
    this.baseOffset = summary.baseOffset;
    this.endOffset = summary.endOffset;
    this.sizeBytes = this.syncedBytes = summary.sizeBytes;
    this.maxTimestamp = summary.maxTimestamp;
    const [count = 0, checksum = 0] = summary.extras;
    const recordCount = summary.endOffset - summary.baseOffset;
    if (count > recordCount || (count === 0 && recordCount > 0)) {
      const problem = `it gives ${count} time entries to ${recordCount} records`;
      throw corrupt(home.folder.pathOf(SIDE_FILE), 0, problem);
    }
    this.times = this.#openTimes();
    this.times.restore(count, checksum);
  }

  get meanRecordBytes(): number {
    return this.sizeBytes / (this.endOffset - this.baseOffset);
  }

  get indexBytes(): number {
    return this.times.sizeBytes;
  }

  /** Writes whole batches behind the end. They count only once `addBatch` has noted each. */
  write(blocks: Uint8Array, start: number, end: number): void {
    this.file.write(blocks, start, end - start, this.sizeBytes);
  }

  addBatch(sizeBytes: number, recordCount: number, maxTimestamp: number): void {
    const relativeOffset = this.endOffset - this.baseOffset;
    const raisesMaximum = this.sizeBytes === 0 || maxTimestamp > this.maxTimestamp;
    // The index comes first: if writing it fails, the segment still ends where the table does.
    if (raisesMaximum) this.times.add(maxTimestamp, relativeOffset);
    this.sizeBytes += sizeBytes;
    this.endOffset += recordCount;
    this.maxTimestamp = Math.max(this.maxTimestamp, maxTimestamp);
  }

  /** The first offset of the first batch that reaches the timestamp; the end offset if none does. */
  firstCandidate(timestamp: number): number {
    try {
      return this.#searchTimes(timestamp);
    } catch (error) {
      if (!isCorrupt(error)) throw error;
      this.#rebuildTimes();
      return this.#searchTimes(timestamp);
    }
  }

  seal(): void {
    this.times.flush();
  }

  discardIndexes(): void {
    this.times.discard();
  }

  check(): void {
    let endOffset = this.baseOffset;
    let maxTimestamp = -1;
    for (const batch of wholeBatches(this, 0, this.baseOffset)) {
      endOffset += batch.recordCount;
      if (batch.maxTimestamp <= maxTimestamp) continue;
      maxTimestamp = batch.maxTimestamp;
      if (this.firstCandidate(maxTimestamp) !== batch.firstOffset) {
        throw corrupt(this.file.path, 0, `the time index misses offset ${batch.firstOffset}`);
      }
    }
    checkSummary(this, endOffset, Math.max(0, maxTimestamp));
  }

  replay(extent: Extent): void {
    this.times.isTrimmed = false;
    for (const batch of wholeBatches(extent, this.sizeBytes, this.endOffset)) {
      this.addBatch(batch.sizeBytes, batch.recordCount, batch.maxTimestamp);
    }
  }

  summarize(): SegmentSummary {
    const { baseOffset, endOffset, sizeBytes, maxTimestamp } = this;
    return { baseOffset, endOffset, sizeBytes, maxTimestamp, extras: this.times.summarize() };
  }

  #searchTimes(timestamp: number): number {
    const times = this.times;
    const entry = times.search(timestamp);
    const offset = entry < times.count ? this.baseOffset + times.valueAt(entry) : this.endOffset;
    watcherOf(this.#home.store)?.searchedTimes(times, entry, this.baseOffset);
    return offset;
  }

  /** The next checkpoint records the new checksum. */
  #rebuildTimes(): void {
    this.#home.store.checkWritable();
    const times = this.#openTimes();
    let maxTimestamp = -1;
    try {
      for (const batch of wholeBatches(this, 0, this.baseOffset)) {
        if (batch.maxTimestamp <= maxTimestamp) continue;
        maxTimestamp = batch.maxTimestamp;
        times.add(maxTimestamp, batch.firstOffset - this.baseOffset);
      }
      times.flush();
    } catch (error) {
      times.discard();
      throw error;
    }
    this.times.discard();
    this.times = times;
  }

  #openTimes(): IndexFile {
    const name = segmentFileName(this.baseOffset, TIMES_SUFFIX);
    return new IndexFile(this.#home, name, TIME_KEY_BYTES);
  }
}

/** Each batch from a position to the end of the extent, once its last block has proved intact. */
export function* wholeBatches(
  extent: Extent,
  position: number,
  baseOffset: number,
): Generator<Batch> {
  const cursor = new BlockCursor("fresh");
  cursor.open(extent, position, baseOffset);
  while (cursor.endPosition < extent.sizeBytes) {
    const { endPosition: startPosition, endOffset: firstOffset } = cursor;
    let maxTimestamp = 0;
    do {
      cursor.nextRow();
      maxTimestamp = Math.max(maxTimestamp, cursor.timestamp);
      if (cursor.nextOffset === cursor.endOffset && !cursor.isAtBlockEnd) {
        throw cursor.damage("the block holds more than its rows");
      }
    } while (!cursor.endsBatch || cursor.nextOffset < cursor.endOffset);
    if (!Number.isSafeInteger(cursor.endOffset)) throw cursor.damage("the offsets pass 2^53 - 1");
    const recordCount = cursor.endOffset - firstOffset;
    const sizeBytes = cursor.endPosition - startPosition;
    yield { position: startPosition, firstOffset, recordCount, sizeBytes, maxTimestamp };
  }
}
