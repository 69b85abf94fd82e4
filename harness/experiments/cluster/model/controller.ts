// The one authority on who is alive, who leads and who is in sync. It never fails.
// It takes only the dead for dead, so there are never two leaders. A partition waits for its last
// in-sync replica and trusts that log, even after a power cut.

import { plural } from "../../../../workloads/quantity-text.ts";
import { electLeader } from "../placement.ts";
import { Host } from "./network.ts";
import type { Producers } from "./producers.ts";
import type { Metadata, PartitionState, Peer, Proposal } from "./protocol.ts";
import type { World } from "./world.ts";

export class Controller extends Host {
  /** The partitions whose last in-sync replica has died at some time. */
  readonly orphaned = new Set<number>();
  readonly #world: World;
  readonly #producers: Producers;
  readonly #partitions: PartitionState[];
  /**
   * For each id, the processes that have asked to join. Only the first counts, so a broker that
   * restarts at once still waits until its death has been dealt with, and cannot pass for in sync.
   */
  readonly #sessions: Peer[][];
  readonly #expired = new Set<Peer>();

  constructor(world: World, producers: Producers) {
    super(world.queue);
    this.#world = world;
    this.#producers = producers;
    this.#sessions = Array.from({ length: world.scenario.brokers }, () => []);
    this.#partitions = world.placement.map((replicas) => ({
      leader: replicas[0]!,
      epoch: 0,
      inSync: replicas,
      version: 0,
    }));
  }

  get metadata(): Metadata {
    return { brokers: this.#sessions.map(([first]) => first), partitions: [...this.#partitions] };
  }

  /** The scenario begins with a cluster that is already up. */
  bootstrap(brokers: readonly Peer[]): void {
    for (const broker of brokers) this.#sessions[broker.id]!.push(broker);
    for (const listener of [...brokers, this.#producers]) listener.onMetadata(this.metadata);
  }

  /** Stands for the heartbeats that stop coming. */
  missHeartbeats(broker: Peer): void {
    const { detectionMs, electionMs } = this.#world.scenario;
    this.queue.after(detectionMs, () => {
      this.#world.logEvent(`the controller notices that broker ${broker.id} died`);
      this.queue.after(electionMs, () => this.#expire(broker));
    });
  }

  onRegistration(broker: Peer): void {
    this.queue.after(this.#world.scenario.electionMs, () => {
      if (this.#expired.has(broker)) return;
      if (this.#sessions[broker.id]!.push(broker) === 1) this.#admit(broker.id);
    });
  }

  onProposal({ partition, version, inSync, joiner }: Proposal): void {
    if (version !== this.#partitions[partition]!.version) return;
    // The process that caught up may have died since, and its successor may have lost records.
    const isStale = joiner !== null && this.#sessions[joiner.id]![0] !== joiner;
    this.#change(partition, isStale ? {} : { inSync });
    this.#publish();
  }

  #expire(broker: Peer): void {
    const { id } = broker;
    const wasMember = this.#sessions[id]![0] === broker;
    this.#expired.add(broker);
    this.#sessions[id] = this.#sessions[id]!.filter((other) => other !== broker);
    if (!wasMember) return;
    const heirs: (number | null)[] = [];
    for (const [partition, state] of this.#partitions.entries()) {
      if (!state.inSync.includes(id)) continue;
      const others = state.inSync.filter((other) => other !== id);
      // The last one stays in the set: nobody else is known to have every acknowledged record.
      this.#change(partition, { inSync: others.length > 0 ? others : [id] });
      if (state.leader !== id) continue;
      const leader = electLeader(this.#world.placement[partition]!, (at) => others.includes(at));
      this.#change(partition, { leader, epoch: state.epoch + 1 });
      heirs.push(leader);
      if (leader === null) this.orphaned.add(partition);
    }
    const outcomes = [...new Set(heirs)].map((heir) => {
      const count = plural(heirs.filter((each) => each === heir).length, "partition");
      return `; ${heir === null ? "nobody can lead" : `broker ${heir} takes over`} ${count}`;
    });
    this.#world.logEvent(`broker ${id} is removed${outcomes.join("")}`);
    if (this.#sessions[id].length > 0) this.#admit(id);
    else this.#publish();
  }

  #admit(id: number): void {
    let led = 0;
    for (const [partition, { leader, inSync, epoch }] of this.#partitions.entries()) {
      if (leader !== null || !inSync.includes(id)) continue;
      this.#change(partition, { leader: id, epoch: epoch + 1 });
      led++;
    }
    const leads = led > 0 ? `, and leads ${plural(led, "partition")}` : "";
    this.#world.logEvent(`broker ${id} rejoins${leads}`);
    this.#publish();
  }

  #change(partition: number, changes: Partial<PartitionState>): void {
    const state = this.#partitions[partition]!;
    this.#partitions[partition] = { ...state, ...changes, version: state.version + 1 };
  }

  #publish(): void {
    const { metadata } = this;
    for (const listener of [...metadata.brokers, this.#producers]) {
      if (listener === undefined) continue;
      this.#world.network.send(this, listener, 0, () => listener.onMetadata(metadata));
    }
    this.#world.onChange();
  }
}
