import type { Broker } from "../../engines/delivery/broker.ts";
import type * as model from "../../engines/delivery/subscription.ts";
import { checkRun, WrongAnswer } from "./answers.ts";
import type { Subscription } from "./groups.ts";
import type { TrackedLog, TrackedPartition } from "./tracked-log.ts";

/**
 * One group's consumers on one partition, under durable delivery. From its own calls alone it knows
 * what the group is still owed, and holds every delivery against that.
 */
export class Subscriber {
  readonly place: Subscription;
  /** Null until it has subscribed. */
  handle: model.Subscription | null = null;
  /** Where it must move to before it reads on. */
  seekOffset: number | null;
  /** The records before this were acknowledged by every group, so a queue need not have them. */
  excusedBefore = 0;
  /** Whether the broker has yet to say what is there. The harness never answers that for it. */
  mustAsk = true;
  fetchesLeft = 0;
  /** Deliveries that failed and are yet to be reported. */
  failed: number[] = [];
  /** Those that must come again, and the batches to acknowledge. Both are worked from their end. */
  awaited: number[] = [];
  readonly due: number[][] = [];
  /** Those that compete for this partition. */
  readonly consumers: number;
  /** By consumer: the records that it has processed, and that are in no batch yet. */
  readonly #unfinished = new Map<number, number[]>();
  readonly #batchRecords: number;
  #consumer = 0;

  constructor(place: Subscription, seekOffset: number | null, { workload }: TrackedLog) {
    this.place = place;
    this.seekOffset = seekOffset;
    this.consumers = place.group.settings.competitors ?? 1;
    this.#batchRecords = workload.delivery!.acknowledgeEvery;
  }

  get hasUnread(): boolean {
    const { seekTimestamp, position, partition } = this.place;
    return this.mustAsk || seekTimestamp !== null || position < partition.endOffset;
  }

  /** The lowest offset that the broker must still have for it. */
  get oldestOwed(): number {
    const lists = [this.failed, this.awaited, ...this.due, ...this.#unfinished.values()];
    const unread = Math.max(this.place.position, this.excusedBefore);
    return lists.flat().reduce((lowest, offset) => Math.min(lowest, offset), unread);
  }

  /** Without a seek, the broker has to know by itself where the group stopped. */
  subscribe(broker: Broker): void {
    const { group, partition } = this.place;
    this.handle = broker.subscribe(group.key, partition.topic, partition.index, this.seekOffset);
  }

  noteSubscribed(): void {
    if (this.seekOffset !== null) this.place.moveTo(this.seekOffset);
    this.seekOffset = null;
    this.mustAsk = true;
  }

  noteRejected(): void {
    this.awaited = this.awaited.concat(this.failed).sort((left, right) => right - left);
    this.failed = [];
  }

  /** Checks a delivery, and returns its bytes. */
  check(log: TrackedLog, { records, isRedelivery }: model.Received): number {
    const { partition, position, group } = this.place;
    const again = this.awaited.pop();
    const offset = records[0]?.offset ?? partition.endOffset;
    const latest = again ?? Math.max(position, partition.startOffset, this.excusedBefore);
    const refuse = (problem: string) => new WrongAnswer(partition, `${group.key} ${problem}`);
    if (offset > latest) throw refuse(`never got offset ${latest}, which it had not acknowledged`);
    if (offset < (again ?? position)) throw refuse(`got offset ${offset} a second time`);
    if (isRedelivery !== (again !== undefined)) {
      throw refuse(`was told that offset ${offset} is ${isRedelivery ? "a" : "no"} redelivery`);
    }
    if (records.length === 0) return 0;
    const limit = { maxRecords: isRedelivery ? 1 : Infinity, maxBytes: group.settings.fetchBytes };
    return checkRun(log.source, partition, offset, limit, records);
  }

  /** The next consumer in turn works through a delivery. */
  process(from: number, to: number, fails: () => boolean): void {
    this.#consumer = (this.#consumer + 1) % this.consumers;
    if (!this.#unfinished.has(this.#consumer)) this.#unfinished.set(this.#consumer, []);
    const done = this.#unfinished.get(this.#consumer)!;
    for (let offset = from; offset < to; offset++) (fails() ? this.failed : done).push(offset);
  }

  /** Call it with no failure open, so that a lone consumer acknowledges strictly in order. */
  cutBatches({ isLast }: { isLast: boolean }): void {
    const size = this.#batchRecords;
    for (const done of this.#unfinished.values()) {
      const count = isLast ? done.length : done.length - (done.length % size);
      if (count === 0) continue;
      const taken = done.sort((left, right) => left - right).splice(0, count);
      for (let at = 0; at < count; at += size) this.due.push(taken.slice(at, at + size));
    }
    this.due.reverse();
  }
}

/** Stands where a group has not subscribed. */
const NONE = Infinity;

/** What a queue still owes to all its groups, those of earlier phases too, and so what it may delete. */
export class OwedRecords {
  readonly #log: TrackedLog;
  /** By partition number. */
  readonly #subscribers: Subscriber[][];

  constructor(log: TrackedLog, subscribers: readonly Subscriber[]) {
    this.#log = log;
    this.#subscribers = log.partitions.map(() => []);
    for (const each of subscribers) this.#subscribers[each.place.partition.number]!.push(each);
  }

  note({ place: { group, partition }, oldestOwed }: Subscriber): void {
    const { owed, partitions } = this.#log;
    if (!owed.has(group.key)) owed.set(group.key, new Float64Array(partitions.length).fill(NONE));
    owed.get(group.key)![partition.number] = oldestOwed;
  }

  /** A log deletes nothing of its own accord, and nor does a queue that has no subscription yet. */
  deletableBefore({ number }: TrackedPartition): number {
    if (this.#log.workload.delivery?.kind !== "queue") return 0;
    for (const each of this.#subscribers[number]!) if (each.handle !== null) this.note(each);
    let lowest = NONE;
    for (const owed of this.#log.owed.values()) lowest = Math.min(lowest, owed[number]!);
    return lowest === NONE ? 0 : lowest;
  }

  /** Takes note of the space that a queue has given back, if it had the right to. */
  followDeletion(partition: TrackedPartition): void {
    const { startOffset } = partition.handle;
    if (startOffset <= partition.startOffset) return;
    const limit = this.deletableBefore(partition);
    if (startOffset > limit) {
      throw new WrongAnswer(
        partition,
        `offset ${limit} was deleted before all had acknowledged it`,
      );
    }
    this.#log.noteDeletion(partition, startOffset);
    partition.deletedBefore = startOffset;
  }
}
