// SQLite, through the package better-sqlite3. Every call is synchronous, and an append is one
// transaction.

import type { EngineStatistics } from "../../contract.ts";
import { systemCode } from "../../errors.ts";
import { CACHE_BYTES, GRANULARITY } from "../../options.ts";
import { RECORDS, TIMES } from "../../shared/ordered/log-layout.ts";
import type { Folder } from "../../shared/store/folder.ts";
import type { StoreFile } from "../../shared/store/store-file.ts";
import type { Database, Table, Visitor } from "./database.ts";
import { CHECKS_BATCHES, definePeer } from "./definition.ts";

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
  terms: ["one append pays for a whole checkpoint", "a call into native code for each statement"],
  termsWith: ({ granularity }) => [
    `checksums in its write-ahead log only, so ${granularity === "batch" ? CHECKS_BATCHES : "reads check none"}`,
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
  readonly checksReads = false;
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

interface Connection {
  readonly inTransaction: boolean;
  exec(sql: string): void;
  prepare(sql: string): Statement;
  close(): void;
}

interface Statement {
  run(...values: unknown[]): void;
  get(...values: unknown[]): unknown;
  all(...values: unknown[]): unknown[];
  /** Rows as arrays. */
  raw(): Statement;
  /** The first column alone. */
  pluck(): Statement;
}

type Entry = [key: number, value: Uint8Array];

/**
 * The fastest key is the rowid, whose 64 bits cannot hold a partition beside an offset. So each
 * partition has tables of its own, up to this many: making a table costs more the more there are.
 */
const PARTITIONS_WITH_OWN_TABLES = 1024;
const MAX_ROWS_PER_INSERT = 128;

/** The SQL that differs between a partition's own table and its part of a shared one. */
interface Layout {
  create: string;
  /** Ends in a clause to which `AND` can add. */
  source: string;
  /** Takes the first key, and then the values. */
  insert(rows: number): string;
}

function ownLayout(kind: string, partitionId: number): Layout {
  const name = `${kind}_${partitionId}`;
  return {
    create: `${name} (key INTEGER PRIMARY KEY, value BLOB)`,
    source: `${name} WHERE true`,
    // A null key means the next one, and lets SQLite append without a search.
    insert: (rows) => `INTO ${name} VALUES (?, ?)${", (NULL, ?)".repeat(rows - 1)}`,
  };
}

function sharedLayout(kind: string, partitionId: number): Layout {
  return {
    create: `${kind} (id INTEGER, key INTEGER, value BLOB, PRIMARY KEY (id, key)) WITHOUT ROWID`,
    source: `${kind} WHERE id = ${partitionId}`,
    insert(rows) {
      const numbered = Array.from({ length: rows }, (_, row) => `(${row}, ?)`).join();
      return `INTO ${kind} SELECT ${partitionId}, ? + column1, column2 FROM (VALUES ${numbered})`;
    },
  };
}

/** Statements are prepared on first use, since most of many partitions need few of them. */
class SqliteTable implements Table {
  readonly #connection: Connection;
  readonly #layout: Layout;
  readonly #joinsEntries: boolean;
  /** By the number of rows, a power of two. */
  readonly #inserts = new Map<number, Statement>();
  #get?: Statement;
  #scan?: Statement;
  #scanJoined?: Statement;
  #put?: Statement;
  #delete?: Statement;

  constructor(connection: Connection, space: number, partitionId: number) {
    const kind = space === RECORDS ? "records" : space === TIMES ? "times" : "catalog";
    const layoutOf = partitionId < PARTITIONS_WITH_OWN_TABLES ? ownLayout : sharedLayout;
    this.#connection = connection;
    this.#layout = layoutOf(kind, partitionId);
    this.#joinsEntries = space === RECORDS;
    connection.exec(`CREATE TABLE IF NOT EXISTS ${this.#layout.create}`);
  }

  get(key: number): Uint8Array | undefined {
    this.#get ??= this.#prepare(`SELECT value FROM ${this.#layout.source} AND key = ?`).pluck();
    return this.#get.get(key) as Uint8Array | undefined;
  }

  scan(from: number, wanted: number, visit: Visitor): void {
    if (this.#joinsEntries && wanted > 1) return this.#scanAsOne(from, wanted, visit);
    this.#scan ??= this.#prepare(this.#entriesSql()).raw();
    for (const [key, value] of this.#scan.all(from, wanted) as Entry[]) {
      if (!visit(key, value)) return;
    }
  }

  lastKey(): number | undefined {
    const key = this.#prepare(`SELECT max(key) FROM ${this.#layout.source}`).pluck().get();
    return (key as number | null) ?? undefined;
  }

  append(firstKey: number, values: readonly Uint8Array[]): void {
    for (let done = 0; done < values.length; ) {
      const rows = Math.min(MAX_ROWS_PER_INSERT, 1 << (31 - Math.clz32(values.length - done)));
      this.#insertOf(rows).run(firstKey + done, ...values.slice(done, done + rows));
      done += rows;
    }
  }

  put(key: number, value: Uint8Array): void {
    this.#put ??= this.#prepare(`REPLACE ${this.#layout.insert(1)}`);
    this.#put.run(key, value);
  }

  deleteRange(from: number, to: number): void {
    this.#delete ??= this.#prepare(`DELETE FROM ${this.#layout.source} AND key >= ? AND key < ?`);
    this.#delete.run(from, to);
  }

  /** Making a `Buffer` for each row costs several times what SQLite takes to find it. */
  #scanAsOne(from: number, wanted: number, visit: Visitor): void {
    this.#scanJoined ??= this.#prepare(
      `SELECT min(key), CAST(group_concat(value, '') AS BLOB) FROM (${this.#entriesSql()})`,
    ).raw();
    try {
      const [key, value] = this.#scanJoined.get(from, wanted) as Entry | [null, null];
      if (key !== null) visit(key, value);
    } catch (error) {
      if (systemCode(error) !== "SQLITE_TOOBIG") throw error;
      this.scan(from, 1, visit);
    }
  }

  /** A bare parameter as the limit would make SQLite plan the query again at every run. */
  #entriesSql(): string {
    return `SELECT key, value FROM ${this.#layout.source} AND key >= ? ORDER BY key LIMIT ? + 0`;
  }

  #insertOf(rows: number): Statement {
    let insert = this.#inserts.get(rows);
    if (insert === undefined) {
      insert = this.#prepare(`INSERT ${this.#layout.insert(rows)}`);
      this.#inserts.set(rows, insert);
    }
    return insert;
  }

  #prepare(sql: string): Statement {
    return this.#connection.prepare(sql);
  }
}
