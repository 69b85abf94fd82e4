// A data file is a sequence of blocks, each the rows of some records of one batch:
//
//   CRC-32C of the rest (4 bytes) | length of the block (4) | first offset (7) |
//   row count and end mark (2) | rows
//
// The top bit of the count marks a batch's last block; recovery keeps no batch that lacks it.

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
import { RowReader, writeRow } from "../shared/records/row.ts";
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

export function rowCountOf(bytes: Uint8Array, start: number): number {
  return ((bytes[start + COUNT_AT]! & ~ENDS_BATCH) << 8) | bytes[start + COUNT_AT + 1]!;
}

export class BlockWriter {
  /** The last batch's blocks lie in `[0, sizeBytes)`. */
  bytes: Buffer = Buffer.allocUnsafeSlow(4096);
  sizeBytes = 0;
  maxTimestamp = 0;
  readonly #fullBytes: number;

  constructor(granularity: "record" | "batch") {
    this.#fullBytes = granularity === "record" ? SMALL_BLOCK_BYTES : Infinity;
  }

  /** The encoded records must fit in `boundBytes`. */
  encode(records: readonly NewRecord[], firstOffset: number, boundBytes: number): void {
    const bytes = ensureRoom(this.bytes, boundBytes);
    let maxTimestamp = 0;
    let at = 0;
    for (let index = 0; index < records.length; ) {
      const first = index;
      const end = Math.min(first + MAX_BLOCK_ROWS, records.length);
      const start = at;
      for (at += BLOCK_HEADER_BYTES; index < end && at - start < this.#fullBytes; index++) {
        const record = records[index]!;
        if (record.timestamp > maxTimestamp) maxTimestamp = record.timestamp;
        at = writeRow(bytes, at, record);
      }
      const rowCount = index - first;
      writeUint32(bytes, start + LENGTH_AT, at - start);
      writeUint56(bytes, start + FIRST_OFFSET_AT, firstOffset + first);
      bytes[start + COUNT_AT] = (rowCount >>> 8) | (index === records.length ? ENDS_BATCH : 0);
      bytes[start + COUNT_AT + 1] = rowCount;
      writeUint32(bytes, start, crc32c(bytes, start + LENGTH_AT, at));
    }
    this.bytes = bytes;
    this.sizeBytes = at;
    this.maxTimestamp = maxTimestamp;
  }
}

/**
 * Walks a data file's blocks and their rows, and throws `CORRUPT` at the first that is not intact.
 * With `fresh` buffers its records are views of what was read; with a `reused` one they are copies.
 */
export class BlockCursor {
  readonly window: FileWindow;
  readonly row = new RowReader();
  /** The block lies from here to `endPosition` in the file. */
  position = 0;
  endPosition = 0;
  /** It holds the offsets from here up to `endOffset`. */
  firstOffset = 0;
  endOffset = 0;
  endsBatch = false;
  /** The offset of the row that `nextRow` parses. */
  nextOffset = 0;
  readonly #returnsViews: boolean;
  readonly #verifiesChecksums: boolean;
  #path = "";
  /** These two are places in `window.bytes`. */
  #nextRowStart = 0;
  #blockEnd = 0;

  constructor(buffers: "fresh" | "reused", verifiesChecksums = true) {
    this.window = new FileWindow(buffers);
    this.#returnsViews = buffers === "fresh";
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
    while (this.nextOffset < offset) this.nextRow();
  }

  /** Parses the next row into `row`, going on to the next block if need be. */
  nextRow(): void {
    if (this.nextOffset === this.endOffset) this.nextBlock();
    if (!this.row.parse(this.window.bytes, this.#nextRowStart, this.#blockEnd)) {
      throw this.damage(`the block has no valid row at offset ${this.nextOffset}`);
    }
    this.#nextRowStart = this.row.end;
    this.nextOffset++;
  }

  toRecord(): StoredRecord {
    const offset = this.nextOffset - 1;
    if (!this.#returnsViews) return this.row.toRecord(offset);
    return this.row.toRecordIn(offset, this.window.buffer, this.window.byteOffset);
  }

  /** Whether the rows parsed so far are all that the block holds. */
  get isAtBlockEnd(): boolean {
    return this.#nextRowStart === this.#blockEnd;
  }

  /** Of all the block's rows. It reads nothing, and leaves the cursor where it is. */
  timestamps(): number[] {
    const row = new RowReader();
    row.end = this.#blockEnd - (this.endPosition - this.position) + BLOCK_HEADER_BYTES;
    return Array.from({ length: this.endOffset - this.firstOffset }, () => {
      row.parse(this.window.bytes, row.end, this.#blockEnd);
      return row.timestamp;
    });
  }

  damage(problem: string): EngineError {
    return corrupt(this.#path, this.position, problem);
  }

  #readBlock(): void {
    const { window } = this;
    this.position = this.endPosition;
    let start = window.cover(this.position, BLOCK_HEADER_BYTES);
    const sizeBytes = readUint32(window.bytes, start + LENGTH_AT);
    if (sizeBytes <= BLOCK_HEADER_BYTES || sizeBytes > MAX_BATCH_BYTES) {
      throw this.damage("no block starts here");
    }
    start = window.cover(this.position, sizeBytes);
    const { bytes } = window;
    if (
      this.#verifiesChecksums &&
      readUint32(bytes, start) !== crc32c(bytes, start + LENGTH_AT, start + sizeBytes)
    ) {
      throw this.damage("the block's checksum does not match");
    }
    const rowCount = rowCountOf(bytes, start);
    if (rowCount === 0 || rowCount > Math.min(MAX_BLOCK_ROWS, sizeBytes / UINT56_BYTES)) {
      throw this.damage("the block's row count is impossible");
    }
    this.endsBatch = (bytes[start + COUNT_AT]! & ENDS_BATCH) !== 0;
    this.endPosition += sizeBytes;
    this.firstOffset = readUint56(bytes, start + FIRST_OFFSET_AT);
    this.nextOffset = this.firstOffset;
    this.endOffset = this.firstOffset + rowCount;
    this.#nextRowStart = start + BLOCK_HEADER_BYTES;
    this.#blockEnd = start + sizeBytes;
  }
}
