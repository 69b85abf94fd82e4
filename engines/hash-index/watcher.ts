// What the hash index tells of a lookup that is being explained. inspect/hash-steps.ts puts it into words.

import type { IndexFile } from "../shared/segments/index-file.ts";
import type { Segment } from "../shared/segments/segment.ts";
import type { Store } from "../shared/store/store.ts";
import type { BlockCursor } from "./block.ts";
import type { OffsetTable, ProbeWatcher } from "./offset-table.ts";

export interface HashWatcher extends ProbeWatcher {
  /** `chosen` is null if no file reaches the time. */
  choseFile(segments: readonly Segment[], chosen: Segment | null, by: "offset" | "time"): void;
  searchedTimes(times: IndexFile, entry: number, baseOffset: number): void;
  /** The last key that was tried led to a block. */
  foundEntry(table: OffsetTable, offset: number, position: number, sizeBytes: number): void;
  /** The cursor stands before the row that was sought. */
  enteredBlock(cursor: BlockCursor, segment: Segment): void;
  /** The cursor has scanned from `fromOffset` to the answer, or to the end of the file. The watcher may move it. */
  scanned(cursor: BlockCursor, segment: Segment, fromOffset: number, found: number | null): void;
}

export function watcherOf(store: Store): HashWatcher | null {
  return store.watcher as HashWatcher | null;
}
