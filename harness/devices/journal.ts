import type { Device } from "./device.ts";
import type { Inode } from "./inode.ts";

/**
 * The file system's own log. Changes of names, sizes and extents gather in one transaction, and a
 * sync that depends on any of them commits them all.
 */
export class Journal {
  readonly #device: Device;
  #transaction = 0;
  #hasChanges = false;

  constructor(device: Device) {
    this.#device = device;
  }

  /** Null stands for a directory. */
  noteChange(file: Inode | null): void {
    this.#hasChanges = true;
    if (file !== null) file.changedInTransaction = this.#transaction;
  }

  /** Returns when the metadata of a file, or with null all metadata, has been written. */
  commitFor(file: Inode | null, atMs: number): number {
    const isNeeded =
      file === null ? this.#hasChanges : file.changedInTransaction === this.#transaction;
    if (!isNeeded) return atMs;
    this.#transaction++;
    this.#hasChanges = false;
    return this.#device.commitJournal(atMs);
  }
}
