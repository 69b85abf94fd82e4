import { compareKeys, firstEndingAfter, type Key, type KeyRange } from "../shared/ordered/keys.ts";
import type { RangeSet } from "../shared/ordered/range-set.ts";
import type { Item, Source } from "./source.ts";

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
