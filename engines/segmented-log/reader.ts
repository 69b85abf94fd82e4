// The one reader of `.log` files, ours and Kafka's. It hops from header to header by the lengths,
// and checks a whole batch only when that one is wanted.
//
//   index entry                                  the offset sought
//   ▼                                            ▼
//   [ header | records ][ header | records ][ header | records ][ header | records ]
//     └──── length ─────▶ └──── length ─────▶ └─ checksum ────┘
//
// Kafka's checksum does not cover a batch's base offset, so we check that it follows the previous
// batch, or matches the index. Whatever is wrong is thrown as `CORRUPT`.

import { corrupt, type EngineError } from "../errors.ts";
import { readUint32 } from "../shared/records/integers.ts";
import {
  type Batch,
  BATCH_HEADER_BYTES,
  BatchHeader,
  CODEC_BITS,
  LEADER_EPOCH_AT,
  LENGTH_AT,
  MAGIC,
  readInt64,
} from "../shared/records/kafka-batch.ts";
import { indexOfOffset } from "../shared/segments/bisect.ts";
import { type Extent, FileWindow } from "../shared/segments/file-window.ts";
import { MAX_BATCH_BYTES } from "../shared/store/arguments.ts";
import type { LogWatcher } from "./watcher.ts";

/** Indexes hold offsets relative to the segment's base, as signed 32-bit integers. */
export const MAX_SEGMENT_OFFSETS = 2 ** 31;

/** A `.log` file, and the offsets that its batches must lie within. */
export interface LogExtent extends Extent {
  readonly baseOffset: number;
  readonly endOffset: number;
  /**
   * Whether Kafka wrote it. Then it may have control batches, a broker's timestamps or none, and
   * gaps in its offsets where compaction took records away.
   */
  readonly isForeign: boolean;
}

export interface IndexedSegment extends LogExtent {
  readonly maxTimestamp: number;
  readonly meanBatchBytes: number;
  /** Moves a reader from the segment's start towards an offset, and plans its read of the file. */
  approach(reader: BatchReader, offset: number, wantedBytes: number): void;
  /** An offset below which no record of this segment reaches the timestamp. */
  firstCandidate(timestamp: number, watcher: LogWatcher | null): number;
}

export interface ReadableLog {
  /** Each ends at the next one's base offset. */
  readonly segments: readonly IndexedSegment[];
  readonly startOffset: number;
  readonly endOffset: number;
  readonly watcher: LogWatcher | null;
}

export class BatchReader implements Batch {
  readonly header = new BatchHeader();
  readonly window: FileWindow;
  segment!: LogExtent;
  /** Where the batch starts and ends in the file. */
  position = 0;
  endPosition = 0;
  /** After `verify`, the batch starts at `bytes[start]`. */
  start = 0;
  watcher: LogWatcher | null = null;
  readonly #checksChecksums: boolean;

  constructor(buffers: "fresh" | "reused" = "fresh", checksChecksums = true) {
    this.window = new FileWindow(buffers);
    this.#checksChecksums = checksChecksums;
  }

  get bytes(): Uint8Array {
    return this.window.bytes;
  }

  get source(): { path: string; position: number } {
    return { path: this.segment.file.path, position: this.position };
  }

  /** Goes to the first batch that reaches an offset. False if compaction has left none. */
  seek(log: ReadableLog, offset: number, wantedBytes: number, watcher = log.watcher): boolean {
    const { segments } = log;
    this.watcher = watcher;
    for (let index = indexOfOffset(segments, offset); index < segments.length; index++) {
      const segment = segments[index]!;
      const from = Math.max(offset, segment.baseOffset);
      watcher?.choseSegment(segments, segment, { offset: from });
      if (this.seekIn(segment, from, wantedBytes)) return true;
      watcher?.endedScan(null);
    }
    return false;
  }

  seekIn(segment: IndexedSegment, offset: number, wantedBytes: number): boolean {
    this.open(segment);
    segment.approach(this, offset, wantedBytes);
    if (this.advanceTo(offset)) return true;
    if (segment.isForeign || offset >= segment.endOffset) return false;
    throw this.damage(`the file ends before offset ${offset}`);
  }

  /** Stands before the batch at a position. */
  open(segment: LogExtent, position = 0, baseOffset = segment.baseOffset): void {
    this.segment = segment;
    this.window.open(segment);
    this.endPosition = position;
    this.header.lastOffset = baseOffset - 1;
  }

  /** An index entry knows a batch by its last offset. */
  moveToEntry(position: number, lastOffset: number): void {
    this.readHeader(position);
    if (this.header.lastOffset !== lastOffset) {
      throw this.damage(`the batch should end at offset ${lastOffset}`);
    }
    if (this.segment.isForeign) this.#checkGaps(this.segment.baseOffset);
  }

  advanceTo(offset: number): boolean {
    while (this.header.lastOffset < offset) if (!this.next()) return false;
    return true;
  }

  /** Steps to the next batch of the segment, and knows only its offsets and size until `verify`. */
  next(): boolean {
    if (this.endPosition >= this.segment.sizeBytes) return false;
    const nextOffset = this.header.lastOffset + 1;
    this.readHeader(this.endPosition);
    if (this.segment.isForeign) this.#checkGaps(nextOffset);
    else if (this.header.baseOffset !== nextOffset) {
      throw this.damage(`the batch should start at offset ${nextOffset}`);
    }
    return true;
  }

  /** This batch, and those after it that came in the same read and fit the limits, to keep. */
  take(maxBytes: number, endOffset: number): Uint8Array {
    this.verify();
    const { window, bytes, start, position } = this;
    const limit = start + Math.min(maxBytes, window.endPosition - position);
    let end = start + this.header.sizeBytes;
    while (end + BATCH_HEADER_BYTES <= limit && this.header.lastOffset + 1 < endOffset) {
      if (end + LEADER_EPOCH_AT + readUint32(bytes, end + LENGTH_AT) > limit) break;
      this.next();
      this.verify();
      end += this.header.sizeBytes;
    }
    return window.keep(start, end - start);
  }

  /** Reads the whole batch and checks it. One of our own must be such as we could have written. */
  verify(): void {
    const { header, segment } = this;
    this.verifyChecksum();
    if (segment.isForeign) return;
    if (!(header.maxTimestamp >= 0 && header.maxTimestamp <= Number.MAX_SAFE_INTEGER)) {
      throw this.damage("the batch's maximum timestamp is out of range");
    }
    if (header.recordCount !== header.offsetCount || header.lastOffset >= segment.endOffset) {
      throw this.damage("the batch's offsets are not consecutive");
    }
    if (header.attributes & ~CODEC_BITS) {
      throw this.damage("the batch has attributes that we never set");
    }
    if (header.attributes === 0 && header.recordCount > header.sizeBytes - BATCH_HEADER_BYTES) {
      throw this.damage("the batch is too short for its records");
    }
  }

  verifyChecksum(): void {
    const { header, window } = this;
    this.start = window.cover(this.position, header.sizeBytes);
    if (!this.#checksChecksums && !this.segment.isForeign) header.parseRest(this.bytes, this.start);
    else if (!header.parseChecked(this.bytes, this.start)) {
      throw this.damage("the batch's checksum does not match");
    }
  }

  /** Leaves it to the caller to check the offsets. */
  readHeader(position: number): void {
    const { header, window } = this;
    this.position = position;
    const start = window.cover(position, BATCH_HEADER_BYTES);
    header.parseExtent(window.bytes, start);
    const recordBytes = header.sizeBytes - BATCH_HEADER_BYTES;
    if (header.magic !== MAGIC || recordBytes < 0 || recordBytes > MAX_BATCH_BYTES) {
      throw this.damage("no batch starts here");
    }
    this.endPosition = position + header.sizeBytes;
    this.watcher?.metBatch(position, header);
  }

  damage(problem: string): EngineError {
    return corrupt(this.segment.file.path, this.position, problem);
  }

  /**
   * Damage must not pass for a gap. So a batch is stepped over unchecked only if the next one follows
   * on from it, and one that comes after a gap must end before the next begins.
   */
  #checkGaps(lowestOffset: number): void {
    const { segment, endPosition } = this;
    const { baseOffset, lastOffset, offsetCount } = this.header;
    const isLast = endPosition + LENGTH_AT > segment.sizeBytes;
    const following = isLast ? segment.endOffset : readInt64(this.window.peek(endPosition, 8), 0);
    if (following !== lastOffset + 1) this.verifyChecksum();
    const overlapsNext = following >= lowestOffset + offsetCount && following <= lastOffset;
    const endOffset = Math.min(segment.endOffset, segment.baseOffset + MAX_SEGMENT_OFFSETS);
    if (baseOffset < lowestOffset || lastOffset >= endOffset || overlapsNext) {
      throw this.damage(`the batch's offsets, ${baseOffset} to ${lastOffset}, are out of order`);
    }
  }
}

/** Each batch from a position to the end of the file, verified. The reader is the same each time. */
export function* checkedBatches(
  segment: LogExtent,
  position = 0,
  baseOffset = segment.baseOffset,
): Generator<BatchReader> {
  const reader = new BatchReader();
  for (reader.open(segment, position, baseOffset); reader.next(); yield reader) reader.verify();
}
