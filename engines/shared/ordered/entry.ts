// The value under a key of records, in our two trees and in the peers. It is one of:
//
//   a batch in Kafka's format     with `granularity=batch`
//   row count (varint) | rows     one row with `granularity=record`; format 1 also stored batches so
//
// A batch begins with the top byte of its base offset, which is 0, and a row count never is.

import type { StoredRecord } from "../../contract.ts";
import { readUint32, readVarint, varintBytes } from "../records/integers.ts";
import { RECORD_COUNT_AT } from "../records/kafka-batch.ts";
import { RowReader } from "../records/row.ts";
import { BatchReader, type FetchedBatches } from "../records/stored-batches.ts";

export function isBatch(value: Uint8Array, start: number): boolean {
  return value[start] === 0;
}

export function recordCountOf(value: Uint8Array, start: number): number {
  if (isBatch(value, start)) return readUint32(value, start + RECORD_COUNT_AT);
  return readVarint(value, start);
}

/** Takes whole entries of either kind. Its methods return where the entry ends, or `MALFORMED`. */
export class EntryParser {
  readonly batch = new BatchReader();
  readonly #row = new RowReader();
  readonly #checksBatches: boolean;

  /** `checksBatches` is for a store that has not checked the bytes against a checksum of its own. */
  constructor(checksBatches: boolean) {
    this.#checksBatches = checksBatches;
  }

  /** Opens `batch`. */
  openBatch(value: Uint8Array, start: number, limit: number, firstOffset: number): number {
    const { batch } = this;
    if (!batch.open(value, start, limit, firstOffset)) return MALFORMED;
    if (this.#checksBatches && !batch.matchesChecksum()) return MALFORMED;
    return start + batch.header.sizeBytes;
  }

  /** Adds the entry to a fetch. */
  fetch(
    value: Uint8Array,
    start: number,
    limit: number,
    firstOffset: number,
    fetched: FetchedBatches,
  ): number {
    if (isBatch(value, start)) {
      const end = this.openBatch(value, start, limit, firstOffset);
      if (end !== MALFORMED) fetched.addBatch(this.batch);
      return end;
    }
    const records: StoredRecord[] = [];
    const end = this.visit(value, start, limit, firstOffset, (row, offset) => {
      records.push(row.toRecord(offset));
    });
    if (end !== MALFORMED) fetched.addRecords(records);
    return end;
  }

  /** Parses every record. */
  visit(
    value: Uint8Array,
    start: number,
    limit: number,
    firstOffset: number,
    visitor?: (record: RowReader | BatchReader, offset: number) => void,
  ): number {
    const count = recordCountOf(value, start);
    if (isBatch(value, start)) {
      const end = this.openBatch(value, start, limit, firstOffset);
      if (end === MALFORMED) return end;
      this.batch.seek(firstOffset);
      for (let index = 0; index < count; index++) {
        if (!this.batch.next()) return MALFORMED;
        visitor?.(this.batch, firstOffset + index);
      }
      return end;
    }
    let at = start + varintBytes(count);
    for (let index = 0; index < count; index++, at = this.#row.end) {
      if (!this.#row.parse(value, at, limit)) return MALFORMED;
      visitor?.(this.#row, firstOffset + index);
    }
    return at;
  }
}

export const MALFORMED = -1;
