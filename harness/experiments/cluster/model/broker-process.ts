// One life of a broker, from a start to a death: an engine on a simulated device, and one thread
// that takes a job at a time. The thread has a clock of its own, which the engine's I/O moves ahead
// of the cluster's; what it sends leaves at that later time, unless it has died by then.

import type { Engine, PartitionName } from "../../../../engines/contract.ts";
import type { Disk } from "../../../../engines/disk/disk.ts";
import { openDefinition } from "../../../../engines/open-definition.ts";
import { ENGINES } from "../../../../engines/registry.ts";
import { LEAST_CALL_MS } from "../../../devices/processor.ts";
import { SimulatedDisk } from "../../../devices/simulated-disk.ts";
import { VirtualClock } from "../../../devices/virtual-clock.ts";
import { Host } from "./network.ts";
import { ReplicaLog } from "./replica-log.ts";
import { nameOf, type World } from "./world.ts";

const DIR = "/broker";
const MAINTENANCE_STEP_BYTES = 64 * 2 ** 10;

/** A kill leaves the page cache warm. The first start is over before the scenario begins. */
export type Start = "first" | "warm" | "cold";

/** Creates or recovers a broker's store, and gives its logs by partition. */
export function openStore({ scenario, hardware, placement }: World, id: number, disk: Disk) {
  const definition = ENGINES.find(({ name }) => name === hardware.design)!;
  const engine = openDefinition(definition, { ...hardware.options, dir: DIR, disk });
  const stored = engine.partitions!() as readonly PartitionName[];
  const logs = new Map<number, ReplicaLog>();
  for (const [number, replicas] of placement.entries()) {
    if (!replicas.includes(id)) continue;
    const { topic, partition } = nameOf(scenario, number);
    const name = `${topic}.${partition}`;
    const pieces = stored.filter((piece) => piece.topic === name).length;
    logs.set(number, new ReplicaLog(engine, name, pieces));
  }
  return { engine, logs };
}

export class BrokerProcess extends Host {
  readonly id: number;
  readonly logs: ReadonlyMap<number, ReplicaLog>;
  readonly #engine: Engine;
  readonly #syncsBatches: boolean;
  readonly #clock = new VirtualClock();
  /** The cluster's time at which the thread's clock read 0. */
  readonly #originMs: number;
  readonly #inbox: (() => void)[] = [];
  #isWorking = false;

  constructor(world: World, id: number, files: Disk, start: Start) {
    super(world.queue, world.scenario.bytesPerSecond);
    const seed = world.seed + id;
    const disk = new SimulatedDisk(files, { ...world.hardware, clock: this.#clock, seed });
    if (start === "warm") disk.warm(DIR);
    const { engine, logs } = openStore(world, id, disk);
    if (start === "first") void engine.sync();
    this.id = id;
    this.logs = logs;
    this.#engine = engine;
    this.#syncsBatches = world.scenario.sync === "batch";
    this.#originMs = start === "first" ? -this.#clock.now() : world.queue.nowMs;
  }

  override get nowMs(): number {
    return Math.max(this.queue.nowMs, this.#originMs + this.#clock.now());
  }

  override receive(job: () => void): void {
    if (!this.isUp) return;
    this.#inbox.push(job);
    if (this.#isWorking) return;
    this.#isWorking = true;
    this.queue.at(this.nowMs, this.#work);
  }

  /** Comes between appending and telling anyone of it. */
  commit(): void {
    if (this.#syncsBatches) void this.#engine.sync();
  }

  readonly #work = (): void => {
    if (!this.isUp) return;
    this.#clock.waitUntil(this.nowMs - this.#originMs + LEAST_CALL_MS);
    const job = this.#inbox.shift();
    job?.();
    // Compaction and checkpoints get the time that no request wants.
    this.#isWorking = job !== undefined || this.#engine.maintain?.(MAINTENANCE_STEP_BYTES) === true;
    if (this.#isWorking) this.queue.at(this.nowMs, this.#work);
  };
}
