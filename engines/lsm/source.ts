// Memtables, tables and runs are all read as sources: items in key order. Reads and compactions are
// built from two operations on them, merging several and hiding what was deleted.

import {
  compareKeys,
  copyKey,
  firstEndingAfter,
  type Key,
  type KeyRange,
  LOWEST_KEY,
  type RangeSet,
} from "../shared/ordered/keys.ts";
import type { Entry } from "../shared/ordered/ordered-store.ts";
import { compareBytes } from "../shared/records/bytes.ts";

/** The `valueLength` of a point tombstone: an entry which says that its key was deleted. */
export const DELETED = -1;

/** The `valueLength` of a key whose table was not opened. A seek to that very key reads it. */
export const UNREAD = -2;

/** An entry or a point tombstone. Each source fills one item again and again. */
export class Item implements Entry {
  key: Uint8Array = LOWEST_KEY;
  keyStart = 0;
  keyLength = 0;
  value: Uint8Array = LOWEST_KEY;
  valueStart = 0;
  valueLength = 0;
  /** Where in `value` its block ends. 0 if it is in none. */
  blockEnd = 0;

  compareTo(key: Key): number {
    return compareBytes(this.key, this.keyStart, this.keyLength, key, 0, key.length);
  }

  compareToItem({ key, keyStart, keyLength }: Item): number {
    return compareBytes(this.key, this.keyStart, this.keyLength, key, keyStart, keyLength);
  }

  copyKey(): Key {
    return copyKey(this.key, this.keyStart, this.keyLength);
  }
}

/** An item that stands for a key alone. */
export function unreadItem(key: Key): Item {
  const item = new Item();
  item.key = key;
  item.keyLength = key.length;
  item.valueLength = UNREAD;
  return item;
}

/** Items in key order, each key once. Null is the end, after which only `seek` may be called. */
export interface Source {
  /** Moves to the first item at or after a key. */
  seek(key: Key): Item | null;
  next(): Item | null;
}

/** One source made of several, given newest first, up to `end`. Of equal keys, the newest wins. */
export function merge(sources: readonly Source[], end: Key | null = null): Source {
  return sources.length === 1 && end === null ? sources[0]! : new MergingSource(sources, end);
}

/**
 * In a log one source leads for thousands of keys in a row. So in place of a heap this remembers
 * the runner-up, and a step costs one comparison until the lead changes. The end runs too, so
 * the same comparison watches for it.
 */
class MergingSource implements Source {
  readonly #sources: readonly Source[];
  readonly #end: Item | null;
  #heads: (Item | null)[] = [];
  #leader = 0;
  #runnerUp: Item | null = null;

  constructor(sources: readonly Source[], end: Key | null) {
    this.#sources = sources;
    this.#end = end && unreadItem(end);
  }

  seek(key: Key): Item | null {
    this.#heads = this.#sources.map((source) => source.seek(key));
    return this.#chooseLeader();
  }

  next(): Item | null {
    const item = this.#sources[this.#leader]!.next();
    const runnerUp = this.#runnerUp;
    if (runnerUp === null || (item !== null && item.compareToItem(runnerUp) < 0)) return item;
    this.#heads[this.#leader] = item;
    return this.#chooseLeader();
  }

  #chooseLeader(): Item | null {
    let lowest = this.#end;
    let runnerUp: Item | null = null;
    for (let index = 0; index < this.#heads.length; index++) {
      let head = this.#heads[index] ?? null;
      if (head === null) continue;
      const order: number = lowest === null ? -1 : head.compareToItem(lowest);
      if (order < 0) {
        runnerUp = lowest;
        lowest = head;
        this.#leader = index;
        continue;
      }
      if (order === 0 && lowest !== this.#end) {
        head = this.#sources[index]!.next();
        this.#heads[index] = head;
      }
      if (head !== null && (runnerUp === null || head.compareToItem(runnerUp) < 0)) runnerUp = head;
    }
    this.#runnerUp = runnerUp;
    return lowest === this.#end ? null : lowest;
  }
}

/** A source without the keys that newer range tombstones cover. */
export function hide(source: Source, tombstones: RangeSet): Source {
  return tombstones.ranges.length === 0 ? source : new HidingSource(source, tombstones);
}

/** Seeks past each tombstone, so that a deleted range costs the same however much it holds. */
class HidingSource implements Source {
  readonly #source: Source;
  readonly #tombstones: RangeSet;
  #position = 0;
  /** The first tombstone that the source has not yet passed. */
  #ahead: KeyRange | undefined;

  constructor(source: Source, tombstones: RangeSet) {
    this.#source = source;
    this.#tombstones = tombstones;
  }

  seek(key: Key): Item | null {
    this.#position = firstEndingAfter(this.#tombstones.ranges, key);
    const ahead = this.#tombstones.ranges[this.#position];
    this.#ahead = ahead;
    const isHidden = ahead !== undefined && compareKeys(ahead.from, key) <= 0;
    return this.#firstVisible(this.#source.seek(isHidden ? ahead.to : key));
  }

  next(): Item | null {
    return this.#firstVisible(this.#source.next());
  }

  #firstVisible(first: Item | null): Item | null {
    let item = first;
    while (item !== null && this.#ahead !== undefined && item.compareTo(this.#ahead.from) >= 0) {
      if (item.compareTo(this.#ahead.to) < 0) item = this.#source.seek(this.#ahead.to);
      this.#ahead = this.#tombstones.ranges[++this.#position];
    }
    return item;
  }
}
