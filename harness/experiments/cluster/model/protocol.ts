// What the controller, the brokers and the producers say to each other.

import type { StoredRecord } from "../../../../engines/contract.ts";
import type { Host } from "./network.ts";
import type { EpochEnd } from "./replica-log.ts";
import type { Batch } from "./world.ts";

/** A broker's process as the others know it: by the messages that it takes. */
export interface Peer extends Host {
  readonly id: number;
  onMetadata(metadata: Metadata): void;
  onProduce(partition: number, batches: readonly Batch[], reply: Reply): void;
  onFetch(follower: Peer, fetch: Fetch): void;
}

export interface PartitionState {
  leader: number | null;
  /** Rises with every change of leader. */
  epoch: number;
  inSync: readonly number[];
  /** Rises with every change at all. */
  version: number;
}

/** What the controller tells everyone. It is replaced, never changed. */
export interface Metadata {
  /** By id, the processes that it believes to be alive. */
  brokers: readonly (Peer | undefined)[];
  partitions: readonly PartitionState[];
}

/** A leader's wish for another set of in-sync replicas. */
export interface Proposal {
  partition: number;
  /** Of the state that the leader knew. */
  version: number;
  inSync: readonly number[];
  joiner: Peer | null;
}

export type Reply = (isAcknowledged: boolean) => void;

export interface Followed {
  partition: number;
  leaderEpoch: number;
}

export interface Fetch {
  wanted: readonly (Followed & { has: EpochEnd })[];
  onAnswer: (parts: readonly Fetched[]) => void;
}

export type Fetched =
  | { partition: number; records: readonly StoredRecord[] }
  | { partition: number; divergence: EpochEnd };
