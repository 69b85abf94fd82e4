import type { Disk, DiskFile, OpenMode } from "../../disk/disk.ts";
import { ioFailure, systemCode } from "../../errors.ts";

/** A place for one file's handle, which the pool empties when it needs the descriptor. */
export interface HandleSlot {
  handle: DiskFile | null;
  /** Set on every use and cleared by the pool: a slot in use gets a second chance. */
  wasUsed: boolean;
  readonly path: string;
}

/** Keeps the open files within a limit, so that a store may have more files than descriptors. */
export class HandlePool {
  readonly #disk: Disk;
  /** Oldest first. */
  readonly #open = new Set<HandleSlot>();
  #limit: number;

  constructor(disk: Disk) {
    this.#disk = disk;
    // One descriptor holds the lock, and syncing a directory needs another.
    this.#limit = Math.max(1, disk.openFileLimit - 2);
  }

  open(slot: HandleSlot, mode: OpenMode): DiskFile {
    this.#shrinkTo(this.#limit - 1);
    const handle = this.withDescriptor(() => this.#disk.open(slot.path, mode));
    slot.handle = handle;
    this.#open.add(slot);
    return handle;
  }

  /** Runs a call that needs a descriptor. If the process has none left, gives up some of ours. */
  withDescriptor<Result>(call: () => Result): Result {
    try {
      return call();
    } catch (error) {
      if (systemCode(error) !== "EMFILE" || this.#open.size === 0) throw error;
      this.#limit = Math.max(1, Math.floor(this.#open.size / 2));
      this.#shrinkTo(this.#limit - 1);
      return call();
    }
  }

  close(slot: HandleSlot): void {
    const handle = slot.handle;
    if (handle === null) return;
    slot.handle = null;
    this.#open.delete(slot);
    try {
      handle.close();
    } catch (error) {
      throw ioFailure("close", slot.path, error);
    }
  }

  /** Closes every handle even if some fail, then throws the first failure. */
  closeAll(): void {
    const failures: unknown[] = [];
    for (const slot of this.#open) {
      try {
        this.close(slot);
      } catch (error) {
        failures.push(error);
      }
    }
    if (failures.length > 0) throw failures[0];
  }

  #shrinkTo(count: number): void {
    for (const slot of this.#open) {
      if (this.#open.size <= count) return;
      if (slot.wasUsed) {
        slot.wasUsed = false;
        this.#open.delete(slot);
        this.#open.add(slot);
      } else {
        this.close(slot);
      }
    }
  }
}
