import { type Key, LOWEST_KEY } from "../shared/ordered/keys.ts";
import type { Cursor } from "../shared/ordered/ordered-store.ts";
import { type Item, type Source, UNREAD } from "./source.ts";
import type { SearchWatcher } from "./tree-reader.ts";

/** The entries of a source from a key on that are no tombstones. */
export class LiveCursor implements Cursor {
  key: Uint8Array = LOWEST_KEY;
  keyStart = 0;
  keyLength = 0;
  value: Uint8Array = LOWEST_KEY;
  valueStart = 0;
  valueLength = 0;
  stretchEnd = 0;
  /** The cache leaves a block alone until the read that used it is over. */
  readonly refills = 0;
  readonly #source: Source;
  readonly #steps: SearchWatcher | null;
  #item: Item | null;
  #hasStarted = false;

  constructor(source: Source, from: Key, steps: SearchWatcher | null) {
    this.#source = source;
    this.#steps = steps;
    this.#item = source.seek(from);
  }

  next(): boolean {
    if (this.#hasStarted) return this.#item !== null && this.#standOnLive(this.#source.next());
    this.#hasStarted = true;
    const isFound = this.#standOnLive(this.#item);
    this.#steps?.report(this.#item);
    return isFound;
  }

  #standOnLive(first: Item | null): boolean {
    for (let item = first; item !== null; ) {
      if (item.valueLength < 0) {
        item =
          item.valueLength === UNREAD ? this.#source.seek(item.copyKey()) : this.#source.next();
        continue;
      }
      this.#item = item;
      this.key = item.key;
      this.keyStart = item.keyStart;
      this.keyLength = item.keyLength;
      this.value = item.value;
      this.valueStart = item.valueStart;
      this.valueLength = item.valueLength;
      this.stretchEnd = Math.max(item.blockEnd, item.valueStart + item.valueLength);
      return true;
    }
    this.#item = null;
    return false;
  }
}
