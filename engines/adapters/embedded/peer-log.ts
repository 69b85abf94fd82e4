// The message log that all peers share. database.ts says what it needs of a library.

import { after } from "../../shared/awaitable.ts";
import type { Awaitable, Engine, EngineStatistics, PartitionName } from "../../contract.ts";
import { CATALOG, type CatalogEntry } from "../../shared/ordered/log-layout.ts";
import { IncomingBatches } from "../../shared/records/stored-batches.ts";
import {
  byName,
  checkLimit,
  checkPartitionName,
  nameText,
  startOffsetOf,
} from "../../shared/store/arguments.ts";
import { RowWriter } from "./entries.ts";
import { listCatalog, type PeerContext, PeerPartition, putInCatalog } from "./peer-partition.ts";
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
    const [rows, incoming] = [new RowWriter(), new IncomingBatches()];
    const log = new PeerLog({ peer, catalog, granularity, rows, incoming });
    for (const entry of await listCatalog(catalog)) {
      log.#register(entry, await PeerPartition.open(log.#context, entry));
    }
    peer.progress.check();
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
    // Its tables come first, so that opening the store never has to make one on a full disk.
    return this.#peer.change(() =>
      after(PeerPartition.open(this.#context, entry), (partition) => {
        const written = database.write(() => putInCatalog(this.#context.catalog, entry));
        return after(written, () => {
          store.acknowledge();
          this.#register(entry, partition);
          return partition;
        });
      }),
    );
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

  #register({ id, name }: CatalogEntry, partition: PeerPartition): void {
    this.#nextId = id + 1;
    this.#partitions.set(nameText(name), { name, partition });
    for (const steps of [1, partition.startOffset, partition.endOffset]) {
      this.#peer.progress.advance(steps);
    }
  }
}
