// A store's files, and the pool of descriptors behind them.

import type { Disk, DiskFile, OpenMode } from "../../disk/disk.ts";
import { corrupt, ioFailure, systemCode } from "../../errors.ts";

/**
 * A file as an engine wants it: reads and writes are whole, failures are `IO`, and the descriptor
 * is opened on demand. A file that should be there and is not is `CORRUPT`.
 */
export class StoreFile {
  readonly path: string;
  readonly #pool: HandlePool;
  readonly #slot: HandleSlot;
  readonly #reopenMode: OpenMode;

  constructor(pool: HandlePool, path: string, mode: OpenMode) {
    this.path = path;
    this.#pool = pool;
    this.#slot = { handle: null, wasUsed: false, path };
    this.#reopenMode = mode === "read" ? "read" : "write";
    if (mode === "create") this.#open("create");
  }

  /** Reads until `length` bytes or the end of the file, and returns how many came. */
  readUpTo(target: Uint8Array, start: number, length: number, position: number): number {
    const handle = this.#handle();
    let done = 0;
    try {
      while (done < length) {
        const bytesRead = handle.read(target, start + done, length - done, position + done);
        if (bytesRead === 0) break;
        done += bytesRead;
      }
    } catch (error) {
      throw ioFailure("read", this.path, error);
    }
    return done;
  }

  read(target: Uint8Array, start: number, length: number, position: number): void {
    const bytesRead = this.readUpTo(target, start, length, position);
    if (bytesRead < length) throw corrupt(this.path, position + bytesRead, "the file ends early");
  }

  /** Null unless the file is mapped. Use it before any call on another file, which may close this one. */
  view(position: number, length: number): Uint8Array | null {
    const handle = this.#handle();
    try {
      return handle.view?.(position, length) ?? null;
    } catch (error) {
      throw ioFailure("read", this.path, error);
    }
  }

  write(source: Uint8Array, start: number, length: number, position: number): void {
    const handle = this.#handle();
    try {
      for (let done = 0; done < length; ) {
        const bytesWritten = handle.write(source, start + done, length - done, position + done);
        if (bytesWritten === 0) throw new Error("the disk took no bytes");
        done += bytesWritten;
      }
    } catch (error) {
      throw ioFailure("write", this.path, error);
    }
  }

  size(): number {
    return this.#call("measure", (handle) => handle.size());
  }

  truncate(sizeBytes: number): void {
    this.#call("truncate", (handle) => handle.truncate(sizeBytes));
  }

  sync(): void {
    this.#call("sync", (handle) => handle.sync());
  }

  /** Gives the descriptor back. The file opens again if it is used again. */
  close(): void {
    this.#pool.close(this.#slot);
  }

  #call<Result>(action: string, call: (handle: DiskFile) => Result): Result {
    const handle = this.#handle();
    try {
      return call(handle);
    } catch (error) {
      throw ioFailure(action, this.path, error);
    }
  }

  #handle(): DiskFile {
    this.#slot.wasUsed = true;
    return this.#slot.handle ?? this.#open(this.#reopenMode);
  }

  #open(mode: OpenMode): DiskFile {
    try {
      return this.#pool.open(this.#slot, mode);
    } catch (error) {
      if (mode !== "create" && systemCode(error) === "ENOENT") {
        throw corrupt(this.path, 0, "the file is missing");
      }
      throw ioFailure("open", this.path, error);
    }
  }
}

/** Large enough to hide the cost of a call, and small enough to stay in the processor's cache. */
export const CHUNK_BYTES = 256 * 1024;

export function copyRange(
  source: StoreFile,
  position: number,
  totalBytes: number,
  target: StoreFile,
  targetPosition: number,
): void {
  const chunk = Buffer.allocUnsafe(Math.min(CHUNK_BYTES, totalBytes));
  for (let done = 0; done < totalBytes; done += chunk.length) {
    const length = Math.min(chunk.length, totalBytes - done);
    source.read(chunk, 0, length, position + done);
    target.write(chunk, 0, length, targetPosition + done);
  }
}

/** A place for one file's handle, which the pool empties when it needs the descriptor. */
interface HandleSlot {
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
