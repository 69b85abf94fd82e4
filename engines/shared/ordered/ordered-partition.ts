import type { NewRecord, StoredRecord } from "../../contract.ts";
import { corrupt } from "../../errors.ts";
import { varintBytes, writeVarint } from "../records/integers.ts";
import { rowBytes, RowReader, writeRow } from "../records/row.ts";
import { BasePartition } from "../store/base-partition.ts";
import type { Store } from "../store/store.ts";
import { type CatalogEntry, putCatalogEntry } from "./catalog.ts";
import { KeyRun, numberOf, PAST_ALL, RECORDS } from "./log-keys.ts";
import type { Entry, OrderedStore } from "./ordered-store.ts";
import { RowKeeper } from "./row-keeper.ts";
import { RowScan } from "./row-scan.ts";
import { type TimeEntry, TimeIndex } from "./time-index.ts";
import type { WriteBatch } from "./write-batch.ts";

/** What all partitions of one store share. */
export interface OrderedLogContext {
  store: Store;
  tree: OrderedStore;
  batch: WriteBatch;
  granularity: "record" | "batch";
  /** False deletes key by key, the naive way. */
  rangeDeletes: boolean;
}

/** Follows a lookup that is being explained, between and after its searches in the tree. */
export interface RowWatcher {
  searchedTimes(timestamp: number, entry: TimeEntry | null): void;
  enteredBatch(scan: RowScan): void;
  beginTimeScan(): {
    note(scan: RowScan): void;
    end(timestamp: number, found: number | null): void;
  };
}

/** A write is held in memory whole, and one deletion may span any number of keys. */
const MAX_DELETIONS_PER_WRITE = 1024;

const singleRow = new RowReader();

export class OrderedPartition extends BasePartition {
  readonly times: TimeIndex;
  readonly #context: OrderedLogContext;
  readonly #entry: CatalogEntry;
  readonly #keys: KeyRun;

  constructor(context: OrderedLogContext, entry: CatalogEntry) {
    const keys = new KeyRun(RECORDS, entry.id);
    const last = context.tree.last(keys.at(entry.startOffset), keys.upTo(PAST_ALL));
    const endOffset =
      last === null ? entry.startOffset : offsetAfter(last, entry.startOffset, context.store);
    super(context.store, entry.startOffset, endOffset);
    this.times = new TimeIndex(context.tree, entry.id, context.store.folder.path);
    this.#context = context;
    this.#entry = entry;
    this.#keys = keys;
  }

  protected appendBatch(records: readonly NewRecord[]): void {
    const { tree, batch, granularity } = this.#context;
    const rowsPerEntry = granularity === "batch" ? records.length : 1;
    let maxTimestamp = 0;
    batch.clear();
    for (let first = 0; first < records.length; first += rowsPerEntry) {
      const end = first + rowsPerEntry;
      let entryBytes = varintBytes(rowsPerEntry);
      for (let index = first; index < end; index++) entryBytes += rowBytes(records[index]!);
      let at = batch.reservePut(this.#keys.at(this.endOffset + end - 1), entryBytes);
      at = writeVarint(batch.bytes, at, rowsPerEntry);
      for (let index = first; index < end; index++) {
        const record = records[index]!;
        at = writeRow(batch.bytes, at, record);
        if (record.timestamp > maxTimestamp) maxTimestamp = record.timestamp;
      }
    }
    this.times.add(batch, maxTimestamp, this.endOffset);
    tree.write(batch);
  }

  protected readRun(offset: number, maxRecords: number, maxBytes: number): StoredRecord[] {
    const single = maxRecords === 1 ? this.#getSingle(offset) : null;
    if (single !== null) return [single];
    const scan = this.#scanFrom(offset);
    const { row } = scan;
    const keeper = new RowKeeper(scan.cursor);
    const records: StoredRecord[] = [];
    for (let bytes = 0; records.length < maxRecords; ) {
      scan.advance();
      bytes += row.payloadBytes;
      if (bytes > maxBytes && records.length > 0) break;
      const rowsThatFit = 1 + (maxBytes - bytes) / (row.payloadBytes + 1);
      const rowsWanted = Math.min(maxRecords - records.length, rowsThatFit);
      records.push(keeper.keep(row, scan.offset, rowsWanted));
    }
    if (maxRecords === 1) this.#watcher?.enteredBatch(scan);
    return records;
  }

  protected findTime(timestamp: number): number | null {
    const entry = this.times.ceiling(timestamp);
    this.#watcher?.searchedTimes(timestamp, entry);
    if (entry === null) return null;
    // The answer is in the entry's batch, unless the record that raised the maximum was deleted.
    const scan = this.#scanFrom(Math.max(entry.offset, this.startOffset));
    const trail = this.#watcher?.beginTimeScan();
    let found: number | null = null;
    while (found === null && scan.offset + 1 < this.endOffset) {
      scan.advance();
      trail?.note(scan);
      if (scan.row.timestamp >= timestamp) found = scan.offset;
    }
    trail?.end(timestamp, found);
    return found;
  }

  protected dropBefore(offset: number): void {
    const { tree, batch, rangeDeletes } = this.#context;
    // Each write moves the stored start with it, so a crash between two leaves a whole log.
    for (let startOffset = this.startOffset; startOffset < offset; ) {
      batch.clear();
      if (rangeDeletes) batch.deleteRange(this.#keys.at(startOffset), this.#keys.upTo(offset));
      startOffset = rangeDeletes ? offset : (this.#deleteSomeKeys(startOffset, offset) ?? offset);
      putCatalogEntry(batch, { ...this.#entry, startOffset });
      if (startOffset === offset) this.times.dropBefore(batch, offset);
      tree.write(batch);
    }
  }

  /** Every offset has its row, no key lies below the start, and the time index bounds every row. */
  checkRows(): void {
    const broken = (problem: string) => corrupt(this.store.folder.path, 0, problem);
    if (this.#context.tree.last(this.#keys.at(0), this.#keys.upTo(this.startOffset)) !== null) {
      throw broken(`an entry survives below the start offset ${this.startOffset}`);
    }
    const entries = this.times.entries();
    const scan = this.#scanFrom(this.startOffset);
    for (let passed = 0; scan.offset + 1 < this.endOffset; ) {
      scan.advance();
      while ((entries[passed]?.offset ?? Infinity) <= scan.offset) passed++;
      if (scan.row.timestamp > (entries[passed - 1]?.timestamp ?? -1)) {
        throw broken(`the time index misses the record at offset ${scan.offset}`);
      }
    }
  }

  get #watcher(): RowWatcher | null {
    return this.store.watcher as RowWatcher | null;
  }

  /** Adds deletions to the batch. Returns the offset at which to go on, or null if none are left. */
  #deleteSomeKeys(fromOffset: number, toOffset: number): number | null {
    const { tree, batch } = this.#context;
    const cursor = tree.cursor(this.#keys.at(fromOffset), this.#keys.upTo(toOffset));
    for (let count = 1, offset = fromOffset; cursor.next(); count++) {
      offset = offsetAfter(cursor, offset, this.store, toOffset);
      batch.delete(cursor.key.subarray(cursor.keyStart, cursor.keyStart + cursor.keyLength));
      if (count === MAX_DELETIONS_PER_WRITE) return offset;
    }
    return null;
  }

  /** A point lookup spares the cursor and lets filters work. Null leaves the case to a scan. */
  #getSingle(offset: number): StoredRecord | null {
    if (this.#context.granularity !== "record") return null;
    const entry = this.#context.tree.get(this.#keys.at(offset));
    if (entry === null || entry.value[entry.valueStart] !== 1) return null;
    const { value, valueStart, valueLength } = entry;
    const isWhole = singleRow.parse(value, valueStart + 1, valueStart + valueLength);
    return isWhole ? singleRow.toRecord(offset) : null;
  }

  #scanFrom(offset: number): RowScan {
    const cursor = this.#context.tree.cursor(
      this.#keys.at(offset),
      this.#keys.upTo(this.endOffset),
    );
    return new RowScan(cursor, offset, this.store.folder.path);
  }
}

/** The offset after an entry that a search between two offsets has found. */
function offsetAfter(
  entry: Entry,
  from: number,
  store: Store,
  to = Number.MAX_SAFE_INTEGER,
): number {
  const lastOffset = numberOf(entry);
  if (lastOffset >= from && lastOffset < to) return lastOffset + 1;
  throw corrupt(store.folder.path, 0, `a key at or after offset ${from} is malformed`);
}
