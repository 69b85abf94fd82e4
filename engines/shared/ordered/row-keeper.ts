import type { StoredRecord } from "../../contract.ts";
import { keepBytes } from "../records/keep.ts";
import type { RowReader } from "../records/row.ts";
import type { Cursor } from "./ordered-store.ts";

/** A record keeps its whole copy alive, and longer copies gain nothing. */
const MAX_COPY_BYTES = 8 * 1024;

/**
 * Makes the records of one read. A copy for each would cost more than finding it, so the rows that
 * lie together in a leaf or block are copied at once, and the records are views of that copy.
 */
export class RowKeeper {
  readonly #cursor: Cursor;
  /** What was copied: a range of the cursor's `value`, as it was after so many refills. */
  #source: Uint8Array | null = null;
  #refills = 0;
  #start = 0;
  #end = 0;
  #copy: ArrayBufferLike | null = null;
  #shift = 0;

  constructor(cursor: Cursor) {
    this.#cursor = cursor;
  }

  /** `row` is in the cursor's entry. The read wants about `rowsWanted` rows, this one included. */
  keep(row: RowReader, offset: number, rowsWanted: number): StoredRecord {
    if (!this.#holds(row)) {
      const wantedBytes = Math.min(MAX_COPY_BYTES, rowsWanted * (row.end - row.start));
      const end = Math.min(this.#cursor.stretchEnd, row.start + Math.floor(wantedBytes));
      if (end <= row.end) return row.toRecord(offset);
      this.#copyOut(row.start, end);
    }
    return row.toRecordIn(offset, this.#copy!, this.#shift);
  }

  #holds({ start, end }: RowReader): boolean {
    const { value, refills } = this.#cursor;
    const isSameMemory = value === this.#source && refills === this.#refills;
    return isSameMemory && start >= this.#start && end <= this.#end;
  }

  #copyOut(start: number, end: number): void {
    const { value, refills } = this.#cursor;
    const { buffer, byteOffset } = keepBytes(value, start, end - start);
    this.#source = value;
    this.#refills = refills;
    this.#start = start;
    this.#end = end;
    this.#copy = buffer;
    this.#shift = byteOffset - start;
  }
}
