// A value too large for a leaf lies in a run of neighbouring pages, with no headers, and its cell
// holds: first page (4 bytes) | length (4) | CRC-32C of the value (4).
//
// So a value is written, read and freed in one go. It never changes and bypasses the buffer pool,
// which it may well outsize. A checksum that is kept apart also exposes a stale or misplaced run.

import { copyBytes } from "../shared/records/bytes.ts";
import { crc32c } from "../shared/records/crc32c.ts";
import { readUint32, writeUint32 } from "../shared/records/integers.ts";
import { type Cell, type Page, REFERENCE_BYTES } from "./page.ts";
import type { Tree } from "./tree.ts";

const LENGTH_AT = 4;
const CHECKSUM_AT = 8;

/** Writes a cell's value to overflow pages, and returns the cell that refers to them. */
export function spill({ file, space }: Tree, cell: Cell): Cell {
  const { keyStart, keyLength, valueLength } = cell;
  const valueStart = keyStart + keyLength;
  const first = space.allocate(file.pagesFor(valueLength));
  file.write(first, cell.bytes, valueStart, valueLength);
  const checksum = crc32c(cell.bytes, valueStart, valueStart + valueLength);
  const bytes = new Uint8Array(keyLength + REFERENCE_BYTES);
  copyBytes(cell.bytes, keyStart, keyLength, bytes, 0);
  writeUint32(bytes, keyLength, first);
  writeUint32(bytes, keyLength + LENGTH_AT, valueLength);
  writeUint32(bytes, keyLength + CHECKSUM_AT, checksum);
  return { bytes, keyStart: 0, keyLength, valueLength: REFERENCE_BYTES };
}

/** The overflow pages of one cell. */
export class Overflow {
  /** The cell's place in its leaf. */
  readonly index: number;
  readonly first: number;
  readonly count: number;
  readonly length: number;
  readonly #tree: Tree;
  readonly #leaf: Page;
  readonly #at: number;

  constructor(tree: Tree, leaf: Page, index: number) {
    this.#tree = tree;
    this.#leaf = leaf;
    this.index = index;
    this.#at = leaf.valueEnd(index) - REFERENCE_BYTES;
    this.first = readUint32(leaf.bytes, this.#at);
    this.length = readUint32(leaf.bytes, this.#at + LENGTH_AT);
    this.count = tree.file.pagesFor(this.length);
    if (this.count === 0 || this.first + this.count > tree.space.pageCount) {
      throw tree.file.damage(leaf.number, "a value lies outside the file");
    }
  }

  /** The value, in memory of its own. */
  read(verifies = true): Uint8Array {
    const value = new Uint8Array(this.length);
    this.#tree.file.read(this.first, value);
    if (verifies) this.verify(value, 0);
    return value;
  }

  verify(bytes: Uint8Array, start: number): void {
    const expected = readUint32(this.#leaf.bytes, this.#at + CHECKSUM_AT);
    if (crc32c(bytes, start, start + this.length) !== expected) {
      throw this.#tree.file.damage(this.first, "the value's checksum does not match");
    }
  }

  /** Copies the value to the lowest free run, and returns where. The leaf must be writable. */
  relocate(): number {
    const { file, space } = this.#tree;
    const value = this.read();
    const first = space.allocate(this.count);
    file.write(first, value, 0, value.length);
    writeUint32(this.#leaf.bytes, this.#at, first);
    space.free(this.first, this.count);
    return first;
  }
}

/** None for a branch. */
export function* overflowsOf(tree: Tree, page: Page): Generator<Overflow> {
  for (let index = 0; page.level === 0 && index < page.count; index++) {
    if (page.hasOverflow(index)) yield new Overflow(tree, page, index);
  }
}

/** Frees the overflow pages of the cells in `[from, to)`. */
export function freeOverflow(tree: Tree, leaf: Page, from: number, to: number): void {
  for (let index = from; index < to; index++) {
    if (!leaf.hasOverflow(index)) continue;
    const { first, count } = new Overflow(tree, leaf, index);
    tree.space.free(first, count);
  }
}
