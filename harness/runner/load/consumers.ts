import type { StoredRecord } from "../../../engines/contract.ts";
import { drawPlace } from "../../../workloads/distributions.ts";
import { phaseStream } from "../../../workloads/operations/streams.ts";
import { Random } from "../../../workloads/random.ts";
import { checkRun, checkTimeLookup } from "./answers.ts";
import type { Client, Scene } from "./client.ts";
import { type Consumer, ConsumerGroup, type Subscription } from "./consumer-group.ts";
import { OPERATION_CODES } from "./recorder.ts";
import type { TrackedPartition } from "./tracked-log.ts";

/**
 * All the consumer groups of a phase. In one turn, each consumer that has something to read makes
 * one fetch: it reads its ready partitions in order until it has about `fetchBytes`.
 */
export class Consumers implements Client {
  readonly backlogAtStart: number;
  maxLag = 0;
  /** Records that retention deleted before a group got to them. */
  skippedRecords = 0;
  readonly #scene: Scene;
  readonly #groups: ConsumerGroup[];
  readonly #random: Random;
  readonly #limit = { maxRecords: Infinity, maxBytes: 0 };
  /** The consumers of this turn, and those that wait for the next. */
  #fetching: Consumer[] = [];
  #waiting: Consumer[] = [];
  #fetchingIndex = 0;
  #fetchedBytes = 0;
  #current: Subscription | null = null;

  constructor(scene: Scene) {
    const { log, phase, phaseNumber } = scene;
    this.#scene = scene;
    this.#random = new Random(log.seed, phaseStream("rewinds", phaseNumber));
    this.#groups = phase.consume.flatMap((settings) =>
      Array.from(
        { length: settings.groups },
        (_, number) => new ConsumerGroup(log, settings, number),
      ),
    );
    this.backlogAtStart = this.backlog;
    for (const group of this.#groups) {
      if (group.rewindsLeft > 0) continue;
      for (const subscription of group.subscriptions) {
        if (subscription.position < subscription.partition.endOffset) this.#wake(subscription);
      }
    }
  }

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

  noteAppend(partition: TrackedPartition, count: number, dueAt: number): void {
    for (const group of this.#groups) {
      const subscription = group.subscriptions[partition.number]!;
      group.lag += count;
      // A group that rewinds reads a batch many times or never, so it has no end-to-end latency.
      if (group.settings.rewind === null) subscription.expectBatch(count, dueAt);
      this.#wake(subscription);
    }
  }

  noteMissedBatches(waitedMs: number, count: number): void {
    for (const group of this.#groups) {
      if (group.settings.rewind === null)
        this.#scene.recorder.addMissed("end-to-end", waitedMs, count);
    }
  }

  beginTurn(now: number): void {
    let lag = 0;
    for (const group of this.#groups) {
      if (group.rewindsLeft > 0 && !group.isReplaying) this.#rewind(group);
      else lag = Math.max(lag, group.lag);
    }
    if (this.#waiting.length > 0) {
      this.maxLag = Math.max(this.maxLag, lag);
      this.#scene.recorder.timeline.addLag(lag, now);
    }
    const spare = this.#fetching;
    spare.length = 0;
    this.#fetching = this.#waiting;
    this.#waiting = spare;
    this.#fetchingIndex = 0;
  }

  prepare(now: number): boolean {
    while (this.#fetchingIndex < this.#fetching.length) {
      const subscription = this.#fetching[this.#fetchingIndex]!.ready[0]!;
      this.#current = subscription;
      this.#limit.maxBytes = subscription.group.settings.fetchBytes;
      if (subscription.seekTimestamp !== null) return true;
      this.#skipDeleted(subscription, now);
      if (subscription.position < subscription.partition.endOffset) return true;
      this.#moveOn(subscription);
    }
    return false;
  }

  call(): unknown {
    const { partition, position, seekTimestamp } = this.#current!;
    if (seekTimestamp !== null) return partition.handle.offsetForTime(seekTimestamp);
    return partition.handle.read(position, this.#limit);
  }

  finish(answer: unknown, startedAt: number, endedAt: number): void {
    const { log, recorder } = this.#scene;
    const subscription = this.#current!;
    const { partition, position, seekTimestamp } = subscription;
    if (seekTimestamp !== null) {
      checkTimeLookup(log.source, partition, seekTimestamp, answer);
      recorder.add(OPERATION_CODES["time-lookup"], Number.NaN, startedAt, endedAt, 1);
      subscription.seekTimestamp = null;
      subscription.moveTo((answer as number | null) ?? partition.endOffset);
      return;
    }
    const records = answer as readonly StoredRecord[];
    const bytes = checkRun(log.source, partition, position, this.#limit, records);
    log.readBytes += bytes;
    this.#fetchedBytes += bytes;
    recorder.add(OPERATION_CODES.scan, Number.NaN, startedAt, endedAt, records.length);
    subscription.moveTo(position + records.length);
    for (let batch; (batch = subscription.takeBatchBefore(subscription.position)); ) {
      recorder.add(OPERATION_CODES["end-to-end"], Number.NaN, batch.dueAt, endedAt, batch.count);
    }
    this.#moveOn(subscription);
  }

  nextDueAt(): number {
    return this.isCaughtUp ? Infinity : 0;
  }

  abandon(now: number): void {
    for (const subscription of this.#groups.flatMap((group) => group.subscriptions)) {
      this.#missBatchesBefore(subscription, Infinity, now);
    }
  }

  /** Puts the groups where they would be had they kept up, so all engines begin the next phase alike. */
  skipToEnd(): void {
    for (const subscription of this.#groups.flatMap((group) => group.subscriptions)) {
      subscription.moveTo(subscription.partition.endOffset);
    }
  }

  #wake(subscription: Subscription): void {
    if (subscription.isReady) return;
    subscription.isReady = true;
    subscription.group.readyCount++;
    if (subscription.consumer.ready.push(subscription) === 1) {
      this.#waiting.push(subscription.consumer);
    }
  }

  /** Goes on to the consumer's next partition, or, when its fetch is full, to the next consumer. */
  #moveOn(subscription: Subscription): void {
    const { consumer, group, partition } = subscription;
    const hasMore = subscription.position < partition.endOffset;
    consumer.ready.shift();
    if (hasMore) {
      consumer.ready.push(subscription);
    } else {
      subscription.isReady = false;
      if (--group.readyCount === 0) group.isReplaying = false;
    }
    const isFull = hasMore || this.#fetchedBytes >= group.settings.fetchBytes;
    if (consumer.ready.length > 0 && !isFull) return;
    if (consumer.ready.length > 0) this.#waiting.push(consumer);
    this.#fetchingIndex++;
    this.#fetchedBytes = 0;
  }

  #skipDeleted(subscription: Subscription, now: number): void {
    const { startOffset } = subscription.partition;
    if (subscription.position >= startOffset) return;
    this.skippedRecords += startOffset - subscription.position;
    subscription.moveTo(startOffset);
    this.#missBatchesBefore(subscription, startOffset, now);
  }

  #missBatchesBefore(subscription: Subscription, offset: number, now: number): void {
    for (let batch; (batch = subscription.takeBatchBefore(offset)); ) {
      this.#scene.recorder.addMissed("end-to-end", now - batch.dueAt);
    }
  }

  /** The whole group goes back to the time of one drawn record. */
  #rewind(group: ConsumerGroup): void {
    const { source, partitions } = this.#scene.log;
    const { number, startOffset, endOffset } = partitions[this.#random.below(partitions.length)]!;
    const count = Math.max(1, endOffset - startOffset);
    const place = drawPlace(this.#random, group.settings.rewind!.access, count);
    group.rewindsLeft--;
    group.isReplaying = true;
    for (const subscription of group.subscriptions) {
      subscription.seekTimestamp = source.clockAt(number, startOffset + place);
      this.#wake(subscription);
    }
  }
}
