import { corrupt, type EngineError } from "../../errors.ts";
import { readVarint, varintBytes } from "../records/integers.ts";
import { RowReader } from "../records/row.ts";
import { numberOf } from "./log-keys.ts";
import type { Cursor } from "./ordered-store.ts";

/** Walks a partition's rows from an offset, whether its entries hold one record each or a batch. */
export class RowScan {
  readonly row = new RowReader();
  /** The offset of `row`. */
  offset: number;
  /** The offsets that the entry with `row` holds. */
  entryFirstOffset = 0;
  entryLastOffset: number;
  readonly cursor: Cursor;
  readonly #storePath: string;

  constructor(cursor: Cursor, fromOffset: number, storePath: string) {
    this.cursor = cursor;
    this.#storePath = storePath;
    this.offset = fromOffset - 1;
    this.entryLastOffset = this.offset;
  }

  /** Moves to the next offset, which the caller knows to exist. */
  advance(): void {
    if (++this.offset > this.entryLastOffset) this.#enterNextEntry();
    else this.#parseAt(this.row.end);
  }

  #enterNextEntry(): void {
    const cursor = this.cursor;
    if (!cursor.next()) throw this.#damage("is missing");
    const rowCount = readVarint(cursor.value, cursor.valueStart);
    this.entryLastOffset = numberOf(cursor);
    const firstOffset = this.entryLastOffset - rowCount + 1;
    const holdsOffset = firstOffset <= this.offset && this.offset <= this.entryLastOffset;
    if (!holdsOffset) throw this.#damage("is missing");
    this.entryFirstOffset = firstOffset;
    this.#parseAt(cursor.valueStart + varintBytes(rowCount));
    for (let skipped = firstOffset; skipped < this.offset; skipped++) this.#parseAt(this.row.end);
  }

  #parseAt(start: number): void {
    const { value, valueStart, valueLength } = this.cursor;
    if (!this.row.parse(value, start, valueStart + valueLength)) throw this.#damage("is malformed");
  }

  #damage(problem: string): EngineError {
    return corrupt(this.#storePath, 0, `the record at offset ${this.offset} ${problem}`);
  }
}
