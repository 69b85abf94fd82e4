// The adapter that makes a message log of any ordered store. log-layout.ts has the layout.

import type { EngineStatistics, PartitionName } from "../../contract.ts";
import { IncomingBatches } from "../records/stored-batches.ts";
import { BaseEngine } from "../store/base-engine.ts";
import type { Store } from "../store/store.ts";
import { type CatalogEntry, putCatalogEntry, readCatalog } from "./log-layout.ts";
import {
  OrderedBatchPartition,
  type OrderedLogContext,
  OrderedPartition,
} from "./ordered-partition.ts";
import { type OrderedStore, WriteBatch } from "./ordered-store.ts";

interface OrderedLogOptions extends Pick<OrderedLogContext, "granularity" | "rangeDeletes"> {
  verifyChecksums: boolean;
}

export class OrderedLog extends BaseEngine<OrderedPartition> {
  /** By the id in their keys. */
  readonly names = new Map<number, PartitionName>();
  readonly tree: OrderedStore;
  readonly #context: OrderedLogContext;
  #nextId = 0;

  constructor(store: Store, tree: OrderedStore, options: OrderedLogOptions) {
    super(store);
    const { granularity, rangeDeletes, verifyChecksums } = options;
    this.tree = tree;
    const [batch, incoming] = [new WriteBatch(), new IncomingBatches()];
    this.#context = { store, tree, batch, incoming, granularity, rangeDeletes };
    const ends = [];
    for (const entry of readCatalog(tree, store.folder.path)) {
      const partition = this.#openPartition(entry);
      this.register(entry.name, partition);
      ends.push({ ...entry.name, endOffset: partition.endOffset });
      this.names.set(entry.id, entry.name);
      this.#nextId = entry.id + 1;
    }
    // The partitions share one log, and bytes that were cut from it may be any one's.
    store.reportKept(ends);
    if (!verifyChecksums) tree.skipChecksums();
  }

  protected createPartition(name: PartitionName, startOffset: number): OrderedPartition {
    const entry = { id: this.#nextId++, name, startOffset };
    const batch = this.#context.batch;
    batch.clear();
    putCatalogEntry(batch, entry);
    this.tree.write(batch);
    this.names.set(entry.id, name);
    return this.#openPartition(entry);
  }

  protected syncAll(): void {
    this.tree.sync();
  }

  protected shutDown(): void {
    this.tree.shutDown();
  }

  protected override doDeferredWork(budgetBytes: number): boolean {
    return this.tree.maintain(budgetBytes);
  }

  protected measure(): EngineStatistics {
    const { indexBytes, memoryBytes, details } = this.tree.statistics();
    let timeIndexBytes = 0;
    for (const partition of this.allPartitions()) timeIndexBytes += partition.times.sizeBytes();
    return {
      indexBytes: indexBytes + timeIndexBytes,
      memoryBytes,
      details: { ...details, timeIndexBytes },
    };
  }

  protected checkStructure(): void {
    this.tree.checkInvariants();
    for (const partition of this.allPartitions()) partition.checkRows();
  }

  #openPartition(entry: CatalogEntry): OrderedPartition {
    const isPerBatch = this.#context.granularity === "batch";
    return new (isPerBatch ? OrderedBatchPartition : OrderedPartition)(this.#context, entry);
  }
}
