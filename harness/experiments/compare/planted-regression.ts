// Makes any engine worse by a known amount, with real work, so that the gate can be measured.

import type { Engine, Partition } from "../../../engines/contract.ts";
import type { Disk } from "../../../engines/disk/disk.ts";
import type { ExecEngine } from "../../../engines/adapters/plug-ins/exec-engine.ts";
import type { Clock } from "../../load/clock.ts";
import {
  type EngineFactory,
  type StoreContext,
  withOperationHook,
} from "../../trial/engine-factory.ts";
import type { Plant } from "./turn-clock.ts";

export class PlantedRegression {
  readonly #plant: Plant;
  readonly #clock: Clock;
  readonly #usesDisk: boolean;
  #isMeasured = false;
  #hasSynced = false;
  #workedUntilMs = 0;
  #owedMs = 0;

  constructor(plant: Plant, clock: Clock, usesDisk: boolean) {
    this.#plant = plant;
    this.#clock = clock;
    this.#usesDisk = usesDisk;
  }

  beginPass(): void {
    this.#hasSynced = false;
  }

  /** The time before this was not the engine's, and earns no extra work. */
  beginStretch(isMeasured: boolean): void {
    this.#isMeasured = isMeasured;
    this.#workedUntilMs = this.#clock.now();
    this.#owedMs = 0;
  }

  async open(open: EngineFactory["open"], context: StoreContext): Promise<Engine> {
    const plant = this.#plant;
    if (plant.kind === "slowdown") return this.#slowed(await open(context), plant.share);
    if (plant.kind === "sync") return this.#withExtraSync(await open(context), context);
    if (this.#usesDisk) return open({ ...context, disk: rewriting(context.disk, plant.share) });
    return padded((await open(context)) as ExecEngine, plant.share);
  }

  /** Keeps the processor busy for a share of the time that has passed since it last did. */
  #slowed(engine: Engine, share: number): Engine {
    const work = () => {
      if (!this.#isMeasured) return;
      const startedAt = this.#clock.now();
      const untilMs = startedAt + this.#owedMs + share * (startedAt - this.#workedUntilMs);
      let now = startedAt;
      while (now < untilMs) now = this.#clock.now();
      this.#owedMs = untilMs - now;
      this.#workedUntilMs = now;
    };
    const slowed = withOperationHook(engine, work);
    if (engine.maintain === undefined) return slowed;
    const maintain = async (budgetBytes: number) => {
      const isMoreDue = await engine.maintain!(budgetBytes);
      work();
      return isMoreDue;
    };
    return { ...slowed, maintain };
  }

  /** Our own engines skip a sync that has nothing to do, so theirs goes straight to the disk. */
  #withExtraSync(engine: Engine, { disk, dir }: StoreContext): Engine {
    const sync = async () => {
      await engine.sync();
      if (this.#hasSynced) return;
      this.#hasSynced = this.#isMeasured;
      if (!this.#hasSynced) return;
      if (this.#usesDisk) disk.syncDirectory(dir);
      else await engine.sync();
    };
    return { ...withOperationHook(engine, () => {}), sync };
  }
}

/** Writes the start of every write twice. */
function rewriting(disk: Disk, share: number): Disk {
  let owedBytes = 0;
  const open: Disk["open"] = (path, mode) => {
    const file = disk.open(path, mode);
    const write = file.write.bind(file);
    file.write = (source, start, length, position) => {
      const written = write(source, start, length, position);
      owedBytes += written * share;
      const again = Math.min(written, Math.ceil(owedBytes));
      if (again > 0) owedBytes -= write(source, start, again, position);
      return written;
    };
    return file;
  };
  return {
    openFileLimit: disk.openFileLimit,
    open,
    stat: (path) => disk.stat(path),
    list: (path) => disk.list(path),
    makeDirectory: (path) => disk.makeDirectory(path),
    rename: (from, to) => disk.rename(from, to),
    remove: (path) => disk.remove(path),
    syncDirectory: (path) => disk.syncDirectory(path),
    lock: (path) => disk.lock(path),
    ...(disk.mapped && { mapped: () => rewriting(disk.mapped!(), share) }),
  };
}

/** A child program's files are out of reach, so before each sync it appends to a spare partition. */
function padded(engine: ExecEngine, share: number): Engine {
  const written = () => engine.meters.bytesWritten ?? 0;
  let paddingBytes = 0;
  let spare: Partition | undefined;
  const sync = async () => {
    const ownBytes = written() - paddingBytes;
    while (paddingBytes < ownBytes * share) {
      const before = written();
      const value = new Uint8Array(Math.min(2 ** 19, Math.ceil(ownBytes * share - paddingBytes)));
      spare ??= await engine.partition("planted", 0);
      await spare.append([{ timestamp: 0, value }]);
      // One that holds writes back until its sync counts them only then.
      paddingBytes += Math.max(written() - before, value.length);
    }
    await engine.sync();
  };
  return { ...withOperationHook(engine, () => {}), sync };
}
