import type { StoredRecord } from "../contract.ts";
import { corrupt, type EngineError } from "../errors.ts";
import { readUint32, readVarint, UINT56_BYTES, varintBytes } from "../records/integers.ts";
import { NO_HEADERS, RowReader } from "../records/row.ts";
import { type Extent, FileWindow } from "../segments/file-window.ts";
import { MAX_BATCH_BYTES } from "../store/arguments.ts";
import {
  COUNT_AT,
  ENDS_BATCH,
  ENTRY_HEADER_BYTES,
  entryChecksum,
  LENGTH_AT,
  MAX_ENTRY_ROWS,
} from "./entry.ts";

/**
 * Walks a data file's entries and their rows, and throws `CORRUPT` at the first that is not intact.
 * With `fresh` buffers its records are views of what was read; with a `reused` one they are copies.
 */
export class EntryCursor {
  readonly window: FileWindow;
  readonly row = new RowReader();
  /** The entry lies from here to `endPosition` in the file. */
  position = 0;
  endPosition = 0;
  /** It holds the offsets from here up to `endOffset`. */
  firstOffset = 0;
  endOffset = 0;
  endsBatch = false;
  /** The offset of the row that `nextRow` parses. */
  nextOffset = 0;
  readonly #returnsViews: boolean;
  #path = "";
  /** These three are places in `window.bytes`. */
  #rowStart = 0;
  #nextRowStart = 0;
  #entryEnd = 0;

  constructor(buffers: "fresh" | "reused") {
    this.window = new FileWindow(buffers);
    this.#returnsViews = buffers === "fresh";
  }

  /** Stands before the entry at a position. */
  open(extent: Extent, position: number, firstOffset: number): void {
    this.window.open(extent);
    this.#path = extent.file.path;
    this.endPosition = position;
    this.endOffset = firstOffset;
    this.nextOffset = firstOffset;
  }

  nextEntry(): void {
    const { window } = this;
    this.position = this.endPosition;
    let start = window.cover(this.position, ENTRY_HEADER_BYTES);
    const sizeBytes = readUint32(window.bytes, start + LENGTH_AT);
    if (sizeBytes <= ENTRY_HEADER_BYTES || sizeBytes > MAX_BATCH_BYTES) {
      throw this.damage("no entry starts here");
    }
    start = window.cover(this.position, sizeBytes);
    const { bytes } = window;
    const end = start + sizeBytes;
    if (readUint32(bytes, start) !== entryChecksum(bytes, start, end, this.endOffset)) {
      throw this.damage(`the checksum of the entry for offset ${this.endOffset} does not match`);
    }
    const countAndMark = (bytes[start + COUNT_AT]! << 8) | bytes[start + COUNT_AT + 1]!;
    const rowCount = countAndMark & ~ENDS_BATCH;
    if (rowCount === 0 || rowCount > MAX_ENTRY_ROWS) throw this.damage("the row count is wrong");
    this.endsBatch = countAndMark >= ENDS_BATCH;
    this.endPosition += sizeBytes;
    this.firstOffset = this.endOffset;
    this.nextOffset = this.endOffset;
    this.endOffset += rowCount;
    this.#nextRowStart = start + ENTRY_HEADER_BYTES;
    this.#entryEnd = end;
  }

  /** Parses the next row into `row`, going on to the next entry if need be. */
  nextRow(): void {
    if (this.nextOffset === this.endOffset) this.nextEntry();
    this.#rowStart = this.#nextRowStart;
    if (!this.row.parse(this.window.bytes, this.#rowStart, this.#entryEnd)) {
      throw this.damage(`the entry has no valid row at offset ${this.nextOffset}`);
    }
    this.#nextRowStart = this.row.end;
    this.nextOffset++;
  }

  toRecord(): StoredRecord {
    const offset = this.nextOffset - 1;
    return (this.#returnsViews ? this.#viewRow(offset) : null) ?? this.row.toRecord(offset);
  }

  damage(problem: string): EngineError {
    return corrupt(this.#path, this.position, problem);
  }

  /** Spares a scan the copies that `RowReader` makes. Null for a row with headers. */
  #viewRow(offset: number): StoredRecord | null {
    const { bytes } = this.window;
    const keyAt = this.#rowStart + UINT56_BYTES;
    const valueAt = stringEnd(bytes, keyAt);
    if (bytes[stringEnd(bytes, valueAt)] !== 0) return null;
    return {
      offset,
      timestamp: this.row.timestamp,
      key: this.#viewString(keyAt),
      value: this.#viewString(valueAt),
      headers: NO_HEADERS,
    };
  }

  #viewString(at: number): Uint8Array | null {
    const lengthPlusOne = readVarint(this.window.bytes, at);
    if (lengthPlusOne === 0) return null;
    return this.window.view(at + varintBytes(lengthPlusOne), lengthPlusOne - 1);
  }
}

function stringEnd(bytes: Uint8Array, at: number): number {
  const lengthPlusOne = readVarint(bytes, at);
  return at + varintBytes(lengthPlusOne) + Math.max(0, lengthPlusOne - 1);
}
