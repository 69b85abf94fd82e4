// The part of the contract that is the same for every design. These two classes check each call and
// stop all writes after a failure, so their subclasses see only valid calls.

import type {
  Engine,
  EngineStatistics,
  NewRecord,
  Partition,
  PartitionName,
  ReadLimit,
  StoredRecord,
} from "../../contract.ts";
import {
  byName,
  checkBatch,
  checkLimit,
  checkOffset,
  checkOffsetsLeft,
  checkPartitionName,
  checkWholeNumber,
  nameText,
  readLimitOf,
  startOffsetOf,
} from "./arguments.ts";
import type { Store } from "./store.ts";

export abstract class BaseEngine<OwnPartition extends Partition> implements Engine {
  protected readonly store: Store;
  readonly #partitions = new Map<string, { name: PartitionName; partition: OwnPartition }>();

  constructor(store: Store) {
    this.store = store;
  }

  protected abstract createPartition(name: PartitionName, startOffset: number): OwnPartition;
  protected abstract syncAll(): void;
  /** Syncs, and records a clean stop. The store closes the files afterwards. */
  protected abstract shutDown(): void;
  protected abstract measure(): EngineStatistics;
  protected abstract checkStructure(): void;

  /** For designs that defer work. Returns whether more is due. */
  protected doDeferredWork(_budgetBytes: number): boolean {
    return false;
  }

  /** Makes a partition that was found on opening known by its name. */
  protected register(name: PartitionName, partition: OwnPartition): void {
    this.#partitions.set(nameText(name), { name, partition });
  }

  protected allPartitions(): OwnPartition[] {
    return Array.from(this.#partitions.values(), (entry) => entry.partition);
  }

  partition(topic: string, index: number, options?: { startOffset?: number }): OwnPartition {
    this.store.checkOpen();
    checkPartitionName(topic, index);
    const startOffset = startOffsetOf(options);
    const name = { topic, index };
    const known = this.#partitions.get(nameText(name));
    if (known !== undefined) return known.partition;
    const partition = this.store.change(() => this.createPartition(name, startOffset));
    this.register(name, partition);
    this.store.acknowledge();
    return partition;
  }

  sync(): void {
    this.store.change(() => this.syncAll());
    this.store.markSynced();
  }

  close(): void {
    if (!this.store.isClosed) this.store.close(() => this.shutDown());
  }

  partitions(): PartitionName[] {
    this.store.checkOpen();
    return Array.from(this.#partitions.values(), (entry) => ({ ...entry.name })).sort(byName);
  }

  maintain(budgetBytes: number): boolean {
    checkLimit("budgetBytes", budgetBytes, 1);
    return this.store.change(() => this.doDeferredWork(budgetBytes));
  }

  statistics(): EngineStatistics {
    this.store.checkOpen();
    return this.measure();
  }

  checkInvariants(): void {
    this.store.checkOpen();
    this.checkStructure();
  }
}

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
    checkOffsetsLeft(this.#endOffset, records.length);
    try {
      this.appendBatch(records, boundBytes);
    } catch (error) {
      throw this.store.fail(error);
    }
    return this.acknowledgeAppend(records.length);
  }

  /** Moves the end past records that have been stored, and returns their first offset. */
  protected acknowledgeAppend(recordCount: number): number {
    const firstOffset = this.#endOffset;
    this.#endOffset += recordCount;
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
