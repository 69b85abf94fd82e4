import type { BatchWriter } from "../records/kafka-batch-writer.ts";
import type { Extent } from "../segments/file-window.ts";
import type { Home } from "../segments/index-file.ts";
import { isCorrupt, MAX_SEGMENT_BYTES, Segment, type SegmentFormat } from "../segments/segment.ts";
import { emptySummary, type SegmentSummary } from "../segments/side-file.ts";
import type { StoreFile } from "../store/store-file.ts";
import { type BatchCursor, verifiedBatches } from "./batch-cursor.ts";
import type { LogOptions } from "./log-options.ts";
import { INDEX_EXTRAS, INDEX_SUFFIXES, type Span, SparseIndex } from "./sparse-index.ts";

/** After the index's own come the number of batches, and the first one's maximum timestamp. */
const EXTRA_COUNT = INDEX_EXTRAS + 2;

export function logFormat(options: LogOptions): SegmentFormat<LogSegment> {
  return {
    dataSuffix: ".log",
    indexSuffixes: INDEX_SUFFIXES,
    extraCount: EXTRA_COUNT,
    open: (home, file, summary) => new LogSegment(home, file, summary, options),
  };
}

export class LogSegment extends Segment {
  readonly #options: LogOptions;
  #index: SparseIndex;
  #batchCount: number;
  #firstTimestamp: number;

  constructor(home: Home, file: StoreFile, summary: SegmentSummary, options: LogOptions) {
    super(home, file, summary);
    this.#options = options;
    this.#index = new SparseIndex(home, summary, options);
    this.#batchCount = summary.extras[INDEX_EXTRAS]!;
    this.#firstTimestamp = summary.extras[INDEX_EXTRAS + 1]!;
  }

  get indexBytes(): number {
    return this.#index.sizeBytes;
  }

  get meanBatchBytes(): number {
    return this.sizeBytes / this.#batchCount;
  }

  /** Kafka's rules, but that an empty segment takes any batch. */
  mustRollFor({ sizeBytes, maxTimestamp }: BatchWriter): boolean {
    const { roll, segmentBytes, segmentMs, segmentIndexBytes } = this.#options;
    if (this.sizeBytes === 0) return false;
    // A record takes several bytes, so relative offsets cannot overflow before positions do.
    if (!roll) return this.sizeBytes + sizeBytes > MAX_SEGMENT_BYTES;
    return (
      this.sizeBytes + sizeBytes > segmentBytes ||
      maxTimestamp - this.#firstTimestamp > segmentMs ||
      this.#index.isFull(segmentIndexBytes)
    );
  }

  append(batch: BatchWriter, recordCount: number): void {
    this.file.write(batch.bytes, 0, batch.sizeBytes, this.sizeBytes);
    this.#addBatch(batch.sizeBytes, recordCount, batch.maxTimestamp);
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
      if (cursor.header.baseOffset <= offset) return;
    }
    const spanBytes = (ceiling?.position ?? endPosition) - (floor?.position ?? 0);
    window.aheadBytes = spanBytes + this.meanBatchBytes + extraBytes;
    if (floor === null) cursor.moveTo(0, this.baseOffset);
    else cursor.moveToEntry(floor.position, floor.lastOffset);
    cursor.advanceTo(offset);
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

  discardIndexes(): void {
    this.#index.discard();
  }

  check(): void {
    let endOffset = this.baseOffset;
    let maxTimestamp = 0;
    for (const cursor of verifiedBatches(this, 0, this.baseOffset)) {
      const { header, position } = cursor;
      const { floor, ceiling } = this.#spanOf(header.lastOffset);
      const isEntry = ceiling?.lastOffset === header.lastOffset;
      if (isEntry ? ceiling.position !== position : (floor?.lastOffset ?? -1) >= endOffset) {
        throw cursor.damage("the offset index points into this batch, but not at its start");
      }
      if (header.maxTimestamp > maxTimestamp) {
        maxTimestamp = header.maxTimestamp;
        if (this.firstCandidate(maxTimestamp) > header.baseOffset) {
          throw cursor.damage("the time index skips this batch");
        }
      }
      endOffset = header.lastOffset + 1;
    }
    this.checkSummary(endOffset, maxTimestamp);
  }

  protected adoptBatches(extent: Extent): void {
    this.#index.distrustFiles();
    for (const { header } of verifiedBatches(extent, this.sizeBytes, this.endOffset)) {
      this.#addBatch(header.sizeBytes, header.recordCount, header.maxTimestamp);
    }
  }

  protected summarizeIndexes(): number[] {
    return [...this.#index.summarize(), this.#batchCount, this.#firstTimestamp];
  }

  #addBatch(sizeBytes: number, recordCount: number, maxTimestamp: number): void {
    const position = this.sizeBytes;
    if (position === 0) this.#firstTimestamp = maxTimestamp;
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
      for (const { header, position } of verifiedBatches(this, 0, this.baseOffset)) {
        index.add(position, header.sizeBytes, header.lastOffset, header.maxTimestamp);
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
