import type { NewRecord, Partition, ReadLimit, StoredRecord } from "../../contract.ts";
import {
  checkBatch,
  checkOffset,
  checkOffsetsLeft,
  checkWholeNumber,
  readLimitOf,
} from "./arguments.ts";
import type { Store } from "./store.ts";

/** The part of the contract that is the same for every design. Subclasses see only valid calls. */
export abstract class BasePartition implements Partition {
  protected readonly store: Store;
  #startOffset: number;
  #endOffset: number;

  constructor(store: Store, startOffset: number, endOffset: number) {
    this.store = store;
    this.#startOffset = startOffset;
    this.#endOffset = endOffset;
  }

  /** Stores a batch at `endOffset`, which moves afterwards. Encoded, it fits in `boundBytes`. */
  protected abstract appendBatch(records: readonly NewRecord[], boundBytes: number): void;
  /** The `maxRecords` records from `offset` all exist, and `maxRecords` is at least 1. */
  protected abstract readRun(offset: number, maxRecords: number, maxBytes: number): StoredRecord[];
  /** The partition is not empty. */
  protected abstract findTime(timestamp: number): number | null;
  /** `offset` is above `startOffset`, which moves afterwards, and at most `endOffset`. */
  protected abstract dropBefore(offset: number): void;

  get startOffset(): number {
    return this.#startOffset;
  }

  get endOffset(): number {
    return this.#endOffset;
  }

  append(records: readonly NewRecord[]): number {
    this.store.checkWritable();
    const boundBytes = checkBatch(records);
    const firstOffset = this.#endOffset;
    checkOffsetsLeft(firstOffset, records.length);
    try {
      this.appendBatch(records, boundBytes);
    } catch (error) {
      throw this.store.fail(error);
    }
    this.#endOffset += records.length;
    this.store.acknowledge();
    return firstOffset;
  }

  read(offset: number, limit?: ReadLimit): StoredRecord[] {
    this.store.checkOpen();
    const { maxRecords, maxBytes } = readLimitOf(limit);
    checkOffset(offset, this.#startOffset, this);
    if (offset === this.#endOffset) return [];
    return this.readRun(offset, Math.min(maxRecords, this.#endOffset - offset), maxBytes);
  }

  offsetForTime(timestamp: number): number | null {
    this.store.checkOpen();
    checkWholeNumber("a timestamp", timestamp);
    return this.#startOffset === this.#endOffset ? null : this.findTime(timestamp);
  }

  deleteBefore(offset: number): void {
    this.store.checkWritable();
    checkOffset(offset, -Infinity, this);
    if (offset <= this.#startOffset) return;
    try {
      this.dropBefore(offset);
    } catch (error) {
      throw this.store.fail(error);
    } finally {
      // After a failure some of the records may be gone, so reads must not look for them.
      this.#startOffset = offset;
    }
    this.store.acknowledge();
  }
}
