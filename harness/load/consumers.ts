import { checkTimeLookup } from "./answers.ts";
import type { Call, Client, LoadContext } from "./client.ts";
import { type Consumer, Groups, type Subscription } from "./groups.ts";
import { askFor, checkAnswer } from "./reads.ts";
import { OPERATION_CODES } from "./recorder.ts";
import { fetchInPieces, readInPieces } from "./waiting-readers.ts";

/**
 * Groups that keep their positions in memory. In one turn, each consumer that has something to read
 * makes one fetch: it reads its ready partitions in order, one call at a time, until it has about
 * `fetchBytes`.
 */
export class Consumers extends Groups implements Client {
  /** The consumers of this turn, worked from the end, and those that wait for the next. */
  readonly #fetching: Consumer[] = [];
  readonly #waiting: Consumer[] = [];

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
    while (this.#waiting.length > 0) this.#fetching.push(this.#waiting.pop()!);
  }

  prepare(now: number): Call | null {
    for (let consumer; (consumer = this.#fetching.pop()); ) {
      const subscription = consumer.ready[0]!;
      if (subscription.seekTimestamp !== null) return this.#seek(subscription);
      this.skipDeleted(subscription, now);
      if (subscription.position < subscription.partition.endOffset) return this.#read(subscription);
      this.#moveOn(subscription);
    }
    return null;
  }

  override nextDueAt(): number {
    return this.#fetching.length + this.#waiting.length > 0 || this.isRewindDue ? 0 : Infinity;
  }

  protected onWake(subscription: Subscription): void {
    if (subscription.consumer.ready.push(subscription) === 1) {
      this.#waiting.push(subscription.consumer);
    }
  }

  #seek(subscription: Subscription): Call {
    const { log, recorder } = this.context;
    const { partition } = subscription;
    const { deletedBefore, endOffset } = partition;
    const timestamp = subscription.seekTimestamp!;
    return {
      start: () => partition.handle.offsetForTime(timestamp),
      finish: (answer, startedAt, endedAt) => {
        checkTimeLookup(log.source, partition, timestamp, answer, deletedBefore, endOffset);
        recorder.add(OPERATION_CODES["time-lookup"], Number.NaN, startedAt, endedAt, 1);
        subscription.seekTimestamp = null;
        subscription.moveTo((answer as number | null) ?? endOffset);
        this.#fetching.push(subscription.consumer);
      },
    };
  }

  #read(subscription: Subscription): Call {
    const { log, recorder } = this.context;
    const { partition, position, consumer, group } = subscription;
    const { endOffset } = partition;
    const limit = { maxRecords: Infinity, maxBytes: group.settings.fetchBytes };
    const isOvertaken = () => position < partition.startOffset;
    let pieces: (() => unknown) | undefined;
    const inPieces = () =>
      log.usesBatches(partition)
        ? fetchInPieces(partition, position, limit.maxBytes)
        : readInPieces(log.source, partition, position, limit);
    return {
      start: () => askFor(log, partition, position, limit),
      repeat: () => (pieces ??= inPieces())(),
      isOvertaken,
      finish: (answer, startedAt, endedAt) => {
        if (isOvertaken()) return void this.#fetching.push(consumer);
        const end = checkAnswer(log, partition, position, limit, answer, endOffset);
        const bytes = log.source.bytesBetween(partition.number, position, end);
        log.readBytes += bytes;
        consumer.fetchedBytes += bytes;
        recorder.add(OPERATION_CODES.scan, Number.NaN, startedAt, endedAt, end - position);
        this.noteRead(subscription, end, endedAt);
        this.#moveOn(subscription);
      },
    };
  }

  /** Goes on to the consumer's next partition, or, when its fetch is full, to the next consumer. */
  #moveOn(subscription: Subscription): void {
    const { consumer, group, partition, position, seekTimestamp } = subscription;
    const hasMore = position < partition.endOffset || seekTimestamp !== null;
    consumer.ready.shift();
    if (hasMore) consumer.ready.push(subscription);
    else this.rest(subscription);
    const isFull = hasMore || consumer.fetchedBytes >= group.settings.fetchBytes;
    if (consumer.ready.length === 0 || isFull) consumer.fetchedBytes = 0;
    if (consumer.ready.length > 0) (isFull ? this.#waiting : this.#fetching).push(consumer);
  }
}
