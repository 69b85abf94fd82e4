import { MAX_KEY_BYTES } from "../shared/ordered/ordered-store.ts";
import type { LsmContext } from "./context.ts";
import { compareKeys, type Key, type KeyRange, LOWEST_KEY } from "../shared/ordered/keys.ts";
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
  /** The next fence or the series' end, so that most items cost one comparison. */
  #nextBoundary: Key = LOWEST_KEY;

  /** No table may span a fence. They ascend. `bytesIn` estimates how much input a range holds. */
  constructor(context: LsmContext, fences: readonly Key[], bytesIn: (range: KeyRange) => number) {
    this.#context = context;
    this.#fences = fences;
    this.#bytesIn = bytesIn;
  }

  /** Must see every item that is written, in order. */
  cutsBefore(item: Item): boolean {
    if (item.compareTo(this.#nextBoundary) <= 0) return false;
    const fencesBefore = this.#passedFences;
    let fence = this.#fences[fencesBefore];
    while (fence !== undefined && item.compareTo(fence) > 0) {
      fence = this.#fences[++this.#passedFences];
    }
    let cuts = this.#passedFences > fencesBefore;
    if (item.compareTo(this.#seriesEnd) > 0) {
      const wasLong = this.#isSeriesLong;
      this.#enterSeries(item.copyKey());
      cuts ||= wasLong || this.#isSeriesLong;
    }
    const isFenceFirst = fence !== undefined && compareKeys(fence, this.#seriesEnd) < 0;
    this.#nextBoundary = isFenceFirst ? fence! : this.#seriesEnd;
    return cuts;
  }

  #enterSeries(from: Key): void {
    const { options, smallTableBytes } = this.#context;
    const to = new Uint8Array(MAX_KEY_BYTES).fill(0xff);
    for (let at = 0; at < Math.min(options.seriesPrefixBytes, from.length); at++)
      to[at] = from[at]!;
    this.#seriesEnd = to;
    this.#isSeriesLong = this.#bytesIn({ from, to }) >= smallTableBytes;
  }
}
