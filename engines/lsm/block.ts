// The blocks of a table, and the index that finds them.
//
// A data block holds entries in key order, each key stored as its difference from the one before:
//
//   bytes shared with the last key (1) | other key bytes (1) | value length + 1 (varint) | those
//   key bytes | value
//
// A length of 0 marks a point tombstone. The first key of a block shares nothing.

import { corrupt, type EngineError } from "../errors.ts";
import { copyKey, type Key } from "../shared/ordered/keys.ts";
import { MAX_KEY_BYTES } from "../shared/ordered/ordered-store.ts";
import { compareBytes, Copier } from "../shared/records/bytes.ts";
import {
  readUint32,
  readVarint,
  varintBytes,
  writeUint32,
  writeVarint,
} from "../shared/records/integers.ts";
import { Item } from "./source.ts";

/** Follows each part of a table, and the manifest. */
export const CHECKSUM_BYTES = 4;
export const MAX_ENTRY_HEADER_BYTES = 6;

export class BlockEncoder {
  readonly #lastKey = new Uint8Array(MAX_KEY_BYTES);
  #lastKeyLength = 0;
  readonly #copier = new Copier();

  lastKey(): Key {
    return copyKey(this.#lastKey, 0, this.#lastKeyLength);
  }

  beginBlock(): void {
    this.#lastKeyLength = 0;
  }

  /** Returns the position after the entry. */
  write(item: Item, target: Uint8Array, start: number): number {
    const { key, keyStart, keyLength, valueLength } = item;
    const lastKey = this.#lastKey;
    const limit = Math.min(keyLength, this.#lastKeyLength);
    let shared = 0;
    while (shared < limit && lastKey[shared] === key[keyStart + shared]) shared++;
    target[start] = shared;
    target[start + 1] = keyLength - shared;
    let at = writeVarint(target, start + 2, valueLength + 1);
    for (let index = shared; index < keyLength; index++) {
      const byte = key[keyStart + index]!;
      lastKey[index] = byte;
      target[at++] = byte;
    }
    this.#lastKeyLength = keyLength;
    if (valueLength <= 0) return at;
    this.#copier.copy(item.value, item.valueStart, valueLength, target, at);
    return at + valueLength;
  }
}

/** Where a block's entries lie in memory, and where they came from. */
export interface Block {
  bytes: Uint8Array;
  start: number;
  end: number;
  path: string;
  position: number;
}

export class BlockReader {
  readonly #item = new Item();
  #block: Block | null = null;
  #at = 0;
  #end = 0;

  constructor() {
    this.#item.key = new Uint8Array(MAX_KEY_BYTES);
  }

  /** Stands before the block's first entry. */
  open(block: Block): void {
    this.#block = block;
    this.#item.value = block.bytes;
    this.#item.keyLength = 0;
    this.#item.blockEnd = block.end;
    this.#at = block.start;
    this.#end = block.end;
  }

  next(): Item | null {
    const start = this.#at;
    if (start >= this.#end) return null;
    const item = this.#item;
    const { key, value: bytes } = item;
    const shared = bytes[start]!;
    const keyLength = shared + bytes[start + 1]!;
    const lengthPlusOne = readVarint(bytes, start + 2);
    let at = start + 2 + varintBytes(lengthPlusOne);
    const end = at + keyLength - shared + (lengthPlusOne === 0 ? 0 : lengthPlusOne - 1);
    if (!(end <= this.#end && shared <= item.keyLength && keyLength <= MAX_KEY_BYTES)) {
      throw this.damage("the block holds a malformed entry");
    }
    // The first byte that differs decides the order, so checking it costs one comparison.
    if (keyLength === shared || (shared < item.keyLength && bytes[at]! <= key[shared]!)) {
      throw this.damage("the block's keys are out of order");
    }
    for (let index = shared; index < keyLength; index++) key[index] = bytes[at++]!;
    item.keyLength = keyLength;
    item.valueStart = at;
    item.valueLength = lengthPlusOne - 1;
    this.#at = end;
    return item;
  }

  /**
   * Moves from the block's start to the first entry at or after a key. It rebuilds none of the keys
   * that it passes, and needs only to know how far each agrees with the target.
   */
  seek(target: Key): Item | null {
    const item = this.#item;
    const bytes = item.value;
    let matched = 0;
    for (let start = this.#at; start < this.#end; ) {
      const shared = bytes[start]!;
      const keyLength = shared + bytes[start + 1]!;
      const lengthPlusOne = readVarint(bytes, start + 2);
      // Where this key would start if it were stored whole.
      const keyStart = start + 2 + varintBytes(lengthPlusOne) - shared;
      // A key that shares more repeats the byte that made the last one too low.
      if (shared <= matched) {
        const limit = Math.min(keyLength, target.length);
        matched = shared;
        while (matched < limit && bytes[keyStart + matched] === target[matched]) matched++;
        const isReached =
          matched < limit ? bytes[keyStart + matched]! > target[matched]! : limit === target.length;
        if (isReached) {
          for (let index = 0; index < shared; index++) item.key[index] = target[index]!;
          item.keyLength = shared;
          this.#at = start;
          return this.next();
        }
      }
      start = keyStart + keyLength + (lengthPlusOne === 0 ? 0 : lengthPlusOne - 1);
    }
    this.#at = this.#end;
    return null;
  }

  /** The item that `next` returned last. */
  get latest(): Item {
    return this.#item;
  }

  damage(problem: string): EngineError {
    return corrupt(this.#block!.path, this.#block!.position, problem);
  }
}

// A table's index: each block's place and last key, laid out to be searched without parsing.
//
//   block count (4) | for each block: where it ends in the file (4), where its key ends here (4) | keys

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
