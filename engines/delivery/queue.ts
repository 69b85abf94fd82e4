// A classic broker's way of delivery. A message is stored once, and each subscription keeps an
// entry for it, much as ActiveMQ keeps a B-tree beside its journal.
//
//   ready          the entry is written when the message is appended
//   delivered      the entry is rewritten, so that after a restart it is known for a redelivery
//   acknowledged   the entry is removed, in any order
//   deleted        no subscription has an entry: nobody can get the message again
//
// A subscription that joins or rewinds gets every message that is not yet deleted. That is more than
// a real broker gives, so whatever it does not get is really gone.

import type { Awaitable, Partition, ReadLimit } from "../contract.ts";
import { after } from "../shared/awaitable.ts";
import { KeyRun, numberOf, PAST_ALL } from "../shared/ordered/log-layout.ts";
import type { Cursor } from "../shared/ordered/ordered-store.ts";
import { readVarint, varintBytes, writeVarint } from "../shared/records/integers.ts";
import { MARKS, MESSAGES, type StateTree } from "./state-tree.ts";
import {
  type Feed,
  NOTHING,
  ONE_RECORD,
  type Received,
  type Stretch,
  type Subscription,
} from "./subscription.ts";

/** Acknowledgements of each subscription between two sweeps, so that none pays for a deletion alone. */
const RECLAIM_EVERY = 10_000;

export class Queue implements Feed {
  readonly state: StateTree;
  readonly partition: Partition;
  readonly #subscriptions: QueueSubscription[] = [];
  #acknowledged = 0;

  constructor(state: StateTree, partition: Partition) {
    this.state = state;
    this.partition = partition;
  }

  recover(id: number): QueueSubscription {
    const subscription = new QueueSubscription(this, id);
    subscription.recover();
    this.#subscriptions.push(subscription);
    return subscription;
  }

  create(id: number, fromOffset: number): QueueSubscription {
    const subscription = new QueueSubscription(this, id);
    subscription.seek(fromOffset);
    this.#subscriptions.push(subscription);
    return subscription;
  }

  /** One write for all subscriptions. It needs no sync, since recovery can make it again. */
  noteAppend(): void {
    if (this.#subscriptions.length === 0) return;
    for (const subscription of this.#subscriptions) subscription.enqueueNew();
    this.state.commit();
  }

  noteAcknowledged(count: number): Awaitable<void> {
    this.#acknowledged += count;
    if (this.#acknowledged >= RECLAIM_EVERY * this.#subscriptions.length) return this.reclaim();
  }

  /** The engine deletes only from the front, so one waiting message holds the space of all after it. */
  reclaim(): Awaitable<void> {
    this.#acknowledged = 0;
    if (this.#subscriptions.length === 0) return;
    const oldest = this.#subscriptions.reduce(
      (lowest, subscription) => Math.min(lowest, subscription.oldestOffset()),
      Infinity,
    );
    if (oldest > this.partition.startOffset) return this.partition.deleteBefore(oldest);
  }

  /** The messages from an offset on that are not deleted. All wait for the first subscription. */
  heldFrom(offset: number): Stretch[] {
    const { startOffset, endOffset } = this.partition;
    const from = Math.max(offset, startOffset);
    if (this.#subscriptions.length === 0) return from < endOffset ? [{ from, to: endOffset }] : [];
    const held: Stretch[] = [];
    const all = this.#subscriptions.flatMap((subscription) => subscription.stretchesFrom(from));
    for (const stretch of all.sort((left, right) => left.from - right.from)) {
      const last = held.at(-1);
      if (last !== undefined && stretch.from <= last.to) last.to = Math.max(last.to, stretch.to);
      else held.push(stretch);
    }
    return held;
  }
}

const READY = 0;
/** Ready again. A delivered message has this plus its session, so a restart returns them all at once. */
const RETURNED = 1;

/** A write is held in memory whole, and a backlog may have any length. */
const MAX_WRITE_BYTES = 2 ** 20;

/** What a subscription needs of its queue. */
interface Owner {
  readonly state: StateTree;
  readonly partition: Partition;
  heldFrom(offset: number): Stretch[];
  noteAcknowledged(count: number): Awaitable<void>;
}

/** An entry in the tree for every message that it has yet to acknowledge. Any consumer may take the next. */
export class QueueSubscription implements Subscription {
  readonly #queue: Owner;
  readonly #state: StateTree;
  readonly #keys: KeyRun;
  readonly #markKey: Uint8Array;
  readonly #delivered: number;
  /** The stored mark: the messages before it have had their entries made. */
  #enqueuedTo = 0;
  /** Nothing before this is ready. */
  #searchFrom = 0;

  constructor(queue: Owner, id: number) {
    this.#queue = queue;
    this.#state = queue.state;
    this.#keys = new KeyRun(MESSAGES, id);
    this.#markKey = new KeyRun(MARKS, id).at(0);
    this.#delivered = RETURNED + queue.state.session;
  }

  /** Makes the entries agree with the records that the engine has. */
  recover(): void {
    const { startOffset, endOffset } = this.#queue.partition;
    const mark = this.#state.getNumber(this.#markKey);
    this.#enqueuedTo = Math.max(startOffset, Math.min(mark, endOffset));
    if (mark === endOffset && this.oldestOffset() >= startOffset) return;
    this.#remove(0, startOffset);
    this.#remove(endOffset, PAST_ALL);
    this.enqueueNew();
    this.#state.commit();
    // New records will get the offsets of lost ones, and must not inherit their state.
    this.#state.sync();
  }

  /** The caller commits. */
  enqueueNew(): void {
    this.#enqueue({ from: this.#enqueuedTo, to: this.#queue.partition.endOffset });
  }

  receive(limit: ReadLimit): Awaitable<Received> {
    const first = this.#entriesFrom(this.#searchFrom);
    do {
      if (!first.next()) return NOTHING;
    } while (stateOf(first) === this.#delivered);
    const offset = numberOf(first);
    const isRedelivery = stateOf(first) !== READY;
    const read = this.#queue.partition.read(offset, isRedelivery ? ONE_RECORD : limit);
    return after(read, (records) => {
      const count = isRedelivery ? 1 : this.#countReady(offset, records.length);
      for (let index = 0; index < count; index++) this.#put(offset + index, this.#delivered);
      this.#state.commit();
      this.#searchFrom = offset + count;
      return { records: count < records.length ? records.slice(0, count) : records, isRedelivery };
    });
  }

  /** Neighbours go in one deletion of a range. */
  acknowledge(offsets: readonly number[]): Awaitable<void> {
    for (let first = 0, last = 0; last < offsets.length; last++) {
      if (offsets[last + 1] === offsets[last]! + 1) continue;
      this.#remove(offsets[first]!, offsets[last]! + 1);
      first = last + 1;
    }
    this.#state.commit();
    return this.#queue.noteAcknowledged(offsets.length);
  }

  reject(offsets: readonly number[]): void {
    for (const offset of offsets) this.#put(offset, RETURNED);
    this.#state.commit();
    this.#searchFrom = Math.min(this.#searchFrom, offsets[0]!);
  }

  seek(offset: number): void {
    const held = this.#queue.heldFrom(offset);
    this.#remove(0, PAST_ALL);
    for (const stretch of held) this.#enqueue(stretch);
    this.#mark(this.#queue.partition.endOffset);
    this.#state.commit();
    this.#searchFrom = 0;
  }

  /** The end offset if it has acknowledged everything. */
  oldestOffset(): number {
    const cursor = this.#entriesFrom(0);
    return cursor.next() ? numberOf(cursor) : this.#queue.partition.endOffset;
  }

  stretchesFrom(offset: number): Stretch[] {
    const stretches: Stretch[] = [];
    for (const cursor = this.#entriesFrom(offset); cursor.next(); ) {
      const from = numberOf(cursor);
      const last = stretches.at(-1);
      if (last?.to === from) last.to++;
      else stretches.push({ from, to: from + 1 });
    }
    return stretches;
  }

  #enqueue({ from, to }: Stretch): void {
    for (let offset = from; offset < to; offset++) {
      this.#put(offset, READY);
      if (this.#state.batch.end < MAX_WRITE_BYTES) continue;
      // After a crash, recovery goes on from the mark.
      this.#mark(offset + 1);
      this.#state.commit();
    }
    this.#mark(to);
  }

  #countReady(offset: number, most: number): number {
    const cursor = this.#entriesFrom(offset);
    let count = 0;
    while (count < most && cursor.next()) {
      if (numberOf(cursor) !== offset + count || stateOf(cursor) !== READY) break;
      count++;
    }
    return count;
  }

  #entriesFrom(offset: number): Cursor {
    return this.#state.tree.cursor(this.#keys.at(offset), this.#keys.upTo(PAST_ALL));
  }

  #put(offset: number, state: number): void {
    const { batch } = this.#state;
    const at = batch.reservePut(this.#keys.at(offset), varintBytes(state));
    writeVarint(batch.bytes, at, state);
  }

  #remove(from: number, to: number): void {
    const { batch } = this.#state;
    if (to === from + 1) batch.delete(this.#keys.at(from));
    else batch.deleteRange(this.#keys.at(from), this.#keys.upTo(to));
  }

  #mark(offset: number): void {
    this.#enqueuedTo = offset;
    this.#state.putNumber(this.#markKey, offset);
  }
}

function stateOf(entry: Cursor): number {
  return readVarint(entry.value, entry.valueStart);
}
