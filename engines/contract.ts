// What every engine implements. Types only, so that any folder may import it.

import type { Disk } from "./disk/disk.ts";

/** Our engines are synchronous; callers await only what is a promise. */
export type Awaitable<T> = T | Promise<T>;

export interface Header {
  key: string;
  value: Uint8Array | null;
}

export interface NewRecord {
  /** Milliseconds, from 0 to 2^53 - 1. Timestamps may repeat and go backwards. */
  timestamp: number;
  key?: Uint8Array | null;
  value: Uint8Array | null;
  headers?: readonly Header[];
}

export interface StoredRecord {
  offset: number;
  timestamp: number;
  key: Uint8Array | null;
  value: Uint8Array | null;
  headers: readonly Header[];
}

/** A record of a partition that Kafka wrote. */
export interface KafkaRecord extends StoredRecord {
  /** The decimal digits of a timestamp beyond 2^53, of which `timestamp` is the nearest number. */
  readonly exactTimestamp?: string;
}

export interface ReadLimit {
  maxRecords?: number;
  /** Counts key, value and header bytes. 1 MiB by default. */
  maxBytes?: number;
}

/** A limit that is absent or -1 does not apply. */
export interface Retention {
  /** A segment goes once its highest timestamp is more than this before `now`. */
  retentionMs?: number;
  /** A segment goes if at least this many bytes of log remain without it. */
  retentionBytes?: number;
  /** Milliseconds. Needed with `retentionMs`, since an engine reads no clock. */
  now?: number;
}

export interface Partition {
  readonly startOffset: number;
  /** The offset that the next record gets. */
  readonly endOffset: number;
  /** Atomic, and keeps no reference to the caller's bytes. Returns the first offset. */
  append(records: readonly NewRecord[]): Awaitable<number>;
  /**
   * The longest run from exactly `offset` that fits the limits, and at least one record; none at
   * the end offset. The records stay valid whatever happens later.
   */
  read(offset: number, limit?: ReadLimit): Awaitable<readonly StoredRecord[]>;
  /** The lowest retained offset whose timestamp is at or after the target, else null. */
  offsetForTime(timestamp: number): Awaitable<number | null>;
  /** Sets the start offset exactly. Space may come back later. */
  deleteBefore(offset: number): Awaitable<void>;

  /**
   * Takes one or more batches in Kafka's format, as a producer sends them, and gives them their
   * offsets. If any is malformed, none is appended; in a crash or a failed write, each is atomic on
   * its own. The caller's bytes are neither changed nor kept. Returns the first offset.
   */
  appendEncoded?(bytes: Uint8Array): Awaitable<number>;
  /**
   * Whole, checked batches from the one that holds `offset`, so the first may begin below it. There
   * is at least one, and more only within `maxBytes`; none at the end offset. The bytes stay valid
   * whatever happens later. An engine has both of these calls or neither.
   */
  fetch?(offset: number, maxBytes: number): Awaitable<Uint8Array>;

  /**
   * Kafka's own retention, which only `segmented-log` has: it deletes whole segments, oldest first,
   * by size and then by age. Returns how many went.
   */
  expire?(retention: Retention): Awaitable<number>;
}

/** Callers finish one call before they make the next, unless the engine sets `maxInFlight`. */
export interface Engine {
  /**
   * How many calls may overlap; 1 by default. A partition's appends are issued in order, and must get
   * their offsets in that order. A caller may reuse a batch's bytes only once its append has returned.
   */
  readonly maxInFlight?: number;
  /** Creates the partition on first use; `startOffset` counts only then. */
  partition(topic: string, index: number, options?: { startOffset?: number }): Awaitable<Partition>;
  /** Makes everything so far survive a power cut. */
  sync(): Awaitable<void>;
  /** Syncs and releases the store. A second call does nothing. */
  close(): Awaitable<void>;

  /** Every partition in the store, by topic and then index. */
  partitions?(): Awaitable<readonly PartitionName[]>;
  /**
   * Does about `budgetBytes` of the deferred work that is due, such as compaction or a checkpoint.
   * Returns whether more is due.
   */
  maintain?(budgetBytes: number): Awaitable<boolean>;
  /** May read the store, so it does not belong in a timed section. */
  statistics?(): Awaitable<EngineStatistics>;
  /** Walks the whole structure, and throws `CORRUPT` naming the first invariant that is broken. */
  checkInvariants?(): Awaitable<void>;
}

export interface EngineOptions {
  /** The store's directory, which is created if it is missing. */
  dir: string;
  /** The real disk by default. */
  disk?: Disk;
  /** Called as the engine rolls, splits, flushes and so on. It must not call the engine. */
  onEvent?: (event: EngineEvent) => void;
  /** Called if recovery cuts more than one torn write from a log. By default, a process warning. */
  onCut?: (cut: RecoveryCut) => void;
  [option: string]: unknown;
}

/** Bytes that recovery could not take into a log, and has kept beside it. */
export interface RecoveryCut {
  /** Where they are kept. The engine never reads or removes these. */
  files: readonly string[];
  sizeBytes: number;
  /** The partitions that may have lost records, from `endOffset` on. */
  partitions: readonly (PartitionName & { endOffset: number })[];
  message: string;
}

export interface PartitionName {
  topic: string;
  index: number;
}

export interface EngineStatistics {
  /** Bytes, on disk or in memory, that serve only to find records by offset or time. */
  indexBytes: number;
  /** Bytes held in pools, memtables, filters, cached indexes and hash tables. */
  memoryBytes?: number;
  /** Figures of this design alone, such as `leafFill` or `segments`. */
  details: Readonly<Record<string, number>>;
}

export type EngineEvent =
  /** A segment or data file was closed and a new one begun. */
  | "roll"
  /** Space was given back without rewriting: a segment, file, table or subtree was dropped. */
  | "deletion"
  /** A page was split. */
  | "split"
  /** A page, block or index left a full cache. */
  | "eviction"
  | "checkpoint"
  /** A memtable became tables. */
  | "flush"
  /** Tables were merged and written again. */
  | "compaction"
  /** A table went down a level without being written again. */
  | "move";

export type EngineErrorCode =
  "OFFSET_OUT_OF_RANGE" | "CORRUPT" | "LOCKED" | "INVALID" | "TOO_LARGE" | "CLOSED" | "IO";
