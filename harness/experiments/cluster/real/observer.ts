// What can be seen of real brokers from outside: their metadata, and the gaps between acknowledgements.

import { metadataV9 } from "@platformatic/kafka";
import { setTimeout as sleep } from "node:timers/promises";
import { type Cluster, responseOf } from "../../../../engines/adapters/servers/kafka/cluster.ts";
import type { ClusterHistory, Health, PartitionPlacement } from "../../../../results/cluster.ts";
import { plural } from "../../../../workloads/quantity-text.ts";

const POLL_MS = 25;

/** Kafka's ids for the brokers begin at 1, and a scenario's at 0. */
export const FIRST_ID = 1;

export interface View {
  /** The brokers that the controller takes to be alive. */
  members: number[];
  placement: PartitionPlacement[];
}

/** Asks the first broker that answers. */
export async function viewOf(cluster: Cluster, topics: readonly string[]): Promise<View | null> {
  for (const broker of cluster.access.bootstrap) {
    const metadata = await cluster
      .to(broker)
      .then((connection) => metadataV9.api.async(connection, [...topics], false, false))
      .catch(responseOf<metadataV9.MetadataResponse>)
      .catch(() => null);
    if (metadata === null) continue;
    const ours = (ids: number[]) => ids.map((id) => id - FIRST_ID);
    const placement = topics.flatMap((topic) =>
      (metadata.topics.find(({ name }) => name === topic)?.partitions ?? [])
        .toSorted((left, right) => left.partitionIndex - right.partitionIndex)
        .map(({ partitionIndex, leaderId, replicaNodes, isrNodes }) => ({
          topic,
          partition: partitionIndex,
          leader: leaderId < 0 ? null : leaderId - FIRST_ID,
          replicas: ours(replicaNodes),
          inSync: ours(isrNodes),
        })),
    );
    return { members: ours(metadata.brokers.map(({ nodeId }) => nodeId)), placement };
  }
  return null;
}

/** Keeps the history of a run. */
export class Observer {
  readonly events: ClusterHistory["events"] = [];
  readonly states: Omit<Health, "unavailable">[] = [];
  view: View;
  readonly #now: () => number;
  /** By broker. */
  readonly #isRunning: boolean[];
  /** Killed, and not yet removed by the controller. */
  readonly #unnoticed = new Set<number>();

  constructor(view: View, now: () => number) {
    this.view = view;
    this.#now = now;
    this.#isRunning = view.members.map(() => true);
    this.states.push({ atMs: 0, brokers: view.members.map(() => "in-sync") });
  }

  isRunning(broker: number): boolean {
    return this.#isRunning[broker]!;
  }

  noteProcess(broker: number, isRunning: boolean): void {
    this.#isRunning[broker] = isRunning;
    if (!isRunning) this.#unnoticed.add(broker);
    this.#log(`broker ${broker} ${isRunning ? "restarts" : "is killed"}`);
    this.#noteStates();
  }

  /** Follows the metadata until the signal. */
  async watch(look: () => Promise<View | null>, signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      const view = await look();
      // A broker that has just started may not know of every topic yet.
      if (view?.placement.length === this.view.placement.length) this.#noteView(view);
      await sleep(POLL_MS);
    }
  }

  #noteView(view: View): void {
    const last = this.view;
    this.view = view;
    for (const id of this.#isRunning.keys()) {
      const [was, is] = [last.members.includes(id), view.members.includes(id)];
      if (is && !was) this.#log(`broker ${id} rejoins`);
      if (is || !was) continue;
      const wasKilled = this.#unnoticed.delete(id);
      this.#log(
        `broker ${id} is removed${wasKilled ? "" : ": it is alive, but missed its heartbeats"}`,
      );
    }
    const heirs = view.placement
      .filter(({ leader }, number) => leader !== last.placement[number]!.leader)
      .map(({ leader }) => leader);
    for (const heir of new Set(heirs)) {
      const count = plural(heirs.filter((each) => each === heir).length, "partition");
      this.#log(`${heir === null ? "nobody can lead" : `broker ${heir} takes over`} ${count}`);
    }
    this.#noteStates();
  }

  #noteStates(): void {
    const last = this.states.at(-1)!.brokers;
    const brokers = this.#isRunning.map((isRunning, id) => {
      if (!isRunning) return "down";
      return isInSync(this.view, id) ? "in-sync" : "catching-up";
    });
    if (brokers.every((state, id) => state === last[id])) return;
    this.states.push({ atMs: this.#now(), brokers });
    for (const [id, state] of brokers.entries()) {
      if (last[id] === "catching-up" && state === "in-sync") this.#log(`broker ${id} is in sync`);
    }
  }

  #log(text: string): void {
    this.events.push({ atMs: this.#now(), text });
  }
}

export function isInSync({ members, placement }: View, id: number): boolean {
  const held = placement.filter(({ replicas }) => replicas.includes(id));
  return members.includes(id) && held.every(({ inSync }) => inSync.includes(id));
}
