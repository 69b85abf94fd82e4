// A replicated log as a seeded discrete-event simulation. Read leadership.ts first, then
// controller.ts and fetcher.ts; docs/learn/cluster.md says what the model leaves out.

import { setImmediate } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { MemoryDisk } from "../../../../engines/disk/memory-disk.ts";
import type { ClusterHistory, Health, PartitionPlacement } from "../../../../results/cluster.ts";
import { Random } from "../../../../workloads/random.ts";
import { placeReplicas } from "../placement.ts";
import { type Audit, audit, type Loss } from "./audit.ts";
import { openStore, type Start } from "./broker-process.ts";
import { Broker } from "./broker.ts";
import { Controller } from "./controller.ts";
import { EventQueue, Network } from "./network.ts";
import { deadlineOf, Producers } from "./producers.ts";
import type { Metadata, PartitionState } from "./protocol.ts";
import type { ReplicaLog } from "./replica-log.ts";
import {
  type Hardware,
  nameOf,
  Records,
  type World,
  type Scenario,
  type ScenarioEvent,
} from "./world.ts";

export const STREAMS = { network: 1, records: 2, partitions: 3, placement: 4 } as const;
const STEPS_BETWEEN_PAUSES = 20_000;
const ACTION_TEXTS = { kill: "is killed", powerCut: "loses power", restart: "restarts" } as const;

export interface Outcome<Finding extends Loss = Audit> {
  history: ClusterHistory;
  audits: Finding[];
  acknowledgements: { dueMs: number; atMs: number }[];
  /** When each batch that was never acknowledged fell due, and when the producers gave up. */
  unanswered: { dueMs: number; atMs: number }[];
}

/** The cluster as one who sees everything finds it. */
export interface Snapshot {
  atMs: number;
  isUp: boolean[];
  /** `endOffsets` are in the order of the partition's replicas. */
  partitions: (PartitionState & { endOffsets: number[]; acknowledged: number })[];
}

interface SimulationOptions {
  /** The brokers of each partition, in place of the scenario's rule. */
  placement?: World["placement"];
  /** Hears the cluster's time now and then, and may throw to end the simulation. */
  onPause?: (nowMs: number) => void;
  snapshots?: { everyMs: number; take: (snapshot: Snapshot) => void };
}

export async function simulate(
  scenario: Scenario,
  hardware: Hardware,
  seed: number,
  { placement = placeTopics(scenario, seed), onPause, snapshots }: SimulationOptions = {},
): Promise<Outcome> {
  const queue = new EventQueue();
  const events: ClusterHistory["events"] = [];
  const health: Health[] = [];
  const world: World = {
    scenario,
    hardware,
    seed,
    placement,
    queue,
    network: new Network(queue, scenario.delayMs, new Random(seed, STREAMS.network)),
    records: new Records(scenario, new Random(seed, STREAMS.records)),
    logEvent: (text) => events.push({ atMs: queue.nowMs, text }),
    onChange() {},
  };
  const producers = new Producers(world, new Random(seed, STREAMS.partitions));
  const controller = new Controller(world, producers);
  const machines = Array.from(
    { length: scenario.brokers },
    (_, id) => new Machine(world, controller, id),
  );
  const running = () => machines.map(({ broker }) => broker);
  controller.bootstrap(running());

  const acknowledgements: Outcome["acknowledgements"] = [];
  producers.onAcknowledged = ({ dueMs }) => acknowledgements.push({ dueMs, atMs: queue.nowMs });
  world.onChange = () => note(world, health, healthOf(world, controller.metadata, running()));
  world.onChange();
  const before = placementOf(world, controller.metadata);
  for (const { atMs, action, broker } of scenario.events) {
    queue.at(atMs, () => machines[broker]!.apply(action));
  }
  for (let atMs = 0; snapshots && atMs <= deadlineOf(scenario); atMs += snapshots.everyMs) {
    queue.at(atMs, () =>
      snapshots.take(snapshotOf(world, controller.metadata, running(), producers)),
    );
  }
  // Every timer ends with the producers, so the followers catch up and then all falls still.
  for (let steps = 1; queue.step(); steps++) {
    if (steps % STEPS_BETWEEN_PAUSES > 0) continue;
    await setImmediate();
    onPause?.(queue.nowMs);
  }

  const after = placementOf(world, controller.metadata);
  return {
    history: { minInSync: scenario.minInSync, before, after, events, health },
    audits: audit(world, controller, machines, producers.outboxes),
    acknowledgements,
    unanswered: producers.outboxes
      .flatMap(({ waiting }) => waiting)
      .map(({ dueMs }) => ({ dueMs, atMs: deadlineOf(scenario) })),
  };
}

export function placeTopics(scenario: Scenario, seed: number): number[][] {
  const random = new Random(seed, STREAMS.placement);
  return Array.from({ length: scenario.topics }, (_, topic) =>
    placeReplicas(scenario.placement, scenario, random, topic),
  ).flat();
}

function placementOf({ scenario, placement }: World, metadata: Metadata): PartitionPlacement[] {
  return metadata.partitions.map(({ leader, inSync }, number) => ({
    ...nameOf(scenario, number),
    leader,
    replicas: [...placement[number]!],
    inSync: [...inSync],
  }));
}

function snapshotOf(
  { queue, placement }: World,
  metadata: Metadata,
  running: readonly Broker[],
  { outboxes }: Producers,
): Snapshot {
  return {
    atMs: queue.nowMs,
    isUp: running.map(({ isUp }) => isUp),
    partitions: metadata.partitions.map((state, number) => ({
      ...state,
      endOffsets: placement[number]!.map((id) => running[id]!.logs.get(number)!.endOffset),
      acknowledged: outboxes[number]!.acknowledged,
    })),
  };
}

function note(world: World, history: Health[], now: Health): void {
  const last = history.at(-1);
  if (isDeepStrictEqual(last, { ...now, atMs: last?.atMs })) return;
  history.push(now);
  for (const [id, state] of now.brokers.entries()) {
    const was = last?.brokers[id];
    if (was === "catching-up" && state === "in-sync") world.logEvent(`broker ${id} is in sync`);
    if (was === "in-sync" && state === "catching-up")
      world.logEvent(`broker ${id} falls out of sync`);
  }
}

/** A broker's computer, whose disk outlives its processes. */
class Machine {
  /** The running process, or the last. */
  broker: Broker;
  readonly #world: World;
  readonly #controller: Controller;
  // Nothing here draws on the disk's chance, and the simulated device sets the limit on files.
  #disk = new MemoryDisk(() => 0, { handleLimit: Infinity, openFileLimit: 4000 });
  #nextStart: Start = "first";

  constructor(world: World, controller: Controller, id: number) {
    this.#world = world;
    this.#controller = controller;
    this.broker = new Broker(world, controller, id, this.#disk, this.#nextStart);
  }

  apply(action: ScenarioEvent["action"]): void {
    this.#world.logEvent(`broker ${this.broker.id} ${ACTION_TEXTS[action]}`);
    if (action === "restart") this.#restart();
    else this.#stop(action);
    this.#world.onChange();
  }

  /** Those of a broker that is down are what it would find on restarting. */
  logs(): ReadonlyMap<number, ReplicaLog> {
    if (this.broker.isUp) return this.broker.logs;
    return openStore(this.#world, this.broker.id, this.#disk.afterKill()).logs;
  }

  #stop(action: "kill" | "powerCut"): void {
    this.#disk = action === "kill" ? this.#disk.afterKill() : this.#disk.afterPowerCut("lose-all");
    this.#nextStart = action === "kill" ? "warm" : "cold";
    if (!this.broker.isUp) return;
    this.broker.diedAtMs = this.#world.queue.nowMs;
    this.#controller.missHeartbeats(this.broker);
  }

  /** Recovery has moved the new process's clock on, so it asks to join only when that is done. */
  #restart(): void {
    const controller = this.#controller;
    const broker = new Broker(this.#world, controller, this.broker.id, this.#disk, this.#nextStart);
    this.broker = broker;
    this.#world.network.send(broker, controller, 0, () => controller.onRegistration(broker));
  }
}

/** The cluster as one who sees everything would judge it. `running` has each machine's latest process. */
function healthOf(world: World, metadata: Metadata, running: readonly Broker[]): Health {
  const isMember = (id: number) => metadata.brokers[id]?.isUp === true;
  const behind = new Set<number>();
  let unavailable = 0;
  for (const [partition, { leader, inSync }] of metadata.partitions.entries()) {
    for (const id of world.placement[partition]!) if (!inSync.includes(id)) behind.add(id);
    const process = leader !== null && isMember(leader) ? running[leader] : undefined;
    const leadership = process?.leaderships.get(partition);
    // With acks=all, a dead follower holds up every answer until the leader hears that it is out.
    const isHeldUp = world.scenario.acks === "all" && !leadership?.state.inSync.every(isMember);
    if (!leadership?.hasEnoughInSync || isHeldUp) unavailable++;
  }
  const brokers = running.map(({ id, isUp }) => {
    if (!isUp) return "down";
    return isMember(id) && !behind.has(id) ? "in-sync" : "catching-up";
  });
  return { atMs: world.queue.nowMs, unavailable, brokers };
}
