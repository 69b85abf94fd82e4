import type { Key } from "../shared/ordered/keys.ts";
import { type Item, type Source, unreadItem } from "./source.ts";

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
