// A slotted page: cells grow up from the header, and the slots that find them grow down from the end.
//
//   CRC-32C (4 bytes) | level (1) | cell count (2) | cells ... zeros ... | slots (2 each)
//
// A cell is: overflow flag (1 bit) | key length (7 bits) | key | value. Cells lie in key order with
// no gaps, and one more slot marks where they end, so a value needs no length of its own.

import { MAX_KEY_BYTES } from "../shared/ordered/ordered-store.ts";
import { type Copier, copyBytes } from "../shared/records/bytes.ts";
import { crc32c } from "../shared/records/crc32c.ts";
import { readUint32, writeUint32 } from "../shared/records/integers.ts";

const LEVEL_AT = 4;
const COUNT_AT = 5;
const HEADER_BYTES = 7;
const SLOT_BYTES = 2;
const OVERFLOW_FLAG = 0x80;

/** The value of a branch's cell. */
export const CHILD_BYTES = 6;
/** The value of a leaf's cell that has the overflow flag (overflow.ts). */
export const REFERENCE_BYTES = 12;

/** What a cell costs beyond its key and value. */
const CELL_OVERHEAD_BYTES = 1 + SLOT_BYTES;

/** A cell on its way into a page. The value follows the key in `bytes`. */
export interface Cell {
  readonly bytes: Uint8Array;
  readonly keyStart: number;
  readonly keyLength: number;
  readonly valueLength: number;
}

export function cellBytes(cell: Cell): number {
  return CELL_OVERHEAD_BYTES + cell.keyLength + cell.valueLength;
}

export class Page {
  readonly bytes: Uint8Array;
  readonly view: DataView;
  /** The room for cells and their slots. */
  readonly capacityBytes: number;
  /** Its place in the file. */
  number = 0;
  /** Leaves are level 0. */
  level = 0;
  count = 0;
  /** The index of the newest cell, or -1. A hint, which is not stored. */
  lastInsert = -1;

  // These four belong to the buffer pool.
  isDirty = false;
  /** As it came from the file, with a checksum that nobody has compared yet. */
  isUnchecked = false;
  newer: Page = this;
  older: Page = this;

  constructor(pageBytes: number) {
    this.bytes = new Uint8Array(pageBytes);
    this.view = new DataView(this.bytes.buffer);
    this.capacityBytes = pageBytes - HEADER_BYTES - SLOT_BYTES;
  }

  get usedBytes(): number {
    return this.bytesBefore(this.count);
  }

  /** No cell may take more than half a page, so that both sides of any split fit. */
  needsOverflow(cellBytes: number): boolean {
    return 2 * cellBytes > this.capacityBytes;
  }

  /** What the cells before `index` take, with their slots. */
  bytesBefore(index: number): number {
    return this.#cellStart(index) - HEADER_BYTES + index * SLOT_BYTES;
  }

  keyStart(index: number): number {
    return this.#cellStart(index) + 1;
  }

  keyLength(index: number): number {
    return this.bytes[this.#cellStart(index)]! & ~OVERFLOW_FLAG;
  }

  valueEnd(index: number): number {
    return this.#cellStart(index + 1);
  }

  /** A copy. */
  key(index: number): Uint8Array {
    return this.bytes.slice(this.keyStart(index), this.keyStart(index) + this.keyLength(index));
  }

  /** Valid until the page changes. */
  value(index: number): Uint8Array {
    return this.bytes.subarray(this.keyStart(index) + this.keyLength(index), this.valueEnd(index));
  }

  /** In a leaf: the value is in overflow pages. In a branch: the child is a leaf with such values. */
  hasOverflow(index: number): boolean {
    return this.bytes[this.#cellStart(index)]! >= OVERFLOW_FLAG;
  }

  setOverflow(index: number, hasOverflow: boolean): void {
    this.bytes[this.#cellStart(index)] = this.keyLength(index) | (hasOverflow ? OVERFLOW_FLAG : 0);
  }

  /** Negative if the key at `index` sorts before the given one, 0 if they are equal. */
  compare(index: number, key: SearchKey): number {
    const at = this.#cellStart(index);
    return key.rank(this.view, at + 1, this.bytes[at]! & ~OVERFLOW_FLAG);
  }

  /** The first index from `lowest` whose key is at or above the given one, or else `count`. */
  search(key: SearchKey, lowest = 0): number {
    return this.#bisect(key, lowest, 0);
  }

  /** Like `search`, but passes over an equal key. */
  searchAbove(key: SearchKey, lowest: number): number {
    return this.#bisect(key, lowest, 1);
  }

  holdsAt(index: number, key: SearchKey): boolean {
    return index < this.count && this.compare(index, key) === 0;
  }

  clear(level: number): void {
    this.level = level;
    this.count = 0;
    this.lastInsert = -1;
    this.#setCellStart(0, HEADER_BYTES);
  }

  /** The cell must fit. */
  insert(index: number, cell: Cell, hasOverflow: boolean): void {
    const length = cell.keyLength + cell.valueLength;
    const at = this.#cellStart(index);
    if (index < this.count) this.bytes.copyWithin(at + 1 + length, at, this.#cellStart(this.count));
    for (let slot = this.count; slot >= index; slot--) {
      this.#setCellStart(slot + 1, this.#cellStart(slot) + 1 + length);
    }
    this.bytes[at] = cell.keyLength | (hasOverflow ? OVERFLOW_FLAG : 0);
    copyBytes(cell.bytes, cell.keyStart, length, this.bytes, at + 1);
    this.count++;
    this.lastInsert = index;
  }

  /** Like `insert` at the end, where nothing has to move. The cell holds its own value. */
  push(cell: Cell, copier: Copier): void {
    const length = cell.keyLength + cell.valueLength;
    const at = this.#cellStart(this.count);
    this.bytes[at] = cell.keyLength;
    copier.copy(cell.bytes, cell.keyStart, length, this.bytes, at + 1);
    this.lastInsert = this.count++;
    this.#setCellStart(this.count, at + 1 + length);
  }

  /** Removes the cells in `[from, to)`. */
  remove(from: number, to: number): void {
    this.lastInsert = -1;
    if (from >= to) return;
    const removedBytes = this.#cellStart(to) - this.#cellStart(from);
    this.bytes.copyWithin(this.#cellStart(from), this.#cellStart(to), this.#cellStart(this.count));
    for (let slot = to; slot <= this.count; slot++) {
      this.#setCellStart(slot - to + from, this.#cellStart(slot) - removedBytes);
    }
    this.count -= to - from;
  }

  /** Copies the cells of `source` from `from` on behind its own. They must fit. */
  appendFrom(source: Page, from: number): void {
    const start = source.#cellStart(from);
    const at = this.#cellStart(this.count);
    copyBytes(source.bytes, start, source.#cellStart(source.count) - start, this.bytes, at);
    for (let slot = from + 1; slot <= source.count; slot++) {
      this.#setCellStart(++this.count, source.#cellStart(slot) - start + at);
    }
  }

  /** Makes `bytes` ready to be written. */
  seal(): void {
    const { bytes, count } = this;
    bytes[LEVEL_AT] = this.level;
    this.view.setUint16(COUNT_AT, count);
    bytes.fill(0, this.#cellStart(count), this.#slotAt(count));
    this.view.setUint32(0, this.#checksum());
  }

  hasValidChecksum(): boolean {
    return this.view.getUint32(0) === this.#checksum();
  }

  /** Takes `bytes` as read from the file. Returns what is wrong with their layout, or null. */
  unseal(level: number): string | null {
    this.level = this.bytes[LEVEL_AT]!;
    this.count = this.view.getUint16(COUNT_AT);
    this.lastInsert = -1;
    if (this.level !== level) return `a page of level ${this.level} stands at level ${level}`;
    return this.#hasValidSlots() ? null : "the slots do not describe cells";
  }

  #bisect(key: SearchKey, lowest: number, passBelowRank: number): number {
    let low = lowest;
    for (let high = this.count; low < high; ) {
      const middle = (low + high) >>> 1;
      if (this.compare(middle, key) < passBelowRank) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  /** Seeded with the page's number, so that a sound page in the wrong place fails too. */
  #checksum(): number {
    return crc32c(this.bytes, LEVEL_AT, this.bytes.length, this.number);
  }

  /** All that searches and splits rely on. Keys out of order can mislead them, but not stall them. */
  #hasValidSlots(): boolean {
    if (this.count * CELL_OVERHEAD_BYTES > this.capacityBytes) return false;
    if (this.#cellStart(0) !== HEADER_BYTES || this.usedBytes > this.capacityBytes) return false;
    for (let index = 0, start = HEADER_BYTES; index < this.count; index++) {
      const end = this.#cellStart(index + 1);
      const keyLength = this.bytes[start]! & ~OVERFLOW_FLAG;
      const valueLength = end - start - 1 - keyLength;
      if (keyLength > MAX_KEY_BYTES || valueLength < 0) return false;
      if (this.level > 0) {
        if (valueLength !== CHILD_BYTES) return false;
      } else if (this.bytes[start]! >= OVERFLOW_FLAG) {
        if (valueLength !== REFERENCE_BYTES) return false;
      } else if (this.needsOverflow(end - start + SLOT_BYTES)) {
        return false;
      }
      start = end;
    }
    return this.count > 0 || this.level === 0;
  }

  #slotAt(index: number): number {
    return this.capacityBytes + HEADER_BYTES - index * SLOT_BYTES;
  }

  #cellStart(index: number): number {
    return this.view.getUint16(this.#slotAt(index));
  }

  #setCellStart(index: number, start: number): void {
    this.view.setUint16(this.#slotAt(index), start);
  }
}

// The cells of a branch page. A key is the lowest that its child may hold, except the first, which
// is ignored. A value is: the child's page number (4 bytes) | the bytes that the child uses (2).
//
// With the size and the overflow flag in the parent, a leaf can be measured, considered for a merge
// and dropped without being read.

const USED_BYTES_AT = 4;

export function childNumber(branch: Page, index: number): number {
  return branch.view.getUint32(childAt(branch, index));
}

export function childUsedBytes(branch: Page, index: number): number {
  return branch.view.getUint16(childAt(branch, index) + USED_BYTES_AT);
}

/** The child whose range holds a key. */
export function childFor(branch: Page, key: SearchKey): number {
  return branch.searchAbove(key, 1) - 1;
}

/** The child whose range holds the keys just below a key. */
export function childBelow(branch: Page, key: SearchKey): number {
  return branch.search(key, 1) - 1;
}

export function childCell(separator: Uint8Array, number: number, usedBytes: number): Cell {
  const bytes = new Uint8Array(separator.length + CHILD_BYTES);
  bytes.set(separator);
  writeUint32(bytes, separator.length, number);
  bytes[separator.length + USED_BYTES_AT] = usedBytes >>> 8;
  bytes[separator.length + USED_BYTES_AT + 1] = usedBytes;
  return { bytes, keyStart: 0, keyLength: separator.length, valueLength: CHILD_BYTES };
}

/** Brings a child's number and size up to date. */
export function pointAt(branch: Page, index: number, child: Page): void {
  const at = childAt(branch, index);
  branch.view.setUint32(at, child.number);
  branch.view.setUint16(at + USED_BYTES_AT, child.usedBytes);
}

/** Like `pointAt`, for a child that may also have gained or lost overflow values. */
export function describeChild(branch: Page, index: number, child: Page): void {
  pointAt(branch, index, child);
  branch.setOverflow(index, ownsOverflow(child));
}

export function ownsOverflow(page: Page): boolean {
  if (page.level > 0) return false;
  for (let index = 0; index < page.count; index++) {
    if (page.hasOverflow(index)) return true;
  }
  return false;
}

function childAt(branch: Page, index: number): number {
  return branch.valueEnd(index) - CHILD_BYTES;
}

/**
 * A key that is about to be compared with many others. A log's keys differ only near their end, so
 * it is held as big-endian words, and four bytes are compared at a time.
 */
export class SearchKey {
  length = 0;
  /** Padded with zeros. There is room for one byte more than a key has, for `successor`. */
  readonly #words = new Uint32Array(MAX_KEY_BYTES / 4 + 1);

  set(bytes: Uint8Array, start = 0, length = bytes.length): this {
    this.length = length;
    const wholeWords = length >>> 2;
    for (let word = 0; word < wholeWords; word++) {
      this.#words[word] = readUint32(bytes, start + 4 * word);
    }
    let rest = 0;
    for (let at = 4 * wholeWords; at < length; at++) rest |= bytes[start + at]! << shiftOf(at);
    this.#words[wholeWords] = rest;
    return this;
  }

  /** Becomes the very next key in dictionary order, which has a zero byte added. */
  successor(): this {
    this.length++;
    return this;
  }

  /** Negative if the key in `view` sorts before this one, 0 if they are equal. */
  rank(view: DataView, start: number, length: number): number {
    const words = this.#words;
    const shared = length < this.length ? length : this.length;
    let at = 0;
    for (; at + 4 <= shared; at += 4) {
      const other = view.getUint32(start + at);
      const own = words[at >>> 2]!;
      if (other !== own) return other < own ? -1 : 1;
    }
    for (; at < shared; at++) {
      const difference = view.getUint8(start + at) - ((words[at >>> 2]! >>> shiftOf(at)) & 0xff);
      if (difference !== 0) return difference;
    }
    return length - this.length;
  }
}

function shiftOf(byteIndex: number): number {
  return 24 - 8 * (byteIndex & 3);
}
