// An engine with subscriptions. The engine holds the records and a tree holds who has had which,
// in the log's way (offsets.ts) or the queue's (queue.ts). All else is the same for both.
//
// Left out: a network, timeouts, priorities, selectors, dead letters and transactions.

import { after } from "../shared/awaitable.ts";
import type { Awaitable, Engine, EngineStatistics, Partition } from "../contract.ts";
import { invalid } from "../errors.ts";
import { nameText } from "../shared/store/arguments.ts";
import { offsetsFeed } from "./offsets.ts";
import { Queue } from "./queue.ts";
import { type StateOptions, StateTree, type SubscriptionName } from "./state-tree.ts";
import type { Feed, Subscription } from "./subscription.ts";

interface OpenPartition {
  handle: Partition;
  feed: Feed;
  /** By group. */
  subscriptions: Map<string, Subscription>;
}

export class Broker implements Engine {
  /** Syncing it alone makes appends safe: what they add to the state can be made again. */
  readonly records: Engine;
  readonly #kind: StateOptions["kind"];
  readonly #state: StateTree;
  /** Both by partition. */
  readonly #stored = new Map<string, SubscriptionName[]>();
  readonly #open = new Map<string, OpenPartition>();
  #nextId = 0;

  static async open(options: StateOptions, openRecords: () => Awaitable<Engine>): Promise<Broker> {
    const state = new StateTree(options);
    try {
      const names = state.names();
      return new Broker(options.kind, state, names, await openRecords());
    } catch (error) {
      state.close();
      throw error;
    }
  }

  private constructor(
    kind: StateOptions["kind"],
    state: StateTree,
    names: SubscriptionName[],
    records: Engine,
  ) {
    this.records = records;
    this.#kind = kind;
    this.#state = state;
    for (const name of names) {
      const key = nameText(name);
      if (!this.#stored.has(key)) this.#stored.set(key, []);
      this.#stored.get(key)!.push(name);
      this.#nextId = name.id + 1;
    }
  }

  async partition(topic: string, index: number): Promise<Partition> {
    const key = nameText({ topic, index });
    if (!this.#open.has(key)) {
      const partition = await this.records.partition(topic, index);
      const feed =
        this.#kind === "queue"
          ? new Queue(this.#state, partition)
          : offsetsFeed(this.#state, partition);
      const stored = this.#stored.get(key) ?? [];
      const subscriptions = new Map(stored.map(({ group, id }) => [group, feed.recover(id)]));
      this.#open.set(key, { handle: feeding(partition, feed), feed, subscriptions });
    }
    return this.#open.get(key)!.handle;
  }

  /** With no offset, a group goes on where it stopped, or begins at the start. The partition must be open. */
  subscribe(group: string, topic: string, index: number, from: number | null = null): Subscription {
    const open = this.#open.get(nameText({ topic, index }));
    if (open === undefined) throw invalid(`open ${topic}-${index} before subscribing to it`);
    if (!open.subscriptions.has(group)) {
      const id = this.#nextId++;
      this.#state.putName({ id, group, topic, index });
      open.subscriptions.set(group, open.feed.create(id, from ?? 0));
    } else if (from !== null) {
      open.subscriptions.get(group)!.seek(from);
    }
    return open.subscriptions.get(group)!;
  }

  syncAcknowledgements(): void {
    this.#state.sync();
  }

  /** Gives back the space of deleted messages now, and not at the next sweep. */
  async reclaim(): Promise<void> {
    for (const { feed } of this.#open.values()) await feed.reclaim();
  }

  sync(): Awaitable<void> {
    return after(this.records.sync(), () => this.#state.sync());
  }

  maintain(budgetBytes: number): Awaitable<boolean> {
    return this.#state.maintain(budgetBytes) || (this.records.maintain?.(budgetBytes) ?? false);
  }

  async statistics(): Promise<EngineStatistics> {
    const own = await this.records.statistics?.();
    const { memoryBytes = 0 } = this.#state.tree.statistics();
    // NaN stands for a figure that the engine does not give, and is never shown.
    return {
      indexBytes: own?.indexBytes ?? Number.NaN,
      memoryBytes: (own?.memoryBytes ?? Number.NaN) + memoryBytes,
      details: { ...own?.details, deliveryMemoryBytes: memoryBytes },
    };
  }

  async close(): Promise<void> {
    try {
      await this.records.close();
    } finally {
      this.#state.close();
    }
  }
}

/** The same partition, telling its subscriptions of every append. */
function feeding(partition: Partition, feed: Feed): Partition {
  const tell = (firstOffset: number) => {
    feed.noteAppend();
    return firstOffset;
  };
  return {
    get startOffset() {
      return partition.startOffset;
    },
    get endOffset() {
      return partition.endOffset;
    },
    append: (records) => after(partition.append(records), tell),
    read: (offset, limit) => partition.read(offset, limit),
    offsetForTime: (timestamp) => partition.offsetForTime(timestamp),
    deleteBefore: (offset) => partition.deleteBefore(offset),
  };
}
