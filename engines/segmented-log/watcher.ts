// The one hook through which the log is watched. It is null except while `loglab explain` follows a
// lookup, and inspect/log-steps.ts puts what it hears into words.

import type { BatchHeader } from "../shared/records/kafka-batch.ts";
import type { Extent } from "../shared/segments/file-window.ts";

/** An entry's number is -1 if none served. */
export interface LogWatcher {
  choseSegment(segments: readonly WatchedSegment[], segment: WatchedSegment, target: Target): void;
  foundNoSegment(segments: readonly WatchedSegment[], timestamp: number): void;
  usedBookmark(offset: number, position: number): void;
  searchedOffsets(index: WatchedIndex, chosen: number, offset: number): void;
  searchedTimes(index: WatchedIndex, chosen: number, timestamp: number, fromOffset: number): void;
  metBatch(position: number, header: BatchHeader): void;
  /** The scan of a segment ended at the last batch met, which holds `offset` unless that is null. */
  endedScan(offset: number | null): void;
}

type Target = { offset: number } | { timestamp: number };

interface WatchedSegment extends Extent {
  readonly baseOffset: number;
}

export interface WatchedIndex {
  readonly file: {
    /** Null for an index that was built in memory. */
    readonly path: string | null;
    readonly count: number;
    /** Whether an entry can be shown without a read that the lookup did not make. */
    isInMemory?(number: number): boolean;
  };
  /** An offset and its position, or a timestamp and its offset. */
  entryAt(number: number): readonly [number, number];
}
