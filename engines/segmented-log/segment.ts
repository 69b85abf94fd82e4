// A segment is a file of whole batches, and two sparse indexes that are derived from it. A batch is
// indexed once more than `indexIntervalBytes` have been written since the last one that was.
//
//   .log        [ batch ][ batch ][ batch ][ batch ][ batch ][ batch ][ batch ]
//                                          ▲                          ▲
//   .index                      last offset, position      last offset, position
//   .timeindex                  maximum so far, offset     (the maximum has not risen)

import { isCorrupt } from "../errors.ts";
import type { BatchHeader } from "../shared/records/kafka-batch.ts";
import type { Home } from "../shared/segments/index-file.ts";
import { MAX_SEGMENT_BYTES, type Segment } from "../shared/segments/segment.ts";
import type { StoreFile } from "../shared/store/store-file.ts";
import type { LogOptions } from "./log-options.ts";
import { OffsetIndex, type Span } from "./offset-index.ts";
import {
  type BatchReader,
  checkedBatches,
  type IndexedSegment,
  MAX_SEGMENT_OFFSETS,
} from "./reader.ts";
import { TimeIndex } from "./time-index.ts";
import type { LogWatcher } from "./watcher.ts";

export class LogSegment implements Segment, IndexedSegment {
  readonly file: StoreFile;
  readonly baseOffset: number;
  endOffset: number;
  sizeBytes = 0;
  syncedBytes = 0;
  batchCount = 0;
  /** The first batch's maximum, from which `segmentMs` counts. */
  firstTimestamp = 0;
  isForeign = false;
  /** With `index=false` they are neither read nor written, but what they already hold stays true. */
  offsets: OffsetIndex;
  times: TimeIndex;
  readonly #home: Home;
  readonly #options: LogOptions;
  /** Starts at 0 in a reopened segment too, as in Kafka. */
  #bytesSinceEntry = 0;

  /** An empty segment. recovery.ts fills in one that was there before. */
  constructor(home: Home, file: StoreFile, baseOffset: number, options: LogOptions) {
    this.file = file;
    this.baseOffset = baseOffset;
    this.endOffset = baseOffset;
    this.offsets = new OffsetIndex(home, baseOffset, options);
    this.times = new TimeIndex(home, baseOffset, options);
    this.#home = home;
    this.#options = options;
  }

  get maxTimestamp(): number {
    return Math.max(0, this.times.maxTimestamp);
  }

  get meanBatchBytes(): number {
    return this.sizeBytes / Math.max(1, this.batchCount);
  }

  get indexBytes(): number {
    return this.offsets.file.sizeBytes + this.times.file.sizeBytes;
  }

  /** Kafka's rules, but that an empty segment takes any batch. */
  mustRollFor({ sizeBytes, lastOffset, maxTimestamp }: BatchHeader): boolean {
    const { roll, segmentBytes, segmentMs, segmentIndexBytes } = this.#options;
    if (this.sizeBytes === 0) return false;
    if (lastOffset - this.baseOffset >= MAX_SEGMENT_OFFSETS) return true;
    // Retention in one segment copies batches of our own kind only.
    if (!roll) return this.isForeign || this.sizeBytes + sizeBytes > MAX_SEGMENT_BYTES;
    return (
      this.sizeBytes + sizeBytes > segmentBytes ||
      maxTimestamp - this.firstTimestamp > segmentMs ||
      this.offsets.isFull(segmentIndexBytes) ||
      this.times.isFull(segmentIndexBytes)
    );
  }

  append(header: BatchHeader, bytes: Uint8Array, start: number): void {
    this.file.write(bytes, start, header.sizeBytes, this.sizeBytes);
    this.add(header);
  }

  /** Takes note of the next batch in the file. */
  add({ sizeBytes, lastOffset, maxTimestamp }: BatchHeader): void {
    const position = this.sizeBytes;
    this.sizeBytes += sizeBytes;
    this.endOffset = lastOffset + 1;
    this.batchCount++;
    this.times.note(maxTimestamp, lastOffset);
    if (position === 0) {
      this.firstTimestamp = this.maxTimestamp;
      this.distrustIndexFiles();
    }
    if (this.#options.index && this.#bytesSinceEntry > this.#options.indexIntervalBytes) {
      this.offsets.add(lastOffset, position);
      this.times.addMaximum();
      this.#bytesSinceEntry = 0;
    }
    this.#bytesSinceEntry += sizeBytes;
  }

  approach(reader: BatchReader, offset: number, wantedBytes: number): void {
    const { window, watcher } = reader;
    const { meanBatchBytes } = this;
    window.aheadBytes = Math.max(meanBatchBytes, wantedBytes);
    if (offset === this.baseOffset) return;
    const { floor, ceiling, endPosition } = this.spanOf(offset);
    // Batches larger than the interval all have entries, so the ceiling is likely the batch itself.
    if (ceiling !== null && meanBatchBytes > this.#options.indexIntervalBytes) {
      window.aheadBytes = Math.max(endPosition - ceiling.position, wantedBytes);
      reader.moveToEntry(ceiling.position, ceiling.lastOffset);
      watcher?.searchedOffsets(this.offsets, ceiling.number, offset);
      if (reader.header.baseOffset <= offset) return;
      reader.open(this);
    }
    if (this.#options.index) watcher?.searchedOffsets(this.offsets, floor?.number ?? -1, offset);
    const spanBytes = (ceiling?.position ?? endPosition) - (floor?.position ?? 0);
    window.aheadBytes = spanBytes + Math.max(meanBatchBytes, wantedBytes);
    if (floor !== null) reader.moveToEntry(floor.position, floor.lastOffset);
  }

  spanOf(offset: number): Span {
    if (!this.#options.index) return { floor: null, ceiling: null, endPosition: this.sizeBytes };
    return this.#search(() => this.offsets.spanOf(offset, this.sizeBytes));
  }

  firstCandidate(timestamp: number, watcher: LogWatcher | null): number {
    if (!this.#options.index) return this.baseOffset;
    return this.#search(() => this.times.firstCandidate(timestamp, this.offsets, watcher));
  }

  seal(): void {
    if (this.#options.index) this.times.addMaximum();
    this.offsets.file.flush();
    this.times.file.flush();
  }

  /** Makes the next seal write both indexes, even if they gain no entry. */
  distrustIndexFiles(): void {
    this.offsets.file.isTrimmed = this.times.file.isTrimmed = !this.#options.index;
  }

  discardIndexes(): void {
    this.offsets.file.discard();
    this.times.file.discard();
  }

  /** Damaged indexes are made again from the log. The next checkpoint records their checksums. */
  #search<Result>(search: () => Result): Result {
    try {
      return search();
    } catch (error) {
      if (!isCorrupt(error)) throw error;
    }
    this.#home.store.checkWritable();
    const rebuilt = new LogSegment(this.#home, this.file, this.baseOffset, this.#options);
    try {
      for (const { header } of checkedBatches(this)) rebuilt.add(header);
      rebuilt.seal();
    } catch (error) {
      rebuilt.discardIndexes();
      throw error;
    }
    this.discardIndexes();
    this.offsets = rebuilt.offsets;
    this.times = rebuilt.times;
    this.#bytesSinceEntry = rebuilt.#bytesSinceEntry;
    return search();
  }
}
