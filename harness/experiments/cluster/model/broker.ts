// A broker leads some partitions and follows others, as the controller's last word has it.

import { isDeepStrictEqual } from "node:util";
import type { StoredRecord } from "../../../../engines/contract.ts";
import type { Disk } from "../../../../engines/disk/disk.ts";
import { plural } from "../../../../workloads/quantity-text.ts";
import { BrokerProcess, type Start } from "./broker-process.ts";
import type { Controller } from "./controller.ts";
import { Leadership } from "./leadership.ts";
import type { Fetch, Fetched, Followed, Metadata, Peer, Proposal, Reply } from "./protocol.ts";
import type { EpochEnd } from "./replica-log.ts";
import { type Batch, nameOf, type World } from "./world.ts";

export class Broker extends BrokerProcess implements Peer {
  /** By partition. Only its death takes one away. */
  readonly leaderships = new Map<number, Leadership>();
  readonly #world: World;
  readonly #controller: Controller;
  #peers: Metadata["brokers"] = [];
  /** By leader. */
  readonly #fetchers = new Map<Peer, Fetcher>();
  /** By follower: fetches that wait until there is something to answer. */
  readonly #parked = new Map<Peer, Fetch>();

  constructor(world: World, controller: Controller, id: number, files: Disk, start: Start) {
    super(world, id, files, start);
    this.#world = world;
    this.#controller = controller;
    this.#watchForLag();
  }

  onMetadata(metadata: Metadata): void {
    this.#peers = metadata.brokers;
    const following = new Map<Peer, Followed[]>();
    for (const partition of this.logs.keys()) {
      const state = metadata.partitions[partition]!;
      if (state.leader === this.id) {
        if (!this.leaderships.has(partition)) {
          this.leaderships.set(partition, new Leadership(this.#world, this, partition, state));
        }
        this.leaderships.get(partition)!.update(metadata);
      } else if (state.leader !== null) {
        const leader = metadata.brokers[state.leader]!;
        if (!following.has(leader)) following.set(leader, []);
        following.get(leader)!.push({ partition, leaderEpoch: state.epoch });
      }
    }
    this.#follow(following);
    this.#answerParked();
    this.#world.onChange();
  }

  onProduce(partition: number, batches: readonly Batch[], reply: Reply): void {
    const leadership = this.leaderships.get(partition);
    if (leadership === undefined) return reply(false);
    leadership.produce(batches, reply);
    this.#answerParked();
  }

  onFetch(follower: Peer, fetch: Fetch): void {
    this.#parked.set(follower, fetch);
    this.#answer(follower, fetch);
  }

  propose(proposal: Proposal): void {
    const controller = this.#controller;
    this.#world.network.send(this, controller, 0, () => controller.onProposal(proposal));
  }

  #follow(following: ReadonlyMap<Peer, Followed[]>): void {
    for (const [leader, fetcher] of this.#fetchers) {
      if (isDeepStrictEqual(fetcher.followed, following.get(leader))) continue;
      fetcher.isStopped = true;
      this.#fetchers.delete(leader);
    }
    for (const [leader, followed] of following) {
      if (this.#fetchers.has(leader)) continue;
      this.#fetchers.set(leader, new Fetcher(this.#world, this, leader, followed));
    }
  }

  #answerParked(): void {
    for (const [follower, fetch] of this.#parked) this.#answer(follower, fetch);
  }

  /** A fetch that knows more than this broker does waits for the controller's word to arrive. */
  #answer(follower: Peer, { wanted, onAnswer }: Fetch): void {
    if (this.#peers[follower.id] !== follower) return;
    const { records: shape, network } = this.#world;
    const parts: Fetched[] = [];
    let bytes = 0;
    for (const { partition, leaderEpoch, has } of wanted) {
      const leadership = this.leaderships.get(partition);
      if (leadership?.state.epoch !== leaderEpoch) continue;
      const divergence = leadership.divergenceOf(follower, has);
      if (divergence !== null) {
        parts.push({ partition, divergence });
        continue;
      }
      leadership.noteFetch(follower, has.endOffset);
      const log = this.logs.get(partition)!;
      if (has.endOffset === log.endOffset) continue;
      const records = log.read(has.endOffset, shape.mostAtOnce);
      parts.push({ partition, records });
      bytes += records.length * shape.bytesEach;
    }
    if (parts.length === 0) return;
    this.#parked.delete(follower);
    network.send(this, follower, bytes, () => onAnswer(parts));
  }

  /** Twice in each `maxLag`, as Kafka does. */
  #watchForLag(): void {
    const { maxLagMs, durationMs } = this.#world.scenario;
    if (!this.isUp || this.queue.nowMs + maxLagMs / 2 > durationMs) return;
    this.queue.after(maxLagMs / 2, () => {
      this.receive(() => {
        for (const leadership of this.leaderships.values()) leadership.dropLaggards();
      });
      this.#watchForLag();
    });
  }
}

/** A follower's side of replication: one request at a time, for all that one broker leads. */
class Fetcher {
  /** Once set, an answer that is on its way is ignored. */
  isStopped = false;
  readonly followed: readonly Followed[];
  readonly #world: World;
  readonly #broker: Broker;
  readonly #leader: Peer;

  constructor(world: World, broker: Broker, leader: Peer, followed: readonly Followed[]) {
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
    this.#world.logEvent(
      `broker ${this.#broker.id} cuts ${plural(log.endOffset - offset, "record")} that its leader ` +
        `lacks from partition ${name.partition} of ${name.topic}`,
    );
    log.truncateFrom(offset);
  }
}
