// The four designs, taking a scene's operations in step. A scene that only adds to the last one goes
// on from where that stood.

import type { Room } from "../../engines/inspect/layout.ts";
import type { DeviceProfile } from "../../harness/devices/profile.ts";
import { RecordSource } from "../../workloads/operations/record-source.ts";
import type { Workload } from "../../workloads/workload.ts";
import { LiveStore, type StoreFrame } from "./live-store.ts";
import { MeteredEngine, NO_TOTALS, type Totals } from "./metered-engine.ts";
import {
  DESIGNS,
  KNOB_NAMES,
  type Knobs,
  type Operation,
  type Scene,
  VALUE_BYTES,
} from "./scene.ts";

export type Profiles = Readonly<Record<string, DeviceProfile>>;

const MOST_SAMPLES = 200;

export interface StoresFrame {
  view: "stores";
  stores: StoreFrame[];
  /** The designs' totals after so many calls. */
  history: { calls: number; totals: Totals[] }[];
}

export class Stores {
  readonly stores: LiveStore[];
  readonly #knobs: Knobs;
  #script: readonly Operation[] = [];
  /** The operation that is under way or was last, and how many of its calls are made. */
  #place = 0;
  #callsOfPlace = 0;
  #calls = 0;
  #history = [{ calls: 0, totals: DESIGNS.map(() => NO_TOTALS) }];
  #callsPerSample = 1;

  static async create(knobs: Knobs, profiles: Profiles): Promise<Stores> {
    const source = new RecordSource(workloadOf(knobs), Number(knobs.seed));
    const metered = DESIGNS.map((design) =>
      MeteredEngine.create(design, knobs, profiles[knobs.device]!),
    );
    const stores = (await Promise.all(metered)).map((one) => new LiveStore(one, knobs, source));
    return new Stores(knobs, stores);
  }

  private constructor(knobs: Knobs, stores: LiveStore[]) {
    this.#knobs = knobs;
    this.stores = stores;
  }

  get callsLeft(): number {
    const rest = this.#script.slice(this.#place);
    return rest.reduce((sum, each) => sum + this.#callsOf(each), -this.#callsOfPlace);
  }

  /** False if the scene does not begin with what has been done here. */
  follow({ knobs, script }: Scene): boolean {
    const isSame = (operation: Operation, place: number) => {
      const other = script[place];
      if (other?.name !== operation.name) return false;
      if (!isRepeated(other)) return String(other.numbers) === String(operation.numbers);
      if (place === this.#place) return this.#callsOf(other) >= this.#callsOfPlace;
      return this.#callsOf(other) === this.#callsOf(operation);
    };
    const begun = this.#script.slice(0, this.#place + Math.min(1, this.#callsOfPlace));
    if (KNOB_NAMES.some((name) => knobs[name] !== this.#knobs[name])) return false;
    if (!begun.every(isSame)) return false;
    this.#script = script;
    return true;
  }

  /** Makes the next call on every design. False if there is none. */
  async step(): Promise<boolean> {
    while (this.#callsOfPlace >= this.#callsOf(this.#script[this.#place])) {
      if (this.#place + 1 >= this.#script.length) return false;
      [this.#place, this.#callsOfPlace] = [this.#place + 1, 0];
    }
    const isFirst = this.#callsOfPlace++ === 0;
    for (const store of this.stores) await store.call(this.#script[this.#place]!, isFirst);
    if (++this.#calls % this.#callsPerSample === 0) this.#history.push(this.#sample());
    if (this.#history.length > MOST_SAMPLES) {
      this.#callsPerSample *= 2;
      this.#history = this.#history.filter(({ calls }) => calls % this.#callsPerSample === 0);
    }
    return true;
  }

  frame(rooms: readonly Room[]): StoresFrame {
    return {
      view: "stores",
      stores: this.stores.map((store, place) => store.frame(rooms[place]!)),
      history: [...this.#history, this.#sample()],
    };
  }

  #sample() {
    return { calls: this.#calls, totals: this.stores.map(({ metered }) => metered.totals) };
  }

  /** Appends are counted in records, so that another batch size gives the same data. */
  #callsOf(operation: Operation | undefined): number {
    if (operation === undefined) return 0;
    if (!isRepeated(operation)) return 1;
    const each = operation.name === "append" ? Number(this.#knobs.batch) : 1;
    return Math.ceil(operation.numbers[0]! / each);
  }
}

function isRepeated({ name }: Operation): boolean {
  return name === "append" || name === "lookups" || name === "consume";
}

/** A whole scene at once. */
export async function playStores(scene: Scene, profiles: Profiles): Promise<Stores> {
  const stores = await Stores.create(scene.knobs, profiles);
  stores.follow(scene);
  while (await stores.step());
  return stores;
}

/** The records are a workload's, a millisecond apart. */
export function workloadOf({ partitions }: Pick<Knobs, "partitions">): Workload {
  return {
    name: "lab",
    description: "",
    topics: 1,
    partitions: Number(partitions),
    spread: "round-robin",
    workers: 1,
    valueBytes: { distribution: "uniform", min: VALUE_BYTES, max: VALUE_BYTES },
    payload: { kind: "random", randomRatio: 1, poolSize: null },
    keys: null,
    timestamps: { recordsPerSecond: 1000, disorder: 0, maxDelayMs: 0 },
    cacheBytes: null,
    engineOptions: {},
    phases: [],
  };
}
