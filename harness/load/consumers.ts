import type { StoredRecord } from "../../engines/contract.ts";
import { checkRun, checkTimeLookup } from "./answers.ts";
import type { Client, LoadContext } from "./client.ts";
import { type Consumer, Groups, type Subscription } from "./groups.ts";
import { OPERATION_CODES } from "./recorder.ts";

/**
 * Groups that keep their positions in memory. In one turn, each consumer that has something to read
 * makes one fetch: it reads its ready partitions in order until it has about `fetchBytes`.
 */
export class Consumers extends Groups implements Client {
  readonly #limit = { maxRecords: Infinity, maxBytes: 0 };
  /** The consumers of this turn, and those that wait for the next. */
  #fetching: Consumer[] = [];
  #waiting: Consumer[] = [];
  #fetchingIndex = 0;
  #fetchedBytes = 0;
  #current: Subscription | null = null;

  constructor(context: LoadContext) {
    super(context);
    for (const subscription of this.places) {
      const { group, position, partition } = subscription;
      if (group.rewindsLeft === 0 && position < partition.endOffset) this.wake(subscription);
    }
  }

  beginTurn(now: number): void {
    const lag = this.rewindGroups();
    if (this.#waiting.length > 0) this.noteLag(lag, now);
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
      this.skipDeleted(subscription, now);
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
    const { log, recorder } = this.context;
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
    this.noteRead(subscription, position + records.length, endedAt);
    this.#moveOn(subscription);
  }

  protected onWake(subscription: Subscription): void {
    if (subscription.consumer.ready.push(subscription) === 1) {
      this.#waiting.push(subscription.consumer);
    }
  }

  /** Goes on to the consumer's next partition, or, when its fetch is full, to the next consumer. */
  #moveOn(subscription: Subscription): void {
    const { consumer, group, partition } = subscription;
    const hasMore = subscription.position < partition.endOffset;
    consumer.ready.shift();
    if (hasMore) consumer.ready.push(subscription);
    else this.rest(subscription);
    const isFull = hasMore || this.#fetchedBytes >= group.settings.fetchBytes;
    if (consumer.ready.length > 0 && !isFull) return;
    if (consumer.ready.length > 0) this.#waiting.push(consumer);
    this.#fetchingIndex++;
    this.#fetchedBytes = 0;
  }
}
