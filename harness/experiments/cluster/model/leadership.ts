// One broker's time as the leader of one partition.
//
// The invariant: every in-sync replica has every record below the high watermark. With acks=all a
// record is acknowledged only once it is below, and only an in-sync replica can be elected. So the
// leader may not change that set alone: it proposes, and the controller decides.

import type { BrokerProcess } from "./broker-process.ts";
import type { Metadata, PartitionState, Peer, Proposal, Reply } from "./protocol.ts";
import type { EpochEnd, ReplicaLog } from "./replica-log.ts";
import type { Batch, World } from "./world.ts";

/** What a follower's fetches have told the leader. */
interface Progress {
  process: Peer;
  endOffset: number;
  /** The last moment whose records it is known to have, all of them. */
  caughtUpAtMs: number;
  lastFetch: { atMs: number; leaderEndOffset: number };
}

interface Leader extends BrokerProcess {
  propose(proposal: Proposal): void;
}

export class Leadership {
  state: PartitionState;
  readonly #world: World;
  readonly #broker: Leader;
  readonly #partition: number;
  readonly #log: ReplicaLog;
  /** An earlier leader's high watermark was at most this offset. */
  readonly #start: { atMs: number; offset: number };
  readonly #followers = new Map<number, Progress>();
  #highWatermark = 0;
  #proposed: readonly number[] | null = null;
  readonly #waiting: { endOffset: number; reply: Reply }[] = [];

  constructor(world: World, broker: Leader, partition: number, state: PartitionState) {
    this.state = state;
    this.#world = world;
    this.#broker = broker;
    this.#partition = partition;
    this.#log = broker.logs.get(partition)!;
    this.#start = { atMs: broker.nowMs, offset: this.#log.endOffset };
  }

  get hasEnoughInSync(): boolean {
    const { acks, minInSync } = this.#world.scenario;
    return acks === "1" || this.state.inSync.length >= minInSync;
  }

  update({ brokers, partitions }: Metadata): void {
    const state = partitions[this.#partition]!;
    if (state.version !== this.state.version) this.#proposed = null;
    this.state = state;
    for (const [id, { process }] of this.#followers) {
      if (brokers[id] !== process) this.#followers.delete(id);
    }
    this.#advance();
  }

  produce(batches: readonly Batch[], reply: Reply): void {
    if (!this.hasEnoughInSync) return reply(false);
    for (const follower of this.#followers.values()) {
      if (follower.endOffset === this.#log.endOffset) follower.caughtUpAtMs = this.#broker.nowMs;
    }
    for (const batch of batches) {
      // A batch that is sent again may have come here already, through the last leader.
      if (batch.sequence <= this.#log.last.sequence) continue;
      this.#log.append(this.#world.records.of(this.#partition, batch, this.state.epoch));
    }
    this.#broker.commit();
    if (this.#world.scenario.acks === "1") reply(true);
    else this.#waiting.push({ endOffset: this.#log.endOffset, reply });
    this.#advance();
  }

  /** Null if the follower's log is a prefix of this one. Otherwise, the last epoch they may share. */
  divergenceOf(follower: Peer, theirs: EpochEnd): EpochEnd | null {
    if (this.#followers.has(follower.id) || theirs.endOffset === 0) return null;
    const ours = this.#log.endOf(theirs.epoch);
    return ours.epoch === theirs.epoch && ours.endOffset >= theirs.endOffset ? null : ours;
  }

  /** To ask for an offset is to say that all before it have arrived. */
  noteFetch(process: Peer, endOffset: number): void {
    const { id } = process;
    const lastFetch = { atMs: this.#broker.nowMs, leaderEndOffset: this.#log.endOffset };
    const reached = [lastFetch, this.#followers.get(id)?.lastFetch].find(
      (fetch) => fetch !== undefined && endOffset >= fetch.leaderEndOffset,
    );
    const caughtUpAtMs = Math.max(this.#caughtUpAtMs(id), reached?.atMs ?? -Infinity);
    this.#followers.set(id, { process, endOffset, caughtUpAtMs, lastFetch });
    const { inSync } = this.state;
    if (!inSync.includes(id) && endOffset >= Math.max(this.#highWatermark, this.#start.offset)) {
      this.#propose([...inSync, id], process);
    }
    this.#advance();
  }

  dropLaggards(): void {
    const { inSync } = this.state;
    const kept = inSync.filter((id) => id === this.#broker.id || this.#keepsUp(id));
    if (kept.length < inSync.length) this.#propose(kept, null);
    this.#advance();
  }

  #caughtUpAtMs(id: number): number {
    const untilHeard = this.state.inSync.includes(id) ? this.#start.atMs : -Infinity;
    return this.#followers.get(id)?.caughtUpAtMs ?? untilHeard;
  }

  #keepsUp(id: number): boolean {
    if (this.#followers.get(id)?.endOffset === this.#log.endOffset) return true;
    return this.#broker.nowMs - this.#caughtUpAtMs(id) <= this.#world.scenario.maxLagMs;
  }

  #propose(inSync: readonly number[], joiner: Peer | null): void {
    if (this.#proposed !== null) return;
    this.#proposed = inSync;
    const { version } = this.state;
    this.#broker.propose({ partition: this.#partition, version, inSync, joiner });
  }

  /**
   * Until the controller answers, either set may be the real one, so both count. So does a follower
   * that keeps up from outside, which could otherwise chase the watermark for ever.
   */
  #advance(): void {
    let lowest = this.#log.endOffset;
    for (const id of this.#world.placement[this.#partition]!) {
      if (id === this.#broker.id) continue;
      const isMember = this.state.inSync.includes(id) || this.#proposed?.includes(id);
      if (!isMember && !this.#keepsUp(id)) continue;
      lowest = Math.min(lowest, this.#followers.get(id)?.endOffset ?? 0);
    }
    this.#highWatermark = Math.max(this.#highWatermark, lowest);
    while (this.#waiting.length > 0 && this.#waiting[0]!.endOffset <= this.#highWatermark) {
      this.#waiting.shift()!.reply(this.hasEnoughInSync);
    }
  }
}
