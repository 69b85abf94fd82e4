// A B+tree of byte keys in one file of fixed-size pages.
//
// The idea: leaves hold the entries in key order, and branch pages above them say which leaf holds
// which keys, so any key is a few pages away. A write goes to a redo log and changes pages in a
// buffer pool; the pages reach the file later, when they are evicted or a checkpoint comes.
//
// A page that a checkpoint holds is never overwritten: its first change moves it to a free place.
// So whatever a crash tears, the last checkpoint is whole, and the log is replayed onto exactly the
// tree at which it began.
//
//   tree.pages        leaves and branches (page.ts), and large values (overflow.ts)
//   tree.checkpoint   the root, the free list and where the log begins (checkpoint.ts)
//   <number>.wal      the changes since then (shared/ordered/write-ahead-log.ts)
//
// Left out: concurrency and snapshots, compression of keys or pages, and evening out of neighbours
// that are too full to merge.

import type { EngineStatistics } from "../contract.ts";
import {
  ChangeReader,
  type Cursor,
  DELETE,
  type Entry,
  type OrderedStore,
  PUT,
  type WriteBatch,
} from "../shared/ordered/ordered-store.ts";
import { WriteAheadLog } from "../shared/ordered/write-ahead-log.ts";
import type { Store } from "../shared/store/store.ts";
import { Checkpointer, openTree } from "./checkpoint.ts";
import { Deleter } from "./deleter.ts";
import { Inserter } from "./inserter.ts";
import { checkTree } from "./invariants.ts";
import { childNumber, childUsedBytes, type Page } from "./page.ts";
import { Reader } from "./reader.ts";
import { Shrinker } from "./shrinker.ts";
import { type Tree, Walk } from "./tree.ts";

/** Bytes of a running checkpoint that are written for each byte that is logged. */
const CHECKPOINT_PACE = 4;
/** Pages are synced this often, or a checkpoint's one sync would pay for all of them at once. */
const MAX_UNSYNCED_BYTES = 4 * 2 ** 20;

interface BTreeOptions {
  cacheBytes: number;
  /** Counts only for a new store. */
  pageBytes: number;
  /** The size of the log at which a checkpoint begins. */
  checkpointBytes: number;
  splits: "adaptive" | "even";
}

export class BTree implements OrderedStore {
  readonly #tree: Tree;
  readonly #log: WriteAheadLog;
  readonly #checkpointBytes: number;
  readonly #reader: Reader;
  readonly #inserter: Inserter;
  readonly #deleter: Deleter;
  readonly #checkpointer: Checkpointer;
  readonly #shrinker: Shrinker;
  /** What interrupted a change to the pages. They may be half changed, so reads throw it too. */
  #failure: unknown = null;

  /** See shared/ordered/full-disk.ts. */
  static makeRoom(store: Store, { cacheBytes, pageBytes }: BTreeOptions): WriteAheadLog {
    const { tree, logPoint } = openTree(store, cacheBytes, pageBytes);
    tree.file.shrinkTo(tree.space.pageCount);
    const log = new WriteAheadLog(store, logPoint);
    const { ranges } = log.secure();
    const deleter = new Deleter(tree);
    for (const { from, to } of ranges) deleter.deleteRange(from, to);
    if (ranges.length > 0) new Checkpointer(tree, store.folder, log).run(logPoint);
    return log;
  }

  constructor(store: Store, { cacheBytes, pageBytes, checkpointBytes, splits }: BTreeOptions) {
    const { tree, logPoint } = openTree(store, cacheBytes, pageBytes);
    this.#tree = tree;
    this.#log = new WriteAheadLog(store, logPoint);
    this.#checkpointBytes = checkpointBytes;
    this.#reader = new Reader(store, tree);
    this.#inserter = new Inserter(tree, splits === "adaptive");
    this.#deleter = new Deleter(tree);
    this.#checkpointer = new Checkpointer(tree, store.folder, this.#log);
    this.#shrinker = new Shrinker(tree, this.#checkpointer);
    if (this.#log.replay((batch) => this.#apply(batch))) this.#checkpointer.run();
  }

  /** For drawing it. */
  get structure(): Tree {
    return this.#tree;
  }

  write(batch: WriteBatch): void {
    this.#log.append(batch);
    try {
      this.#apply(batch);
      if (!this.#checkpointer.isRunning && this.#log.sizeBytes >= this.#checkpointBytes) {
        this.#checkpointer.begin();
      }
      this.#checkpointer.advance(batch.end * CHECKPOINT_PACE);
      this.#limitUnsyncedPages();
    } catch (error) {
      this.#failure = error;
      throw error;
    }
  }

  get(key: Uint8Array): Entry | null {
    this.#checkIntact();
    return this.#reader.get(key);
  }

  last(from: Uint8Array, to: Uint8Array): Entry | null {
    this.#checkIntact();
    return this.#reader.last(from, to);
  }

  cursor(from: Uint8Array, to: Uint8Array): Cursor {
    this.#checkIntact();
    return this.#reader.scan(from, to);
  }

  skipChecksums(): void {
    this.#reader.skipChecksums();
  }

  maintain(budgetBytes: number): boolean {
    try {
      for (let leftBytes = budgetBytes; leftBytes > 0 && this.#isWorkDue(); ) {
        const checkpointer = this.#checkpointer;
        leftBytes -= checkpointer.isRunning
          ? checkpointer.advance(leftBytes)
          : this.#shrinker.step();
      }
      this.#limitUnsyncedPages();
    } catch (error) {
      this.#failure = error;
      throw error;
    }
    return this.#isWorkDue();
  }

  sync(): void {
    this.#log.sync();
  }

  shutDown(): void {
    this.#checkpointer.advance(Infinity);
    if (this.#log.sizeBytes > 0 || this.#tree.space.hasChanged()) this.#checkpointer.run();
    this.#log.shutDown();
  }

  statistics(): EngineStatistics {
    this.#checkIntact();
    const { details, ...sizes } = measureTree(this.#tree);
    return { ...sizes, details: { ...details, logBytes: this.#log.sizeBytes } };
  }

  checkInvariants(): void {
    this.#checkIntact();
    checkTree(this.#tree);
  }

  #apply(batch: WriteBatch): void {
    for (const change = new ChangeReader(batch); change.next(); ) {
      if (change.kind === PUT) {
        this.#inserter.put(change);
        continue;
      }
      const { bytes, keyStart, valueStart, valueLength } = change;
      const key = bytes.subarray(keyStart, valueStart);
      if (change.kind === DELETE) this.#deleter.deleteKey(key);
      else this.#deleter.deleteRange(key, bytes.subarray(valueStart, valueStart + valueLength));
    }
  }

  #isWorkDue(): boolean {
    return this.#checkpointer.isRunning || this.#shrinker.isDue;
  }

  #limitUnsyncedPages(): void {
    if (this.#tree.file.unsyncedBytes >= MAX_UNSYNCED_BYTES) this.#tree.file.sync();
  }

  #checkIntact(): void {
    if (this.#failure !== null) throw this.#failure;
  }
}

/** Reads only branch pages, which know the sizes of their leaves, and leaves the pool as it is. */
function measureTree(tree: Tree): EngineStatistics {
  const { file, space, pool } = tree;
  const walk = new Walk(tree);
  let branches = 0;
  let leaves = 0;
  let leafBytes = 0;

  function visit(branch: Page): void {
    if (++branches > space.livePages) throw file.damage(branch.number, "the page has two owners");
    for (let index = 0; index < branch.count; index++) {
      if (branch.level > 1) visit(walk.read(childNumber(branch, index), branch.level - 1));
      else countLeaf(childUsedBytes(branch, index));
    }
  }

  function countLeaf(usedBytes: number): void {
    leaves++;
    leafBytes += usedBytes;
  }

  const root = walk.read(tree.rootNumber, tree.rootLevel);
  if (root.level > 0) visit(root);
  else countLeaf(root.usedBytes);
  return {
    indexBytes: branches * file.pageBytes,
    memoryBytes: pool.memoryBytes + file.memoryBytes + space.memoryBytes,
    details: {
      pageBytes: file.pageBytes,
      pages: space.pageCount,
      branches,
      leaves,
      overflowPages: space.livePages - branches - leaves,
      freePages: space.freePages,
      height: tree.rootLevel + 1,
      leafFill: leafBytes / (leaves * root.capacityBytes),
    },
  };
}
