// The log's way of delivery: a group's whole state in a partition is one offset, below which all
// is done. Delivering writes nothing, an acknowledgement overwrites the offset, and the records stay
// where they are, so anyone may read them again.
//
// The price is order. An acknowledgement covers everything before it, so a partition has one
// consumer in each group, and that one must get past a failed record before it acknowledges more.

import { after } from "../shared/awaitable.ts";
import type { Awaitable, Partition, ReadLimit } from "../contract.ts";
import { KeyRun } from "../shared/ordered/log-layout.ts";
import { MARKS, type StateTree } from "./state-tree.ts";
import {
  type Feed,
  ONE_RECORD,
  type Received,
  type Stretch,
  type Subscription,
} from "./subscription.ts";

export function offsetsFeed(state: StateTree, partition: Partition): Feed {
  return {
    recover: (id) => new StoredOffset(state, partition, id).recover(),
    create(id, fromOffset) {
      const subscription = new StoredOffset(state, partition, id);
      subscription.seek(fromOffset);
      return subscription;
    },
    noteAppend() {},
    reclaim() {},
  };
}

class StoredOffset implements Subscription {
  readonly #state: StateTree;
  readonly #partition: Partition;
  readonly #key: Uint8Array;
  /** These two are the consumer's own memory, and end with it. */
  #position = 0;
  #rejected: number[] = [];

  constructor(state: StateTree, partition: Partition, id: number) {
    this.#state = state;
    this.#partition = partition;
    this.#key = new KeyRun(MARKS, id).at(0);
  }

  recover(): this {
    this.#position = this.#state.getNumber(this.#key);
    if (this.#position > this.#partition.endOffset) {
      // A power cut took records that were acknowledged. New ones will get their offsets.
      this.seek(this.#partition.endOffset);
      this.#state.sync();
    }
    return this;
  }

  receive(limit: ReadLimit): Awaitable<Received> {
    const partition = this.#partition;
    for (let offset; (offset = this.#rejected.pop()) !== undefined; ) {
      if (offset < partition.startOffset) continue;
      return after(partition.read(offset, ONE_RECORD), (records) => ({
        records,
        isRedelivery: true,
      }));
    }
    const offset = Math.max(this.#position, partition.startOffset);
    return after(partition.read(offset, limit), (records) => {
      this.#position = offset + records.length;
      return { records, isRedelivery: false };
    });
  }

  acknowledge(offsets: readonly number[]): void {
    this.#store(offsets.at(-1)! + 1);
  }

  reject(offsets: readonly number[]): void {
    this.#rejected = this.#rejected.concat(offsets).sort((left, right) => right - left);
  }

  seek(offset: number): void {
    this.#position = Math.min(offset, this.#partition.endOffset);
    this.#rejected = [];
    this.#store(this.#position);
  }

  stretchesFrom(offset: number): Stretch[] {
    const { startOffset, endOffset } = this.#partition;
    const from = Math.max(offset, startOffset, this.#state.getNumber(this.#key));
    return from < endOffset ? [{ from, to: endOffset }] : [];
  }

  #store(offset: number): void {
    this.#state.putNumber(this.#key, offset);
    this.#state.commit();
  }
}
