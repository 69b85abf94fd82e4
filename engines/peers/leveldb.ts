// LevelDB, through the package classic-level. Writes and scans run on Node's thread pool; a lookup
// by key is synchronous.

import type { EngineStatistics } from "../contract.ts";
import { CACHE_BYTES, GRANULARITY } from "../options.ts";
import { PAST_ALL } from "../ordered/log-keys.ts";
import { MAX_BATCH_BYTES } from "../store/arguments.ts";
import type { Database, Table, Visitor } from "./database.ts";
import { definePeer } from "./definition.ts";
import { LogFiles } from "./log-files.ts";

interface Library {
  ClassicLevel: new (path: string, options: object) => Level;
}

interface Level {
  open(): Promise<void>;
  getSync(key: string): Uint8Array | undefined;
  iterator(range: object): {
    nextv(count: number): Promise<[string, Uint8Array][]>;
    close(): Promise<void>;
  };
  batch(): Batch;
  del(key: string): Promise<void>;
  clear(range: object): Promise<void>;
  getProperty(name: string): string;
  close(): Promise<void>;
}

interface Batch {
  put(key: string, value: Uint8Array): void;
  write(): Promise<void>;
}

/** The write that is being put together. */
interface Changes {
  batch: Batch | null;
  deletions: { gte: string; lt: string }[];
}

const MAX_SIZE_BYTES = 2 ** 30;
const DEFAULT_TABLE_BYTES = 2 * 2 ** 20;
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
    "a power cut can leave a gap among unsynced records",
    "does not tell the size of its indexes and filters, nor of compactions that reads set off",
  ],
  async connect({ ClassicLevel }: Library, folder, { cacheBytes }) {
    // Blocks of mapped, uncompressed tables bypass the block cache, so memtables get the most.
    const writeBufferSize = Math.min(MAX_SIZE_BYTES, Math.floor((3 * cacheBytes) / 8));
    const level = new ClassicLevel(folder.path, {
      keyEncoding: "utf8",
      valueEncoding: "view",
      compression: false,
      writeBufferSize,
      cacheSize: Math.min(MAX_SIZE_BYTES, Math.floor(cacheBytes / 4)),
      maxFileSize: DEFAULT_TABLE_BYTES,
    });
    await level.open();
    return new LevelDatabase(level, new LogFiles(folder));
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
    const prefix = String.fromCharCode(space) + toDigits(partitionId).slice(-5);
    return new LevelTable(this.#level, this.#changes, prefix);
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
      await this.#level.del("no such key");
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
  readonly #prefix: string;

  constructor(level: Level, changes: Changes, prefix: string) {
    this.#level = level;
    this.#changes = changes;
    this.#prefix = prefix;
  }

  get(key: number): Uint8Array | undefined {
    return this.#level.getSync(this.#keyOf(key));
  }

  async scan(from: number, wanted: number, visit: Visitor): Promise<void> {
    for (const [key, value] of await this.#fetch(from, wanted, false)) {
      if (!visit(fromDigits(key), value)) return;
    }
  }

  async lastKey(): Promise<number | undefined> {
    const [entry] = await this.#fetch(0, 1, true);
    return entry && fromDigits(entry[0]);
  }

  append(firstKey: number, values: readonly Uint8Array[]): void {
    for (let index = 0; index < values.length; index++) this.put(firstKey + index, values[index]!);
  }

  put(key: number, value: Uint8Array): void {
    this.#changes.batch!.put(this.#keyOf(key), value);
  }

  deleteRange(from: number, to: number): void {
    this.#changes.deletions.push({ gte: this.#keyOf(from), lt: this.#keyOf(to) });
  }

  async #fetch(from: number, count: number, reverse: boolean): Promise<[string, Uint8Array][]> {
    const iterator = this.#level.iterator({
      gte: this.#keyOf(from),
      lt: this.#keyOf(PAST_ALL),
      reverse,
      highWaterMarkBytes: MAX_BATCH_BYTES,
    });
    try {
      return await iterator.nextv(count);
    } finally {
      await iterator.close();
    }
  }

  #keyOf(key: number): string {
    return this.#prefix + toDigits(key);
  }
}

// Keys are strings, which cross into and out of native code faster than buffers do. A number is
// eight digits of seven bits, each of which is one byte in UTF-8.

const DIGITS = 8;
const HALF = 2 ** 28;

function toDigits(number: number): string {
  const high = Math.floor(number / HALF);
  const low = number - high * HALF;
  return String.fromCharCode(
    high >>> 21,
    (high >>> 14) & 127,
    (high >>> 7) & 127,
    high & 127,
    low >>> 21,
    (low >>> 14) & 127,
    (low >>> 7) & 127,
    low & 127,
  );
}

function fromDigits(key: string): number {
  let number = 0;
  for (let at = key.length - DIGITS; at < key.length; at++) {
    number = number * 128 + key.charCodeAt(at);
  }
  return number;
}
