// What consumers have in common with and without durable delivery: groups, each with a place in every
// partition. consumers.ts reads by offset, subscribers.ts through a broker, and server-consumers.ts polls.

import { drawPlace, phaseStream, Random } from "../../workloads/random.ts";
import type { Consume } from "../../workloads/workload.ts";
import { sentBefore } from "./answers.ts";
import type { LoadContext } from "./client.ts";
import { OPERATION_CODES } from "./recorder.ts";
import type { TrackedLog, TrackedPartition } from "./tracked-log.ts";

/**
 * Behind more unread batches than this, neighbours share the due time of the last of them. A backlog
 * then takes memory by its logarithm, and its latencies are still right to three digits.
 */
const EXACT_BATCHES = 4096;

/** The consumer groups of a phase, however they get their records: their lag, latency and rewinds. */
export abstract class Groups {
  readonly backlogAtStart: number;
  maxLag = 0;
  /** Records that retention deleted before a group got to them. */
  skippedRecords = 0;
  protected readonly context: LoadContext;
  readonly #groups: ConsumerGroup[];
  readonly #random: Random;

  constructor(context: LoadContext) {
    const { log, phase, phaseNumber } = context;
    this.context = context;
    this.#random = new Random(log.seed, phaseStream("rewinds", phaseNumber));
    this.#groups = phase.consume.flatMap((settings) =>
      Array.from(
        { length: settings.groups },
        (_, number) => new ConsumerGroup(log, settings, number),
      ),
    );
    this.backlogAtStart = this.backlog;
  }

  /** Called when a subscription that had nothing to do gets something. */
  protected abstract onWake(subscription: Subscription): void;

  /** Records yet to read, summed over the groups. */
  get backlog(): number {
    return this.#groups.reduce((total, group) => total + group.lag, 0);
  }

  get isCaughtUp(): boolean {
    return this.#groups.every((group) => group.readyCount === 0 && group.rewindsLeft === 0);
  }

  get hasRewindsLeft(): boolean {
    return this.#groups.some((group) => group.isReplaying || group.rewindsLeft > 0);
  }

  /** A consumer may get a batch before its producer hears the acknowledgement. */
  noteSent(partition: TrackedPartition, count: number, dueAt: number): void {
    for (const { settings, subscriptions } of this.#groups) {
      // A group that rewinds reads a batch many times or never, so it has no end-to-end latency.
      if (settings.rewind === null) subscriptions[partition.number]!.expectBatch(count, dueAt);
    }
  }

  noteAcknowledged(partition: TrackedPartition, count: number): void {
    for (const group of this.#groups) {
      const subscription = group.subscriptions[partition.number]!;
      group.lag += count;
      if (subscription.position < partition.endOffset) this.wake(subscription);
    }
  }

  noteMissedBatches(waitedMs: number, count: number): void {
    for (const group of this.#groups) {
      if (group.settings.rewind === null)
        this.context.recorder.addMissed("end-to-end", waitedMs, count);
    }
  }

  nextDueAt(): number {
    return this.isCaughtUp ? Infinity : 0;
  }

  abandon(now: number): void {
    for (const subscription of this.places) this.#missBatchesBefore(subscription, Infinity, now);
  }

  /** Puts the groups where they would be had they kept up, so all engines begin the next phase alike. */
  skipToEnd(): void {
    for (const subscription of this.places) subscription.moveTo(subscription.partition.endOffset);
  }

  /** Every group's place in every partition. */
  protected get places(): Subscription[] {
    return this.#groups.flatMap((group) => group.subscriptions);
  }

  protected get isRewindDue(): boolean {
    return this.#groups.some((group) => group.rewindsLeft > 0 && !group.isReplaying);
  }

  /** Begins the rewinds that are due, and returns the greatest lag of the other groups. */
  protected rewindGroups(): number {
    let lag = 0;
    for (const group of this.#groups) {
      if (group.rewindsLeft > 0 && !group.isReplaying) this.#rewind(group);
      else lag = Math.max(lag, group.lag);
    }
    return lag;
  }

  protected noteLag(lag: number, now: number): void {
    this.maxLag = Math.max(this.maxLag, lag);
    this.context.recorder.timeline.addLag(lag, now);
  }

  protected noteRead(subscription: Subscription, endOffset: number, endedAt: number): void {
    const { recorder } = this.context;
    subscription.moveTo(endOffset);
    for (let read; (read = subscription.takeBatchesBefore(endOffset)); ) {
      for (let batch = 0; batch < read.batches; batch++) {
        const records = batch === 0 ? read.records : 0;
        recorder.add(OPERATION_CODES["end-to-end"], Number.NaN, read.dueAt, endedAt, records);
      }
    }
  }

  protected wake(subscription: Subscription): void {
    if (subscription.isReady) return;
    subscription.isReady = true;
    subscription.group.readyCount++;
    this.onWake(subscription);
  }

  protected rest(subscription: Subscription): void {
    const { group } = subscription;
    subscription.isReady = false;
    if (--group.readyCount === 0) group.isReplaying = false;
  }

  protected skipDeleted(
    subscription: Subscription,
    now: number,
    unread = subscription.partition.startOffset - subscription.position,
  ): void {
    const { startOffset } = subscription.partition;
    if (subscription.position >= startOffset) return;
    this.skippedRecords += unread;
    subscription.moveTo(startOffset);
    this.#missBatchesBefore(subscription, startOffset, now);
  }

  #missBatchesBefore(subscription: Subscription, offset: number, now: number): void {
    for (let missed; (missed = subscription.takeBatchesBefore(offset)); ) {
      this.context.recorder.addMissed("end-to-end", now - missed.dueAt, missed.batches);
    }
  }

  /** The whole group goes back to the time of one drawn record. */
  #rewind(group: ConsumerGroup): void {
    const { source, partitions } = this.context.log;
    const { number, startOffset, endOffset } = partitions[this.#random.below(partitions.length)]!;
    const count = Math.max(1, endOffset - startOffset);
    const place = drawPlace(this.#random, group.settings.rewind!.access, count);
    group.rewindsLeft--;
    group.isReplaying = true;
    for (const subscription of group.subscriptions) {
      subscription.seekTimestamp = source.clockAt(number, startOffset + place);
      this.wake(subscription);
    }
  }
}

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
  /** In the fetch that it is making. */
  fetchedBytes = 0;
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
    const endOffset = sentBefore(this.partition);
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
class ConsumerGroup {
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
