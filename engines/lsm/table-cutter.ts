import { MAX_KEY_BYTES } from "../ordered/ordered-store.ts";
import type { LsmContext } from "./context.ts";
import { type Key, type KeyRange, LOWEST_KEY } from "./keys.ts";
import type { Item } from "./source.ts";

/**
 * Chooses where one output table ends and the next begins, apart from size.
 *
 * Keys with one prefix form a series that grows only at its high end, such as a partition's
 * records. A table that holds one series alone overlaps nothing written before or after, so it can
 * sink through the levels unmerged. Only a long series is cut out, or files would be tiny.
 */
export class TableCutter {
  readonly #context: LsmContext;
  readonly #fences: readonly Key[];
  readonly #bytesIn: (range: KeyRange) => number;
  #passedFences = 0;
  #seriesEnd: Key = LOWEST_KEY;
  #isSeriesLong = false;

  /** No table may span a fence. They ascend. `bytesIn` estimates how much input a range holds. */
  constructor(context: LsmContext, fences: readonly Key[], bytesIn: (range: KeyRange) => number) {
    this.#context = context;
    this.#fences = fences;
    this.#bytesIn = bytesIn;
  }

  /** Must see every item that is written, in order. */
  cutsBefore(item: Item): boolean {
    const fences = this.#fences;
    let cuts = false;
    while (this.#passedFences < fences.length && item.compareTo(fences[this.#passedFences]!) > 0) {
      this.#passedFences++;
      cuts = true;
    }
    if (item.compareTo(this.#seriesEnd) <= 0) return cuts;
    const wasLong = this.#isSeriesLong;
    this.#enterSeries(item.copyKey());
    return cuts || wasLong || this.#isSeriesLong;
  }

  #enterSeries(from: Key): void {
    const { options, smallTableBytes } = this.#context;
    const to = new Uint8Array(MAX_KEY_BYTES).fill(0xff);
    for (let at = 0; at < Math.min(options.runPrefixBytes, from.length); at++) to[at] = from[at]!;
    this.#seriesEnd = to;
    this.#isSeriesLong = this.#bytesIn({ from, to }) >= smallTableBytes;
  }
}
