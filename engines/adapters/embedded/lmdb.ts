// LMDB, through the package lmdb. Every call is synchronous, and an append is one transaction.
//
// A commit writes pages, and then a meta page that points to them. LMDB has no log, so the pages must
// be on the disk first: each commit needs one sync. The meta page's own sync can wait for `sync` or
// the next commit (MDB_NOMETASYNC). The package's overlappingSync is safe too, but a synchronous
// transaction then waits for both syncs.

import { setImmediate } from "node:timers/promises";
import type { Awaitable, EngineStatistics } from "../../contract.ts";
import { messageOf, systemCode } from "../../errors.ts";
import { CACHE_BYTES, GRANULARITY } from "../../options.ts";
import { KeyRun, PAST_ALL, RECORDS, RUN_PREFIX_BYTES } from "../../shared/ordered/log-layout.ts";
import { readUint56, UINT56_BYTES, writeUint56 } from "../../shared/records/integers.ts";
import type { Folder } from "../../shared/store/folder.ts";
import type { StoreFile } from "../../shared/store/store-file.ts";
import type { Database, Table, Visitor } from "./database.ts";
import { CHECKS_BATCHES, definePeer } from "./definition.ts";

interface Library {
  open(options: object): Root;
}

interface Root {
  env: { sync(): void };
  openDB(name: string, options: object): Tree;
  transactionSync(change: () => void): void;
  close(): Promise<void>;
}

interface Tree {
  getBinaryFast(key: number): Uint8Array | undefined;
  getRange(range: object): Iterable<{ key: number; value: Uint8Array }>;
  getKeys(range: object): Iterable<number>;
  putSync(key: number, value: Uint8Array, options?: { append: true }): boolean;
  removeSync(key: number): void;
  getStats(): Record<
    "pageSize" | "treeBranchPageCount" | "treeLeafPageCount" | "overflowPages",
    number
  >;
}

/**
 * Append mode, which skips the search and fills pages, works only at the end of a tree. So each of
 * this many partitions has a tree for its records. All else shares one, since each tree adds a
 * little to every transaction.
 */
const PARTITIONS_WITH_OWN_TREES = 512;

const [DATA_FILE, LOCK_FILE] = ["data.mdb", "lock.mdb"];
const LOCK_FILE_BYTES = 16_384;
const EIO = 5;

const APPEND = { append: true } as const;
const KEYS_PER_DELETION_STEP = 4096;
const SNAPSHOTS_PER_EVENT_LOOP_TURN = 256;

/** A decoder that promises to copy is handed the library's own buffer, which saves a copy. */
const UNCHANGED = { encode: (bytes: Uint8Array) => bytes, decode: (bytes: Uint8Array) => bytes };

export const lmdbPeer = definePeer({
  name: "lmdb",
  summary: "LMDB: a copy-on-write B+tree in a mapped file",
  package: { name: "lmdb", version: "3.5.9" },
  options: {
    cacheBytes: { ...CACHE_BYTES, help: "Has no effect: LMDB's only cache is the page cache" },
    granularity: GRANULARITY,
    syncCommits: {
      kind: "switch",
      help: "Make every append durable by itself, with a second sync; on where every batch is synced",
      default: false,
    },
    noSync: {
      kind: "switch",
      help: "Unsafe: appends sync nothing, so a power cut can corrupt even what was synced",
      default: false,
    },
    writeMap: {
      kind: "switch",
      help: "Unsafe: write through the mapping, so a full disk kills the process",
      default: false,
    },
  },
  optionsFor: (syncs): Record<string, boolean> =>
    syncs === "every-batch" ? { syncCommits: true } : {},
  whyUnsupported: (syncs, { noSync }) =>
    syncs !== "never" && noSync
      ? "this workload syncs, and with noSync a power cut can corrupt what LMDB has synced"
      : null,
  tinyOptions: {},
  terms: [
    "reads from a mapped file, which cacheBytes cannot bound",
    "a call into native code for each entry",
  ],
  termsWith: ({ granularity, noSync, syncCommits, writeMap }) => [
    granularity === "batch" ? `no checksums of its own, so ${CHECKS_BATCHES}` : "no checksums",
    noSync && !syncCommits
      ? "with noSync, a power cut can corrupt even what was synced"
      : "every append waits for a sync, since LMDB has no faster way to survive a power cut",
    ...(writeMap
      ? [
          "with writeMap, a full disk kills the process, and the file is sparse, up to twice as long as its data",
        ]
      : []),
  ],
  connect(library: Library, folder, options) {
    allocateLockFile(folder);
    const isNew = folder.stat(DATA_FILE) === null;
    try {
      return new LmdbDatabase(library, folder, options);
    } catch (error) {
      // LMDB would take a file that it could only half write for a damaged one.
      if (isNew && folder.stat(DATA_FILE) !== null) folder.remove(DATA_FILE);
      throw error;
    }
  },
});

/** LMDB would make it sparse and write to it through a mapping, which is SIGBUS on a full disk. */
function allocateLockFile(folder: Folder): void {
  if ((folder.stat(LOCK_FILE)?.sizeBytes ?? 0) > 0) return;
  const file = folder.file(LOCK_FILE, "create");
  file.write(new Uint8Array(LOCK_FILE_BYTES), 0, LOCK_FILE_BYTES, 0);
  file.close();
}

/** What the tables of one database share. */
interface Session {
  /** The first bytes of the keys of the table in use, if it lies in the shared tree. */
  prefix: Uint8Array;
  hasRead: boolean;
}

class LmdbDatabase implements Database {
  readonly getsPerScan = 1;
  readonly checksReads = false;
  readonly #root: Root;
  readonly #syncsCommits: boolean;
  readonly #missesDriveCache: boolean;
  readonly #dataFile: StoreFile;
  readonly #session: Session = { prefix: new Uint8Array(0), hasRead: false };
  readonly #trees: Tree[] = [];
  #sharedTree: Tree | undefined;
  #snapshots = 0;
  /** False at first, since a killed process may have left its last commit unsynced. */
  #isSynced = false;

  constructor(
    library: Library,
    folder: Folder,
    options: { writeMap: boolean; syncCommits: boolean; noSync: boolean },
  ) {
    this.#syncsCommits = options.syncCommits;
    this.#missesDriveCache = options.syncCommits || options.writeMap;
    this.#dataFile = folder.file(DATA_FILE, "read");
    this.#root = library.open({
      path: folder.path,
      noSubdir: false,
      noSync: options.noSync && !options.syncCommits,
      noMetaSync: !options.syncCommits,
      overlappingSync: false,
      noMemInit: true,
      useWritemap: options.writeMap,
      maxDbs: PARTITIONS_WITH_OWN_TREES + 1,
    });
  }

  table(space: number, partitionId: number): Table {
    if (space === RECORDS && partitionId < PARTITIONS_WITH_OWN_TREES) {
      const tree = this.#openTree(`records ${partitionId}`);
      return new LmdbTable(tree, this.#session, new Uint8Array(0));
    }
    this.#sharedTree ??= this.#openTree("shared");
    const prefix = new KeyRun(space, partitionId).at(0).slice(0, RUN_PREFIX_BYTES);
    return new LmdbTable(this.#sharedTree, this.#session, prefix);
  }

  write(change: () => void): Awaitable<void> {
    try {
      this.#root.transactionSync(change);
    } catch (error) {
      if (systemCode(error) !== EIO) throw error;
      throw new Error(`${messageOf(error)}, which LMDB also reports when the disk is full`);
    }
    this.#isSynced = this.#syncsCommits;
    if (!this.#session.hasRead) return;
    this.#session.hasRead = false;
    // The package sets a timer for each snapshot, and they pile up unless the event loop turns.
    if (++this.#snapshots % SNAPSHOTS_PER_EVENT_LOOP_TURN === 0) return setImmediate();
  }

  sync(): void {
    if (!this.#isSynced) this.#root.env.sync();
    this.#isSynced = true;
    // On macOS, an msync and a meta page's own write leave data in the drive's cache.
    if (process.platform === "darwin" && this.#missesDriveCache) this.#dataFile.sync();
  }

  statistics(): EngineStatistics {
    const details = { pageBytes: 0, branches: 0, leaves: 0, overflowPages: 0 };
    for (const tree of this.#trees) {
      const figures = tree.getStats();
      details.pageBytes = figures.pageSize;
      details.branches += figures.treeBranchPageCount;
      details.leaves += figures.treeLeafPageCount;
      details.overflowPages += figures.overflowPages;
    }
    // No `memoryBytes`: its pages lie in the page cache, and it cannot tell how many.
    const indexBytes = details.branches * details.pageBytes;
    return { indexBytes, details };
  }

  close(): Promise<void> {
    return this.#root.close();
  }

  /** Keys go straight between numbers and the library's buffer. */
  #openTree(name: string): Tree {
    const session = this.#session;
    const keyEncoder = {
      writeKey(key: number, target: Uint8Array, start: number): number {
        const { prefix } = session;
        if (prefix.length > 0) target.set(prefix, start);
        writeUint56(target, start + prefix.length, key);
        return start + prefix.length + UINT56_BYTES;
      },
      readKey: (source: Uint8Array, _start: number, end: number) =>
        readUint56(source, end - UINT56_BYTES),
    };
    const tree = this.#root.openDB(name, { keyEncoder, encoder: UNCHANGED });
    this.#trees.push(tree);
    return tree;
  }
}

class LmdbTable implements Table {
  readonly #tree: Tree;
  readonly #session: Session;
  readonly #prefix: Uint8Array;

  constructor(tree: Tree, session: Session, prefix: Uint8Array) {
    this.#tree = tree;
    this.#session = session;
    this.#prefix = prefix;
  }

  get(key: number): Uint8Array | undefined {
    return this.#forReading().getBinaryFast(key);
  }

  scan(start: number, _wanted: number, visit: Visitor): void {
    for (const { key, value } of this.#forReading().getRange({ start, end: PAST_ALL })) {
      if (!visit(key, value)) return;
    }
  }

  lastKey(): number | undefined {
    const range = { start: PAST_ALL, end: 0, inclusiveEnd: true, reverse: true };
    const [key] = this.#forReading().getKeys(range);
    return key;
  }

  append(firstKey: number, values: readonly Uint8Array[]): void {
    const tree = this.#select();
    const mode = this.#prefix.length === 0 ? APPEND : undefined;
    for (let index = 0; index < values.length; index++) {
      if (!tree.putSync(firstKey + index, values[index]!, mode)) {
        throw new Error(`LMDB refused the key ${firstKey + index}`);
      }
    }
  }

  put(key: number, value: Uint8Array): void {
    this.#select().putSync(key, value);
  }

  /** LMDB has no range delete. */
  deleteRange(start: number, end: number): void {
    const tree = this.#select();
    for (let isDone = false; !isDone; ) {
      const keys = [...tree.getKeys({ start, end, limit: KEYS_PER_DELETION_STEP })];
      for (const key of keys) tree.removeSync(key);
      isDone = keys.length < KEYS_PER_DELETION_STEP;
    }
  }

  #select(): Tree {
    this.#session.prefix = this.#prefix;
    return this.#tree;
  }

  #forReading(): Tree {
    this.#session.hasRead = true;
    return this.#select();
  }
}
