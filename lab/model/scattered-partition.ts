// A partition whose records lie in a tree under random keys, as rows do under a UUID. It is the control
// for the log's own keys, which only grow. The key follows from the offset, so a record can be found.

import type { NewRecord, StoredRecord } from "../../engines/contract.ts";
import { KeyRun, TimeIndex } from "../../engines/shared/ordered/log-layout.ts";
import { type OrderedStore, WriteBatch } from "../../engines/shared/ordered/ordered-store.ts";
import { readUint56, UINT56_BYTES, writeUint56 } from "../../engines/shared/records/integers.ts";
import { rowBytes, RowReader, writeRow } from "../../engines/shared/records/row.ts";
import { BasePartition } from "../../engines/shared/store/base-engine.ts";
import type { Store } from "../../engines/shared/store/store.ts";

/** Beyond the key spaces of log-layout.ts. */
const SCATTERED = 3;
/** Above every record's key. Its value is the start offset and the end offset. */
const BOUNDS = 2 ** 32;

export class ScatteredPartition extends BasePartition {
  readonly #tree: OrderedStore;
  readonly #keys: KeyRun;
  readonly #times: TimeIndex;
  readonly #batch = new WriteBatch();
  readonly #row = new RowReader();

  constructor(store: Store, tree: OrderedStore, id: number) {
    const keys = new KeyRun(SCATTERED, id);
    const bounds = tree.get(keys.at(BOUNDS));
    const boundAt = (at: number) => (bounds ? readUint56(bounds.value, bounds.valueStart + at) : 0);
    super(store, boundAt(0), boundAt(UINT56_BYTES));
    this.#tree = tree;
    this.#keys = keys;
    this.#times = new TimeIndex(tree, id, store.folder.path);
  }

  protected appendBatch(records: readonly NewRecord[]): void {
    const batch = this.#batch;
    for (const [place, record] of records.entries()) {
      const start = batch.reservePut(this.#keyOf(this.endOffset + place), 1 + rowBytes(record));
      batch.bytes[start] = 1;
      writeRow(batch.bytes, start + 1, record);
    }
    this.#times.add(batch, Math.max(...records.map(({ timestamp }) => timestamp)), this.endOffset);
    this.#write(this.startOffset, this.endOffset + records.length);
  }

  /** Neighbours in the log are strangers in the tree, so each record takes a search. */
  protected readRun(offset: number, maxRecords: number, maxBytes: number): StoredRecord[] {
    const records: StoredRecord[] = [];
    for (let bytes = 0; records.length < maxRecords; ) {
      const record = this.#get(offset + records.length);
      bytes += this.#row.payloadBytes;
      if (bytes > maxBytes && records.length > 0) break;
      records.push(record);
    }
    return records;
  }

  protected findTime(timestamp: number): number | null {
    const first = this.#times.ceiling(timestamp)?.offset ?? this.endOffset;
    for (let offset = Math.max(first, this.startOffset); offset < this.endOffset; offset++) {
      if (this.#get(offset).timestamp >= timestamp) return offset;
    }
    return null;
  }

  /** No range of keys holds just the old records, so they go one by one. */
  protected dropBefore(startOffset: number): void {
    for (let offset = this.startOffset; offset < startOffset; offset++) {
      this.#batch.delete(this.#keyOf(offset));
      if (offset + 1 === startOffset) this.#times.dropBefore(this.#batch, startOffset);
      if (offset + 1 === startOffset || offset % 256 === 0) this.#write(offset + 1, this.endOffset);
    }
  }

  #get(offset: number): StoredRecord {
    const { value, valueStart, valueLength } = this.#tree.get(this.#keyOf(offset))!;
    this.#row.parse(value, valueStart + 1, valueStart + valueLength);
    return this.#row.toRecord(offset);
  }

  #write(startOffset: number, endOffset: number): void {
    const batch = this.#batch;
    const at = batch.reservePut(this.#keys.at(BOUNDS), 2 * UINT56_BYTES);
    writeUint56(batch.bytes, at, startOffset);
    writeUint56(batch.bytes, at + UINT56_BYTES, endOffset);
    this.#tree.write(batch);
    batch.clear();
  }

  /** Each of these steps can be undone, so no two offsets share a key. */
  #keyOf(offset: number): Uint8Array {
    let mixed = Math.imul(offset + 1, 0x9e3779b1);
    mixed = Math.imul(mixed ^ (mixed >>> 15), 0x85ebca6b);
    return this.#keys.at((mixed ^ (mixed >>> 13)) >>> 0);
  }
}
