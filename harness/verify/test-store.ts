// The store that a check is given, and the usual ways in which a named case opens it.

import assert from "node:assert/strict";
import { join } from "node:path";
import type { Awaitable, Engine, Partition } from "../../engines/contract.ts";
import type { Disk } from "../../engines/disk/disk.ts";
import { MemoryDisk, type MemoryDiskOptions } from "../../engines/disk/memory-disk.ts";
import { Random } from "../../workloads/random.ts";
import { filesUnder, type StoredFile } from "../devices/simulated-disk.ts";

/** Opens the engine under test. One that cannot use a `Disk` is only ever given the real one. */
export type OpenEngine = (dir: string, disk: Disk) => Awaitable<Engine>;

/** The store of one check: an engine, a disk, and a directory on it. */
export class TestStore<OwnDisk extends Disk = Disk> {
  readonly disk: OwnDisk;
  readonly dir: string;
  /** Our own engines promise more than the contract asks; a plug-in is not held to that. */
  readonly isStrict: boolean;
  readonly #open: OpenEngine;

  constructor(open: OpenEngine, disk: OwnDisk, dir: string, isStrict = true) {
    this.#open = open;
    this.isStrict = isStrict;
    this.disk = disk;
    this.dir = dir;
  }

  /** `through` wraps this store's disk, to count its calls or fail them. */
  async open(through: Disk = this.disk): Promise<Engine> {
    return this.#open(this.dir, through);
  }

  /** Opens the engine, and closes it once `use` has succeeded. */
  async session(use: (engine: Engine) => Promise<void>): Promise<void> {
    const engine = await this.open();
    await use(engine);
    await engine.close();
  }

  /** The same store on another disk, such as the one that a crash leaves. */
  on<Other extends Disk>(disk: Other): TestStore<Other> {
    return new TestStore(this.#open, disk, this.dir, this.isStrict);
  }

  /** The same engine on an empty disk in memory. */
  onNewDisk(seed: number, options?: MemoryDiskOptions): MemoryStore {
    return memoryStore(this.#open, seed, options, this.isStrict);
  }

  /** Another store on the same disk. */
  beside(name: string): TestStore<OwnDisk> {
    return new TestStore(this.#open, this.disk, join(this.dir, "..", name), this.isStrict);
  }

  files(): StoredFile[] {
    return filesUnder(this.disk, this.dir);
  }

  sizeBytes(): number {
    return this.files().reduce((total, file) => total + file.sizeBytes, 0);
  }
}

export type MemoryStore = TestStore<MemoryDisk>;

/** The streams of a seed, so that the disk's draws never shift the workload's. */
export const STREAM = { workload: 0, disk: 1, faults: 2, options: 3, encodings: 4 } as const;

export function memoryStore(
  open: OpenEngine,
  seed = 1,
  options?: MemoryDiskOptions,
  isStrict = true,
): MemoryStore {
  const random = new Random(seed, STREAM.disk);
  return new TestStore(open, new MemoryDisk(() => random.next(), options), "/store", isStrict);
}

/** Checks by name. Each gets an empty store of its own, and throws if the engine is at fault. */
export type Cases<OwnStore = TestStore> = Readonly<
  Record<string, (store: OwnStore) => Promise<void>>
>;

type PartitionUse = (partition: Partition, engine: Engine) => Promise<void>;

/** The partition of the cases that need only one. */
export async function solePartition(engine: Engine, startOffset = 0): Promise<Partition> {
  return engine.partition("events", 0, { startOffset });
}

export async function withPartition(store: TestStore, use: PartitionUse): Promise<void> {
  await store.session(async (engine) => use(await solePartition(engine), engine));
}

/** Runs `check` on the partition that `fill` left, and again after reopening. */
export async function checkTwice(
  store: TestStore,
  fill: PartitionUse,
  check: PartitionUse,
): Promise<void> {
  await withPartition(store, async (partition, engine) => {
    await fill(partition, engine);
    await check(partition, engine);
  });
  await withPartition(store, async (partition, engine) => {
    await check(partition, engine);
    await engine.checkInvariants?.();
  });
}

export async function finishDeferredWork(engine: Engine): Promise<void> {
  for (let calls = 0; await engine.maintain?.(2 ** 20); calls++) {
    assert.ok(calls < 10_000, "maintain never runs out of work");
  }
}
