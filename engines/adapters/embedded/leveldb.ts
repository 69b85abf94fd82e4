// LevelDB, through the package classic-level. Writes and scans run on Node's thread pool; a lookup
// by key is synchronous.

import type { EngineStatistics } from "../../contract.ts";
import { CACHE_BYTES, GRANULARITY } from "../../options.ts";
import { PAST_ALL } from "../../shared/ordered/log-layout.ts";
import { crc32c } from "../../shared/records/crc32c.ts";
import { readVarint } from "../../shared/records/integers.ts";
import { MAX_BATCH_BYTES } from "../../shared/store/arguments.ts";
import type { Folder } from "../../shared/store/folder.ts";
import type { Database, Table, Visitor } from "./database.ts";
import { CHECKS_BATCHES, definePeer } from "./definition.ts";
import { LogFiles, openGuarded } from "./log-files.ts";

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
  termsWith: ({ granularity }) => (granularity === "batch" ? [CHECKS_BATCHES] : []),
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
  readonly checksReads = false;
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

// LevelDB's keys: space (1 byte) | partition id (4) | number (8), with seven bits in each byte.
// So a key is also text, and a scan gets its keys as strings, which cost less to make than buffers.

const ID_AT = 1;
const NUMBER_AT = 5;
const KEY_BYTES = 13;
const FOUR_DIGITS = 2 ** 28;

class AsciiKeys {
  readonly #key = Buffer.alloc(KEY_BYTES);

  constructor(space: number, partitionId: number) {
    this.#key[0] = space;
    writeFourDigits(this.#key, ID_AT, partitionId);
  }

  /** It lasts until the next call. */
  bytes(number: number): Buffer {
    const high = Math.floor(number / FOUR_DIGITS);
    writeFourDigits(this.#key, NUMBER_AT, high);
    writeFourDigits(this.#key, NUMBER_AT + 4, number - high * FOUR_DIGITS);
    return this.#key;
  }

  range(from: number, to: number): { gte: string; lt: string; keyEncoding: "utf8" } {
    return { gte: this.bytes(from).toString(), lt: this.bytes(to).toString(), keyEncoding: "utf8" };
  }
}

function numberIn(key: string): number {
  let number = 0;
  for (let at = NUMBER_AT; at < KEY_BYTES; at++) number = number * 128 + key.charCodeAt(at);
  return number;
}

function writeFourDigits(key: Uint8Array, at: number, value: number): void {
  key[at] = value >>> 21;
  key[at + 1] = (value >>> 14) & 127;
  key[at + 2] = (value >>> 7) & 127;
  key[at + 3] = value & 127;
}

// LevelDB skips what it cannot read in a write-ahead log and replays the rest, so a power cut would
// leave a gap among the unsynced batches. Its package cannot turn that off. So before LevelDB
// opens, its logs are cut at the first gap, as RocksDB does by itself.
//
//   log or manifest   blocks of 32 KiB, over which records are split into fragments
//   fragment          masked CRC-32C (4 bytes) | length (2) | type (1) | bytes
//   record of a log   sequence number (8) | how many numbers it takes (4) | changes

const BLOCK_BYTES = 32_768;
const HEADER_BYTES = 7;
const [FULL, FIRST, LAST] = [1, 2, 4];
const BATCH_HEADER_BYTES = 12;
/** The tags that a record of the manifest begins with, if it has them. */
const [COMPARATOR, LOG_NUMBER] = [1, 2];

/** `logs` are oldest first. What is cut off is kept beside them, as `000003.log.cut-POSITION`. */
function cutAtFirstGap(folder: Folder, logs: readonly string[]): void {
  const oldestLive = oldestLiveLog(folder);
  if (oldestLive === null) return;
  const live = logs.filter((name) => parseInt(name) >= oldestLive);
  let nextSequence: bigint | null = null;
  for (const [place, name] of live.entries()) {
    const bytes = folder.readAll(name)!;
    let intactBytes = 0;
    for (const { fragments, end } of recordsIn(bytes)) {
      const header = Buffer.concat(fragments, BATCH_HEADER_BYTES);
      const sequence = header.readBigUInt64LE(0);
      if (nextSequence !== null && sequence !== nextSequence) break;
      nextSequence = sequence + BigInt(header.readUInt32LE(8));
      intactBytes = end;
    }
    // LevelDB goes on to a new log only from one that holds something.
    if (intactBytes === bytes.length && intactBytes > 0) continue;
    const isTorn = recordsIn(bytes, intactBytes).next().value === true;
    // Newest first, so that an interruption leaves the gap to be found again.
    for (const later of live.slice(place + 1).reverse()) cut(folder, later, 0);
    // LevelDB drops a torn last write itself.
    if (!isTorn) cut(folder, name, intactBytes);
    return;
  }
}

/** Older logs are in tables already. Null leaves a new or damaged store to LevelDB. */
function oldestLiveLog(folder: Folder): number | null {
  const current = /^MANIFEST-\d+/.exec(String(folder.readAll("CURRENT")))?.[0];
  const manifest = current === undefined ? null : folder.readAll(current);
  let number: number | null = null;
  for (const { fragments } of manifest === null ? [] : recordsIn(manifest)) {
    const edit = Buffer.concat(fragments);
    const at = edit[0] === COMPARATOR ? 2 + edit[1]! : 0;
    if (edit[at] === LOG_NUMBER) number = readVarint(edit, at + 1);
  }
  return number;
}

/** Stops at the first that is not whole, and returns whether the file merely ends there. */
function* recordsIn(
  bytes: Buffer,
  start = 0,
): Generator<{ fragments: Buffer[]; end: number }, boolean> {
  let fragments: Buffer[] = [];
  for (let at = start; ; ) {
    const leftInBlock = BLOCK_BYTES - (at % BLOCK_BYTES);
    if (leftInBlock < HEADER_BYTES) at += leftInBlock;
    if (at + HEADER_BYTES > bytes.length) return true;
    const end = at + HEADER_BYTES + bytes.readUInt16LE(at + 4);
    if (end - at > BLOCK_BYTES - (at % BLOCK_BYTES)) return false;
    if (end > bytes.length) return true;
    if (bytes.readUInt32LE(at) !== masked(crc32c(bytes, at + 6, end))) return false;
    const type = bytes[at + 6];
    if (type === FULL || type === FIRST) fragments = [];
    fragments.push(bytes.subarray(at + HEADER_BYTES, end));
    if (type === FULL || type === LAST) yield { fragments, end };
    at = end;
  }
}

function masked(checksum: number): number {
  return (((checksum >>> 15) | (checksum << 17)) + 0xa282ead8) >>> 0;
}

function cut(folder: Folder, name: string, position: number): void {
  const rest = folder.readAll(name)!.subarray(position);
  if (rest.length === 0) return;
  folder.replace(`${name}.cut-${position}`, rest);
  const file = folder.file(name, "write");
  file.truncate(position);
  file.sync();
  file.close();
}
