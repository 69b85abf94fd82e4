// One engine on a simulated device, stacked as in a trial of `loglab run --device`:
//
//   engine → counting disk → simulated disk → disk in memory
//
// It outlives restarts of the engine and of the machine, and keeps its totals through them.

import type { Engine, EngineEvent, Partition } from "../../engines/contract.ts";
import type { EngineDefinition } from "../../engines/definition.ts";
import { CountingDisk } from "../../engines/disk/counting-disk.ts";
import type { Disk, DiskFile, OpenMode } from "../../engines/disk/disk.ts";
import { MemoryDisk } from "../../engines/disk/memory-disk.ts";
import type { FileRead } from "../../engines/disk/overlay-disk.ts";
import type { OpenStore } from "../../engines/inspect/layout.ts";
import { openDefinition } from "../../engines/open-definition.ts";
import { type OptionValue, resolveOptions } from "../../engines/options.ts";
import { ENGINES } from "../../engines/registry.ts";
import { OrderedLog } from "../../engines/shared/ordered/ordered-log.ts";
import type { Store } from "../../engines/shared/store/store.ts";
import type { DeviceRequest } from "../../harness/devices/device.ts";
import { costsOf, type ProcessorCosts, withCallCosts } from "../../harness/devices/processor.ts";
import type { DeviceProfile } from "../../harness/devices/profile.ts";
import { SimulatedDisk } from "../../harness/devices/simulated-disk.ts";
import { VirtualClock } from "../../harness/devices/virtual-clock.ts";
import { parseBytes } from "../../workloads/quantity-text.ts";
import { Random, STREAMS } from "../../workloads/random.ts";
import { ScatteredPartition } from "./scattered-partition.ts";
import type { Design, Knobs } from "./scene.ts";

export const TOPIC = "topic0";
const DIR = "/store";
const KEPT_REQUESTS = 48;
const DISK_LIMITS = { handleLimit: Infinity, openFileLimit: 4000 };

export const NO_TOTALS = {
  bytesWritten: 0,
  bytesRead: 0,
  writes: 0,
  reads: 0,
  syncs: 0,
  deviceBytesWritten: 0,
  deviceBytesRead: 0,
  seeks: 0,
  timeMs: 0,
};

export type Totals = typeof NO_TOTALS;

export function difference(now: Totals, before: Totals): Totals {
  const names = Object.keys(NO_TOTALS) as (keyof Totals)[];
  return Object.fromEntries(names.map((name) => [name, now[name] - before[name]])) as Totals;
}

export interface Opened {
  engine: Engine;
  store: Store;
  partitions: Partition[];
}

export class MeteredEngine {
  readonly design: Design;
  readonly events: Partial<Record<EngineEvent, number>> = {};
  /** The latest that the device got, oldest first. */
  readonly requests: DeviceRequest[] = [];
  files: MemoryDisk;
  device!: SimulatedDisk;
  /** Null while the engine refuses to open. Its partitions charge the processor's time. */
  opened: Opened | null = null;
  onRead: ((read: FileRead) => void) | null = null;
  readonly #knobs: Knobs;
  readonly #profile: DeviceProfile;
  readonly #definition: EngineDefinition;
  readonly #options: Record<string, OptionValue>;
  readonly #costs: ProcessorCosts;
  readonly #clock = new VirtualClock();
  #disk!: CountingDisk;
  /** What to take from the meters to get the totals. */
  #zero = NO_TOTALS;
  #isInspecting = false;

  /** Making the store is not counted, as in a trial. */
  static async create(
    design: Design,
    knobs: Knobs,
    profile: DeviceProfile,
  ): Promise<MeteredEngine> {
    const metered = new MeteredEngine(design, knobs, profile);
    await metered.open();
    metered.#zero = metered.totals;
    metered.requests.length = 0;
    return metered;
  }

  private constructor(design: Design, knobs: Knobs, profile: DeviceProfile) {
    const chance = new Random(Number(knobs.seed), STREAMS.failures);
    this.design = design;
    this.files = new MemoryDisk(() => chance.next(), DISK_LIMITS);
    this.#knobs = knobs;
    this.#profile = profile;
    this.#definition = ENGINES.find(({ name }) => name === design)!;
    this.#options = resolveOptions(design, this.#definition.options, optionsOf(design, knobs));
    this.#costs = costsOf(profile.processor, design, this.#options);
    this.#boot();
  }

  get totals(): Totals {
    const { bytesWritten, bytesRead, writes, reads, syncs } = this.#disk.counts;
    const { deviceBytesWritten, deviceBytesRead, seeks } = this.device.counters;
    const counted = { bytesWritten, bytesRead, writes, reads, syncs };
    const timed = { deviceBytesWritten, deviceBytesRead, seeks, timeMs: this.#clock.now() };
    return difference({ ...counted, ...timed }, this.#zero);
  }

  get openStore(): OpenStore | null {
    const { files } = this;
    return this.opened && { engine: this.opened.engine, dir: DIR, options: this.#options, files };
  }

  async open(): Promise<void> {
    this.opened = null;
    const onEvent = (event: EngineEvent) => {
      if (!this.#isInspecting) this.events[event] = (this.events[event] ?? 0) + 1;
    };
    const spend = (durationMs: number) => this.device.spend(durationMs);
    this.opened = await this.#openOn(this.#disk, onEvent, (engine) =>
      withCallCosts(engine, this.#costs, spend),
    );
  }

  /** The store as a new process would find it, on a copy of the disk that nothing meters. */
  openCopy(onRead: (read: FileRead) => void = () => {}): Promise<Opened> {
    const disk = new OverheardDisk(this.files.afterKill(), onRead);
    return this.#openOn(
      disk,
      () => {},
      (engine) => engine,
    );
  }

  /** Starts the machine again on what a power cut leaves. The engine is not yet open. */
  cutPower(): void {
    const { totals } = this;
    this.opened = null;
    this.files = this.files.afterPowerCut("mixture");
    this.#boot();
    this.#zero = NO_TOTALS;
    this.#zero = difference(this.totals, totals);
  }

  /** As in a trial, what the engine reads in order to describe itself is not counted. */
  async indexBytes(): Promise<number> {
    const { bytesRead, reads } = this.#disk.counts;
    this.#isInspecting = true;
    try {
      return (await this.device.untimed(async () => this.opened!.engine.statistics!())).indexBytes;
    } finally {
      this.#isInspecting = false;
      Object.assign(this.#disk.counts, { bytesRead, reads });
    }
  }

  #boot(): void {
    this.device = new SimulatedDisk(this.files, {
      profile: this.#profile,
      pageCacheBytes: parseBytes(this.#knobs.pageCache),
      clock: this.#clock,
      seed: Number(this.#knobs.seed),
      costs: this.#costs,
    });
    this.requests.length = 0;
    this.device.onRequest = (request) => {
      if (this.requests.push(request) > KEPT_REQUESTS) this.requests.shift();
    };
    this.#disk = new OverheardDisk(this.device, (read) => this.onRead?.(read));
  }

  async #openOn(
    disk: Disk,
    onEvent: (event: EngineEvent) => void,
    wrap: (engine: Engine) => Engine,
  ): Promise<Opened> {
    let store!: Store;
    const open: EngineDefinition["open"] = (given, options) =>
      this.#definition.open((store = given), options);
    const options = { ...this.#options, dir: DIR, disk, onEvent };
    const engine = openDefinition({ ...this.#definition, open }, options);
    const keyed = this.#knobs.keys === "random" ? withRandomKeys(engine, store) : engine;
    const partitions: Partition[] = [];
    for (let index = 0; index < Number(this.#knobs.partitions); index++) {
      partitions.push(await wrap(keyed).partition(TOPIC, index));
    }
    return { engine, store, partitions };
  }
}

function optionsOf(design: Design, knobs: Knobs): Record<string, OptionValue> {
  const isChain = design === "segmented-log" || design === "hash-index";
  return {
    cacheBytes: parseBytes(knobs.cache),
    ...(isChain && { segmentBytes: parseBytes(knobs.segment) }),
    ...(design === "segmented-log" && { indexIntervalBytes: parseBytes(knobs.interval) }),
  };
}

/** Only a tree sorts by key. The other two append whatever the keys are. */
function withRandomKeys(engine: Engine, store: Store): Engine {
  if (!(engine instanceof OrderedLog)) return engine;
  return {
    partition(topic, index) {
      // The catalog gives it a name, for the steps of a lookup.
      engine.partition(topic, index);
      return new ScatteredPartition(store, engine.tree, index);
    },
    sync: () => engine.sync(),
    close: () => engine.close(),
  };
}

class OverheardDisk extends CountingDisk {
  readonly #onRead: (read: FileRead) => void;

  constructor(inner: Disk, onRead: (read: FileRead) => void) {
    super(inner);
    this.#onRead = onRead;
  }

  override open(path: string, mode: OpenMode): DiskFile {
    const file = super.open(path, mode);
    const read = file.read.bind(file);
    file.read = (target, start, length, position) => {
      const sizeBytes = read(target, start, length, position);
      this.#onRead({ file: path, position, sizeBytes });
      return sizeBytes;
    };
    return file;
  }
}
