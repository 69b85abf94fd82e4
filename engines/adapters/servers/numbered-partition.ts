// A partition on a server that has no offsets of its own. Its one writer numbers the records.

import type { NewRecord, Partition, ReadLimit, StoredRecord } from "../../contract.ts";
import { EngineError, messageOf } from "../../errors.ts";
import { readLimitOf } from "../../shared/store/arguments.ts";
import type { ConnectRequest } from "./definition.ts";

/** One partition's records on the server. */
export interface RecordTable {
  /** All or none. Calls take effect in their order, and it is done with `records` when it returns. */
  insert(firstOffset: number, records: readonly NewRecord[]): Promise<unknown>;
  range(offset: number, count: number): Promise<StoredRecord[]>;
  offsetForTime(timestamp: number, startOffset: number): Promise<number | null>;
  deleteBefore(offset: number, startOffset: number): Promise<unknown>;
}

export class NumberedPartition implements Partition {
  startOffset: number;
  /** After the last record that was acknowledged. */
  endOffset: number;
  #nextOffset: number;
  readonly #table: RecordTable;
  readonly #size: RecordSize;

  constructor(table: RecordTable, size: RecordSize, startOffset: number, endOffset: number) {
    this.#table = table;
    this.#size = size;
    this.startOffset = startOffset;
    this.#nextOffset = this.endOffset = endOffset;
  }

  async append(records: readonly NewRecord[]): Promise<number> {
    const firstOffset = this.#nextOffset;
    const endOffset = (this.#nextOffset += records.length);
    await this.#table.insert(firstOffset, records);
    this.endOffset = Math.max(this.endOffset, endOffset);
    return firstOffset;
  }

  async read(offset: number, limit?: ReadLimit): Promise<StoredRecord[]> {
    const { maxRecords, maxBytes } = readLimitOf(limit);
    this.#checkInRange(offset, this.startOffset);
    const count = Math.min(maxRecords, this.endOffset - offset, this.#size.countIn(maxBytes));
    if (count === 0) return [];
    const records = await this.#table.range(offset, count);
    this.#size.learnFrom(records);
    let roomBytes = maxBytes;
    return records.filter((record, at) => (roomBytes -= bytesOf(record)) >= 0 || at === 0);
  }

  offsetForTime(timestamp: number): Promise<number | null> {
    return this.#table.offsetForTime(timestamp, this.startOffset);
  }

  async deleteBefore(offset: number): Promise<void> {
    this.#checkInRange(offset, 0);
    if (offset <= this.startOffset) return;
    await this.#table.deleteBefore(offset, this.startOffset);
    this.startOffset = Math.max(this.startOffset, offset);
  }

  #checkInRange(offset: number, lowest: number): void {
    if (offset >= lowest && offset <= this.endOffset) return;
    const range = `${this.startOffset} to ${this.endOffset}`;
    throw new EngineError("OFFSET_OUT_OF_RANGE", `offset ${offset} is outside ${range}`);
  }
}

/** These servers limit a read by records and not by bytes, so a reader guesses from what it saw last. */
export class RecordSize {
  #meanBytes: number;

  constructor({ largestBatch }: ConnectRequest) {
    this.#meanBytes = largestBatch.bytes / largestBatch.records;
  }

  /** At least one. */
  countIn(bytes: number): number {
    return Math.max(1, Math.floor(bytes / Math.max(1, this.#meanBytes)));
  }

  learnFrom(records: readonly StoredRecord[]): void {
    if (records.length === 0) return;
    const bytes = records.reduce((total, record) => total + bytesOf(record), 0);
    this.#meanBytes = bytes / records.length;
  }
}

function bytesOf({ key, value, headers }: StoredRecord): number {
  let bytes = (key?.length ?? 0) + (value?.length ?? 0);
  for (const header of headers)
    bytes += Buffer.byteLength(header.key) + (header.value?.length ?? 0);
  return bytes;
}

/** Clients take a `Buffer` for bytes, and would write any other view as text. */
export function asBuffer(bytes: Uint8Array): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}

/** Names the system in whatever its client throws. */
export function serverFailure(system: string, cause: unknown): EngineError {
  // A host with several addresses fails with one error for each, and no message.
  const first: unknown = cause instanceof AggregateError ? cause.errors[0] : cause;
  return new EngineError("IO", `${system}: ${messageOf(first)}`, { cause });
}
