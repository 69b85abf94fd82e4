// A small engine to copy:   loglab verify --engine ./simple-log.ts
//
// All partitions share one append-only file of checksummed entries, which opening replays to build
// an index in memory. All I/O goes through `options.disk`, so loglab can count it, fail it and cut
// its power. Left out: space never comes back, the index is not bounded, and opening reads it all.

import { dirname, join, resolve } from "node:path";
import { crc32 } from "node:zlib";
import { EngineError } from "loglab";
import type { Disk, DiskFile, DiskLock, Engine, EngineOptions } from "loglab";
import type { Header, NewRecord, Partition, ReadLimit, StoredRecord } from "loglab";

/** One change to a partition: its creation, a new start, or a batch. */
interface Entry<Item = NewRecord> {
  name: string;
  startOffset: number;
  firstOffset: number;
  records: readonly Item[];
}

export default function open({ dir, disk }: EngineOptions): Engine {
  const journal = new Journal(disk!, resolve(dir));
  const partitions = new Map<string, SimplePartition>();
  const apply = (entry: Entry, position: number) => {
    const { name, startOffset } = entry;
    if (!partitions.has(name))
      partitions.set(name, new SimplePartition(journal, name, startOffset));
    partitions.get(name)!.apply(entry, position);
  };
  journal.open(apply);
  return {
    partition(topic, index, options = {}) {
      journal.checkUsable();
      checkKeys(options, ["startOffset"]);
      const { startOffset = 0 } = options;
      check(typeof topic === "string" && /^(?!\.\.?$)[\w.-]{1,249}$/.test(topic), "topic");
      check(isWhole(index) && index < 2 ** 31 && isWhole(startOffset), "index or start offset");
      const name = `${topic}/${index}`;
      const entry = { name, startOffset, firstOffset: startOffset, records: [] };
      if (!partitions.has(name)) apply(entry, journal.append(entry));
      return partitions.get(name)!;
    },
    sync: () => journal.sync(),
    close: () => journal.close(),
  };
}

class SimplePartition implements Partition {
  startOffset: number;
  endOffset: number;
  readonly #journal: Journal;
  readonly #name: string;
  /** `latest` is the highest timestamp so far, so it rises even where timestamps do not. */
  readonly #batches: { endOffset: number; latest: number; position: number }[] = [];

  constructor(journal: Journal, name: string, startOffset: number) {
    this.#journal = journal;
    this.#name = name;
    this.startOffset = this.endOffset = startOffset;
  }

  append(batch: readonly NewRecord[]): number {
    this.#journal.checkUsable();
    check(Array.isArray(batch) && batch.length > 0 && batch.every(isRecord), "batch");
    const first = this.endOffset;
    if (!isWhole(first + batch.length)) throw new EngineError("TOO_LARGE", "no offsets are left");
    this.#write(this.startOffset, batch);
    return first;
  }

  read(offset: number, limit: ReadLimit = {}) {
    this.#checkOffset(offset, this.startOffset);
    checkKeys(limit, ["maxRecords", "maxBytes"]);
    const { maxRecords = Infinity, maxBytes = 2 ** 20 } = limit;
    check(maxRecords >= 1 && maxBytes >= 0, "limit");
    const run: StoredRecord[] = [];
    let bytes = 0;
    for (const record of this.#scan(offset)) {
      bytes += sizeOf(record);
      if (bytes > maxBytes && run.length > 0) break;
      if (run.push(record) >= maxRecords) break;
    }
    return run;
  }

  offsetForTime(timestamp: number): number | null {
    this.#journal.checkUsable();
    check(isWhole(timestamp), "timestamp");
    for (const record of this.#scan(this.startOffset, timestamp)) {
      if (record.timestamp >= timestamp) return record.offset;
    }
    return null;
  }

  deleteBefore(offset: number): void {
    this.#checkOffset(offset, -Infinity);
    if (offset > this.startOffset) this.#write(offset, []);
  }

  /** The one way that state changes, whether the entry is new or replayed. */
  apply({ startOffset, records }: Entry, position: number): void {
    this.startOffset = startOffset;
    if (records.length === 0) return;
    this.endOffset += records.length;
    let latest = this.#batches.at(-1)?.latest ?? 0;
    for (const { timestamp } of records) latest = Math.max(latest, timestamp);
    this.#batches.push({ endOffset: this.endOffset, latest, position });
  }

  #write(startOffset: number, records: readonly NewRecord[]): void {
    const entry = { name: this.#name, startOffset, firstOffset: this.endOffset, records };
    this.apply(entry, this.#journal.append(entry));
  }

  /** The records from `offset` on. A binary search skips the batches that are all before `time`. */
  *#scan(offset: number, time = 0): Generator<StoredRecord> {
    let [low, high] = [0, this.#batches.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      const { endOffset, latest } = this.#batches[middle]!;
      if (endOffset > offset && latest >= time) high = middle;
      else low = middle + 1;
    }
    for (; low < this.#batches.length; low++) {
      const { records } = this.#journal.read(this.#batches[low]!.position);
      yield* records.filter((record) => record.offset >= offset);
    }
  }

  #checkOffset(offset: number, lowest: number): void {
    this.#journal.checkUsable();
    check(Number.isInteger(offset), "offset");
    if (offset >= lowest && offset <= this.endOffset) return;
    throw new EngineError("OFFSET_OUT_OF_RANGE", `${this.#name} has no offset ${offset}`);
  }
}

/** An entry is a CRC-32 of the rest, the length of its body, and the body. */
const HEAD_BYTES = 8;
const MAX_BODY_BYTES = 64 * 2 ** 20;
const RECOVERY_FILE = "simple.tmp";

/**
 * The file is named for its length at the last sync, as in simple-4096.log. A bad entry below that
 * length is damage; one above it is a write that a crash tore. A name suits that number since a
 * rename, unlike a write, cannot tear.
 */
class Journal {
  readonly #disk: Disk;
  readonly #dir: string;
  #lock: DiskLock | null = null;
  #file: DiskFile | null = null;
  #syncedBytes = 0;
  #sizeBytes = 0;
  #failure: EngineError | null = null;
  #isClosed = false;

  constructor(disk: Disk, dir: string) {
    this.#disk = disk;
    this.#dir = dir;
  }

  get #path(): string {
    return join(this.#dir, `simple-${this.#syncedBytes}.log`);
  }

  open(replay: (entry: Entry, position: number) => void): void {
    try {
      this.#attempt(() => {
        makeDirectory(this.#disk, this.#dir);
        this.#lock = this.#disk.lock(this.#dir);
        if (this.#lock === null) throw new EngineError("LOCKED", `${this.#dir} is in use`);
        this.#openFile();
        this.#recover(replay);
        this.#disk.syncDirectory(this.#dir);
      });
    } catch (error) {
      this.#release();
      throw error;
    }
  }

  /** Returns the entry's position. */
  append(entry: Entry): number {
    const body = encode(entry);
    if (body.length > MAX_BODY_BYTES) throw new EngineError("TOO_LARGE", "a batch is over 64 MiB");
    const frame = Buffer.concat([Buffer.alloc(HEAD_BYTES), body]);
    frame.writeUInt32LE(body.length, 4);
    frame.writeUInt32LE(crc32(frame.subarray(4)), 0);
    const position = this.#sizeBytes;
    this.#attempt(() => writeAll(this.#file!, frame, position));
    this.#sizeBytes += frame.length;
    return position;
  }

  read(position: number): Entry<StoredRecord> {
    return this.#attempt(() => decode(this.#frameAt(position) ?? this.#corrupt(position)));
  }

  /** The new name needs no sync of its own: a power cut at worst brings back a lower number. */
  sync(): void {
    this.#attempt(() => {
      if (this.#sizeBytes === this.#syncedBytes) return;
      this.#file!.sync();
      const oldPath = this.#path;
      this.#syncedBytes = this.#sizeBytes;
      this.#disk.rename(oldPath, this.#path);
    });
  }

  close(): void {
    if (this.#isClosed) return;
    try {
      this.sync();
      this.#attempt(() => this.#disk.syncDirectory(this.#dir));
    } finally {
      this.#release();
    }
  }

  checkUsable(): void {
    if (this.#isClosed) throw new EngineError("CLOSED", `${this.#dir} is closed`);
    if (this.#failure !== null) throw this.#failure;
  }

  #openFile(): void {
    const names = this.#disk.list(this.#dir);
    const lengths = names
      .flatMap((name) => /^simple-(\d+)\.log$/.exec(name)?.[1] ?? [])
      .map(Number);
    check(lengths.length > 0 || names.length === 0, `directory ${this.#dir}`);
    // A power cut can leave the file under several of its names. The highest is the latest.
    this.#syncedBytes = Math.max(0, ...lengths);
    for (const length of lengths.filter((length) => length < this.#syncedBytes)) {
      this.#disk.remove(join(this.#dir, `simple-${length}.log`));
    }
    this.#file = this.#disk.open(this.#path, names.length === 0 ? "create" : "write");
    this.#sizeBytes = this.#file.size();
  }

  /**
   * After a crash, the good entries move to a new file. Syncing the old one would not do: after a
   * failed sync the cache holds bytes that no later sync writes. Writing them again in place could
   * tear entries that were safe.
   */
  #recover(replay: (entry: Entry, position: number) => void): void {
    const copyPath = join(this.#dir, RECOVERY_FILE);
    const hasCrashed = this.#sizeBytes > this.#syncedBytes;
    const copy = hasCrashed ? this.#disk.open(copyPath, "create") : null;
    let end = 0;
    try {
      for (let frame = this.#frameAt(0); frame !== null; frame = this.#frameAt(end)) {
        replay(decode(frame), end);
        if (copy !== null) writeAll(copy, frame, end);
        end += frame.length;
      }
      if (end < this.#syncedBytes) this.#corrupt(end);
      copy?.sync();
    } finally {
      copy?.close();
    }
    if (!hasCrashed) return;
    this.#disk.rename(copyPath, this.#path);
    const old = this.#file!;
    this.#file = this.#disk.open(this.#path, "write");
    this.#sizeBytes = end;
    old.close();
  }

  /** Null unless a whole entry with the right checksum starts here. */
  #frameAt(position: number): Buffer | null {
    const room = this.#sizeBytes - position;
    if (room < HEAD_BYTES) return null;
    const length = HEAD_BYTES + readAll(this.#file!, HEAD_BYTES, position).readUInt32LE(4);
    if (length > Math.min(room, HEAD_BYTES + MAX_BODY_BYTES)) return null;
    const frame = readAll(this.#file!, length, position);
    return frame.readUInt32LE(0) === crc32(frame.subarray(4)) ? frame : null;
  }

  #corrupt(position: number): never {
    const file = this.#path;
    throw new EngineError("CORRUPT", `${file} is damaged at byte ${position}`, { file, position });
  }

  /** Once the disk has failed, only recovery can tell what it holds, so every later call fails. */
  #attempt<Result>(action: () => Result): Result {
    this.checkUsable();
    try {
      return action();
    } catch (cause) {
      if (cause instanceof EngineError) throw cause;
      this.#failure = new EngineError("IO", `${this.#dir}: ${String(cause)}`, { cause });
      throw this.#failure;
    }
  }

  #release(): void {
    this.#isClosed = true;
    try {
      this.#file?.close();
    } catch {
      // The descriptor is gone all the same, and closing was never going to save any bytes.
    }
    this.#lock?.release();
  }
}

/** A body is one line of JSON, with a length in place of each key and value, and then their bytes. */
type Outline = [timestamp: number, key: Length, value: Length, headers: [string, Length][]];
type Length = number | null;

function encode(entry: Entry): Buffer {
  const parts: Uint8Array[] = [];
  const put = (bytes: Uint8Array | null): Length => {
    if (bytes !== null) parts.push(bytes);
    return bytes?.length ?? null;
  };
  const records = entry.records.map(({ timestamp, key = null, value, headers = [] }): Outline => {
    return [timestamp, put(key), put(value), headers.map(({ key, value }) => [key, put(value)])];
  });
  return Buffer.concat([Buffer.from(`${JSON.stringify({ ...entry, records })}\n`), ...parts]);
}

function decode(frame: Buffer): Entry<StoredRecord> {
  let next = frame.indexOf("\n", HEAD_BYTES) + 1;
  const entry = JSON.parse(frame.toString("utf8", HEAD_BYTES, next)) as Entry<Outline>;
  const take = (length: Length) =>
    length === null ? null : frame.subarray(next, (next += length));
  const records = entry.records.map(([timestamp, key, value, headers], index) => ({
    offset: entry.firstOffset + index,
    timestamp,
    key: take(key),
    value: take(value),
    headers: headers.map(([key, value]) => ({ key, value: take(value) })),
  }));
  return { ...entry, records };
}

/** A name survives a power cut only once the directory that holds it is synced. */
function makeDirectory(disk: Disk, path: string): void {
  if (disk.stat(path) === null) {
    makeDirectory(disk, dirname(path));
    disk.makeDirectory(path);
  }
  disk.syncDirectory(dirname(path));
}

// Like the system calls behind them, `write` and `read` may move fewer bytes than they are asked to.

function writeAll(file: DiskFile, bytes: Uint8Array, position: number): void {
  for (let done = 0; done < bytes.length; ) {
    done += file.write(bytes, done, bytes.length - done, position + done);
  }
}

function readAll(file: DiskFile, length: number, position: number): Buffer {
  const bytes = Buffer.alloc(length);
  for (let done = 0, count = 1; done < length && count > 0; done += count) {
    count = file.read(bytes, done, length - done, position + done);
  }
  return bytes;
}

function sizeOf({ key, value, headers }: StoredRecord): number {
  let bytes = (key?.length ?? 0) + (value?.length ?? 0);
  for (const { key, value } of headers) bytes += Buffer.byteLength(key) + (value?.length ?? 0);
  return bytes;
}

function isRecord(record: NewRecord | null): boolean {
  if (!record || !isWhole(record.timestamp)) return false;
  const { key = null, value, headers = [] } = record;
  const isHeader = (header: Header) => typeof header.key === "string" && isBytes(header.value);
  return isBytes(key) && isBytes(value) && headers.every(isHeader);
}

function isBytes(value: unknown): boolean {
  return value === null || value instanceof Uint8Array;
}

function isWhole(value: number): boolean {
  return Number.isSafeInteger(value) && value >= 0;
}

function checkKeys(options: object, keys: readonly string[]): void {
  const isObject = typeof options === "object" && options !== null;
  const fits = isObject && Object.keys(options).every((key) => keys.includes(key));
  check(fits, `options: expected { ${keys.join(", ")} }`);
}

function check(isValid: boolean, what: string): void {
  if (!isValid) throw new EngineError("INVALID", `invalid ${what}`);
}
