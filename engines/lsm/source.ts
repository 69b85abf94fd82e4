import type { Entry } from "../shared/ordered/ordered-store.ts";
import { compareBytes } from "../shared/records/bytes.ts";
import { copyKey, type Key, LOWEST_KEY } from "../shared/ordered/keys.ts";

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
