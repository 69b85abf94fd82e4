import { isCorrupt } from "../errors.ts";
import {
  BATCH_HEADER_BYTES,
  type BatchHeader,
  nextBaseOffset,
} from "../shared/records/kafka-batch.ts";
import type { Extent } from "../shared/segments/file-window.ts";
import type { Home } from "../shared/segments/index-file.ts";
import { MAX_SEGMENT_BYTES, Segment, type SegmentFormat } from "../shared/segments/segment.ts";
import { emptySummary, type SegmentSummary } from "../shared/segments/side-file.ts";
import type { StoreFile } from "../shared/store/store-file.ts";
import { type BatchCursor, verifiedBatches } from "./batch-cursor.ts";
import { foreignBatches, indexedTime, MAX_SEGMENT_OFFSETS } from "./foreign-batches.ts";
import type { LogOptions } from "./log-options.ts";
import { EXTRA, EXTRA_COUNT, FOREIGN, isForeign, isPossible, UNTIMED } from "./log-summary.ts";
import { INDEX_SUFFIXES, type Span, SparseIndex } from "./sparse-index.ts";
import { type LogWatcher, watcherOf } from "./watcher.ts";

type Batch = Pick<BatchHeader, "sizeBytes" | "maxTimestamp">;

export function logFormat(options: LogOptions): SegmentFormat<LogSegment> {
  return {
    dataSuffix: ".log",
    indexSuffixes: INDEX_SUFFIXES,
    extraCount: EXTRA_COUNT,
    isPossible,
    headerBytes: BATCH_HEADER_BYTES,
    nextMark: nextBaseOffset,
    open: (home, file, summary) => new LogSegment(home, file, summary, options),
  };
}

export class LogSegment extends Segment {
  /** Whether it was adopted from Kafka, and so needs foreign-batches.ts. */
  isForeign: boolean;
  readonly #options: LogOptions;
  #index: SparseIndex;
  #batchCount: number;
  #firstTimestamp: number;

  constructor(home: Home, file: StoreFile, summary: SegmentSummary, options: LogOptions) {
    super(home, file, summary);
    this.isForeign = isForeign(summary);
    this.#options = options;
    this.#index = new SparseIndex(home, summary, options);
    this.#batchCount = summary.extras[EXTRA.batchCount]!;
    this.#firstTimestamp = summary.extras[EXTRA.firstTimestamp]!;
  }

  get indexBytes(): number {
    return this.#index.sizeBytes;
  }

  get meanBatchBytes(): number {
    return this.sizeBytes / this.#batchCount;
  }

  get hasTimestamps(): boolean {
    return this.#index.hasTimestamps;
  }

  get watcher(): LogWatcher | null {
    return watcherOf(this.home.store);
  }

  /** Kafka's rules, but that an empty segment takes any batch. */
  mustRollFor({ sizeBytes, maxTimestamp }: Batch, recordCount: number): boolean {
    const { roll, segmentBytes, segmentMs, segmentIndexBytes } = this.#options;
    if (this.sizeBytes === 0) return false;
    // Retention in one segment copies batches of our own kind only.
    if (!roll) return this.isForeign || this.sizeBytes + sizeBytes > MAX_SEGMENT_BYTES;
    return (
      this.sizeBytes + sizeBytes > segmentBytes ||
      maxTimestamp - this.#firstTimestamp > segmentMs ||
      this.#index.isFull(segmentIndexBytes) ||
      this.endOffset + recordCount - this.baseOffset > MAX_SEGMENT_OFFSETS
    );
  }

  append(bytes: Uint8Array, start: number, batch: Batch, recordCount: number): void {
    this.file.write(bytes, start, batch.sizeBytes, this.sizeBytes);
    this.#addBatch(batch.sizeBytes, recordCount, batch.maxTimestamp);
  }

  /** Takes in the next batch of a file that Kafka wrote. */
  addForeign(header: BatchHeader): void {
    this.isForeign = true;
    this.#addBatch(header.sizeBytes, header.lastOffset + 1 - this.endOffset, indexedTime(header));
  }

  /** Closes a file that Kafka wrote. Compaction may have taken its last offsets, or all of them. */
  endForeign(nextBaseOffset: number): void {
    this.isForeign = true;
    this.endOffset = nextBaseOffset;
  }

  /** Opens a cursor on the batch that holds an offset, reading `extraBytes` beyond it too. */
  seek(cursor: BatchCursor, offset: number, extraBytes: number): void {
    const { window } = cursor;
    cursor.open(this);
    if (offset === this.baseOffset) {
      window.aheadBytes = this.meanBatchBytes + extraBytes;
      cursor.moveTo(0, offset);
      return;
    }
    const { floor, ceiling, endPosition } = this.#spanOf(offset);
    // Batches larger than the interval all have entries, so the ceiling is likely the batch itself.
    if (ceiling !== null && this.meanBatchBytes > this.#options.indexIntervalBytes) {
      window.aheadBytes = endPosition - ceiling.position + extraBytes;
      cursor.moveToEntry(ceiling.position, ceiling.lastOffset);
      this.#index.report(ceiling, offset);
      if (cursor.header.baseOffset <= offset) return;
    }
    this.#index.report(floor, offset);
    const spanBytes = (ceiling?.position ?? endPosition) - (floor?.position ?? 0);
    window.aheadBytes = spanBytes + this.meanBatchBytes + extraBytes;
    if (floor === null) cursor.moveTo(0, this.baseOffset);
    else cursor.moveToEntry(floor.position, floor.lastOffset);
    cursor.advanceTo(offset);
  }

  /** Where a batch starts that comes no later than the first to reach the offset. */
  positionFor(offset: number): number {
    const { floor } = this.#spanOf(offset);
    this.#index.report(floor, offset);
    return floor?.position ?? 0;
  }

  /** An offset below which no record of this segment reaches the timestamp. */
  firstCandidate(timestamp: number): number {
    try {
      return this.#index.firstCandidate(timestamp);
    } catch (error) {
      return this.#rebuildIndex(error).firstCandidate(timestamp);
    }
  }

  seal(): void {
    this.#index.seal();
  }

  /** Makes the next seal write both indexes, even if they are empty. */
  distrustIndexFiles(): void {
    this.#index.distrustFiles();
  }

  discardIndexes(): void {
    this.#index.discard();
  }

  check(): void {
    let endOffset = this.baseOffset;
    let maxTimestamp = 0;
    for (const cursor of this.#batches()) {
      const { header, position } = cursor;
      const { floor, ceiling } = this.#spanOf(header.lastOffset);
      const isEntry = ceiling?.lastOffset === header.lastOffset;
      if (isEntry ? ceiling.position !== position : (floor?.lastOffset ?? -1) >= endOffset) {
        throw cursor.damage("the offset index points into this batch, but not at its start");
      }
      if (indexedTime(header) > maxTimestamp) {
        maxTimestamp = indexedTime(header);
        if (this.firstCandidate(maxTimestamp) > header.baseOffset) {
          throw cursor.damage("the time index skips this batch");
        }
      }
      endOffset = header.lastOffset + 1;
    }
    this.checkSummary(this.isForeign ? this.endOffset : endOffset, maxTimestamp);
  }

  protected adoptBatches(extent: Extent): void {
    this.#index.distrustFiles();
    for (const { header } of verifiedBatches(extent, this.sizeBytes, this.endOffset)) {
      this.#addBatch(header.sizeBytes, header.recordCount, header.maxTimestamp);
    }
  }

  protected summarizeIndexes(): number[] {
    const flags = this.isForeign ? FOREIGN | (this.hasTimestamps ? 0 : UNTIMED) : 0;
    return [...this.#index.summarize(), this.#batchCount, this.#firstTimestamp, flags];
  }

  #batches(): Iterable<BatchCursor> {
    return this.isForeign ? foreignBatches(this) : verifiedBatches(this, 0, this.baseOffset);
  }

  #addBatch(sizeBytes: number, recordCount: number, maxTimestamp: number): void {
    const position = this.sizeBytes;
    if (position === 0) this.#firstTimestamp = Math.max(0, maxTimestamp);
    this.#batchCount++;
    this.grow(sizeBytes, recordCount, maxTimestamp);
    this.#index.add(position, sizeBytes, this.endOffset - 1, maxTimestamp);
  }

  #spanOf(offset: number): Span {
    try {
      return this.#index.spanOf(offset, this.sizeBytes);
    } catch (error) {
      return this.#rebuildIndex(error).spanOf(offset, this.sizeBytes);
    }
  }

  /** Mends the damage that a search threw. The next checkpoint records the new checksums. */
  #rebuildIndex(searchError: unknown): SparseIndex {
    if (!isCorrupt(searchError)) throw searchError;
    this.home.store.checkWritable();
    const summary = emptySummary(this.baseOffset, EXTRA_COUNT);
    const index = new SparseIndex(this.home, summary, this.#options);
    try {
      for (const { header, position } of this.#batches()) {
        index.add(position, header.sizeBytes, header.lastOffset, indexedTime(header));
      }
      index.seal();
    } catch (error) {
      index.discard();
      throw error;
    }
    this.#index.discard();
    this.#index = index;
    return index;
  }
}
