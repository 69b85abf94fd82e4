// The simplest ordered store that keeps every promise: a sorted array, the shared write-ahead log,
// and a snapshot file. It lets the adapter and the checks be tested apart from any real tree.
// A copy of it in engines/<name>/definition.ts is a new engine to start from, which is why it lies
// as deep as that, and imports even its neighbours by way of "../".
//
//   snapshot: CRC-32C of the rest (4) | log file number (4) | sequence (7) | a put for each entry

import { defineEngine } from "../definition.ts";
import { corrupt } from "../errors.ts";
import { CACHE_BYTES, GRANULARITY, VERIFY_CHECKSUMS } from "../options.ts";
import { OrderedLog } from "../shared/ordered/ordered-log.ts";
import {
  ChangeReader,
  DELETE_RANGE,
  type Entry,
  type OrderedStore,
  PUT,
  WriteBatch,
} from "../shared/ordered/ordered-store.ts";
import { FIRST_LOG_POINT, WriteAheadLog } from "../shared/ordered/write-ahead-log.ts";
import { crc32c } from "../shared/records/crc32c.ts";
import { readUint32, readUint56, writeUint32, writeUint56 } from "../shared/records/integers.ts";
import type { Store } from "../shared/store/store.ts";

const SNAPSHOT = "snapshot";

export const arrayEngine = defineEngine({
  name: "array",
  summary: "A sorted array in memory",
  formatVersion: 1,
  options: {
    cacheBytes: CACHE_BYTES,
    logBytes: {
      kind: "bytes",
      help: "The size of the write-ahead log at which a snapshot is due",
      default: 2 ** 20,
      minimum: 1,
      maximum: 2 ** 30,
    },
    granularity: GRANULARITY,
    rangeDeletes: { kind: "switch", help: "Delete by range", default: true },
    verifyChecksums: VERIFY_CHECKSUMS,
  },
  terms: ["it holds every record in memory, whatever cacheBytes is"],
  tinyOptions: { logBytes: 4096 },
  open: (store, options) => new OrderedLog(store, new ArrayStore(store, options.logBytes), options),
});

class ArrayStore implements OrderedStore {
  readonly #store: Store;
  readonly #logBytes: number;
  readonly #log: WriteAheadLog;
  readonly #entries: Entry[] = [];
  #snapshotBytes = 0;

  constructor(store: Store, logBytes: number) {
    this.#store = store;
    this.#logBytes = logBytes;
    this.#log = new WriteAheadLog(store, this.#loadSnapshot());
    if (this.#log.replay((batch) => this.#apply(batch))) this.#writeSnapshot();
  }

  write(batch: WriteBatch) {
    this.#log.append(batch);
    this.#apply(batch);
    if (this.#log.sizeBytes > Math.max(this.#logBytes, this.#snapshotBytes)) this.#writeSnapshot();
  }

  get(key: Uint8Array) {
    const entry = this.#entries[this.#lowerBound(key)];
    return entry !== undefined && Buffer.compare(entry.key, key) === 0 ? entry : null;
  }

  last(from: Uint8Array, to: Uint8Array) {
    const end = this.#lowerBound(to);
    return end > this.#lowerBound(from) ? this.#entries[end - 1]! : null;
  }

  cursor(from: Uint8Array, to: Uint8Array) {
    let index = this.#lowerBound(from);
    const end = this.#lowerBound(to);
    const cursor = {
      ...entryOf(from, from),
      // Each value is an array of its own, which nothing overwrites.
      stretchEnd: 0,
      refills: 0,
      next: () => {
        if (index >= end) return false;
        Object.assign(cursor, this.#entries[index++]);
        cursor.stretchEnd = cursor.valueLength;
        return true;
      },
    };
    return cursor;
  }

  skipChecksums() {}

  maintain() {
    if (this.#log.sizeBytes > this.#logBytes) this.#writeSnapshot();
    return false;
  }

  sync() {
    this.#log.sync();
  }

  shutDown() {
    if (this.#log.sizeBytes > 0) this.#writeSnapshot();
  }

  statistics() {
    const memoryBytes = this.#entries.reduce((total, entry) => total + entry.valueLength, 0);
    return { indexBytes: 0, memoryBytes, details: {} };
  }

  checkInvariants() {
    for (let index = 1; index < this.#entries.length; index++) {
      if (Buffer.compare(this.#entries[index - 1]!.key, this.#entries[index]!.key) >= 0) {
        throw corrupt(SNAPSHOT, 0, "the keys are out of order");
      }
    }
  }

  #apply(batch: WriteBatch) {
    for (const change = new ChangeReader(batch); change.next(); ) {
      const copy = (start: number, length: number) =>
        Buffer.from(change.bytes.subarray(start, start + length));
      const key = copy(change.keyStart, change.keyLength);
      const value = copy(change.valueStart, change.valueLength);
      const first = this.#lowerBound(key);
      const replaced =
        change.kind === DELETE_RANGE ? this.#lowerBound(value) - first : Number(!!this.get(key));
      this.#entries.splice(first, replaced, ...(change.kind === PUT ? [entryOf(key, value)] : []));
    }
  }

  #lowerBound(key: Uint8Array) {
    let low = 0;
    for (let high = this.#entries.length; low < high; ) {
      const middle = (low + high) >>> 1;
      if (Buffer.compare(this.#entries[middle]!.key, key) < 0) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  #loadSnapshot() {
    const bytes = this.#store.folder.readAll(SNAPSHOT);
    if (bytes === null) return FIRST_LOG_POINT;
    if (bytes.length < 15 || readUint32(bytes, 0) !== crc32c(bytes, 4, bytes.length)) {
      throw corrupt(this.#store.folder.pathOf(SNAPSHOT), 0, "the checksum does not match");
    }
    this.#apply(Object.assign(new WriteBatch(), { bytes, end: bytes.length }));
    this.#snapshotBytes = bytes.length;
    return { fileNumber: readUint32(bytes, 4), sequence: readUint56(bytes, 8) };
  }

  #writeSnapshot() {
    const point = this.#log.rotate();
    const batch = new WriteBatch();
    for (const { key, value } of this.#entries) batch.put(key, value);
    writeUint32(batch.bytes, 4, point.fileNumber);
    writeUint56(batch.bytes, 8, point.sequence);
    writeUint32(batch.bytes, 0, crc32c(batch.bytes, 4, batch.end));
    this.#store.folder.replace(SNAPSHOT, batch.bytes.subarray(0, batch.end));
    this.#snapshotBytes = batch.end;
    this.#log.dropBefore(point);
    this.#store.emit("checkpoint");
  }
}

function entryOf(key: Uint8Array, value: Uint8Array): Entry {
  return {
    key,
    keyStart: 0,
    keyLength: key.length,
    value,
    valueStart: 0,
    valueLength: value.length,
  };
}
