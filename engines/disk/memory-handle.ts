import type { DiskFile } from "./disk.ts";
import type { MemoryFile } from "./memory-file.ts";
import { systemError } from "./system-error.ts";

/** What a handle leaves to its disk. */
interface HandleOwner {
  freeBytes(): number;
  failSync(): void;
  close(): void;
}

/** An open file of a `MemoryDisk`. It refuses what Node's own calls would refuse. */
export class MemoryHandle implements DiskFile {
  readonly #path: string;
  readonly #isWritable: boolean;
  readonly #owner: HandleOwner;
  #file: MemoryFile | null;

  constructor(file: MemoryFile, path: string, isWritable: boolean, owner: HandleOwner) {
    this.#file = file;
    this.#path = path;
    this.#isWritable = isWritable;
    this.#owner = owner;
  }

  read(target: Uint8Array, start: number, length: number, position: number): number {
    this.#checkRange(target, start, length, position);
    const bytes = this.#open().cached.view(position, length);
    target.set(bytes, start);
    return bytes.length;
  }

  write(source: Uint8Array, start: number, length: number, position: number): number {
    this.#checkRange(source, start, length, position);
    const file = this.#writable();
    const roomBytes = file.cached.size + Math.max(0, this.#owner.freeBytes()) - position;
    if (length > 0 && roomBytes <= 0) throw systemError("ENOSPC", this.#path);
    const written = source.subarray(start, start + Math.min(length, roomBytes));
    file.write(written, position);
    return written.length;
  }

  size(): number {
    return this.#open().cached.size;
  }

  truncate(sizeBytes: number): void {
    this.#writable().truncate(sizeBytes);
  }

  sync(): void {
    this.#open().sync();
  }

  /** What a sync that fails does to the file: some sectors are written, and all are marked clean. */
  failSync(): void {
    this.#open();
    this.#owner.failSync();
  }

  close(): void {
    this.#open();
    this.#file = null;
    this.#owner.close();
  }

  #open(): MemoryFile {
    if (this.#file === null) throw systemError("EBADF", this.#path);
    return this.#file;
  }

  #writable(): MemoryFile {
    if (!this.#isWritable) throw systemError("EBADF", this.#path);
    return this.#open();
  }

  #checkRange(buffer: Uint8Array, start: number, length: number, position: number): void {
    const isInside = start >= 0 && length >= 0 && start + length <= buffer.length;
    if (!isInside || !Number.isSafeInteger(position) || position < 0) {
      throw systemError("EINVAL", this.#path);
    }
  }
}
