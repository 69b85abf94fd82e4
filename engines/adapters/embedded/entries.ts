// The entries of a table of records, as in our own ordered stores: row count (varint) | rows.

import type { Awaitable, NewRecord, StoredRecord } from "../../contract.ts";
import { corrupt, type EngineError } from "../../errors.ts";
import { after, repeat } from "../../shared/awaitable.ts";
import { ensureRoom } from "../../shared/records/bytes.ts";
import { readVarint, varintBytes, writeVarint } from "../../shared/records/integers.ts";
import { RowReader, writeRow } from "../../shared/records/row.ts";
import { DEFAULT_READ_BYTES } from "../../shared/store/arguments.ts";
import type { Table } from "./database.ts";

/** Enough to hide the cost of starting a scan, and a bound on what a wrong guess can fetch. */
const MAX_ENTRIES_PER_SCAN = 2048;

const row = new RowReader();

export class EntryWriter {
  readonly #isPerBatch: boolean;
  #bytes: Buffer = Buffer.allocUnsafeSlow(4096);

  constructor(granularity: "record" | "batch") {
    this.#isPerBatch = granularity === "batch";
  }

  /** The entries last until the next call. */
  encode(records: readonly NewRecord[], boundBytes: number): Uint8Array[] {
    const bytes = (this.#bytes = ensureRoom(this.#bytes, boundBytes));
    const memory = bytes.buffer;
    const rowsPerEntry = this.#isPerBatch ? records.length : 1;
    const entries: Uint8Array[] = [];
    for (let index = 0, start = 0; index < records.length; ) {
      let at = writeVarint(bytes, start, rowsPerEntry);
      for (let left = rowsPerEntry; left > 0; left--) at = writeRow(bytes, at, records[index++]!);
      entries.push(new Uint8Array(memory, start, at - start));
      start = at;
    }
    return entries;
  }
}

/** What a walk over the rows is for. */
interface RowConsumer {
  /** Returns whether to go on. */
  take(row: RowReader, offset: number): boolean;
  /** A guess at how many more rows it will take. */
  rowsWanted(payloadBytesPerRow: number): number;
}

/**
 * Walks one partition's rows. Most libraries must be told beforehand how many entries to fetch, so
 * it guesses that from the entries that it saw last, and fetches again if they were too few.
 */
export class EntryReader {
  readonly #table: Table;
  readonly #getsPerScan: number;
  readonly #storePath: string;
  #rowsPerEntry = 1;
  /** Until a row has been seen, this makes the guess a single entry. */
  #payloadBytesPerRow = Infinity;

  constructor(table: Table, getsPerScan: number, storePath: string) {
    this.#table = table;
    this.#getsPerScan = getsPerScan;
    this.#storePath = storePath;
  }

  /** The record at an offset that exists, by its key alone. Null leaves the case to `walk`. */
  get(offset: number): Awaitable<StoredRecord | null> {
    if (this.#rowsPerEntry > 1) return null;
    return after(this.#table.get(offset), (value) =>
      value?.[0] === 1 && row.parse(value, 1, value.length) ? row.toRecord(offset) : null,
    );
  }

  /** All the offsets from `offset` to before `endOffset` exist, and there is at least one. */
  walk(offset: number, endOffset: number, consumer: RowConsumer): Awaitable<void> {
    const walk = new Walk(offset, endOffset, consumer, this.#storePath);
    return repeat(() => after(this.#fetch(walk), () => this.#goesOn(walk)));
  }

  #fetch(walk: Walk): Awaitable<void> {
    const { offset, endOffset, consumer } = walk;
    const rows = Math.min(endOffset - offset, consumer.rowsWanted(this.#payloadBytesPerRow));
    const wanted = Math.min(MAX_ENTRIES_PER_SCAN, Math.ceil(rows / this.#rowsPerEntry));
    walk.fetchedFrom = offset;
    if (this.#rowsPerEntry > 1 || wanted > this.#getsPerScan) return this.#scan(walk, wanted);
    return after(this.#table.get(offset), (value) =>
      value === undefined ? this.#scan(walk, wanted) : void walk.visit(offset, value),
    );
  }

  #scan(walk: Walk, wanted: number): Awaitable<void> {
    return this.#table.scan(walk.offset, wanted, (key, value) => walk.visit(key, value));
  }

  #goesOn(walk: Walk): boolean {
    if (walk.offset === walk.fetchedFrom) throw walk.damage("is missing");
    this.#rowsPerEntry = walk.rowsInEntries / walk.entries;
    this.#payloadBytesPerRow = Math.max(1, walk.payloadBytes / (walk.offset - walk.firstOffset));
    return !walk.isDone;
  }
}

class Walk {
  readonly firstOffset: number;
  readonly endOffset: number;
  readonly consumer: RowConsumer;
  /** The next one to hand over. */
  offset: number;
  fetchedFrom = 0;
  isDone = false;
  entries = 0;
  rowsInEntries = 0;
  payloadBytes = 0;
  readonly #storePath: string;

  constructor(offset: number, endOffset: number, consumer: RowConsumer, storePath: string) {
    this.firstOffset = offset;
    this.endOffset = endOffset;
    this.consumer = consumer;
    this.offset = offset;
    this.#storePath = storePath;
  }

  /** `value` is one entry or several, and `key` is the last offset in the first of them. */
  visit(key: number, value: Uint8Array): boolean {
    const limit = value.length;
    let rowOffset = key - readVarint(value, 0) + 1;
    if (rowOffset > this.offset) throw this.damage("is missing");
    for (let at = 0; at < limit; ) {
      const rowCount = readVarint(value, at);
      at += varintBytes(rowCount);
      this.entries++;
      this.rowsInEntries += rowCount;
      for (let left = rowCount; left > 0; left--) {
        if (!row.parse(value, at, limit)) throw this.damage("is malformed");
        at = row.end;
        if (rowOffset++ < this.offset) continue;
        this.payloadBytes += row.payloadBytes;
        this.isDone = !this.consumer.take(row, this.offset++) || this.offset === this.endOffset;
        if (this.isDone) return false;
      }
    }
    return true;
  }

  damage(problem: string): EngineError {
    return corrupt(this.#storePath, 0, `the record at offset ${this.offset} ${problem}`);
  }
}

/** Keeps the longest run that fits, and at least one record. */
export class RunCollector implements RowConsumer {
  readonly records: StoredRecord[] = [];
  #roomBytes: number;

  constructor(maxBytes: number) {
    this.#roomBytes = Math.min(maxBytes, Number.MAX_SAFE_INTEGER);
  }

  take(row: RowReader, offset: number): boolean {
    this.#roomBytes -= row.payloadBytes;
    if (this.#roomBytes >= 0 || this.records.length === 0) this.records.push(row.toRecord(offset));
    return this.#roomBytes >= 0;
  }

  /** Those that fit, and the one that shows the run to be the longest. */
  rowsWanted(payloadBytesPerRow: number): number {
    return Math.floor(this.#roomBytes / payloadBytesPerRow) + 1;
  }
}

/** Fetching this many rows costs the libraries about as much as starting a scan. */
const FIRST_SEARCH_ROWS = 32;

/** Finds the first row at or after a time. */
export class TimeSearch implements RowConsumer {
  offset: number | null = null;
  readonly timestamp: number;
  #rowsSeen = 0;

  constructor(timestamp: number) {
    this.timestamp = timestamp;
  }

  take(row: RowReader, offset: number): boolean {
    this.#rowsSeen++;
    if (row.timestamp >= this.timestamp) this.offset = offset;
    return this.offset === null;
  }

  rowsWanted(payloadBytesPerRow: number): number {
    const affordable = Math.floor(DEFAULT_READ_BYTES / payloadBytesPerRow) + 1;
    return Math.min(affordable, Math.max(FIRST_SEARCH_ROWS, this.#rowsSeen));
  }
}
