// A skip list inside one buffer, so that a key costs the garbage collector nothing. The buffer
// holds copies of whole batches, and nodes of 32-bit words that point into them:
//
//   where the key starts | key length | value length | the next node at each level of this one
//
// A value follows its key. A node is named by the position of its first word.

import { compareBytes } from "../shared/records/bytes.ts";
import { scramble } from "./bloom-filter.ts";
import type { Key, KeyRange } from "../shared/ordered/keys.ts";
import { Item, type Source } from "./source.ts";

const KEY_LENGTH = 1;
const VALUE_LENGTH = 2;
const LINKS = 3;

const MAX_HEIGHT = 12;
/** A quarter of the nodes reach each next level, so the mean is 4/3 and this leaves some over. */
const LINKS_PER_NODE = 2;

/** The node before all others. No link leads to it, so as a link it stands for the end. */
const HEAD = 0;

export const EMPTY_LIST_BYTES = 4 * (LINKS + MAX_HEIGHT);
/** The most that nodes take on average. */
export const NODE_BYTES = 4 * (LINKS + LINKS_PER_NODE);

/** The caller sees to it that the buffer has room. */
export class SkipList {
  readonly #bytes: Uint8Array;
  readonly #words: Int32Array;
  #usedWords = LINKS + MAX_HEIGHT;
  #spareLinks = 0;
  /** At each level, the last node at or before the latest key that was set. */
  readonly #finger = new Int32Array(MAX_HEIGHT);
  readonly #found = new Item();

  constructor(buffer: ArrayBuffer) {
    this.#bytes = new Uint8Array(buffer);
    this.#words = new Int32Array(buffer, 0, buffer.byteLength >>> 2);
    this.#words.fill(HEAD, 0, this.#usedWords);
  }

  /** Copies bytes into the list's buffer, and returns where they start. */
  store(bytes: Uint8Array): number {
    const start = 4 * this.#usedWords;
    this.#bytes.set(bytes, start);
    this.#usedWords += (bytes.length + 3) >>> 2;
    return start;
  }

  /** Sets a key that `store` has copied. Returns the length of the value that it replaces, or 0. */
  set(keyStart: number, keyLength: number, valueLength: number): number {
    const words = this.#words;
    const bytes = this.#bytes;
    let before = this.#finger[0]!;
    let node = words[before + LINKS]!;
    // A batch's keys ascend, so all but its first belong right after the one before.
    const fitsAtFinger =
      (before === HEAD || this.#compare(before, bytes, keyStart, keyLength) < 0) &&
      (node === HEAD || this.#compare(node, bytes, keyStart, keyLength) > 0);
    if (!fitsAtFinger) {
      before = this.#descend(bytes, keyStart, keyLength, this.#finger);
      node = words[before + LINKS]!;
    }
    const isNew =
      fitsAtFinger || node === HEAD || this.#compare(node, bytes, keyStart, keyLength) !== 0;
    const replacedBytes = isNew ? 0 : Math.max(0, words[node + VALUE_LENGTH]!);
    if (isNew) node = this.#linkAtFinger();
    words[node] = keyStart;
    words[node + KEY_LENGTH] = keyLength;
    words[node + VALUE_LENGTH] = valueLength;
    return replacedBytes;
  }

  /** Unlinks a range. Its bytes stay in the buffer. */
  remove({ from, to }: KeyRange): void {
    const lastRemoved = new Int32Array(MAX_HEIGHT);
    this.#descend(to, 0, to.length, lastRemoved);
    this.#descend(from, 0, from.length, this.#finger);
    for (let level = 0; level < MAX_HEIGHT; level++) {
      const after = this.#words[lastRemoved[level]! + LINKS + level]!;
      this.#words[this.#finger[level]! + LINKS + level] = after;
    }
  }

  get(key: Key): Item | null {
    const item = this.fill(this.#found, this.ceiling(key));
    return item?.compareTo(key) === 0 ? item : null;
  }

  keyBelow(bound: Key): Key | null {
    return this.fill(this.#found, this.#descend(bound, 0, bound.length, null))?.copyKey() ?? null;
  }

  /** The bytes of the keys and values in a range. */
  bytesIn({ from, to }: KeyRange): number {
    const words = this.#words;
    const end = this.ceiling(to);
    let bytes = 0;
    for (let node = this.ceiling(from); node !== end; node = words[node + LINKS]!) {
      bytes += words[node + KEY_LENGTH]! + Math.max(0, words[node + VALUE_LENGTH]!);
    }
    return bytes;
  }

  /** Stands `item` on a node. Null at the end. */
  fill(item: Item, node: number): Item | null {
    if (node === HEAD) return null;
    item.key = this.#bytes;
    item.keyStart = this.#words[node]!;
    item.keyLength = this.#words[node + KEY_LENGTH]!;
    item.value = this.#bytes;
    item.valueStart = item.keyStart + item.keyLength;
    item.valueLength = this.#words[node + VALUE_LENGTH]!;
    return item;
  }

  /** The first node at or after a key. */
  ceiling(key: Key): number {
    // A memtable holds the newest keys, so a search for an old one often ends at its first.
    const first = this.after(HEAD);
    if (first === HEAD || this.#compare(first, key, 0, key.length) >= 0) return first;
    return this.after(this.#descend(key, 0, key.length, null));
  }

  after(node: number): number {
    return this.#words[node + LINKS]!;
  }

  #linkAtFinger(): number {
    const words = this.#words;
    const node = this.#usedWords;
    // A hash of the position stands in for the coin, so that the same writes make the same list.
    const drawnHeight = 1 + (Math.clz32(scramble(node)) >>> 1);
    this.#spareLinks += LINKS_PER_NODE;
    const height = Math.min(drawnHeight, MAX_HEIGHT, this.#spareLinks);
    this.#spareLinks -= height;
    this.#usedWords += LINKS + height;
    for (let level = 0; level < height; level++) {
      const link = this.#finger[level]! + LINKS + level;
      words[node + LINKS + level] = words[link]!;
      words[link] = node;
      this.#finger[level] = node;
    }
    return node;
  }

  /** Returns the last node below a key, and notes in `path` the last such node at each level. */
  #descend(key: Uint8Array, keyStart: number, keyLength: number, path: Int32Array | null): number {
    let node = HEAD;
    for (let level = MAX_HEIGHT - 1; level >= 0; level--) {
      let next = this.#words[node + LINKS + level]!;
      while (next !== HEAD && this.#compare(next, key, keyStart, keyLength) < 0) {
        node = next;
        next = this.#words[node + LINKS + level]!;
      }
      if (path !== null) path[level] = node;
    }
    return node;
  }

  #compare(node: number, key: Uint8Array, keyStart: number, keyLength: number): number {
    const ownLength = this.#words[node + KEY_LENGTH]!;
    return compareBytes(this.#bytes, this.#words[node]!, ownLength, key, keyStart, keyLength);
  }
}

export class SkipListSource implements Source {
  readonly #list: SkipList;
  readonly #item = new Item();
  #node = HEAD;

  constructor(list: SkipList) {
    this.#list = list;
  }

  seek(key: Key): Item | null {
    this.#node = this.#list.ceiling(key);
    return this.#list.fill(this.#item, this.#node);
  }

  next(): Item | null {
    this.#node = this.#list.after(this.#node);
    return this.#list.fill(this.#item, this.#node);
  }
}
