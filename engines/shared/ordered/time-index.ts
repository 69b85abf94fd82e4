import { corrupt, type EngineError } from "../../errors.ts";
import { readUint56, UINT56_BYTES, writeUint56 } from "../records/integers.ts";
import { KEY_BYTES, KeyRun, numberOf, PAST_ALL, TIMES } from "./log-keys.ts";
import type { Entry, OrderedStore } from "./ordered-store.ts";
import type { WriteBatch } from "./write-batch.ts";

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
