import type { Folder } from "../../shared/store/folder.ts";
import type { StoreFile } from "../../shared/store/store-file.ts";

/**
 * Syncs the write-ahead logs of LevelDB or RocksDB from outside, as RocksDB's `SyncWAL` would.
 * RocksDB's package has no way to ask for it, and LevelDB's `sync` option covers only the newest
 * log. Both hand each write to the operating system, and remove a log only once its records are in
 * synced tables.
 */
export class LogFiles {
  readonly #folder: Folder;
  /** The newest log at the last sync, whose name is durable. */
  #newest: { name: string; file: StoreFile; sizeBytes: number } | null = null;
  #writesSinceSync = 0;

  constructor(folder: Folder) {
    this.#folder = folder;
  }

  noteWrites(count: number): void {
    this.#writesSinceSync += count;
  }

  /** Oldest first. There is more than one while a memtable is being flushed. */
  names(): string[] {
    const names = this.#folder.list().filter((name) => /^\d+\.log$/.test(name));
    return names.sort((left, right) => parseInt(left) - parseInt(right));
  }

  sync(): void {
    if (!this.#syncNewestAlone()) this.#syncAll();
    this.#writesSinceSync = 0;
  }

  /** One write goes to one log. If the known log grew, a sync per batch need not list the others. */
  #syncNewestAlone(): boolean {
    const newest = this.#newest;
    if (newest === null || this.#writesSinceSync > 1) return false;
    if (this.#writesSinceSync === 0) return true;
    const sizeBytes = newest.file.size();
    if (sizeBytes === newest.sizeBytes) return false;
    newest.file.sync();
    newest.sizeBytes = sizeBytes;
    return true;
  }

  #syncAll(): void {
    const knownName = this.#newest?.name;
    for (const name of this.names()) {
      this.#newest?.file.close();
      this.#newest = null;
      const file = this.#folder.file(name, "read");
      try {
        file.sync();
        this.#newest = { name, file, sizeBytes: file.size() };
      } catch (error) {
        // A flush may have removed it since the listing.
        if (this.#folder.stat(name) !== null) throw error;
      }
    }
    if (this.#newest?.name !== knownName) this.#folder.sync();
  }
}
