import { join } from "node:path";
import type { Disk, DiskEntry, OpenMode } from "../../disk/disk.ts";
import { ioFailure, notOurs } from "../../errors.ts";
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

  /** Like `create`, but it will not empty a file that someone else has put there. */
  newFile(name: string): StoreFile {
    if (this.stat(name) !== null) throw notOurs(this.pathOf(name));
    return this.file(name, "create");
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

  /** Lends a file for one piece of work. */
  use<Result>(name: string, mode: OpenMode, work: (file: StoreFile) => Result): Result {
    const file = this.file(name, mode);
    try {
      return work(file);
    } finally {
      file.close();
    }
  }

  /** A whole file, or null if there is none. */
  readAll(name: string): Buffer | null {
    const entry = this.stat(name);
    if (entry === null) return null;
    const bytes = Buffer.alloc(entry.sizeBytes);
    this.use(name, "read", (file) => file.read(bytes, 0, bytes.length, 0));
    return bytes;
  }

  /** Swaps a file's content durably: a crash leaves all of the old or all of the new. */
  replace(name: string, bytes: Uint8Array): void {
    this.replaceWith(name, (file) => file.write(bytes, 0, bytes.length, 0));
  }

  replaceWith(
    name: string,
    fill: (file: StoreFile) => void,
    temporaryName = name + TEMPORARY_SUFFIX,
  ): void {
    try {
      this.use(temporaryName, "create", (file) => {
        fill(file);
        // A rename may reach the disk before the data does.
        file.sync();
      });
    } catch (error) {
      if (this.stat(temporaryName) !== null) this.remove(temporaryName);
      throw error;
    }
    this.rename(temporaryName, name);
    this.sync();
  }

  /** The first of some names that nothing has. `nameFor` counts from 1. */
  freeName(nameFor: (tries: number) => string): string {
    let tries = 1;
    while (this.stat(nameFor(tries)) !== null) tries++;
    return nameFor(tries);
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
