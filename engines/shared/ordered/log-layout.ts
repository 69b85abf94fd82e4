// How a log is laid out in an ordered store. Every key is: space (1 byte) | partition id (4) | number (7)
//
//   space     number                       value
//   CATALOG   0                            start offset (7) | partition index (4) | topic
//   RECORDS   the entry's last offset      a row or a batch (entry.ts)
//   TIMES     running maximum timestamp    the first offset of the batch that raised it (7)
//
// Keying an entry by its last offset lets one forward seek find the entry that holds any offset.

import type { PartitionName } from "../../contract.ts";
import { corrupt, type EngineError } from "../../errors.ts";
import {
  readUint32,
  readUint56,
  UINT56_BYTES,
  writeUint32,
  writeUint56,
} from "../records/integers.ts";
import { checkPartitionName, checkWholeNumber, nameText } from "../store/arguments.ts";
import type { Entry, OrderedStore, WriteBatch } from "./ordered-store.ts";

export const CATALOG = 0;
export const RECORDS = 1;
export const TIMES = 2;

export const ID_AT = 1;
/** Keys that share this many bytes only ever grow at their high end. */
export const RUN_PREFIX_BYTES = 5;
export const KEY_BYTES = 12;

/** Above every offset and timestamp. */
export const PAST_ALL = 2 ** 53;

/** The keys of one partition in one space. The two buffers are reused, since stores keep none. */
export class KeyRun {
  readonly #low = new Uint8Array(KEY_BYTES);
  readonly #high = new Uint8Array(KEY_BYTES);

  constructor(space: number, partitionId: number) {
    this.#low[0] = space;
    writeUint32(this.#low, ID_AT, partitionId);
    this.#high.set(this.#low);
  }

  at(number: number): Uint8Array {
    writeUint56(this.#low, RUN_PREFIX_BYTES, number);
    return this.#low;
  }

  /** Like `at`, in a second buffer, for the end of a range. */
  upTo(number: number): Uint8Array {
    writeUint56(this.#high, RUN_PREFIX_BYTES, number);
    return this.#high;
  }
}

/** -1 for a key that no log writes, so that it fails any check of a lower bound. */
export function numberOf(entry: Entry): number {
  if (entry.keyLength !== KEY_BYTES) return -1;
  return readUint56(entry.key, entry.keyStart + RUN_PREFIX_BYTES);
}

// The partitions of an ordered store: each one's name, the id in its keys, and its start offset.

const INDEX_AT = UINT56_BYTES;
const TOPIC_AT = INDEX_AT + 4;

export interface CatalogEntry {
  id: number;
  name: PartitionName;
  startOffset: number;
}

export function putCatalogEntry(batch: WriteBatch, { id, name, startOffset }: CatalogEntry): void {
  const start = batch.reservePut(new KeyRun(CATALOG, id).at(0), TOPIC_AT + name.topic.length);
  writeUint56(batch.bytes, start, startOffset);
  writeUint32(batch.bytes, start + INDEX_AT, name.index);
  batch.bytes.write(name.topic, start + TOPIC_AT, "latin1");
}

/** By ascending id. */
export function readCatalog(tree: OrderedStore, storePath: string): CatalogEntry[] {
  const entries = new Map<string, CatalogEntry>();
  const cursor = tree.cursor(Uint8Array.of(CATALOG), Uint8Array.of(CATALOG + 1));
  for (let lastId = -1; cursor.next(); ) {
    const entry = parseCatalogEntry(cursor);
    if (entry === null || entry.id <= lastId || entries.has(nameText(entry.name))) {
      throw corrupt(storePath, 0, "the catalog of partitions is malformed");
    }
    entries.set(nameText(entry.name), entry);
    lastId = entry.id;
  }
  return [...entries.values()];
}

/** Null unless `putCatalogEntry` could have written it. */
export function parseCatalogEntry(entry: Entry): CatalogEntry | null {
  const { key, keyStart, value, valueStart, valueLength } = entry;
  if (key[keyStart] !== CATALOG || numberOf(entry) !== 0) return null;
  const topic = Buffer.from(value.subarray(valueStart + TOPIC_AT, valueStart + valueLength));
  const name = { topic: topic.toString("latin1"), index: readUint32(value, valueStart + INDEX_AT) };
  const startOffset = readUint56(value, valueStart);
  try {
    checkPartitionName(name.topic, name.index);
    checkWholeNumber("startOffset", startOffset);
  } catch {
    return null;
  }
  return { id: readUint32(key, keyStart + ID_AT), name, startOffset };
}

export interface TimeEntry {
  timestamp: number;
  offset: number;
}

/**
 * One partition's index by time: an entry for each batch that raised the maximum timestamp. Both
 * columns ascend however disordered the records are, and no record before an entry's batch reaches
 * that entry's time, so the first entry at or after a target is where to start looking.
 */
export class TimeIndex {
  readonly #tree: OrderedStore;
  readonly #keys: KeyRun;
  readonly #storePath: string;
  #maxTimestamp: number;

  constructor(tree: OrderedStore, partitionId: number, storePath: string) {
    this.#storePath = storePath;
    this.#tree = tree;
    this.#keys = new KeyRun(TIMES, partitionId);
    const last = tree.last(this.#keys.at(0), this.#keys.upTo(PAST_ALL));
    this.#maxTimestamp = last === null ? -1 : this.#parse(last, 0, PAST_ALL).timestamp;
  }

  add(batch: WriteBatch, maxTimestamp: number, firstOffset: number): void {
    if (maxTimestamp <= this.#maxTimestamp) return;
    const valueStart = batch.reservePut(this.#keys.at(maxTimestamp), UINT56_BYTES);
    writeUint56(batch.bytes, valueStart, firstOffset);
    this.#maxTimestamp = maxTimestamp;
  }

  /** The first entry at or after a time. */
  ceiling(timestamp: number): TimeEntry | null {
    if (timestamp > this.#maxTimestamp) return null;
    const cursor = this.#tree.cursor(this.#keys.at(timestamp), this.#keys.upTo(PAST_ALL));
    // An append that failed may have raised the maximum and left no entry.
    if (!cursor.next()) return null;
    return this.#parse(cursor, timestamp, this.#maxTimestamp);
  }

  /**
   * Drops what a new start offset makes useless. The last entry at or below the start stays, since
   * it also stands for the later records that never raised the maximum.
   */
  dropBefore(batch: WriteBatch, startOffset: number): void {
    const first = this.ceiling(0);
    if (first === null) return;
    let kept = first.timestamp;
    // Bisecting keeps a deletion's cost apart from the number of batches that it removes.
    for (let high = this.#maxTimestamp; kept < high; ) {
      const middle = kept + Math.ceil((high - kept) / 2);
      const entry = this.ceiling(middle);
      if (entry !== null && entry.offset <= startOffset) kept = entry.timestamp;
      else high = middle - 1;
    }
    batch.deleteRange(this.#keys.at(first.timestamp), this.#keys.upTo(kept));
  }

  entries(): TimeEntry[] {
    const entries: TimeEntry[] = [];
    const cursor = this.#tree.cursor(this.#keys.at(0), this.#keys.upTo(PAST_ALL));
    while (cursor.next()) entries.push(this.#parse(cursor, 0, this.#maxTimestamp));
    return entries;
  }

  sizeBytes(): number {
    let count = 0;
    const cursor = this.#tree.cursor(this.#keys.at(0), this.#keys.upTo(PAST_ALL));
    while (cursor.next()) count++;
    return count * (KEY_BYTES + UINT56_BYTES);
  }

  #parse(entry: Entry, lowestTimestamp: number, highestTimestamp: number): TimeEntry {
    const parsed = parseTimeEntry(entry);
    if (parsed === null) throw this.#damage();
    if (parsed.timestamp < lowestTimestamp || parsed.timestamp > highestTimestamp) {
      throw this.#damage();
    }
    return parsed;
  }

  #damage(): EngineError {
    return corrupt(this.#storePath, 0, "the time index is malformed");
  }
}

/** Null unless `add` could have written it. */
export function parseTimeEntry(entry: Entry): TimeEntry | null {
  const timestamp = numberOf(entry);
  if (timestamp < 0 || entry.valueLength !== UINT56_BYTES) return null;
  return { timestamp, offset: readUint56(entry.value, entry.valueStart) };
}
