// A follower's side of replication: one request at a time, for all that one broker leads.

import type { StoredRecord } from "../../../../engines/contract.ts";
import { plural } from "../../../../workloads/quantity-text.ts";
import type { Broker } from "./broker.ts";
import type { EpochEnd } from "./replica-log.ts";
import { nameOf, type World } from "./world.ts";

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

export class Fetcher {
  /** Once set, an answer that is on its way is ignored. */
  isStopped = false;
  readonly followed: readonly Followed[];
  readonly #world: World;
  readonly #broker: Broker;
  readonly #leader: Broker;

  constructor(world: World, broker: Broker, leader: Broker, followed: readonly Followed[]) {
    this.followed = followed;
    this.#world = world;
    this.#broker = broker;
    this.#leader = leader;
    this.#ask();
  }

  #ask(): void {
    const wanted = this.followed.map(({ partition, leaderEpoch }) => {
      const { last, endOffset } = this.#broker.logs.get(partition)!;
      return { partition, leaderEpoch, has: { epoch: last.epoch, endOffset } };
    });
    const fetch: Fetch = { wanted, onAnswer: (parts) => this.#take(parts) };
    this.#world.network.send(this.#broker, this.#leader, 0, () =>
      this.#leader.onFetch(this.#broker, fetch),
    );
  }

  #take(parts: readonly Fetched[]): void {
    if (this.isStopped) return;
    for (const part of parts) {
      if ("records" in part) this.#append(part.partition, part.records);
      else this.#repair(part.partition, part.divergence);
    }
    this.#broker.commit();
    this.#ask();
  }

  /** In the producer's batches, as the leader stored them. */
  #append(partition: number, records: readonly StoredRecord[]): void {
    const { batch } = this.#world.scenario;
    for (let start = 0; start < records.length; start += batch) {
      this.#broker.logs.get(partition)!.append(records.slice(start, start + batch));
    }
  }

  /** The logs can agree only up to where that epoch ends in both. The next fetch checks again. */
  #repair(partition: number, leaders: EpochEnd): void {
    const log = this.#broker.logs.get(partition)!;
    const offset = Math.min(leaders.endOffset, log.endOf(leaders.epoch).endOffset);
    const name = nameOf(this.#world.scenario, partition);
    this.#world.tell(
      `broker ${this.#broker.id} cuts ${plural(log.endOffset - offset, "record")} that its leader ` +
        `lacks from partition ${name.partition} of ${name.topic}`,
    );
    log.truncateFrom(offset);
  }
}
