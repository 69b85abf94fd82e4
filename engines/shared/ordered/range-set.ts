import { compareKeys, firstEndingAfter, type Key, type KeyRange, rangeAt } from "./keys.ts";

/** Range tombstones in key order. Those that touch become one, as a log's deletions always do. */
export class RangeSet {
  readonly ranges: KeyRange[];

  /** The ranges are in order and apart. */
  constructor(ranges: readonly KeyRange[] = []) {
    this.ranges = [...ranges];
  }

  add({ from, to }: KeyRange): void {
    const ranges = this.ranges;
    let first = firstEndingAfter(ranges, from);
    if (first > 0 && compareKeys(ranges[first - 1]!.to, from) === 0) first--;
    let end = first;
    for (; end < ranges.length && compareKeys(ranges[end]!.from, to) <= 0; end++) {
      const touched = ranges[end]!;
      if (compareKeys(touched.from, from) < 0) from = touched.from;
      if (compareKeys(touched.to, to) > 0) to = touched.to;
    }
    ranges.splice(first, end - first, { from, to });
  }

  covering(key: Key): KeyRange | null {
    return rangeAt(this.ranges, key);
  }
}
