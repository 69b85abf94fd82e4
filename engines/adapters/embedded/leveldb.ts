// LevelDB, through the package classic-level. Writes and scans run on Node's thread pool; a lookup
// by key is synchronous.

import type { EngineStatistics } from "../../contract.ts";
import { CACHE_BYTES, GRANULARITY } from "../../options.ts";
import { PAST_ALL } from "../../shared/ordered/log-keys.ts";
import { MAX_BATCH_BYTES } from "../../shared/store/arguments.ts";
import { AsciiKeys, numberIn } from "./ascii-keys.ts";
import type { Database, Table, Visitor } from "./database.ts";
import { definePeer } from "./definition.ts";
import { cutAtFirstGap } from "./leveldb-gaps.ts";
import { LogFiles } from "./log-files.ts";
import { openGuarded } from "./numbered-files.ts";

interface Library {
  ClassicLevel: new (path: string, options: object) => Level;
}

interface Level {
  open(): Promise<void>;
  getSync(key: Uint8Array): Uint8Array | undefined;
  iterator(range: object): {
    nextv(count: number): Promise<[string, Uint8Array][]>;
    close(): Promise<void>;
  };
  batch(): Batch;
  del(key: Uint8Array): Promise<void>;
  clear(range: object): Promise<void>;
  getProperty(name: string): string;
  close(): Promise<void>;
}

interface Batch {
  put(key: Uint8Array, value: Uint8Array): void;
  write(): Promise<void>;
}

/** The write that is being put together. */
interface Changes {
  batch: Batch | null;
  deletions: object[];
}

const MAX_SIZE_BYTES = 2 ** 30;
/** LevelDB compacts level 0 at this many files, and level N beyond 10^N MiB. */
const LEVEL_0_FILES = 4;
const BUSY_ANSWERS_PER_PROBE = 1000;

export const leveldbPeer = definePeer({
  name: "leveldb",
  summary: "LevelDB: a leveled LSM tree",
  package: { name: "classic-level", version: "3.0.0" },
  options: {
    cacheBytes: { ...CACHE_BYTES, help: "Two memtables of three eighths each, and a block cache" },
    granularity: GRANULARITY,
  },
  tinyOptions: { cacheBytes: 131_072 },
  terms: [
    "flushes and compacts on another thread, which may have a core to itself",
    "each write and scan is a trip to Node's thread pool, and each entry a call into native code",
    "writes checksums, but its package checks none on reads",
    "maps its tables, which cacheBytes cannot bound",
    "deletes key by key, and gives space back only when it next compacts those keys",
    "loglab reads its write-ahead logs once more on opening, to cut them at any gap",
    "does not tell the size of its indexes and filters, nor show compactions that reads set off",
    ...(process.platform === "darwin"
      ? [
          "on macOS it syncs its tables without emptying the drive's cache, which is faster, and which a power cut can undo",
        ]
      : []),
  ],
  connect({ ClassicLevel }: Library, folder, { cacheBytes }) {
    // Blocks of mapped, uncompressed tables bypass the block cache, so memtables get the most.
    const writeBufferSize = Math.min(MAX_SIZE_BYTES, Math.floor((3 * cacheBytes) / 8));
    const settings = {
      keyEncoding: "view",
      valueEncoding: "view",
      compression: false,
      writeBufferSize,
      cacheSize: Math.min(MAX_SIZE_BYTES, Math.floor(cacheBytes / 4)),
      maxFileSize: writeBufferSize,
    };
    const logs = new LogFiles(folder);
    return openGuarded(folder, async () => {
      cutAtFirstGap(folder, logs.names());
      const level = new ClassicLevel(folder.path, settings);
      await level.open();
      return new LevelDatabase(level, logs);
    });
  },
});

class LevelDatabase implements Database {
  readonly getsPerScan = 24;
  readonly #level: Level;
  readonly #logs: LogFiles;
  readonly #changes: Changes = { batch: null, deletions: [] };
  #busyAnswers = 0;

  constructor(level: Level, logs: LogFiles) {
    this.#level = level;
    this.#logs = logs;
  }

  table(space: number, partitionId: number): Table {
    return new LevelTable(this.#level, this.#changes, new AsciiKeys(space, partitionId));
  }

  write(change: () => void): Promise<void> {
    const batch = (this.#changes.batch = this.#level.batch());
    change();
    this.#logs.noteWrites(1);
    const written = batch.write();
    return this.#changes.deletions.length === 0 ? written : written.then(() => this.#clear());
  }

  sync(): void {
    this.#logs.sync();
  }

  async isBusy(): Promise<boolean> {
    const isDue = this.#levels().some(({ number, files, mebibytes }) =>
      number === 0 ? files >= LEVEL_0_FILES : mebibytes > 10 ** number,
    );
    const isBusy = isDue || this.#logs.names().length > 1;
    this.#busyAnswers = isBusy ? this.#busyAnswers + 1 : 0;
    if (isBusy && this.#busyAnswers % BUSY_ANSWERS_PER_PROBE === 0) {
      // Work that failed stays due for ever, and only a write reports the failure.
      this.#logs.noteWrites(1);
      await this.#level.del(Buffer.from("no such key"));
    }
    return isBusy;
  }

  statistics(): EngineStatistics {
    const memoryBytes = Number(this.#level.getProperty("leveldb.approximate-memory-usage"));
    const tables = this.#levels().reduce((total, level) => total + level.files, 0);
    return { indexBytes: 0, memoryBytes, details: { tables } };
  }

  close(): Promise<void> {
    return this.#level.close();
  }

  /** LevelDB has no range delete. This writes a tombstone for each key, in native code. */
  async #clear(): Promise<void> {
    this.#logs.noteWrites(Infinity);
    for (const range of this.#changes.deletions.splice(0)) await this.#level.clear(range);
  }

  #levels(): { number: number; files: number; mebibytes: number }[] {
    const rows = this.#level.getProperty("leveldb.stats").matchAll(/^ +(\d) +(\d+) +(\d+) /gm);
    return Array.from(rows, ([, number, files, mebibytes]) => ({
      number: Number(number),
      files: Number(files),
      mebibytes: Number(mebibytes),
    }));
  }
}

class LevelTable implements Table {
  readonly #level: Level;
  readonly #changes: Changes;
  readonly #keys: AsciiKeys;

  constructor(level: Level, changes: Changes, keys: AsciiKeys) {
    this.#level = level;
    this.#changes = changes;
    this.#keys = keys;
  }

  get(key: number): Uint8Array | undefined {
    return this.#level.getSync(this.#keys.bytes(key));
  }

  async scan(from: number, wanted: number, visit: Visitor): Promise<void> {
    for (const [key, value] of await this.#fetch(from, wanted, false)) {
      if (!visit(numberIn(key), value)) return;
    }
  }

  async lastKey(): Promise<number | undefined> {
    const [entry] = await this.#fetch(0, 1, true);
    return entry && numberIn(entry[0]);
  }

  append(firstKey: number, values: readonly Uint8Array[]): void {
    for (let index = 0; index < values.length; index++) this.put(firstKey + index, values[index]!);
  }

  put(key: number, value: Uint8Array): void {
    this.#changes.batch!.put(this.#keys.bytes(key), value);
  }

  deleteRange(from: number, to: number): void {
    this.#changes.deletions.push(this.#keys.range(from, to));
  }

  async #fetch(from: number, count: number, reverse: boolean): Promise<[string, Uint8Array][]> {
    const iterator = this.#level.iterator({
      ...this.#keys.range(from, PAST_ALL),
      reverse,
      highWaterMarkBytes: MAX_BATCH_BYTES,
    });
    try {
      return await iterator.nextv(count);
    } finally {
      await iterator.close();
    }
  }
}
