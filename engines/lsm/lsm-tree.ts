// A log-structured merge tree: never change a file, write a newer one and merge them later.
//
// A write goes to the write-ahead log and into a sorted memtable. A full memtable is flushed as a
// sorted run of tables in level 0, and compaction carries tables down through ever larger levels,
// merging those that overlap. A read asks the memtables and then each run, newest first. A delete
// is a write too: a tombstone, which hides older entries until compaction removes them.
//
//   manifest          which tables exist, in which runs, with which range tombstones (manifest.ts)
//   <number>.table    sorted blocks, an index and a Bloom filter (table-file.ts)
//   <number>.wal      the batches that are in none of those tables (shared/ordered/write-ahead-log.ts)
//
// Left out: snapshots and so sequence numbers, compression, and threads. Each write pays for a few
// steps of flushing and compaction instead.

import type { EngineStatistics } from "../contract.ts";
import type { Cursor, Entry, OrderedStore, WriteBatch } from "../shared/ordered/ordered-store.ts";
import { WriteAheadLog } from "../shared/ordered/write-ahead-log.ts";
import type { Store } from "../shared/store/store.ts";
import { Compactor, GARBAGE_SHARE } from "./compaction.ts";
import { LsmContext, type LsmOptions } from "./context.ts";
import { checkLevels, checkMemtable } from "./invariants.ts";
import { Levels } from "./levels.ts";
import { type Demand, demandOf, Memtable, Memtables } from "./memtable.ts";
import type { Table } from "./table.ts";
import { TreeReader } from "./tree-reader.ts";

/** Bytes flushed for each byte written, so that a flush ends before the next memtable is half full. */
const FLUSH_PACE = 2;
/** Bytes compacted for each byte written, times the square of the pressure: any debt is caught up. */
const COMPACTION_PACE = 4;
/** Closing and recovery add a run however little was written, so they work off pressure above this. */
const MAX_PRESSURE_AT_REST = 2;
/** Fewer deleted blocks than this are not worth the syncs of an early flush. */
const MIN_GARBAGE_BLOCKS = 8;

export class LsmTree implements OrderedStore {
  readonly #context: LsmContext;
  readonly #levels: Levels;
  readonly #log: WriteAheadLog;
  readonly #memtables: Memtables;
  readonly #compactor: Compactor;
  readonly #treeReader: TreeReader;
  /** Work that writes have paid for. Steps are whole, so it is often below zero. */
  #flushCreditBytes = 0;
  #compactionCreditBytes = 0;
  /** What the active memtable's tombstones delete from the tables. */
  #rangeDeletedBytes = 0;
  #pointTombstones = 0;
  /** Set if a write failed after its batch became visible, which its caller cannot know. */
  #halfDoneWrite: Error | null = null;

  /** See shared/ordered/full-disk.ts. */
  static makeRoom(store: Store, options: LsmOptions): WriteAheadLog {
    const context = new LsmContext(store, options);
    const levels = new Levels(context);
    levels.removeOrphans(false);
    const log = new WriteAheadLog(store, levels.logPoint);
    const deleted = log.secure();
    if (deleted.ranges.length === 0) return log;
    new Compactor(context, levels).addTombstones(deleted);
    levels.commit();
    return log;
  }

  constructor(store: Store, options: LsmOptions) {
    this.#context = new LsmContext(store, options);
    this.#levels = new Levels(this.#context);
    this.#log = new WriteAheadLog(store, this.#levels.logPoint);
    this.#levels.removeOrphans(this.#log.wasClosed);
    this.#memtables = new Memtables(this.#context, this.#levels);
    this.#compactor = new Compactor(this.#context, this.#levels);
    this.#treeReader = new TreeReader(store, this.#memtables.all, this.#levels);
    if (this.#log.replay((batch) => this.#replay(batch))) {
      this.#flushAll();
      this.#relievePressure();
    }
  }

  /** For drawing it. */
  get structure(): { memtables: Memtables; levels: Levels } {
    return { memtables: this.#memtables, levels: this.#levels };
  }

  /** What can fail comes before the batch is visible, so that a failed write changes no answer. */
  write(batch: WriteBatch): void {
    const demand = demandOf(batch);
    const memtables = this.#memtables;
    this.#payFor(demand.bytes);
    if (!memtables.active.hasRoomFor(demand)) {
      this.#finishFlush();
      if (!memtables.active.isEmpty) this.#freeze();
    }
    for (const range of demand.deletedRanges) {
      this.#rangeDeletedBytes += this.#levels.bytesIn(range);
    }
    this.#pointTombstones += demand.pointTombstones;
    this.#log.append(batch);
    if (memtables.active.hasRoomFor(demand)) memtables.active.apply(batch, demand);
    else this.#writeOversized(batch, demand);
  }

  get(key: Uint8Array): Entry | null {
    return this.#reader().get(key);
  }

  last(from: Uint8Array, to: Uint8Array): Entry | null {
    return this.#reader().last(from, to);
  }

  cursor(from: Uint8Array, to: Uint8Array): Cursor {
    return this.#reader().cursor(from, to);
  }

  skipChecksums(): void {
    this.#context.verifiesReads = false;
  }

  maintain(budgetBytes: number): boolean {
    for (let leftBytes = budgetBytes; ; ) {
      if (this.#memtables.flush === null && this.#isFlushWorthwhile()) this.#freeze();
      if (this.#memtables.flush === null && !this.#compactor.isDue) return false;
      if (leftBytes <= 0) return true;
      leftBytes -= this.#memtables.flush === null ? this.#stepCompaction() : this.#stepFlush();
    }
  }

  sync(): void {
    this.#log.sync();
  }

  shutDown(): void {
    if (this.#log.sizeBytes > 0) {
      this.#flushAll();
      this.#relievePressure();
    }
    this.#compactor.abandon();
    this.#commit();
    this.#log.shutDown();
  }

  statistics(): EngineStatistics {
    const { cache } = this.#context;
    const { runs } = this.#levels;
    const tables = this.#levels.tables();
    const sum = (of: (table: Table) => number) => tables.reduce((all, one) => all + of(one), 0);
    const filterBytes = sum((table) => table.info.filterBytes);
    return {
      indexBytes: sum((table) => table.info.indexBytes) + filterBytes,
      memoryBytes: this.#memtables.memoryBytes + cache.usedBytes,
      details: {
        tables: tables.length,
        runs: runs.length,
        levels: (runs.at(-1)?.level ?? -1) + 1,
        tableBytes: this.#levels.total("sizeBytes"),
        filterBytes,
        logBytes: this.#log.sizeBytes,
        rangeTombstones: sum((table) => table.tombstones.ranges.length),
        pointTombstones: this.#levels.total("deletedCount"),
        cacheHits: cache.hits,
        cacheMisses: cache.misses,
        ...this.#compactor.totals,
      },
    };
  }

  checkInvariants(): void {
    for (const memtable of this.#memtables.all) checkMemtable(this.#context, memtable);
    const flushFiles = this.#memtables.flush?.writer.fileCount ?? 0;
    checkLevels(this.#context, this.#levels, flushFiles + this.#compactor.pendingFiles);
  }

  #reader(): TreeReader {
    if (this.#halfDoneWrite !== null) throw this.#halfDoneWrite;
    this.#context.cache.memory.beginRead();
    return this.#treeReader;
  }

  /** The tables that this makes are committed only at the end, since a log point is a file's start. */
  #replay(batch: WriteBatch): void {
    const demand = demandOf(batch);
    const memtables = this.#memtables;
    if (!memtables.active.hasRoomFor(demand) && !memtables.active.isEmpty) {
      memtables.freeze(null);
      this.#finishFlush();
    }
    if (!memtables.active.hasRoomFor(demand)) memtables.enlarge(Memtable.sizedFor(demand));
    memtables.active.apply(batch, demand);
  }

  /** A batch larger than a memtable gets one of its own, which is flushed at once. */
  #writeOversized(batch: WriteBatch, demand: Demand): void {
    this.#memtables.enlarge(Memtable.sizedFor(demand));
    this.#memtables.active.apply(batch, demand);
    try {
      this.#flushAll();
    } catch (error) {
      this.#halfDoneWrite = error as Error;
      throw error;
    }
  }

  #payFor(writtenBytes: number): void {
    if (this.#memtables.flush !== null) this.#flushCreditBytes += FLUSH_PACE * writtenBytes;
    while (this.#flushCreditBytes > 0 && this.#memtables.flush !== null) {
      this.#flushCreditBytes -= this.#stepFlush();
    }
    const compactor = this.#compactor;
    if (!compactor.isDue) return;
    const pace = COMPACTION_PACE * Math.max(1, compactor.pressure) ** 2;
    this.#compactionCreditBytes = Math.min(0, this.#compactionCreditBytes) + pace * writtenBytes;
    while (this.#compactionCreditBytes > 0 && compactor.isDue) {
      this.#compactionCreditBytes -= this.#stepCompaction();
    }
  }

  /** Tombstones free nothing while they are in a memtable, so enough of them bring its flush forward. */
  #isFlushWorthwhile(): boolean {
    const { blockBytes, memtableBytes } = this.#context.options;
    let garbageBytes = this.#memtables.active.deadBytes + this.#rangeDeletedBytes;
    if (this.#pointTombstones > 0) {
      garbageBytes += this.#pointTombstones * this.#levels.meanEntryBytes();
    }
    if (garbageBytes >= memtableBytes) return true;
    if (garbageBytes < MIN_GARBAGE_BLOCKS * blockBytes) return false;
    const storeBytes = this.#levels.total("sizeBytes") + this.#log.sizeBytes;
    return garbageBytes >= GARBAGE_SHARE * storeBytes;
  }

  #freeze(): void {
    this.#memtables.freeze(this.#log.rotate());
    this.#flushCreditBytes = 0;
    this.#rangeDeletedBytes = 0;
    this.#pointTombstones = 0;
  }

  /** Returns the step's cost in bytes. */
  #stepFlush(): number {
    const { memtable, writer, logPoint } = this.#memtables.flush!;
    const workBytes = writer.step();
    if (!writer.isDone) return workBytes;
    this.#compactor.addFlush(writer.tables, memtable.tombstones);
    this.#memtables.endFlush();
    if (logPoint === null) return workBytes;
    this.#levels.logPoint = logPoint;
    // A commit costs several syncs and only frees space, so plain flushes wait to share one.
    const isLogFull = this.#log.sizeBytes >= this.#context.options.checkpointBytes;
    if (isLogFull || memtable.hasGarbage) this.#commit();
    return workBytes;
  }

  #stepCompaction(): number {
    this.#log.beginChanges();
    const workBytes = this.#compactor.step();
    this.#log.dropBefore(this.#levels.committedLogPoint);
    return workBytes;
  }

  #commit(): void {
    if (this.#levels.hasUncommittedChanges) this.#levels.commit();
    this.#log.dropBefore(this.#levels.committedLogPoint);
  }

  #finishFlush(): void {
    while (this.#memtables.flush !== null) this.#stepFlush();
  }

  #flushAll(): void {
    this.#finishFlush();
    this.#freeze();
    this.#finishFlush();
    this.#commit();
  }

  #relievePressure(): void {
    while (this.#compactor.pressure > MAX_PRESSURE_AT_REST) this.#stepCompaction();
  }
}
