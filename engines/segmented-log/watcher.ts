// What the log tells of a lookup that is being explained. inspect/log-steps.ts puts it into words.

import type { BatchHeader } from "../shared/records/kafka-batch.ts";
import type { Extent } from "../shared/segments/file-window.ts";
import type { Store } from "../shared/store/store.ts";

export interface LogWatcher {
  choseSegment(segments: readonly SegmentView[], segment: SegmentView, target: Target): void;
  foundNoSegment(segments: readonly SegmentView[], timestamp: number): void;
  usedBookmark(offset: number, position: number): void;
  searchedOffsets(search: IndexSearch, offset: number): void;
  searchedTimes(search: IndexSearch, timestamp: number, fromOffset: number): void;
  beginScan(): ScanTrail;
}

export interface ScanTrail {
  add(position: number, header: BatchHeader): void;
  /** The scan ended at the last batch met, which holds `offset` unless that is null. */
  end(file: string, offset: number | null): void;
}

type Target = { offset: number } | { timestamp: number };

interface SegmentView extends Extent {
  readonly baseOffset: number;
  readonly endOffset: number;
}

/** An index as a search saw it. `chosen` is -1 if no entry served. */
export interface IndexSearch {
  /** Null for an index that was built in memory. */
  file: string | null;
  count: number;
  chosen: number;
  /** An offset and its position, or a timestamp and its offset. */
  entryAt: (entry: number) => readonly [number, number];
  /** Whether an entry can be shown without a read that the lookup did not make. */
  isAtHand?: (entry: number) => boolean;
}

export function watcherOf(store: Store): LogWatcher | null {
  return store.watcher as LogWatcher | null;
}
