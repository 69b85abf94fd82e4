// What the log needs of a library. The tables hold what shared/ordered/log-layout.ts describes, except
// that the catalog is one table, keyed by partition id. Each adapter lays them out as its library likes.

import type { Awaitable, EngineStatistics } from "../../contract.ts";
import { PAST_ALL } from "../../shared/ordered/log-layout.ts";

export interface Database {
  /** Up to this many `get`s cost less than one `scan`. */
  readonly getsPerScan: number;
  /** Whether the library checks what it reads. If not, the log checks each batch's own checksum. */
  readonly checksReads: boolean;
  /** Creates the table if need be. Called once for each, and never within `write`. */
  table(space: number, partitionId: number): Table;
  /** Commits what `change` does to tables, atomically. It is with the operating system on return. */
  write(change: () => void): Awaitable<void>;
  sync(): void;
  /** Whether threads of the library's own are flushing or compacting, or are about to. */
  isBusy?(): Awaitable<boolean>;
  /** Leaves out the time index, which the log counts. */
  statistics(): Awaitable<EngineStatistics>;
  close(): Awaitable<void>;
}

/**
 * Values by whole numbers. A range includes `from` and excludes `to`. A value that is read lasts
 * until the next call; one that is written must last until `write` has finished.
 */
export interface Table {
  get(key: number): Awaitable<Uint8Array | undefined>;
  /**
   * Visits entries in order: at least one, if there is one. `wanted` says how many to fetch where
   * a library fetches ahead. Entries of records say where they end, so several may come as one
   * value, under the first one's key.
   */
  scan(from: number, wanted: number, visit: Visitor): Awaitable<void>;
  lastKey(): Awaitable<number | undefined>;

  /** Within `write`. The keys are consecutive, and above all others in the table. */
  append(firstKey: number, values: readonly Uint8Array[]): void;
  /** Within `write`. */
  put(key: number, value: Uint8Array): void;
  /** Within `write`. It may follow the commit, so a crash can leave some of the keys. */
  deleteRange(from: number, to: number): void;
}

/** Returns whether to go on. */
export type Visitor = (key: number, value: Uint8Array) => boolean;

const ENTRIES_PER_SCAN = 1024;

/** Not for a table of records, whose entries may come joined. */
export async function visitAll(
  table: Table,
  visit: (key: number, value: Uint8Array) => void,
): Promise<void> {
  for (let from = -1, next = 0; from < next && next < PAST_ALL; ) {
    from = next;
    await table.scan(from, ENTRIES_PER_SCAN, (key, value) => {
      visit(key, value);
      next = key + 1;
      return true;
    });
  }
}
