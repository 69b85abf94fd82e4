import { corrupt, type EngineError } from "../errors.ts";
import {
  BATCH_HEADER_BYTES,
  BatchHeader,
  CODEC_BITS,
  MAGIC,
} from "../shared/records/kafka-batch.ts";
import { type Extent, FileWindow } from "../shared/segments/file-window.ts";
import { MAX_BATCH_BYTES } from "../shared/store/arguments.ts";
import type { ScanTrail } from "./watcher.ts";

/**
 * Walks the batches of a `.log` file. Base offsets have no checksum, so each is held against the
 * batch before it or against an index entry. Whatever is wrong is thrown as `CORRUPT`.
 */
export class BatchCursor {
  readonly header = new BatchHeader();
  readonly window: FileWindow;
  /** Where the batch starts in the file. */
  position = 0;
  /** Where it starts in `window.bytes`, after `verify`. */
  start = 0;
  /** Set while a lookup is being explained. */
  trail: ScanTrail | null = null;
  path = "";
  readonly #checksChecksums: boolean;

  constructor(buffers: "fresh" | "reused", checksChecksums = true) {
    this.#checksChecksums = checksChecksums;
    this.window = new FileWindow(buffers);
  }

  get endPosition(): number {
    return this.position + this.header.sizeBytes;
  }

  open(extent: Extent): void {
    this.window.open(extent);
    this.path = extent.file.path;
  }

  moveTo(position: number, baseOffset: number): void {
    this.readHeader(position);
    if (this.header.baseOffset !== baseOffset) {
      throw this.damage(`the batch should start at offset ${baseOffset}`);
    }
  }

  /** An index entry knows a batch by its last offset. */
  moveToEntry(position: number, lastOffset: number): void {
    this.readHeader(position);
    if (this.header.lastOffset !== lastOffset) {
      throw this.damage(`the batch should end at offset ${lastOffset}`);
    }
  }

  /** Steps over batches, by their headers alone, to the one that holds an offset. */
  advanceTo(offset: number): void {
    const { header } = this;
    while (header.lastOffset < offset) this.moveTo(this.endPosition, header.lastOffset + 1);
  }

  /** Reads the whole batch. Until then only its offsets and size are known. */
  verifyChecksum(): void {
    const { header, window } = this;
    this.start = window.cover(this.position, header.sizeBytes);
    if (!this.#checksChecksums) header.parseRest(window.bytes, this.start);
    else if (!header.parseChecked(window.bytes, this.start)) {
      throw this.damage("the batch's checksum does not match");
    }
  }

  /** Reads the whole batch, and checks that it is one that we could have written. */
  verify(): void {
    const { header } = this;
    this.verifyChecksum();
    if (!Number.isSafeInteger(header.maxTimestamp) || header.maxTimestamp < 0) {
      throw this.damage("the batch's maximum timestamp is out of range");
    }
    if (header.recordCount !== header.offsetCount) {
      throw this.damage("the batch's offsets are not consecutive");
    }
    const isCompressed = (header.attributes & CODEC_BITS) !== 0;
    if (!isCompressed && header.recordCount > header.sizeBytes - BATCH_HEADER_BYTES) {
      throw this.damage("the batch is too short for its records");
    }
  }

  checkAttributes(): void {
    if (this.header.attributes & ~CODEC_BITS) {
      throw this.damage("the batch has attributes that we never set");
    }
  }

  damage(problem: string): EngineError {
    return corrupt(this.path, this.position, problem);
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
    this.trail?.add(position, header);
  }
}

/** Each batch from a position to the end of the extent, verified. The cursor is the same each time. */
export function* verifiedBatches(
  extent: Extent,
  position: number,
  baseOffset: number,
): Generator<BatchCursor> {
  const cursor = new BatchCursor("fresh");
  cursor.open(extent);
  let nextOffset = baseOffset;
  for (let at = position; at < extent.sizeBytes; at = cursor.endPosition) {
    cursor.moveTo(at, nextOffset);
    cursor.verify();
    yield cursor;
    nextOffset = cursor.header.lastOffset + 1;
  }
}
