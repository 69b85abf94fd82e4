import type { StoredRecord } from "../../contract.ts";
import type { RowReader } from "../../shared/records/row.ts";
import { DEFAULT_READ_BYTES } from "../../shared/store/arguments.ts";
import type { RowConsumer } from "./entries.ts";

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
