// The files of LevelDB and RocksDB, for two things that their packages leave to us: syncing the
// write-ahead logs, and keeping the library from deleting a user's files.

import { corrupt, EngineError, invalid } from "../../errors.ts";
import type { Folder } from "../../shared/store/folder.ts";
import type { StoreFile } from "../../shared/store/store-file.ts";
import type { Database } from "./database.ts";
import { libraryFailure } from "./peer-store.ts";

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

// LevelDB and RocksDB number their files, and on opening delete every such file that they do not need.

/** They read any digits as a number, but write at least six, and never 0. */
const TAKEN_AS_OWN = /^(\d+\.(log|sst|ldb|blob|dbtmp)|(MANIFEST|OPTIONS)-\d+(\.dbtmp)?)$|\.trash$/;
const OWN_NUMBER = /^([A-Z]+-)?(?!0{6})(\d{6}|[1-9]\d{6,9})(\.|$)/;
const LOG_OR_TABLE = /^\d+\.(log|sst|ldb)$/;

/** Lets `open` run only where it would delete nothing but the library's own leftovers. */
export async function openGuarded(
  folder: Folder,
  open: () => Promise<Database>,
): Promise<Database> {
  const names = folder.list();
  const stranger = names.find((name) => TAKEN_AS_OWN.test(name) && !OWN_NUMBER.test(name));
  if (stranger !== undefined) {
    throw invalid(
      `${folder.path} holds "${stranger}", which the database would take for its own and delete; move it elsewhere`,
    );
  }
  const holdsRecords = (name: string) => LOG_OR_TABLE.test(name) && sizeOf(folder, name) > 0;
  if (!names.includes("CURRENT") && names.some(holdsRecords)) {
    throw corrupt(folder.pathOf("CURRENT"), 0, "the file is missing");
  }
  try {
    return await open();
  } catch (error) {
    const failure = libraryFailure("open", folder.path, error);
    if (!failure.message.includes("No space left")) throw failure;
    const room = `opening writes the logs out as tables, and needs about ${roomMiB(folder)} MiB free`;
    throw new EngineError("IO", `${failure.message}; ${room}`, { cause: failure.cause });
  }
}

/** A table takes a little more than its log, and the library's other files are small. */
function roomMiB(folder: Folder): number {
  const logs = folder.list().filter((name) => /^\d+\.log$/.test(name));
  const bytes = logs.reduce((total, name) => total + sizeOf(folder, name), 0);
  return Math.ceil((1.25 * bytes) / 2 ** 20) + 1;
}

function sizeOf(folder: Folder, name: string): number {
  return folder.stat(name)?.sizeBytes ?? 0;
}
