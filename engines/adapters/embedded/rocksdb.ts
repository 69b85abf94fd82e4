// RocksDB, through the package rocksdb-native. Every call runs on Node's thread pool.

import type { EngineStatistics } from "../../contract.ts";
import { CACHE_BYTES, GRANULARITY } from "../../options.ts";
import { KeyRun, PAST_ALL, RUN_PREFIX_BYTES } from "../../shared/ordered/log-layout.ts";
import { readUint56 } from "../../shared/records/integers.ts";
import type { Database, Table, Visitor } from "./database.ts";
import { definePeer } from "./definition.ts";
import { LogFiles, openGuarded } from "./log-files.ts";

type Library = new (path: string, options: object) => Rocks;

interface Rocks {
  ready(): Promise<void>;
  get(key: Uint8Array): Promise<Uint8Array | null>;
  iterator(range: object): {
    on(event: "data", listener: (entry: Entry) => void): void;
    on(event: "end" | "error", listener: (error?: Error) => void): void;
  };
  write(): Batch;
  getProperty(name: string): Promise<string | undefined>;
  close(): Promise<void>;
}

interface Entry {
  key: Uint8Array;
  value: Uint8Array;
}

/** The `try` methods make no promise for each key. `flush` writes the batch and empties it. */
interface Batch {
  tryPut(key: Uint8Array, value: Uint8Array): void;
  tryDeleteRange(from: Uint8Array, to: Uint8Array): void;
  flush(): Promise<void>;
  destroy(): void;
}

/** RocksDB may call a compaction due and never start it. */
const MAX_ANSWERS_WHILE_ONLY_DUE = 200;

export const rocksdbPeer = definePeer({
  name: "rocksdb",
  summary: "RocksDB: a leveled LSM tree with range deletes and parallel compaction",
  package: { name: "rocksdb-native", version: "3.18.1" },
  options: {
    cacheBytes: { ...CACHE_BYTES, help: "Two memtables of a quarter each, as in lsm" },
    granularity: GRANULARITY,
  },
  tinyOptions: { cacheBytes: 262_144 },
  terms: [
    "flushes and compacts on other threads, which may have cores to themselves",
    "each write and lookup is a trip to Node's thread pool and each scan two, which costs more than RocksDB's own work",
    "its package fixes the block cache at 32 MiB, whatever cacheBytes is",
    "its package cannot cut tables at partitions or write to two column families at once, so compaction rewrites tables that it could otherwise move",
    ...(process.arch === "x64" || process.platform === "win32"
      ? [
          "its package is built without the processor's CRC instructions, so it checksums its write-ahead log in software",
        ]
      : []),
  ],
  connect(Library: Library, folder, { cacheBytes }) {
    // The package is built without compression, and gives tables a Bloom filter of 10 bits a key.
    const settings = {
      writeBufferSize: Math.floor(cacheBytes / 4),
      tableBlockSize: 4096,
      tableCacheIndexAndFilterBlocks: false,
    };
    return openGuarded(folder, async () => {
      const rocks = new Library(folder.path, settings);
      await rocks.ready();
      return new RocksDatabase(rocks, new LogFiles(folder));
    });
  },
});

class RocksDatabase implements Database {
  readonly getsPerScan = 2;
  readonly checksReads = true;
  readonly #rocks: Rocks;
  readonly #logs: LogFiles;
  readonly #batch: Batch;
  #answersWhileOnlyDue = 0;

  constructor(rocks: Rocks, logs: LogFiles) {
    this.#rocks = rocks;
    this.#logs = logs;
    this.#batch = rocks.write();
  }

  table(space: number, partitionId: number): Table {
    return new RocksTable(this.#rocks, this.#batch, new KeyRun(space, partitionId));
  }

  write(change: () => void): Promise<void> {
    change();
    this.#logs.noteWrites(1);
    return this.#batch.flush();
  }

  sync(): void {
    this.#logs.sync();
  }

  async isBusy(): Promise<boolean> {
    if ((await this.#sum("background-errors")) > 0) {
      throw new Error("a flush or compaction failed; RocksDB's file LOG says why");
    }
    const running = ["num-immutable-mem-table", "num-running-flushes", "num-running-compactions"];
    const isRunning = (await this.#sum(...running)) > 0;
    const isOnlyDue = !isRunning && (await this.#sum("compaction-pending", ...running)) > 0;
    this.#answersWhileOnlyDue = isOnlyDue ? this.#answersWhileOnlyDue + 1 : 0;
    return isRunning || (isOnlyDue && this.#answersWhileOnlyDue <= MAX_ANSWERS_WHILE_ONLY_DUE);
  }

  async statistics(): Promise<EngineStatistics> {
    const tables = (await this.#rocks.getProperty("rocksdb.aggregated-table-properties")) ?? "";
    const sizes = tables.matchAll(/(?:index|filter) block size[^=]*=(\d+)/g);
    const memory = ["size-all-mem-tables", "block-cache-usage", "estimate-table-readers-mem"];
    return {
      indexBytes: Array.from(sizes).reduce((total, [, bytes]) => total + Number(bytes), 0),
      memoryBytes: await this.#sum(...memory),
      details: { tableBytes: await this.#sum("live-sst-files-size") },
    };
  }

  close(): Promise<void> {
    this.#batch.destroy();
    return this.#rocks.close();
  }

  async #sum(...properties: string[]): Promise<number> {
    let total = 0;
    for (const name of properties) {
      total += Number(await this.#rocks.getProperty(`rocksdb.${name}`));
    }
    return total;
  }
}

class RocksTable implements Table {
  readonly #rocks: Rocks;
  readonly #batch: Batch;
  readonly #keys: KeyRun;

  constructor(rocks: Rocks, batch: Batch, keys: KeyRun) {
    this.#rocks = rocks;
    this.#batch = batch;
    this.#keys = keys;
  }

  async get(key: number): Promise<Uint8Array | undefined> {
    return (await this.#rocks.get(this.#keyOf(key))) ?? undefined;
  }

  async scan(from: number, wanted: number, visit: Visitor): Promise<void> {
    for (const { key, value } of await this.#fetch(from, wanted, false)) {
      if (!visit(readUint56(key, RUN_PREFIX_BYTES), value)) return;
    }
  }

  async lastKey(): Promise<number | undefined> {
    const [entry] = await this.#fetch(0, 1, true);
    return entry && readUint56(entry.key, RUN_PREFIX_BYTES);
  }

  append(firstKey: number, values: readonly Uint8Array[]): void {
    for (let index = 0; index < values.length; index++) this.put(firstKey + index, values[index]!);
  }

  put(key: number, value: Uint8Array): void {
    this.#batch.tryPut(this.#keyOf(key), value);
  }

  deleteRange(from: number, to: number): void {
    this.#batch.tryDeleteRange(this.#keyOf(from), this.#keyOf(to));
  }

  /** Spare capacity lets one read both fetch and end. The iterator closes in the background. */
  #fetch(from: number, limit: number, reverse: boolean): Promise<Entry[]> {
    const range = { gte: this.#keyOf(from), lt: this.#keyOf(PAST_ALL), reverse };
    const iterator = this.#rocks.iterator({ ...range, limit, capacity: limit + 1 });
    const entries: Entry[] = [];
    return new Promise((resolve, reject) => {
      iterator.on("data", (entry) => entries.push(entry));
      iterator.on("end", () => resolve(entries));
      iterator.on("error", reject);
    });
  }

  /** A copy, since another thread reads it later. */
  #keyOf(key: number): Uint8Array {
    return Buffer.from(this.#keys.at(key));
  }
}
