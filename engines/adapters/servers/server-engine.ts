// A server, as the load sees it. It follows the contract, with three differences that a network brings:
// calls overlap, a read may return less than fits, and consumers wait for records instead of asking again.

import type { Engine, PartitionName, StoredRecord } from "../../contract.ts";

/**
 * An append resolves when the server has acknowledged it, with the offset of its first record. A system
 * without offsets gets them from its adapter, which stores each record's with it.
 */
export interface ServerEngine extends Engine {
  /** Of appends, reads and the like. Each consumer's `poll` comes on top. */
  readonly maxInFlight: number;
  /**
   * A queue forgets what was acknowledged, and has no `read`. Its consumers compare every byte, and a
   * group that comes after another is not owed what that one has acknowledged.
   */
  readonly isQueue?: boolean;
  /** Starts one consumer, on a connection of its own. */
  subscribe(request: ConsumerRequest): Promise<ServerConsumer>;
}

export interface ConsumerRequest {
  group: string;
  /** Each with the offset to begin at. A queue begins at what the group has not acknowledged. */
  partitions: readonly (PartitionName & { offset: number })[];
  fetchBytes: number;
  /** Asks for batches in place of records. Only where partitions have `fetch`, and without `acknowledgeEvery`. */
  encoded?: boolean;
  /**
   * Set if the workload asks for durable delivery. The consumer then tells the server of its progress,
   * in the system's own way and in steps of this many records, even where it otherwise would not.
   */
  acknowledgeEvery?: number;
}

export interface ServerConsumer {
  /**
   * Waits as the system's own clients do, and gives what came, in the order that it came. It gives nothing
   * after about `LONGEST_POLL_MS`. On a queue, the next call acknowledges what this one gave.
   */
  poll(): Promise<readonly Fetched[]>;
  /**
   * On a queue: asks the server, between polls, whether nothing is left for this consumer, neither in the
   * queue nor on its way. Without it, only a poll that gives nothing tells a late group so.
   */
  isDrained?(): Promise<boolean>;
  /**
   * Acknowledges what the last `poll` gave, and resolves once the server has heard that. A poll that still
   * waits ends at once, with nothing.
   */
  close(): Promise<void>;
}

export interface Fetched extends PartitionName {
  /** Empty if the consumer asked for batches. */
  records: readonly StoredRecord[];
  /** What `fetch` would give at that offset. */
  encoded?: { offset: number; batches: Uint8Array };
}

export const LONGEST_POLL_MS = 500;

export function isServer(engine: Engine): engine is ServerEngine {
  // Our own broker has a `subscribe` too, and takes one call at a time.
  return "subscribe" in engine && engine.maxInFlight !== undefined;
}
