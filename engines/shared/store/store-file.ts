import type { DiskFile, OpenMode } from "../../disk/disk.ts";
import { corrupt, ioFailure, systemCode } from "../../errors.ts";
import type { HandlePool, HandleSlot } from "./handle-pool.ts";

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
