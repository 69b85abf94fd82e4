// A segment's two indexes, filled by Kafka's rules. Offsets are relative to the segment's base.
//
//   .index       a batch's last offset (4 bytes) | the position where it starts (4)
//   .timeindex   the maximum timestamp so far (8) | the last offset of the batch that set it (4)
//
// Both get their entries at the same batches, the second only if the maximum has risen.

import { type Home, IndexFile } from "../shared/segments/index-file.ts";
import { segmentFileName } from "../shared/segments/segment.ts";
import type { SegmentSummary } from "../shared/segments/side-file.ts";
import type { Store } from "../shared/store/store.ts";
import type { LogOptions } from "./log-options.ts";
import { hasFlag, UNTIMED } from "./log-summary.ts";
import { type IndexSearch, watcherOf } from "./watcher.ts";

export const INDEX_SUFFIXES = [".index", ".timeindex"] as const;

const OFFSET_ENTRY_BYTES = 8;
const TIME_ENTRY_BYTES = 12;

interface Entry {
  number: number;
  lastOffset: number;
  position: number;
}

/** What the offset index knows of where an offset is. */
export interface Span {
  /** The last indexed batch that ends below the offset. */
  floor: Entry | null;
  /** The indexed batch after that one. The offset is in it, or before it. */
  ceiling: Entry | null;
  /** The ceiling's batch ends here or earlier. */
  endPosition: number;
}

export class SparseIndex {
  readonly #store: Store;
  readonly #offsets: IndexFile;
  readonly #times: IndexFile;
  readonly #baseOffset: number;
  readonly #intervalBytes: number;
  /** Without it no file is read or written, but what they already hold stays true. */
  readonly #isEnabled: boolean;
  /** Starts at 0 in a reopened segment too, as in Kafka. */
  #bytesSinceEntry = 0;
  #maxTimestamp: number;
  #offsetOfMax: number;
  #lastIndexedTimestamp: number;

  /** The summary's extras begin with what `summarize` gave. */
  constructor(home: Home, summary: SegmentSummary, options: LogOptions) {
    const [offsetCount, offsetChecksum, timeCount, timeChecksum, offsetOfMax, lastIndexed] =
      summary.extras;
    const [offsetsName, timesName] = INDEX_SUFFIXES.map((suffix) =>
      segmentFileName(summary.baseOffset, suffix),
    );
    const isCached = options.indexAccess === "cache";
    this.#store = home.store;
    this.#offsets = new IndexFile(home, offsetsName!, 4, offsetCount, offsetChecksum, isCached);
    this.#times = new IndexFile(home, timesName!, 8, timeCount, timeChecksum, isCached);
    this.#baseOffset = summary.baseOffset;
    this.#intervalBytes = options.indexIntervalBytes;
    this.#isEnabled = options.index;
    const isUntimed = summary.sizeBytes === 0 || hasFlag(summary, UNTIMED);
    this.#maxTimestamp = isUntimed ? -1 : summary.maxTimestamp;
    this.#offsetOfMax = offsetOfMax!;
    this.#lastIndexedTimestamp = lastIndexed!;
  }

  get sizeBytes(): number {
    return this.#offsets.sizeBytes + this.#times.sizeBytes;
  }

  get hasTimestamps(): boolean {
    return this.#maxTimestamp >= 0;
  }

  /** Takes note of the next batch in the file. */
  add(position: number, sizeBytes: number, lastOffset: number, maxTimestamp: number): void {
    if (position === 0) this.distrustFiles();
    if (maxTimestamp > this.#maxTimestamp) {
      this.#maxTimestamp = maxTimestamp;
      this.#offsetOfMax = lastOffset - this.#baseOffset;
    }
    if (this.#isEnabled && this.#bytesSinceEntry > this.#intervalBytes) {
      this.#offsets.add(lastOffset - this.#baseOffset, position);
      this.#addTimeEntry();
      this.#bytesSinceEntry = 0;
    }
    this.#bytesSinceEntry += sizeBytes;
  }

  /** The time index keeps a slot for the entry that `seal` adds. */
  isFull(limitBytes: number): boolean {
    return (
      this.#offsets.sizeBytes + OFFSET_ENTRY_BYTES > limitBytes ||
      this.#times.sizeBytes + 2 * TIME_ENTRY_BYTES > limitBytes
    );
  }

  spanOf(offset: number, segmentBytes: number): Span {
    if (!this.#isEnabled) return { floor: null, ceiling: null, endPosition: segmentBytes };
    const offsets = this.#offsets;
    const entry = offsets.search(offset - this.#baseOffset);
    return {
      floor: entry > 0 ? this.#entryAt(entry - 1) : null,
      ceiling: entry < offsets.count ? this.#entryAt(entry) : null,
      endPosition: entry + 1 < offsets.count ? offsets.valueAt(entry + 1) : segmentBytes,
    };
  }

  /**
   * An offset below which no record reaches the timestamp, within one interval of the first that
   * does. Kafka starts from the time entry before the target, which disorder can leave far behind.
   * The entry after it is better: at every offset entry before that one's batch, the maximum was
   * still too low, or the time index would say so.
   */
  firstCandidate(timestamp: number): number {
    if (!this.#isEnabled) return this.#baseOffset;
    const offsets = this.#offsets;
    const times = this.#times;
    const timeEntry = times.search(timestamp);
    const reachedBy = timeEntry < times.count ? times.valueAt(timeEntry) : this.#offsetOfMax;
    const offsetEntry = offsets.search(reachedBy) - 1;
    const candidate = this.#baseOffset + (offsetEntry < 0 ? 0 : offsets.keyAt(offsetEntry) + 1);
    watcherOf(this.#store)?.searchedTimes(this.#searchOf(times, timeEntry), timestamp, candidate);
    return candidate;
  }

  /** Tells a listener which entry of a span the scan for an offset starts from. */
  report(entry: Entry | null, offset: number): void {
    if (!this.#isEnabled) return;
    watcherOf(this.#store)?.searchedOffsets(
      this.#searchOf(this.#offsets, entry?.number ?? -1),
      offset,
    );
  }

  /** Makes the next flush write both files, even if they gain no entry. */
  distrustFiles(): void {
    this.#offsets.isTrimmed = !this.#isEnabled;
    this.#times.isTrimmed = !this.#isEnabled;
  }

  seal(): void {
    if (this.#isEnabled) this.#addTimeEntry();
    this.#offsets.flush();
    this.#times.flush();
  }

  summarize(): number[] {
    const files = [...this.#offsets.summarize(), ...this.#times.summarize()];
    return [...files, this.#offsetOfMax, this.#lastIndexedTimestamp];
  }

  discard(): void {
    this.#offsets.discard();
    this.#times.discard();
  }

  #entryAt(entry: number): Entry {
    const lastOffset = this.#baseOffset + this.#offsets.keyAt(entry);
    return { number: entry, lastOffset, position: this.#offsets.valueAt(entry) };
  }

  #searchOf(index: IndexFile, entry: number): IndexSearch {
    const [keyBase, valueBase] =
      index === this.#times ? [0, this.#baseOffset] : [this.#baseOffset, 0];
    return {
      file: index.path,
      count: index.count,
      chosen: entry < index.count ? entry : -1,
      entryAt: (each) => [keyBase + index.keyAt(each), valueBase + index.valueAt(each)],
      isAtHand: (each) => each === entry || index.isInMemory(each),
    };
  }

  #addTimeEntry(): void {
    if (!this.hasTimestamps) return;
    if (this.#times.count > 0 && this.#maxTimestamp <= this.#lastIndexedTimestamp) return;
    this.#times.add(this.#maxTimestamp, this.#offsetOfMax);
    this.#lastIndexedTimestamp = this.#maxTimestamp;
  }
}
