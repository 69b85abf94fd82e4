// The message log that all peers share. database.ts says what it needs of a library.

import { after } from "../awaitable.ts";
import type { Awaitable, Engine, EngineStatistics, PartitionName } from "../contract.ts";
import type { CatalogEntry } from "../ordered/catalog.ts";
import { CATALOG } from "../ordered/log-keys.ts";
import { checkLimit, checkPartitionName, startOffsetOf } from "../store/arguments.ts";
import { byName, nameText } from "../store/partition-name.ts";
import { EntryWriter } from "./entries.ts";
import { listCatalog, putInCatalog } from "./peer-catalog.ts";
import { type PeerContext, PeerPartition } from "./peer-partition.ts";
import type { PeerStore } from "./peer-store.ts";

/** Turns `maintain`'s budget into a wait, at about the pace of a compaction. */
const BACKGROUND_BYTES_PER_MS = 2 ** 20;
const MAX_WAIT_MS = 1;

/** A timer cannot wait for less than a millisecond, and `Atomics.wait` can. */
const neverSignalled = new Int32Array(new SharedArrayBuffer(4));

export class PeerLog implements Engine {
  readonly #peer: PeerStore;
  readonly #context: PeerContext;
  readonly #partitions = new Map<string, { name: PartitionName; partition: PeerPartition }>();
  #nextId = 0;

  static async open(peer: PeerStore, granularity: "record" | "batch"): Promise<PeerLog> {
    const catalog = peer.database.table(CATALOG, 0);
    const log = new PeerLog({ peer, catalog, writer: new EntryWriter(granularity) });
    for (const entry of await listCatalog(catalog)) await log.#register(entry);
    return log;
  }

  private constructor(context: PeerContext) {
    this.#peer = context.peer;
    this.#context = context;
  }

  partition(
    topic: string,
    index: number,
    options?: { startOffset?: number },
  ): Awaitable<PeerPartition> {
    const { store, database } = this.#peer;
    store.checkOpen();
    checkPartitionName(topic, index);
    const entry = {
      id: this.#nextId,
      name: { topic, index },
      startOffset: startOffsetOf(options),
    };
    const known = this.#partitions.get(nameText(entry.name));
    if (known !== undefined) return known.partition;
    return this.#peer.change(() => {
      const written = database.write(() => putInCatalog(this.#context.catalog, entry));
      return after(written, () => {
        store.acknowledge();
        return this.#register(entry);
      });
    });
  }

  sync(): Awaitable<void> {
    return this.#peer.sync();
  }

  close(): Promise<void> {
    return this.#peer.close();
  }

  partitions(): PartitionName[] {
    this.#peer.store.checkOpen();
    return Array.from(this.#partitions.values(), ({ name }) => ({ ...name })).sort(byName);
  }

  /** The library's threads do the work, so all that is left is to wait for them. */
  maintain(budgetBytes: number): Awaitable<boolean> {
    checkLimit("budgetBytes", budgetBytes, 1);
    const waitMs = Math.min(MAX_WAIT_MS, budgetBytes / BACKGROUND_BYTES_PER_MS);
    return this.#peer.change(() =>
      after(this.#peer.database.isBusy?.() ?? false, (isBusy) => {
        if (isBusy) Atomics.wait(neverSignalled, 0, 0, waitMs);
        return isBusy;
      }),
    );
  }

  statistics(): Awaitable<EngineStatistics> {
    this.#peer.store.checkOpen();
    return this.#peer.read(async () => {
      const own = await this.#peer.database.statistics();
      let timeIndexBytes = 0;
      for (const { partition } of this.#partitions.values()) {
        timeIndexBytes += await partition.times.sizeBytes();
      }
      const details = { ...own.details, timeIndexBytes };
      return { ...own, indexBytes: own.indexBytes + timeIndexBytes, details };
    });
  }

  #register(entry: CatalogEntry): Awaitable<PeerPartition> {
    this.#nextId = entry.id + 1;
    return after(PeerPartition.open(this.#context, entry), (partition) => {
      this.#partitions.set(nameText(entry.name), { name: entry.name, partition });
      return partition;
    });
  }
}
