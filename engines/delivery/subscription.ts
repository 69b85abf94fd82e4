// What the two ways of delivery have in common.

import type { Awaitable, ReadLimit, StoredRecord } from "../contract.ts";

export interface Received {
  /** Consecutive, and none if nothing is ready. */
  records: readonly StoredRecord[];
  /** A record that is known to have been delivered before comes alone, and ahead of later ones. */
  isRedelivery: boolean;
}

/** Offsets from one up to another. */
export interface Stretch {
  from: number;
  to: number;
}

/** One group's claim on one partition. Lists of offsets ascend, and name delivered records. */
export interface Subscription {
  receive(limit: ReadLimit): Awaitable<Received>;
  /** Survives a killed process on return, and a power cut after a sync. */
  acknowledge(offsets: readonly number[]): Awaitable<void>;
  /** Asks for these records again. */
  reject(offsets: readonly number[]): void;
  /** Gives up what lies before an offset, and asks for whatever is still there from it on. */
  seek(offset: number): void;
  /** The records from an offset on that it has yet to acknowledge. */
  stretchesFrom(offset: number): Stretch[];
}

/** One partition's subscriptions. */
export interface Feed {
  /** A subscription that was stored. Its state and the records may each have lost their last writes. */
  recover(id: number): Subscription;
  create(id: number, fromOffset: number): Subscription;
  noteAppend(): void;
  /** Gives back the space of records that are deleted. */
  reclaim(): Awaitable<void>;
}

export const NOTHING: Received = { records: [], isRedelivery: false };

export const ONE_RECORD: ReadLimit = { maxRecords: 1 };
