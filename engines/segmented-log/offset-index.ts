// From an offset to a place in the `.log` file. Offsets only grow, so the entries are sorted as they
// are written. A binary search finds the two around an offset, and a short scan does the rest.
//
//   .index   a batch's last offset, less the segment's base (4 bytes) | where the batch starts (4)

import { type Home, IndexFile } from "../shared/segments/index-file.ts";
import { segmentFileName } from "../shared/segments/segment.ts";
import type { LogOptions } from "./log-options.ts";
import type { WatchedIndex } from "./watcher.ts";

export const OFFSET_INDEX_SUFFIX = ".index";

interface Entry {
  number: number;
  lastOffset: number;
  position: number;
}

/** What the index knows of where an offset is. */
export interface Span {
  /** The last indexed batch that ends below the offset. */
  floor: Entry | null;
  /** The indexed batch after that one. The offset is in it, or before it. */
  ceiling: Entry | null;
  /** The ceiling's batch ends here or earlier. */
  endPosition: number;
}

export class OffsetIndex implements WatchedIndex {
  readonly file: IndexFile;
  readonly #baseOffset: number;

  constructor(home: Home, baseOffset: number, { indexAccess }: LogOptions) {
    const name = segmentFileName(baseOffset, OFFSET_INDEX_SUFFIX);
    this.file = new IndexFile(home, name, 4, indexAccess === "cache");
    this.#baseOffset = baseOffset;
  }

  isFull(limitBytes: number): boolean {
    return this.file.sizeBytes + this.file.entryBytes > limitBytes;
  }

  add(lastOffset: number, position: number): void {
    this.file.add(lastOffset - this.#baseOffset, position);
  }

  spanOf(offset: number, segmentBytes: number): Span {
    const { file } = this;
    const number = file.search(offset - this.#baseOffset);
    return {
      floor: number > 0 ? this.#entry(number - 1) : null,
      ceiling: number < file.count ? this.#entry(number) : null,
      endPosition: number + 1 < file.count ? file.valueAt(number + 1) : segmentBytes,
    };
  }

  /** The offset after the last indexed batch that ends below `offset`, or else the segment's base. */
  endOfFloor(offset: number): number {
    const number = this.file.search(offset - this.#baseOffset) - 1;
    return this.#baseOffset + (number < 0 ? 0 : this.file.keyAt(number) + 1);
  }

  entryAt(number: number): [lastOffset: number, position: number] {
    return [this.#baseOffset + this.file.keyAt(number), this.file.valueAt(number)];
  }

  #entry(number: number): Entry {
    const lastOffset = this.#baseOffset + this.file.keyAt(number);
    return { number, lastOffset, position: this.file.valueAt(number) };
  }
}
