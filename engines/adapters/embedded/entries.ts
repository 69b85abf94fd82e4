// The entries of a table of records, which are those of our own trees: shared/ordered/entry.ts.

import type { Awaitable, NewRecord, StoredRecord } from "../../contract.ts";
import { corrupt, type EngineError } from "../../errors.ts";
import { after, repeat } from "../../shared/awaitable.ts";
import { EntryParser, isBatch, MALFORMED, recordCountOf } from "../../shared/ordered/entry.ts";
import { ensureRoom } from "../../shared/records/bytes.ts";
import { varintBytes } from "../../shared/records/integers.ts";
import { RowReader, writeRow } from "../../shared/records/row.ts";
import type { BatchReader, FetchedBatches } from "../../shared/records/stored-batches.ts";
import { DEFAULT_READ_BYTES } from "../../shared/store/arguments.ts";
import type { Database, Table } from "./database.ts";

/** Enough to hide the cost of starting a scan, and a bound on what a wrong guess can fetch. */
const MAX_ENTRIES_PER_SCAN = 2048;

const row = new RowReader();
const [checkingParser, trustingParser] = [new EntryParser(true), new EntryParser(false)];

/** Makes an entry of each record. */
export class RowWriter {
  /** Of the last records. */
  maxTimestamp = 0;
  #bytes: Buffer = Buffer.allocUnsafeSlow(4096);

  /** The entries last until the next call. */
  encode(records: readonly NewRecord[], boundBytes: number): Uint8Array[] {
    const bytes = (this.#bytes = ensureRoom(this.#bytes, boundBytes));
    const memory = bytes.buffer;
    const entries: Uint8Array[] = [];
    let maxTimestamp = 0;
    for (let index = 0, start = 0; index < records.length; index++) {
      const record = records[index]!;
      bytes[start] = 1;
      const end = writeRow(bytes, start + 1, record);
      entries.push(new Uint8Array(memory, start, end - start));
      if (record.timestamp > maxTimestamp) maxTimestamp = record.timestamp;
      start = end;
    }
    this.maxTimestamp = maxTimestamp;
    return entries;
  }
}

/** What a walk over the rows is for. */
interface RowConsumer {
  /** Returns whether to go on. */
  take(row: RowReader | BatchReader, offset: number): boolean;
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
  readonly #parser: EntryParser;
  readonly #storePath: string;
  #rowsPerEntry = 1;
  /** Until a row has been seen, this makes the guess a single entry. */
  #payloadBytesPerRow = Infinity;
  /** The same for `fetch`. */
  #bytesPerEntry = Infinity;

  constructor(table: Table, database: Database, storePath: string) {
    this.#table = table;
    this.#getsPerScan = database.getsPerScan;
    this.#parser = database.checksReads ? trustingParser : checkingParser;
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
    const walk = new Walk(offset, endOffset, consumer, this.#parser, this.#storePath);
    return repeat(() => after(this.#load(walk), () => this.#goesOn(walk)));
  }

  /** Adds entries to a fetch until it wants no more. */
  fetch(fetched: FetchedBatches): Awaitable<void> {
    return repeat(() => {
      const { nextOffset, roomBytes } = fetched;
      const fitting = Math.floor(roomBytes / this.#bytesPerEntry);
      const wanted = Math.max(1, Math.min(MAX_ENTRIES_PER_SCAN, fitting));
      const scan = this.#table.scan(nextOffset, wanted, (key, value) =>
        this.#gather(key, value, fetched),
      );
      return after(scan, () => {
        if (fetched.roomBytes === roomBytes)
          throw damage(this.#storePath, nextOffset, "is missing");
        return fetched.wantsMore;
      });
    });
  }

  /** `value` is one entry or several, and `key` is the last offset in the first of them. */
  #gather(key: number, value: Uint8Array, fetched: FetchedBatches): boolean {
    let firstOffset = key - recordCountOf(value, 0) + 1;
    if (firstOffset > fetched.nextOffset) {
      throw damage(this.#storePath, fetched.nextOffset, "is missing");
    }
    for (let start = 0; start < value.length && fetched.wantsMore; ) {
      const end = this.#parser.fetch(value, start, value.length, firstOffset, fetched);
      if (end === MALFORMED) throw damage(this.#storePath, fetched.nextOffset, BAD_BATCH);
      this.#bytesPerEntry = end - start;
      firstOffset = fetched.nextOffset;
      start = end;
    }
    return fetched.wantsMore;
  }

  #load(walk: Walk): Awaitable<void> {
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
  readonly #parser: EntryParser;
  readonly #storePath: string;

  constructor(
    offset: number,
    endOffset: number,
    consumer: RowConsumer,
    parser: EntryParser,
    storePath: string,
  ) {
    this.#parser = parser;
    this.firstOffset = offset;
    this.endOffset = endOffset;
    this.consumer = consumer;
    this.offset = offset;
    this.#storePath = storePath;
  }

  /** `value` is one entry or several, and `key` is the last offset in the first of them. */
  visit(key: number, value: Uint8Array): boolean {
    const limit = value.length;
    let firstOffset = key - recordCountOf(value, 0) + 1;
    if (firstOffset > this.offset) throw this.damage("is missing");
    for (let at = 0; at < limit && !this.isDone; ) {
      const count = recordCountOf(value, at);
      this.entries++;
      this.rowsInEntries += count;
      at = isBatch(value, at)
        ? this.#visitBatch(value, at, firstOffset, count)
        : this.#visitRows(value, at + varintBytes(count), firstOffset, count);
      firstOffset += count;
    }
    return !this.isDone;
  }

  damage(problem: string): EngineError {
    return damage(this.#storePath, this.offset, problem);
  }

  /** This and the next return where the entry ends, unless the walk is done. */
  #visitRows(value: Uint8Array, start: number, firstOffset: number, count: number): number {
    const limit = value.length;
    let at = start;
    for (let index = 0; index < count && !this.isDone; index++, at = row.end) {
      if (!row.parse(value, at, limit)) throw this.damage("is malformed");
      if (firstOffset + index >= this.offset) this.#hand(row);
    }
    return at;
  }

  #visitBatch(value: Uint8Array, start: number, firstOffset: number, count: number): number {
    const end = this.#parser.openBatch(value, start, value.length, firstOffset);
    if (end === MALFORMED) throw this.damage(BAD_BATCH);
    const { batch } = this.#parser;
    batch.seek(this.offset);
    while (this.offset < firstOffset + count && !this.isDone) {
      if (!batch.next()) throw this.damage("is malformed");
      this.#hand(batch);
    }
    return end;
  }

  #hand(record: RowReader | BatchReader): void {
    this.payloadBytes += record.payloadBytes;
    this.isDone = !this.consumer.take(record, this.offset++) || this.offset === this.endOffset;
  }
}

const BAD_BATCH = "is in an entry that is malformed, or does not match its checksum";

function damage(storePath: string, offset: number, problem: string): EngineError {
  return corrupt(storePath, 0, `the record at offset ${offset} ${problem}`);
}

/** Keeps the longest run that fits, and at least one record. */
export class RunCollector implements RowConsumer {
  readonly records: StoredRecord[] = [];
  #roomBytes: number;

  constructor(maxBytes: number) {
    this.#roomBytes = Math.min(maxBytes, Number.MAX_SAFE_INTEGER);
  }

  take(row: RowReader | BatchReader, offset: number): boolean {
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

  take(row: RowReader | BatchReader, offset: number): boolean {
    this.#rowsSeen++;
    if (row.timestamp >= this.timestamp) this.offset = offset;
    return this.offset === null;
  }

  rowsWanted(payloadBytesPerRow: number): number {
    const affordable = Math.floor(DEFAULT_READ_BYTES / payloadBytesPerRow) + 1;
    return Math.min(affordable, Math.max(FIRST_SEARCH_ROWS, this.#rowsSeen));
  }
}
