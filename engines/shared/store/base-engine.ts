import type { Engine, EngineStatistics, Partition, PartitionName } from "../../contract.ts";
import { checkLimit, checkPartitionName, startOffsetOf } from "./arguments.ts";
import { byName, nameText } from "./partition-name.ts";
import type { Store } from "./store.ts";

/** The part of the contract that is the same for every design. Subclasses see only valid calls. */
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
    const partition = this.#write(() => this.createPartition(name, startOffset));
    this.register(name, partition);
    this.store.acknowledge();
    return partition;
  }

  sync(): void {
    this.#write(() => this.syncAll());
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
    return this.#write(() => this.doDeferredWork(budgetBytes));
  }

  statistics(): EngineStatistics {
    this.store.checkOpen();
    return this.measure();
  }

  checkInvariants(): void {
    this.store.checkOpen();
    this.checkStructure();
  }

  #write<Result>(change: () => Result): Result {
    this.store.checkWritable();
    try {
      return change();
    } catch (error) {
      throw this.store.fail(error);
    }
  }
}
