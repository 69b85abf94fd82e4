// A broker's computer, whose disk outlives its processes.

import { MemoryDisk } from "../../../../engines/disk/memory-disk.ts";
import type { ScenarioEvent } from "../scenario.ts";
import { Broker } from "./broker.ts";
import { openStore, type Start } from "./broker-process.ts";
import type { Controller } from "./controller.ts";
import type { ReplicaLog } from "./replica-log.ts";
import type { World } from "./world.ts";

const TOLD = { kill: "is killed", powerCut: "loses power", restart: "restarts" } as const;

export class Machine {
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

  suffer(action: ScenarioEvent["action"]): void {
    this.#world.tell(`broker ${this.broker.id} ${TOLD[action]}`);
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
    this.broker.diedAtMs = this.#world.agenda.nowMs;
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
