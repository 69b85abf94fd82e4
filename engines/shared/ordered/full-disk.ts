// Opening a tree on a full disk. Recovery needs room for all that the write-ahead log holds, and a
// deletion frees none until recovery has written it out. Two things break that circle:
//
// - A tree that does not fit is recovered in memory, where it answers reads.
// - A deletion goes to the log, and is then applied to the tree's files ahead of the frames before
//   it. That is safe, because replay ends with the same deletion. Then recovery is tried again.

import type { EngineStatistics } from "../../contract.ts";
import { needsRoom, OutOfSpace } from "../../errors.ts";
import type { Store } from "../store/store.ts";
import {
  ChangeReader,
  type Cursor,
  type Entry,
  type OrderedStore,
  PUT,
  type WriteBatch,
} from "./ordered-store.ts";
import type { WriteAheadLog } from "./write-ahead-log.ts";

interface TreeDesign {
  open(store: Store): OrderedStore;
  /** Clears away a failed recovery, and applies the log's deletions alone. Returns the log. */
  makeRoom(store: Store): WriteAheadLog;
}

export function openOrderedStore(store: Store, design: TreeDesign): OrderedStore {
  const opened = tryToOpen(store, design);
  return opened instanceof OutOfSpace ? new TreeOnFullDisk(store, design) : opened;
}

function tryToOpen(store: Store, design: TreeDesign): OrderedStore | OutOfSpace {
  try {
    return design.open(store);
  } catch (error) {
    if (error instanceof OutOfSpace) return error;
    throw error;
  }
}

interface Shortage {
  /** The log on the real disk. */
  log: WriteAheadLog;
  neededBytes: number;
  error: OutOfSpace;
}

class TreeOnFullDisk implements OrderedStore {
  readonly #store: Store;
  readonly #design: TreeDesign;
  #skipsChecksums = false;
  /** What a recovery that failed for another reason threw. */
  #failure: unknown = null;
  #recovered!: OrderedStore;
  /** Null once the tree is on the disk. */
  #shortage: Shortage | null = null;

  constructor(store: Store, design: TreeDesign) {
    this.#store = store;
    this.#design = design;
    this.#recover();
  }

  write(batch: WriteBatch): void {
    if (this.#shortage !== null && deletesSomething(batch)) {
      this.#shortage.log.append(batch);
      this.#shortage.log.sync();
      this.#recover();
      return;
    }
    // Someone else may have made room.
    if (this.#shortage !== null) this.#recover();
    if (this.#shortage !== null) {
      const { neededBytes, error } = this.#shortage;
      throw needsRoom(`adding to ${this.#store.folder.path}`, neededBytes, error);
    }
    this.#tree.write(batch);
  }

  get(key: Uint8Array): Entry | null {
    return this.#tree.get(key);
  }

  last(from: Uint8Array, to: Uint8Array): Entry | null {
    return this.#tree.last(from, to);
  }

  cursor(from: Uint8Array, to: Uint8Array): Cursor {
    return this.#tree.cursor(from, to);
  }

  skipChecksums(): void {
    this.#skipsChecksums = true;
    this.#tree.skipChecksums();
  }

  maintain(budgetBytes: number): boolean {
    return this.#shortage === null && this.#tree.maintain(budgetBytes);
  }

  sync(): void {
    if (this.#shortage === null) this.#tree.sync();
  }

  shutDown(): void {
    if (this.#shortage === null) this.#tree.shutDown();
  }

  statistics(): EngineStatistics {
    return this.#tree.statistics();
  }

  checkInvariants(): void {
    this.#tree.checkInvariants();
  }

  get #tree(): OrderedStore {
    if (this.#failure !== null) throw this.#failure;
    return this.#recovered;
  }

  #recover(): void {
    const store = this.#store;
    try {
      this.#makeRoom();
      store.startOver();
      const opened = tryToOpen(store, this.#design);
      if (opened instanceof OutOfSpace) {
        const log = this.#makeRoom();
        const inMemory = store.overlay();
        this.#recovered = this.#design.open(inMemory);
        this.#shortage = { log, neededBytes: growthOf(inMemory, store), error: opened };
      } else {
        this.#recovered = opened;
        this.#shortage = null;
      }
      if (this.#skipsChecksums) this.#recovered.skipChecksums();
    } catch (error) {
      this.#failure = error;
      throw error;
    }
  }

  #makeRoom(): WriteAheadLog {
    this.#store.startOver();
    return this.#design.makeRoom(this.#store);
  }
}

function deletesSomething(batch: WriteBatch): boolean {
  for (const change = new ChangeReader(batch); change.next(); )
    if (change.kind !== PUT) return true;
  return false;
}

/** What the files gained in recovery. It is all needed at once, as the log goes only afterwards. */
function growthOf({ folder: after }: Store, { folder: before }: Store): number {
  const gainOf = (name: string) =>
    after.stat(name)!.sizeBytes - (before.stat(name)?.sizeBytes ?? 0);
  return after.list().reduce((total, name) => total + Math.max(0, gainOf(name)), 1);
}
