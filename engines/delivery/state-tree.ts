// Where delivery is remembered: a B+tree of its own, beside the engine that holds the records.
// Every key is: space (1 byte) | subscription id (4) | number (7)
//
//   space      number   value
//   NAMES      0        group, topic and partition index, as a JSON array
//   MARKS      0        an offset (7): offsets.ts and queue.ts say which
//   MESSAGES   offset   the queue's state of that message (varint)
//   SESSION    0        how often the store has been opened (7)

import { BTree } from "../btree/btree.ts";
import type { EngineEvent, PartitionName } from "../contract.ts";
import type { Disk } from "../disk/disk.ts";
import { ID_AT, KeyRun } from "../shared/ordered/log-layout.ts";
import { WriteBatch } from "../shared/ordered/ordered-store.ts";
import { readUint32, readUint56, UINT56_BYTES, writeUint56 } from "../shared/records/integers.ts";
import { Store } from "../shared/store/store.ts";

const NAMES = 0;
export const MARKS = 1;
export const MESSAGES = 2;
const SESSION = 3;

const PAGE_BYTES = 4096;

export interface StateOptions {
  kind: "offsets" | "queue";
  dir: string;
  disk: Disk;
  cacheBytes: number;
  checkpointBytes: number;
  onEvent?: (event: EngineEvent) => void;
}

export interface SubscriptionName extends PartitionName {
  id: number;
  group: string;
}

export class StateTree {
  readonly tree: BTree;
  /** The changes that the next `commit` makes, all or none. */
  readonly batch = new WriteBatch();
  /** From 1. */
  readonly session: number;
  readonly #store: Store;

  constructor({ kind, dir, disk, cacheBytes, checkpointBytes, onEvent = () => {} }: StateOptions) {
    this.#store = new Store(disk, dir, { name: `${kind}-state`, formatVersion: 1 }, onEvent);
    try {
      const sizes = { cacheBytes, checkpointBytes, pageBytes: PAGE_BYTES };
      this.tree = new BTree(this.#store, { ...sizes, splits: "adaptive" });
      const key = new KeyRun(SESSION, 0).at(0);
      this.session = this.getNumber(key) + 1;
      // It goes out with the first change, so a session that only reads writes nothing.
      this.putNumber(key, this.session);
    } catch (error) {
      this.#store.abandon();
      throw error;
    }
  }

  /** In order of their ids. */
  names(): SubscriptionName[] {
    const names: SubscriptionName[] = [];
    const cursor = this.tree.cursor(Uint8Array.of(NAMES), Uint8Array.of(NAMES + 1));
    while (cursor.next()) {
      const { key, keyStart, value, valueStart, valueLength } = cursor;
      const text = Buffer.from(value.subarray(valueStart, valueStart + valueLength)).toString();
      const [group, topic, index] = JSON.parse(text) as [string, string, number];
      names.push({ id: readUint32(key, keyStart + ID_AT), group, topic, index });
    }
    return names;
  }

  putName({ id, group, topic, index }: SubscriptionName): void {
    this.batch.put(new KeyRun(NAMES, id).at(0), Buffer.from(JSON.stringify([group, topic, index])));
  }

  /** 0 if there is none. */
  getNumber(key: Uint8Array): number {
    const entry = this.tree.get(key);
    return entry === null ? 0 : readUint56(entry.value, entry.valueStart);
  }

  putNumber(key: Uint8Array, number: number): void {
    const at = this.batch.reservePut(key, UINT56_BYTES);
    writeUint56(this.batch.bytes, at, number);
  }

  commit(): void {
    this.#store.change(() => this.tree.write(this.batch));
    this.batch.clear();
    this.#store.acknowledge();
  }

  sync(): void {
    this.#store.change(() => this.tree.sync());
    this.#store.markSynced();
  }

  maintain(budgetBytes: number): boolean {
    return this.#store.change(() => this.tree.maintain(budgetBytes));
  }

  close(): void {
    if (!this.#store.isClosed) this.#store.close(() => this.tree.shutDown());
  }
}
