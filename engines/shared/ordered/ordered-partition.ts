// One partition of a log that lies in an ordered store. log-layout.ts has its keys and values.

import type { NewRecord, StoredRecord } from "../../contract.ts";
import { corrupt, type EngineError } from "../../errors.ts";
import { keepBytes } from "../records/bytes.ts";
import { varintBytes } from "../records/integers.ts";
import { rowBytes, RowReader, writeRow } from "../records/row.ts";
import {
  type BatchReader,
  FetchedBatches,
  type IncomingBatches,
  MAX_COPY_BYTES,
  type NumberedBatch,
} from "../records/stored-batches.ts";
import { checkFetch } from "../store/arguments.ts";
import { BasePartition } from "../store/base-engine.ts";
import type { Store } from "../store/store.ts";
import { EntryParser, isBatch, recordCountOf } from "./entry.ts";
import {
  type CatalogEntry,
  KeyRun,
  numberOf,
  PAST_ALL,
  putCatalogEntry,
  RECORDS,
  type TimeEntry,
  TimeIndex,
} from "./log-layout.ts";
import type { Cursor, Entry, OrderedStore, WriteBatch } from "./ordered-store.ts";

/** What all partitions of one store share. */
export interface OrderedLogContext {
  store: Store;
  tree: OrderedStore;
  batch: WriteBatch;
  incoming: IncomingBatches;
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
/** A tree checks its own pages or blocks, and with them the batches that they hold. */
const entries = new EntryParser(false);

/** With an entry for each record. It reads entries of every kind. */
export class OrderedPartition extends BasePartition {
  readonly times: TimeIndex;
  protected readonly context: OrderedLogContext;
  readonly #entry: CatalogEntry;
  protected readonly keys: KeyRun;

  constructor(context: OrderedLogContext, entry: CatalogEntry) {
    const keys = new KeyRun(RECORDS, entry.id);
    const last = context.tree.last(keys.at(entry.startOffset), keys.upTo(PAST_ALL));
    const endOffset =
      last === null ? entry.startOffset : offsetAfter(last, entry.startOffset, context.store);
    super(context.store, entry.startOffset, endOffset);
    this.times = new TimeIndex(context.tree, entry.id, context.store.folder.path);
    this.context = context;
    this.#entry = entry;
    this.keys = keys;
  }

  protected appendBatch(records: readonly NewRecord[], _boundBytes: number): void {
    const { tree, batch } = this.context;
    let maxTimestamp = 0;
    batch.clear();
    for (let index = 0; index < records.length; index++) {
      const record = records[index]!;
      const start = batch.reservePut(this.keys.at(this.endOffset + index), 1 + rowBytes(record));
      batch.bytes[start] = 1;
      writeRow(batch.bytes, start + 1, record);
      if (record.timestamp > maxTimestamp) maxTimestamp = record.timestamp;
    }
    this.times.add(batch, maxTimestamp, this.endOffset);
    tree.write(batch);
  }

  protected readRun(offset: number, maxRecords: number, maxBytes: number): StoredRecord[] {
    const single = maxRecords === 1 ? this.#getSingle(offset) : null;
    if (single !== null) return [single];
    const scan = this.#scanFrom(offset);
    const keeper = new RowKeeper(scan.cursor);
    const records: StoredRecord[] = [];
    for (let bytes = 0; records.length < maxRecords; ) {
      scan.advance();
      const { row, batch } = scan;
      const payloadBytes = batch === null ? row.payloadBytes : batch.payloadBytes;
      bytes += payloadBytes;
      if (bytes > maxBytes && records.length > 0) break;
      const rowsThatFit = 1 + (maxBytes - bytes) / (payloadBytes + 1);
      const rowsWanted = Math.min(maxRecords - records.length, rowsThatFit);
      records.push(batch === null ? keeper.keep(row, scan.offset, rowsWanted) : batch.toRecord());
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
      if (scan.timestamp >= timestamp) found = scan.offset;
    }
    trail?.end(timestamp, found);
    return found;
  }

  protected dropBefore(offset: number): void {
    const { tree, batch, rangeDeletes } = this.context;
    // Each write moves the stored start with it, so a crash between two leaves a whole log.
    for (let startOffset = this.startOffset; startOffset < offset; ) {
      batch.clear();
      if (rangeDeletes) batch.deleteRange(this.keys.at(startOffset), this.keys.upTo(offset));
      startOffset = rangeDeletes ? offset : (this.#deleteSomeKeys(startOffset, offset) ?? offset);
      putCatalogEntry(batch, { ...this.#entry, startOffset });
      if (startOffset === offset) this.times.dropBefore(batch, offset);
      tree.write(batch);
    }
  }

  /** Every offset has its row, no key lies below the start, and the time index bounds every row. */
  checkRows(): void {
    const broken = (problem: string) => corrupt(this.store.folder.path, 0, problem);
    if (this.context.tree.last(this.keys.at(0), this.keys.upTo(this.startOffset)) !== null) {
      throw broken(`an entry survives below the start offset ${this.startOffset}`);
    }
    const times = this.times.entries();
    const scan = this.#scanFrom(this.startOffset);
    for (let passed = 0; scan.offset + 1 < this.endOffset; ) {
      scan.advance();
      while ((times[passed]?.offset ?? Infinity) <= scan.offset) passed++;
      if (scan.timestamp > (times[passed - 1]?.timestamp ?? -1)) {
        throw broken(`the time index misses the record at offset ${scan.offset}`);
      }
    }
  }

  get #watcher(): RowWatcher | null {
    return this.store.watcher as RowWatcher | null;
  }

  /** Adds deletions to the batch. Returns the offset at which to go on, or null if none are left. */
  #deleteSomeKeys(fromOffset: number, toOffset: number): number | null {
    const { tree, batch } = this.context;
    const cursor = tree.cursor(this.keys.at(fromOffset), this.keys.upTo(toOffset));
    for (let count = 1, offset = fromOffset; cursor.next(); count++) {
      offset = offsetAfter(cursor, offset, this.store, toOffset);
      batch.delete(cursor.key.subarray(cursor.keyStart, cursor.keyStart + cursor.keyLength));
      if (count === MAX_DELETIONS_PER_WRITE) return offset;
    }
    return null;
  }

  /** A point lookup spares the cursor and lets filters work. Null leaves the case to a scan. */
  #getSingle(offset: number): StoredRecord | null {
    if (this.context.granularity !== "record") return null;
    const entry = this.context.tree.get(this.keys.at(offset));
    if (entry === null || entry.value[entry.valueStart] !== 1) return null;
    const { value, valueStart, valueLength } = entry;
    const isWhole = singleRow.parse(value, valueStart + 1, valueStart + valueLength);
    return isWhole ? singleRow.toRecord(offset) : null;
  }

  #scanFrom(offset: number): RowScan {
    const cursor = this.context.tree.cursor(this.keys.at(offset), this.keys.upTo(this.endOffset));
    return new RowScan(cursor, offset, this.store.folder.path);
  }
}

/** With an entry for each batch, which is stored and fetched as Kafka's bytes. */
export class OrderedBatchPartition extends OrderedPartition {
  appendEncoded(bytes: Uint8Array): number {
    this.store.checkWritable();
    const batches = this.context.incoming.accept(bytes, this.endOffset);
    this.store.change(() => this.#put(batches));
    return this.acknowledgeAppend(batches.at(-1)!.endOffset - this.endOffset);
  }

  fetch(offset: number, maxBytes: number): Uint8Array {
    this.store.checkOpen();
    checkFetch(offset, maxBytes, this);
    if (offset === this.endOffset) return new Uint8Array(0);
    const fetched = new FetchedBatches(offset, this.endOffset, maxBytes);
    const cursor = this.context.tree.cursor(this.keys.at(offset), this.keys.upTo(this.endOffset));
    for (let isFirst = true; fetched.wantsMore; isFirst = false) {
      const { nextOffset } = fetched;
      const firstOffset = enterEntry(cursor, nextOffset, this.store.folder.path);
      const { value, valueStart, valueLength } = cursor;
      const end = valueStart + valueLength;
      const follows = isFirst || firstOffset === nextOffset;
      if (!follows || entries.fetch(value, valueStart, end, firstOffset, fetched) !== end) {
        throw damage(this.store.folder.path, nextOffset, "is malformed");
      }
    }
    return fetched.bytes;
  }

  protected override appendBatch(records: readonly NewRecord[], boundBytes: number): void {
    this.#put(this.context.incoming.encode(records, this.endOffset, boundBytes));
  }

  /** All in one write. */
  #put(batches: readonly NumberedBatch[]): void {
    const { tree, batch: changes } = this.context;
    changes.clear();
    for (const { bytes, firstOffset, endOffset, maxTimestamp } of batches) {
      changes.put(this.keys.at(endOffset - 1), bytes);
      this.times.add(changes, maxTimestamp, firstOffset);
    }
    tree.write(changes);
  }
}

/** Moves to the next entry, which must hold the offset. Returns the entry's first offset. */
function enterEntry(cursor: Cursor, offset: number, storePath: string): number {
  if (!cursor.next()) throw damage(storePath, offset, "is missing");
  const lastOffset = numberOf(cursor);
  const firstOffset = lastOffset - recordCountOf(cursor.value, cursor.valueStart) + 1;
  const holdsOffset = firstOffset >= 0 && firstOffset <= offset && offset <= lastOffset;
  if (!holdsOffset) throw damage(storePath, offset, "is missing");
  return firstOffset;
}

function damage(storePath: string, offset: number, problem: string): EngineError {
  return corrupt(storePath, 0, `the record at offset ${offset} ${problem}`);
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

/** Walks a partition's records from an offset, whether its entries hold one record each or a batch. */
export class RowScan {
  readonly row = new RowReader();
  /** Takes the place of `row` while the scan is in one of Kafka's batches. */
  batch: BatchReader | null = null;
  /** The offset of the record. */
  offset: number;
  /** The offsets that the entry with the record holds. */
  entryFirstOffset = 0;
  entryLastOffset: number;
  readonly cursor: Cursor;
  readonly #storePath: string;

  constructor(cursor: Cursor, fromOffset: number, storePath: string) {
    this.cursor = cursor;
    this.#storePath = storePath;
    this.offset = fromOffset - 1;
    this.entryLastOffset = this.offset;
  }

  get timestamp(): number {
    return this.batch === null ? this.row.timestamp : this.batch.timestamp;
  }

  /** Moves to the next offset, which the caller knows to exist. */
  advance(): void {
    if (++this.offset > this.entryLastOffset) this.#enterNextEntry();
    else if (this.batch === null) this.#parseAt(this.row.end);
    else if (!this.batch.next()) throw this.#malformed();
  }

  #enterNextEntry(): void {
    const cursor = this.cursor;
    const firstOffset = enterEntry(cursor, this.offset, this.#storePath);
    const count = recordCountOf(cursor.value, cursor.valueStart);
    this.entryFirstOffset = firstOffset;
    this.entryLastOffset = firstOffset + count - 1;
    if (isBatch(cursor.value, cursor.valueStart)) return this.#enterBatch();
    this.batch = null;
    this.#parseAt(cursor.valueStart + varintBytes(count));
    for (let skipped = firstOffset; skipped < this.offset; skipped++) this.#parseAt(this.row.end);
  }

  #enterBatch(): void {
    const { value, valueStart, valueLength } = this.cursor;
    const end = valueStart + valueLength;
    if (entries.openBatch(value, valueStart, end, this.entryFirstOffset) !== end) {
      throw this.#malformed();
    }
    this.batch = entries.batch;
    this.batch.seek(this.offset);
    if (!this.batch.next()) throw this.#malformed();
  }

  #parseAt(start: number): void {
    const { value, valueStart, valueLength } = this.cursor;
    if (!this.row.parse(value, start, valueStart + valueLength)) throw this.#malformed();
  }

  #malformed(): EngineError {
    return damage(this.#storePath, this.offset, "is malformed");
  }
}

/**
 * Makes the records of one read. A copy for each would cost more than finding it, so the rows that
 * lie together in a leaf or block are copied at once, and the records are views of that copy.
 */
class RowKeeper {
  readonly #cursor: Cursor;
  /** What was copied: a range of the cursor's `value`, as it was after so many refills. */
  #source: Uint8Array | null = null;
  #refills = 0;
  #start = 0;
  #end = 0;
  #copy: ArrayBufferLike | null = null;
  #shift = 0;

  constructor(cursor: Cursor) {
    this.#cursor = cursor;
  }

  /** `row` is in the cursor's entry. The read wants about `rowsWanted` rows, this one included. */
  keep(row: RowReader, offset: number, rowsWanted: number): StoredRecord {
    if (!this.#holds(row)) {
      const wantedBytes = Math.min(MAX_COPY_BYTES, rowsWanted * (row.end - row.start));
      const end = Math.min(this.#cursor.stretchEnd, row.start + Math.floor(wantedBytes));
      if (end <= row.end) return row.toRecord(offset);
      this.#copyOut(row.start, end);
    }
    return row.toRecordIn(offset, this.#copy!, this.#shift);
  }

  #holds({ start, end }: RowReader): boolean {
    const { value, refills } = this.#cursor;
    const isSameMemory = value === this.#source && refills === this.#refills;
    return isSameMemory && start >= this.#start && end <= this.#end;
  }

  #copyOut(start: number, end: number): void {
    const { value, refills } = this.#cursor;
    const { buffer, byteOffset } = keepBytes(value, start, end - start);
    this.#source = value;
    this.#refills = refills;
    this.#start = start;
    this.#end = end;
    this.#copy = buffer;
    this.#shift = byteOffset - start;
  }
}
