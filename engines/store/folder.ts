import { join } from "node:path";
import type { Disk, DiskEntry, OpenMode } from "../disk/disk.ts";
import { ioFailure } from "../errors.ts";
import { HandlePool } from "./handle-pool.ts";
import { StoreFile } from "./store-file.ts";

/** Ends the name of a file that `replace` has not yet put in place. */
export const TEMPORARY_SUFFIX = ".tmp";

/** One directory of a store. It and the folders below it share one pool of descriptors. */
export class Folder {
  readonly path: string;
  readonly #disk: Disk;
  readonly #pool: HandlePool;

  constructor(disk: Disk, path: string, pool = new HandlePool(disk)) {
    this.path = path;
    this.#disk = disk;
    this.#pool = pool;
  }

  pathOf(name: string): string {
    return join(this.path, name);
  }

  /** Touches nothing on disk. */
  child(name: string): Folder {
    return new Folder(this.#disk, this.pathOf(name), this.#pool);
  }

  /** The new name lasts only after `sync`. */
  makeChild(name: string): Folder {
    this.#call("create", name, (path) => this.#disk.makeDirectory(path));
    return this.child(name);
  }

  /** `create` acts at once; the other modes open the file on first use. */
  file(name: string, mode: OpenMode): StoreFile {
    return new StoreFile(this.#pool, this.pathOf(name), mode);
  }

  list(): string[] {
    return this.#call("list", "", (path) => this.#disk.list(path));
  }

  stat(name: string): DiskEntry | null {
    return this.#call("look at", name, (path) => this.#disk.stat(path));
  }

  /** Close the file first: its space comes back only when its last descriptor goes. */
  remove(name: string): void {
    this.#call("remove", name, (path) => this.#disk.remove(path));
  }

  rename(from: string, to: string): void {
    this.#call("rename", from, (path) => this.#disk.rename(path, this.pathOf(to)));
  }

  /** Makes the names in this directory survive a power cut. */
  sync(): void {
    this.#call("sync", "", (path) => this.#disk.syncDirectory(path));
  }

  /** A whole file, or null if there is none. */
  readAll(name: string): Buffer | null {
    const entry = this.stat(name);
    if (entry === null) return null;
    const bytes = Buffer.alloc(entry.sizeBytes);
    const file = this.file(name, "read");
    try {
      file.read(bytes, 0, bytes.length, 0);
    } finally {
      file.close();
    }
    return bytes;
  }

  /** Swaps a file's content durably: a crash leaves all of the old or all of the new. */
  replace(name: string, bytes: Uint8Array): void {
    const file = this.file(name + TEMPORARY_SUFFIX, "create");
    try {
      file.write(bytes, 0, bytes.length, 0);
      // A rename may reach the disk before the data does.
      file.sync();
    } finally {
      file.close();
    }
    this.rename(name + TEMPORARY_SUFFIX, name);
    this.sync();
  }

  /** Closes the files of the whole store. */
  closeAll(): void {
    this.#pool.closeAll();
  }

  #call<Result>(action: string, name: string, call: (path: string) => Result): Result {
    const path = this.pathOf(name);
    try {
      return this.#pool.withDescriptor(() => call(path));
    } catch (error) {
      throw ioFailure(action, path, error);
    }
  }
}
