// A data file is a sequence of blocks, each the rows of some records of one batch:
//
//   CRC-32C of the rest (4 bytes) | length of the block (4) | first offset (7) |
//   row count and end mark (2) | rows
//
// The top bit of the count marks a batch's last block; recovery keeps no batch that lacks it.
//
// With `granularity=batch` the count is 0, and one of Kafka's batches takes the place of the rows.
// That has a checksum of its own, so the block's stops where the batch's begins.

import type { NewRecord, StoredRecord } from "../contract.ts";
import { corrupt, type EngineError } from "../errors.ts";
import { ensureRoom } from "../shared/records/bytes.ts";
import { crc32c } from "../shared/records/crc32c.ts";
import {
  readUint32,
  readUint56,
  UINT56_BYTES,
  writeUint32,
  writeUint56,
} from "../shared/records/integers.ts";
import {
  ATTRIBUTES_AT,
  BATCH_HEADER_BYTES,
  RECORD_COUNT_AT,
} from "../shared/records/kafka-batch.ts";
import { RowReader, writeRow } from "../shared/records/row.ts";
import {
  BatchReader,
  type FetchedBatches,
  type NumberedBatch,
} from "../shared/records/stored-batches.ts";
import { type Extent, FileWindow } from "../shared/segments/file-window.ts";
import { MAX_BATCH_BYTES } from "../shared/store/arguments.ts";

export const LENGTH_AT = 4;
export const FIRST_OFFSET_AT = 8;
const COUNT_AT = 15;
export const BLOCK_HEADER_BYTES = 17;
/** In the count's first byte. */
const ENDS_BATCH = 0x80;

/** So that a count fits in a slot of the table beside a 53-bit offset. */
export const MAX_BLOCK_ROWS = 2 ** 11;

/**
 * A block that single records point to ends once it has this size. Reading it costs little more than
 * reading one row, while a checksum for each small row would cost more than the rest of an append.
 */
const SMALL_BLOCK_BYTES = 1024;

function rowCountOf(bytes: Uint8Array, start: number): number {
  return ((bytes[start + COUNT_AT]! & ~ENDS_BATCH) << 8) | bytes[start + COUNT_AT + 1]!;
}

export function recordCountOf(bytes: Uint8Array, start: number): number {
  return (
    rowCountOf(bytes, start) || readUint32(bytes, start + BLOCK_HEADER_BYTES + RECORD_COUNT_AT)
  );
}

/** Of the block at `start`, whose header is written. */
function checksumOf(bytes: Uint8Array, start: number, sizeBytes: number): number {
  const holdsBatch = rowCountOf(bytes, start) === 0;
  const coveredBytes = holdsBatch ? BLOCK_HEADER_BYTES + ATTRIBUTES_AT : sizeBytes;
  return crc32c(bytes, start + LENGTH_AT, start + coveredBytes);
}

/** Writes the header of the block in `[start, end)`. */
function sealBlock(
  bytes: Uint8Array,
  start: number,
  end: number,
  firstOffset: number,
  rowCount: number,
  endsBatch: boolean,
): void {
  writeUint32(bytes, start + LENGTH_AT, end - start);
  writeUint56(bytes, start + FIRST_OFFSET_AT, firstOffset);
  bytes[start + COUNT_AT] = (rowCount >>> 8) | (endsBatch ? ENDS_BATCH : 0);
  bytes[start + COUNT_AT + 1] = rowCount;
  writeUint32(bytes, start, checksumOf(bytes, start, end - start));
}

export class BlockWriter {
  /** The last call's blocks lie in `[0, sizeBytes)`. */
  bytes: Buffer = Buffer.allocUnsafeSlow(4096);
  sizeBytes = 0;
  /** Of the records that were last encoded. */
  maxTimestamp = 0;

  /** As blocks of rows, which must fit in `boundBytes`. */
  encode(records: readonly NewRecord[], firstOffset: number, boundBytes: number): void {
    const bytes = ensureRoom(this.bytes, boundBytes);
    let maxTimestamp = 0;
    let at = 0;
    for (let index = 0; index < records.length; ) {
      const first = index;
      const start = at;
      for (
        at += BLOCK_HEADER_BYTES;
        index < records.length && at - start < SMALL_BLOCK_BYTES;
        index++
      ) {
        const record = records[index]!;
        if (record.timestamp > maxTimestamp) maxTimestamp = record.timestamp;
        at = writeRow(bytes, at, record);
      }
      sealBlock(bytes, start, at, firstOffset + first, index - first, index === records.length);
    }
    this.bytes = bytes;
    this.sizeBytes = at;
    this.maxTimestamp = maxTimestamp;
  }

  /** A block for each. */
  wrap(batches: readonly NumberedBatch[]): void {
    this.sizeBytes = 0;
    for (const { bytes, firstOffset } of batches) {
      const start = this.sizeBytes;
      this.sizeBytes += BLOCK_HEADER_BYTES + bytes.length;
      this.bytes = ensureRoom(this.bytes, this.sizeBytes, start);
      this.bytes.set(bytes, start + BLOCK_HEADER_BYTES);
      sealBlock(this.bytes, start, this.sizeBytes, firstOffset, 0, true);
    }
  }
}

/**
 * Walks a data file's blocks and their rows, and throws `CORRUPT` at the first that is not intact.
 * With `fresh` buffers its records are views of what was read; with a `reused` one they are copies.
 */
export class BlockCursor {
  readonly window: FileWindow;
  /** The block lies from here to `endPosition` in the file. */
  position = 0;
  endPosition = 0;
  /** It holds the offsets from here up to `endOffset`. */
  firstOffset = 0;
  endOffset = 0;
  endsBatch = false;
  /** The offset of the row that `nextRow` parses. */
  nextOffset = 0;
  readonly #row = new RowReader();
  readonly #batch: BatchReader;
  #holdsBatch = false;
  readonly #returnsViews: boolean;
  readonly #verifiesChecksums: boolean;
  #path = "";
  /** These two are places in `window.bytes`. */
  #nextRowStart = 0;
  #blockEnd = 0;

  constructor(buffers: "fresh" | "reused", verifiesChecksums = true) {
    this.window = new FileWindow(buffers);
    this.#returnsViews = buffers === "fresh";
    this.#batch = new BatchReader(this.#returnsViews);
    this.#verifiesChecksums = verifiesChecksums;
  }

  /** Stands before the block at a position. */
  open(extent: Extent, position: number, firstOffset: number): void {
    this.window.open(extent);
    this.#path = extent.file.path;
    this.endPosition = position;
    this.endOffset = firstOffset;
    this.nextOffset = firstOffset;
  }

  nextBlock(): void {
    const expectedOffset = this.endOffset;
    this.#readBlock();
    if (this.firstOffset !== expectedOffset) {
      throw this.damage(`the block should start at offset ${expectedOffset}`);
    }
  }

  /** Reads the block that `open` stood before, and stands before the row of an offset in it. */
  enterBlockAt(offset: number): void {
    this.#readBlock();
    if (offset < this.firstOffset || offset >= this.endOffset) {
      throw this.damage(`the block should hold offset ${offset}`);
    }
    this.standBefore(offset);
  }

  /** Moves to before the row of an offset in this block, and reads nothing. */
  standBefore(offset: number): void {
    if (this.#holdsBatch) {
      this.#batch.seek(offset);
      this.nextOffset = offset;
      return;
    }
    this.nextOffset = this.firstOffset;
    this.#nextRowStart = this.#blockEnd - (this.endPosition - this.position) + BLOCK_HEADER_BYTES;
    while (this.nextOffset < offset) this.nextRow();
  }

  /** Parses the next record, going on to the next block if need be. */
  nextRow(): void {
    if (this.nextOffset === this.endOffset) this.nextBlock();
    const isValid = this.#holdsBatch
      ? this.#batch.next()
      : this.#row.parse(this.window.bytes, this.#nextRowStart, this.#blockEnd);
    if (!isValid) throw this.damage(`the block has no valid row at offset ${this.nextOffset}`);
    this.#nextRowStart = this.#row.end;
    this.nextOffset++;
  }

  get timestamp(): number {
    return this.#holdsBatch ? this.#batch.timestamp : this.#row.timestamp;
  }

  get payloadBytes(): number {
    return this.#holdsBatch ? this.#batch.payloadBytes : this.#row.payloadBytes;
  }

  toRecord(): StoredRecord {
    if (this.#holdsBatch) return this.#batch.toRecord();
    const offset = this.nextOffset - 1;
    if (!this.#returnsViews) return this.#row.toRecord(offset);
    return this.#row.toRecordIn(offset, this.window.buffer, this.window.byteOffset);
  }

  /** Once the last record is parsed, whether the block holds nothing more. A batch checks that itself. */
  get isAtBlockEnd(): boolean {
    return this.#holdsBatch || this.#nextRowStart === this.#blockEnd;
  }

  /** Adds the whole block to a fetch. */
  addTo(fetched: FetchedBatches): void {
    if (this.#holdsBatch) return fetched.addBatch(this.#batch);
    const records: StoredRecord[] = [];
    for (this.standBefore(this.firstOffset); this.nextOffset < this.endOffset; ) {
      this.nextRow();
      records.push(this.toRecord());
    }
    fetched.addRecords(records);
  }

  damage(problem: string): EngineError {
    return corrupt(this.#path, this.position, problem);
  }

  #readBlock(): void {
    const { window } = this;
    this.position = this.endPosition;
    let start = window.cover(this.position, BLOCK_HEADER_BYTES);
    const sizeBytes = readUint32(window.bytes, start + LENGTH_AT);
    this.#holdsBatch = rowCountOf(window.bytes, start) === 0;
    const headersBytes = BLOCK_HEADER_BYTES + (this.#holdsBatch ? BATCH_HEADER_BYTES : 0);
    if (sizeBytes <= headersBytes || sizeBytes > headersBytes + MAX_BATCH_BYTES) {
      throw this.damage("no block starts here");
    }
    start = window.cover(this.position, sizeBytes);
    const { bytes } = window;
    if (
      this.#verifiesChecksums &&
      readUint32(bytes, start) !== checksumOf(bytes, start, sizeBytes)
    ) {
      throw this.damage("the block's checksum does not match");
    }
    const firstOffset = readUint56(bytes, start + FIRST_OFFSET_AT);
    const count = recordCountOf(bytes, start);
    this.endsBatch = (bytes[start + COUNT_AT]! & ENDS_BATCH) !== 0;
    this.#nextRowStart = start + BLOCK_HEADER_BYTES;
    this.#blockEnd = start + sizeBytes;
    if (this.#holdsBatch) this.#openBatch(firstOffset);
    else if (count > Math.min(MAX_BLOCK_ROWS, sizeBytes / UINT56_BYTES)) {
      throw this.damage("the block's row count is impossible");
    }
    this.endPosition += sizeBytes;
    this.firstOffset = firstOffset;
    this.nextOffset = firstOffset;
    this.endOffset = firstOffset + count;
  }

  #openBatch(firstOffset: number): void {
    const [batch, start, end] = [this.#batch, this.#nextRowStart, this.#blockEnd];
    const isWhole =
      batch.open(this.window.bytes, start, end, firstOffset) && batch.bytes.length === end - start;
    if (!isWhole || !this.endsBatch) throw this.damage("the block holds no valid batch");
    if (this.#verifiesChecksums && !batch.matchesChecksum()) {
      throw this.damage("the batch's checksum does not match");
    }
    batch.seek(firstOffset);
  }
}
