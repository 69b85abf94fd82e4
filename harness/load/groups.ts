import { drawPlace } from "../../workloads/distributions.ts";
import { phaseStream } from "../../workloads/operations/streams.ts";
import { Random } from "../../workloads/random.ts";
import type { Scene } from "./client.ts";
import { ConsumerGroup, type Subscription } from "./consumer-group.ts";
import { OPERATION_CODES } from "./recorder.ts";
import type { TrackedPartition } from "./tracked-log.ts";

/** The consumer groups of a phase, however they get their records: their lag, latency and rewinds. */
export abstract class Groups {
  readonly backlogAtStart: number;
  maxLag = 0;
  /** Records that retention deleted before a group got to them. */
  skippedRecords = 0;
  protected readonly scene: Scene;
  readonly #groups: ConsumerGroup[];
  readonly #random: Random;

  constructor(scene: Scene) {
    const { log, phase, phaseNumber } = scene;
    this.scene = scene;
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

  noteAppend(partition: TrackedPartition, count: number, dueAt: number): void {
    for (const group of this.#groups) {
      const subscription = group.subscriptions[partition.number]!;
      group.lag += count;
      // A group that rewinds reads a batch many times or never, so it has no end-to-end latency.
      if (group.settings.rewind === null) subscription.expectBatch(count, dueAt);
      this.wake(subscription);
    }
  }

  noteMissedBatches(waitedMs: number, count: number): void {
    for (const group of this.#groups) {
      if (group.settings.rewind === null)
        this.scene.recorder.addMissed("end-to-end", waitedMs, count);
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
    this.scene.recorder.timeline.addLag(lag, now);
  }

  protected noteRead(subscription: Subscription, endOffset: number, endedAt: number): void {
    const { recorder } = this.scene;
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

  protected skipDeleted(subscription: Subscription, now: number): void {
    const { startOffset } = subscription.partition;
    if (subscription.position >= startOffset) return;
    this.skippedRecords += startOffset - subscription.position;
    subscription.moveTo(startOffset);
    this.#missBatchesBefore(subscription, startOffset, now);
  }

  #missBatchesBefore(subscription: Subscription, offset: number, now: number): void {
    for (let missed; (missed = subscription.takeBatchesBefore(offset)); ) {
      this.scene.recorder.addMissed("end-to-end", now - missed.dueAt, missed.batches);
    }
  }

  /** The whole group goes back to the time of one drawn record. */
  #rewind(group: ConsumerGroup): void {
    const { source, partitions } = this.scene.log;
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
