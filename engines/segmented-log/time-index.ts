// From a time to an offset. Timestamps may go backwards, but their running maximum cannot, so that is
// what is indexed. It gets an entry whenever the offset index does, if it has risen since its last.
//
//   .timeindex   the maximum so far (8 bytes) | the last offset of the batch that set it, less the
//                segment's base (4)
//
//   batches' maxima   10  30  20 │ 15  25  12 │ 50  40  45 │      (│ is an offset entry)
//   entries               30     │            │ 50         │

import { type Home, IndexFile } from "../shared/segments/index-file.ts";
import { segmentFileName } from "../shared/segments/segment.ts";
import type { LogOptions } from "./log-options.ts";
import type { OffsetIndex } from "./offset-index.ts";
import type { LogWatcher, WatchedIndex } from "./watcher.ts";

export const TIME_INDEX_SUFFIX = ".timeindex";

export class TimeIndex implements WatchedIndex {
  readonly file: IndexFile;
  /** -1 until a batch has a timestamp. Some of Kafka's have none. */
  maxTimestamp = -1;
  offsetOfMax: number;
  lastIndexedTimestamp = 0;
  readonly #baseOffset: number;

  constructor(home: Home, baseOffset: number, { indexAccess }: LogOptions) {
    const name = segmentFileName(baseOffset, TIME_INDEX_SUFFIX);
    this.file = new IndexFile(home, name, 8, indexAccess === "cache");
    this.offsetOfMax = baseOffset;
    this.#baseOffset = baseOffset;
  }

  /** One slot is kept for the entry that sealing the segment adds. */
  isFull(limitBytes: number): boolean {
    return this.file.sizeBytes + 2 * this.file.entryBytes > limitBytes;
  }

  /** Called for every batch. Kafka's timestamps may be higher than any that can be sought. */
  note(batchMaximum: number, lastOffset: number): void {
    const timestamp = Math.min(batchMaximum, Number.MAX_SAFE_INTEGER);
    if (timestamp <= this.maxTimestamp) return;
    this.maxTimestamp = timestamp;
    this.offsetOfMax = lastOffset;
  }

  addMaximum(): void {
    if (this.maxTimestamp <= (this.file.count === 0 ? -1 : this.lastIndexedTimestamp)) return;
    this.file.add(this.maxTimestamp, this.offsetOfMax - this.#baseOffset);
    this.lastIndexedTimestamp = this.maxTimestamp;
  }

  /**
   * An offset below which no record reaches the timestamp, within one interval of the first that
   * does. Kafka starts from the time entry before the target, which disorder can leave far behind.
   * The entry after it is better: at every offset entry before that one's batch, the maximum was
   * still too low, or this index would say so.
   */
  firstCandidate(timestamp: number, offsets: OffsetIndex, watcher: LogWatcher | null): number {
    const number = this.file.search(timestamp);
    const isIndexed = number < this.file.count;
    const reachedBy = isIndexed ? this.#baseOffset + this.file.valueAt(number) : this.offsetOfMax;
    const candidate = offsets.endOfFloor(reachedBy);
    watcher?.searchedTimes(this, isIndexed ? number : -1, timestamp, candidate);
    return candidate;
  }

  entryAt(number: number): [timestamp: number, offset: number] {
    return [this.file.keyAt(number), this.#baseOffset + this.file.valueAt(number)];
  }
}
