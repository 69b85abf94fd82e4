// Keys, ranges of keys, and sets of such ranges.

import { compareBytes } from "../records/bytes.ts";
import type { ChangeReader } from "./ordered-store.ts";

/** A key in an array of its own, as the tree's bookkeeping holds them. */
export type Key = Uint8Array;

/** Includes `from` and excludes `to`. */
export interface KeyRange {
  readonly from: Key;
  readonly to: Key;
}

/** Sorts before every real key. */
export const LOWEST_KEY: Key = new Uint8Array(0);

export function compareKeys(left: Key, right: Key): number {
  return compareBytes(left, 0, left.length, right, 0, right.length);
}

export function copyKey(bytes: Uint8Array, start: number, length: number): Key {
  const key = new Uint8Array(length);
  for (let index = 0; index < length; index++) key[index] = bytes[start + index]!;
  return key;
}

/** The next key in dictionary order: the same bytes and a zero. */
export function keyAfter(key: Key): Key {
  const next = new Uint8Array(key.length + 1);
  next.set(key);
  return next;
}

/** Of ranges that are in order and apart, the position of the first that holds a key or lies above. */
export function firstEndingAfter(ranges: readonly KeyRange[], key: Key): number {
  let low = 0;
  for (let high = ranges.length; low < high; ) {
    const middle = (low + high) >>> 1;
    if (compareKeys(ranges[middle]!.to, key) <= 0) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Of ranges that are in order and apart, the one that holds a key. */
export function rangeAt<Range extends KeyRange>(ranges: readonly Range[], key: Key): Range | null {
  if (ranges.length === 0) return null;
  const range = ranges[firstEndingAfter(ranges, key)];
  return range !== undefined && compareKeys(range.from, key) <= 0 ? range : null;
}

/** Of ranges that are in order and apart, those that overlap another. */
export function overlapping<Range extends KeyRange>(
  ranges: readonly Range[],
  { from, to }: KeyRange,
): Range[] {
  const first = firstEndingAfter(ranges, from);
  let end = first;
  while (end < ranges.length && compareKeys(ranges[end]!.from, to) < 0) end++;
  return ranges.slice(first, end);
}

export function byStart(left: KeyRange, right: KeyRange): number {
  return compareKeys(left.from, right.from);
}

export function areInOrderAndApart(ranges: readonly KeyRange[]): boolean {
  return ranges.every(
    ({ from, to }, position) =>
      compareKeys(from, to) < 0 && compareKeys(ranges[position - 1]?.to ?? from, from) <= 0,
  );
}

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

/** The range that a `DELETE_RANGE` change deletes. */
export function rangeOf({
  bytes,
  keyStart,
  keyLength,
  valueStart,
  valueLength,
}: ChangeReader): KeyRange {
  return { from: copyKey(bytes, keyStart, keyLength), to: copyKey(bytes, valueStart, valueLength) };
}
