// A table's index: each block's place and last key, laid out to be searched without parsing.
//
//   block count (4) | for each block: where it ends in the file (4), where its key ends here (4) | keys

import { MAX_KEY_BYTES } from "../shared/ordered/ordered-store.ts";
import { compareBytes } from "../shared/records/bytes.ts";
import { readUint32, writeUint32 } from "../shared/records/integers.ts";
import { CHECKSUM_BYTES } from "./block.ts";
import { copyKey, type Key } from "../shared/ordered/keys.ts";

const COUNT_BYTES = 4;
const ROW_BYTES = 8;
const KEY_END_AT = 4;

export interface IndexRow {
  blockEnd: number;
  lastKey: Key;
}

export function buildIndex(rows: readonly IndexRow[]): Uint8Array {
  let keyEnd = rowAt(rows.length);
  const bytes = new Uint8Array(rows.reduce((total, row) => total + row.lastKey.length, keyEnd));
  writeUint32(bytes, 0, rows.length);
  for (const [block, { blockEnd, lastKey }] of rows.entries()) {
    bytes.set(lastKey, keyEnd);
    keyEnd += lastKey.length;
    writeUint32(bytes, rowAt(block), blockEnd);
    writeUint32(bytes, rowAt(block) + KEY_END_AT, keyEnd);
  }
  return bytes;
}

export class BlockIndex {
  readonly blockCount: number;
  readonly #bytes: Uint8Array;

  constructor(bytes: Uint8Array) {
    this.#bytes = bytes;
    this.blockCount = readUint32(bytes, 0);
  }

  /** The only block that can hold a key, or `blockCount` if the key is above them all. */
  find(key: Key): number {
    const bytes = this.#bytes;
    // A key between two others starts with all that both share with it, which needs no second look.
    let sharedBelow = 0;
    let sharedAbove = 0;
    let low = 0;
    for (let high = this.blockCount; low < high; ) {
      const middle = (low + high) >>> 1;
      const start = this.#keyStart(middle);
      const length = this.#keyStart(middle + 1) - start;
      const limit = Math.min(length, key.length);
      let shared = Math.min(sharedBelow, sharedAbove);
      while (shared < limit && bytes[start + shared] === key[shared]) shared++;
      if (shared < limit ? bytes[start + shared]! < key[shared]! : length < key.length) {
        low = middle + 1;
        sharedBelow = shared;
      } else {
        high = middle;
        sharedAbove = shared;
      }
    }
    return low;
  }

  /** Negative if a block's last key sorts before the one at the start of `key`, 0 if they are equal. */
  compareLastKey(block: number, key: Uint8Array, keyLength: number): number {
    const start = this.#keyStart(block);
    return compareBytes(this.#bytes, start, this.#keyStart(block + 1) - start, key, 0, keyLength);
  }

  /** Where a block starts in the file. For `blockCount`, where the last one ends. */
  position(block: number): number {
    return block === 0 ? 0 : readUint32(this.#bytes, rowAt(block - 1));
  }

  lastKey(block: number): Key {
    const start = this.#keyStart(block);
    return copyKey(this.#bytes, start, this.#keyStart(block + 1) - start);
  }

  /** Whether the positions ascend, and account for exactly these bytes and the table's blocks. */
  isWellFormed(dataBytes: number, largest: Key): boolean {
    const count = this.blockCount;
    if (count === 0 || rowAt(count) > this.#bytes.length) return false;
    for (let block = 0; block < count; block++) {
      const keyLength = this.#keyStart(block + 1) - this.#keyStart(block);
      if (keyLength < 1 || keyLength > MAX_KEY_BYTES) return false;
      if (this.position(block + 1) <= this.position(block) + CHECKSUM_BYTES) return false;
    }
    if (this.compareLastKey(count - 1, largest, largest.length) !== 0) return false;
    return this.#keyStart(count) === this.#bytes.length && this.position(count) === dataBytes;
  }

  #keyStart(block: number): number {
    if (block === 0) return rowAt(this.blockCount);
    return readUint32(this.#bytes, rowAt(block - 1) + KEY_END_AT);
  }
}

function rowAt(block: number): number {
  return COUNT_BYTES + block * ROW_BYTES;
}
