import type { Consume } from "../../workloads/workload.ts";
import type { TrackedLog, TrackedPartition } from "./tracked-log.ts";

/**
 * Behind more unread batches than this, neighbours share the due time of the last of them. A backlog
 * then takes memory by its logarithm, and its latencies are still right to three digits.
 */
const EXACT_BATCHES = 4096;

/** One batch, or several that follow each other. */
interface UnreadBatches {
  batches: number;
  records: number;
  /** Of the last. */
  endOffset: number;
  dueAt: number;
}

/** One member of a group. It fetches from those of its partitions that have something to read. */
export class Consumer {
  readonly ready: Subscription[] = [];
}

/** One group's place in one partition. */
export class Subscription {
  readonly group: ConsumerGroup;
  readonly consumer: Consumer;
  readonly partition: TrackedPartition;
  /** Whether it is among its consumer's ready ones. */
  isReady = false;
  /** A time to look up before reading on. */
  seekTimestamp: number | null = null;
  /** The batches of this phase that it has not read through, oldest first, from `#firstUnread`. */
  #unread: UnreadBatches[] = [];
  #firstUnread = 0;
  #unreadBatches = 0;

  constructor(group: ConsumerGroup, consumer: Consumer, partition: TrackedPartition) {
    this.group = group;
    this.consumer = consumer;
    this.partition = partition;
  }

  get position(): number {
    return this.group.positions[this.partition.number]!;
  }

  moveTo(offset: number): void {
    this.group.lag -= offset - this.position;
    this.group.positions[this.partition.number] = offset;
  }

  expectBatch(records: number, dueAt: number): void {
    const { endOffset } = this.partition;
    const last = this.#unread.at(-1);
    this.#unreadBatches++;
    if (last === undefined || last.batches * EXACT_BATCHES >= this.#unreadBatches) {
      this.#unread.push({ batches: 1, records, endOffset, dueAt });
      return;
    }
    last.batches++;
    last.records += records;
    last.endOffset = endOffset;
    last.dueAt = dueAt;
  }

  /** Takes the oldest of the expected batches, if they end at or before an offset. */
  takeBatchesBefore(offset: number): UnreadBatches | null {
    const oldest = this.#unread[this.#firstUnread];
    if (oldest === undefined || oldest.endOffset > offset) return null;
    this.#unreadBatches -= oldest.batches;
    // Shifting a long array copies it, so read batches are dropped in bulk.
    if (++this.#firstUnread * 2 >= this.#unread.length) {
      this.#unread = this.#unread.slice(this.#firstUnread);
      this.#firstUnread = 0;
    }
    return oldest;
  }
}

/** Reads every partition, which its consumers divide among them. */
export class ConsumerGroup {
  readonly key: string;
  readonly settings: Consume;
  readonly positions: Float64Array;
  /** By partition number. */
  readonly subscriptions: Subscription[];
  /** Records yet to read. */
  lag = 0;
  readyCount = 0;
  rewindsLeft: number;
  /** From a rewind until the group first reaches the end again. */
  isReplaying = false;

  constructor(log: TrackedLog, settings: Consume, groupNumber: number) {
    const key = `${settings.name}/${groupNumber}`;
    const known = settings.from === "position" ? log.positions.get(key) : undefined;
    this.key = key;
    this.settings = settings;
    this.rewindsLeft = settings.rewind?.times ?? 0;
    this.positions =
      known ??
      Float64Array.from(log.partitions, ({ startOffset, endOffset }) =>
        settings.from === "end" ? endOffset : startOffset,
      );
    log.positions.set(key, this.positions);

    const consumers = new Map<string, Consumer>();
    this.subscriptions = log.partitions.map((partition) => {
      const member = `${partition.topic}/${partition.index % settings.consumers}`;
      if (!consumers.has(member)) consumers.set(member, new Consumer());
      // What was deleted before the phase is neither backlog nor skipped in it.
      this.positions[partition.number] = Math.max(
        partition.startOffset,
        this.positions[partition.number]!,
      );
      this.lag += partition.endOffset - this.positions[partition.number]!;
      return new Subscription(this, consumers.get(member)!, partition);
    });
  }
}
