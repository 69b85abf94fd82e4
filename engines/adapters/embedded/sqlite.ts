// SQLite, through the package better-sqlite3. Every call is synchronous, and an append is one
// transaction.

import type { EngineStatistics } from "../../contract.ts";
import { CACHE_BYTES, GRANULARITY } from "../../options.ts";
import type { Folder } from "../../shared/store/folder.ts";
import type { StoreFile } from "../../shared/store/store-file.ts";
import type { Database, Table } from "./database.ts";
import { definePeer } from "./definition.ts";
import { type Connection, SqliteTable, type Statement } from "./sqlite-table.ts";

type Library = new (path: string, options?: { timeout: number }) => Connection;

const FILE = "log.sqlite";
const PAGE_BYTES = 4096;

export const sqlitePeer = definePeer({
  name: "sqlite",
  summary: "SQLite: B+trees with a write-ahead log of pages",
  package: { name: "better-sqlite3", version: "12.11.1" },
  options: {
    cacheBytes: { ...CACHE_BYTES, help: "The page cache, and the log's size at a checkpoint" },
    granularity: GRANULARITY,
  },
  tinyOptions: { cacheBytes: 65_536 },
  terms: [
    "checksums in its write-ahead log only, so reads check none",
    "one append pays for a whole checkpoint",
    "a call into native code for each statement",
  ],
  prove: (Library: Library) => new Library(":memory:").close(),
  connect(Library: Library, folder, { cacheBytes }) {
    const connection = new Library(folder.pathOf(FILE), { timeout: 0 });
    try {
      return new SqliteDatabase(connection, folder, cacheBytes);
    } catch (error) {
      connection.close();
      throw error;
    }
  },
});

class SqliteDatabase implements Database {
  readonly getsPerScan = 1;
  readonly #connection: Connection;
  readonly #log: StoreFile;
  readonly #cachePages: number;
  readonly #begin: Statement;
  readonly #commit: Statement;

  constructor(connection: Connection, folder: Folder, cacheBytes: number) {
    this.#cachePages = Math.floor(cacheBytes / PAGE_BYTES);
    // An exclusive lock spares each transaction its locking calls and the shared-memory file.
    // NORMAL syncs only around checkpoints, which come as often as those of our B+tree.
    connection.exec(`
      PRAGMA locking_mode = EXCLUSIVE;
      PRAGMA page_size = ${PAGE_BYTES};
      PRAGMA journal_mode = WAL;
      PRAGMA synchronous = NORMAL;
      PRAGMA checkpoint_fullfsync = ON;
      PRAGMA cache_size = ${this.#cachePages};
      PRAGMA wal_autocheckpoint = ${this.#cachePages};
    `);
    this.#connection = connection;
    this.#log = folder.file(`${FILE}-wal`, "read");
    this.#begin = connection.prepare("BEGIN");
    this.#commit = connection.prepare("COMMIT");
  }

  table(space: number, partitionId: number): Table {
    return new SqliteTable(this.#connection, space, partitionId);
  }

  write(change: () => void): void {
    this.#begin.run();
    try {
      change();
      this.#commit.run();
    } finally {
      if (this.#connection.inTransaction) this.#connection.exec("ROLLBACK");
    }
  }

  /** What `synchronous = FULL` adds to a commit. SQLite's own way to ask for it is a checkpoint. */
  sync(): void {
    this.#log.sync();
  }

  statistics(): EngineStatistics {
    const number = (sql: string) => this.#connection.prepare(sql).pluck().get() as number;
    const pages = number("PRAGMA page_count");
    const freePages = number("PRAGMA freelist_count");
    const branches = number("SELECT count(*) FROM dbstat WHERE pagetype = 'internal'");
    return {
      indexBytes: branches * PAGE_BYTES,
      memoryBytes: Math.min(pages, this.#cachePages) * PAGE_BYTES,
      details: { pageBytes: PAGE_BYTES, pages, freePages, branches },
    };
  }

  close(): void {
    this.#connection.close();
  }
}
