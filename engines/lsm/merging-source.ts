import type { Key } from "./keys.ts";
import type { Item, Source } from "./source.ts";

/** One source made of several, given newest first. Of equal keys, the newest wins. */
export function merge(sources: readonly Source[]): Source {
  return sources.length === 1 ? sources[0]! : new MergingSource(sources);
}

/**
 * In a log one source leads for thousands of keys in a row. So in place of a heap this remembers
 * the runner-up, and a step costs one comparison until the lead changes.
 */
class MergingSource implements Source {
  readonly #sources: readonly Source[];
  #heads: (Item | null)[] = [];
  #leader = 0;
  #runnerUp: Item | null = null;

  constructor(sources: readonly Source[]) {
    this.#sources = sources;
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
    let lowest: Item | null = null;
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
      if (order === 0) {
        head = this.#sources[index]!.next();
        this.#heads[index] = head;
      }
      if (head !== null && (runnerUp === null || head.compareToItem(runnerUp) < 0)) runnerUp = head;
    }
    this.#runnerUp = runnerUp;
    return lowest;
  }
}
