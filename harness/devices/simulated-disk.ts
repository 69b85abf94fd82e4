// A disk that passes every call to another, which holds the bytes, and moves a virtual clock by
// what the call would have cost on the profile's device. It sees I/O and nothing of the engine.
//
// This file keeps the names. The costs are in file-system.ts, which joins the parts:
// page-cache.ts, read-ahead.ts and write-back.ts above, inode.ts and device.ts below.

import type { Disk, DiskEntry, DiskFile, DiskLock, OpenMode } from "../../engines/disk/disk.ts";
import type { WaitingReads } from "../../engines/disk/waiting-reads.ts";
import { systemCode } from "../../engines/errors.ts";
import { InputError } from "../../workloads/input-error.ts";
import { bytesText } from "../../workloads/quantity-text.ts";
import type { DeviceCounters, DeviceRequest } from "./device.ts";
import { FileSystem, type Occupancy } from "./file-system.ts";
import type { Inode } from "./inode.ts";
import { NO_COSTS, type ProcessorCosts } from "./processor.ts";
import { type DeviceProfile, type Figures, msFor, PAGE_BYTES, valuesOf } from "./profile.ts";
import type { VirtualClock } from "./virtual-clock.ts";

export const PAGE_CACHE_BYTES = { least: 64 * 2 ** 10, most: 32 * 2 ** 30 } as const;

/** Just within 4,096, the lowest limit that common systems set. */
const OPEN_FILE_LIMIT = 4000;

/** A read of mapped memory makes no call, but it does fetch a line of the processor's cache. */
const CACHE_LINE_BYTES = 64;

interface SimulationOptions {
  profile: DeviceProfile;
  pageCacheBytes: number;
  clock: VirtualClock;
  seed: number;
  /** Of the engine on this disk. Without them, only the kernel's work takes time. */
  costs?: ProcessorCosts;
}

export class SimulatedDisk implements Disk, WaitingReads {
  readonly openFileLimit = OPEN_FILE_LIMIT;
  readonly #inner: Disk;
  readonly #system: FileSystem;
  readonly #files = new Map<string, Inode>();
  readonly #fileReadMs: number;

  constructor(inner: Disk, options: SimulationOptions) {
    const { profile, pageCacheBytes, clock, seed, costs = NO_COSTS } = options;
    const { least, most } = PAGE_CACHE_BYTES;
    if (!(pageCacheBytes >= least && pageCacheBytes <= most)) {
      throw new InputError(
        `A simulated page cache must be from ${bytesText(least)} to ${bytesText(most)}, ` +
          `not ${bytesText(pageCacheBytes)}.`,
      );
    }
    const cachePages = Math.floor(pageCacheBytes / PAGE_BYTES);
    this.#system = new FileSystem(withByteCosts(valuesOf(profile), costs), cachePages, clock, seed);
    this.#fileReadMs = costs.fileRead;
    this.#inner = wrapCalls(inner, (call) => {
      try {
        return call();
      } catch (error) {
        this.#system.spend(this.#system.figures.callMs);
        throw error;
      }
    });
  }

  /** A copy of the totals as they stand at the clock's time. */
  get counters(): DeviceCounters {
    this.#system.catchUp();
    return { ...this.#system.counters };
  }

  get occupancy(): Occupancy {
    return this.#system.occupancy;
  }

  /** Hears of each request to the device, in order. It must not call the disk. */
  get onRequest(): ((request: DeviceRequest) => void) | null {
    return this.#system.device.onRequest;
  }

  set onRequest(listener: ((request: DeviceRequest) => void) | null) {
    this.#system.catchUp();
    this.#system.device.onRequest = listener;
  }

  /** Lets time pass on the processor, while the device works on. */
  spend(durationMs: number): void {
    this.#system.spend(durationMs);
  }

  /** Writes back all dirty pages, which takes time, and empties the page cache. */
  evict(): void {
    this.#system.evict();
  }

  /** Leaves the cache as if the files under `dir` had been read once. Takes no time. */
  warm(dir: string): void {
    for (const { path, sizeBytes } of filesUnder(this.#inner, dir)) {
      this.#system.warm(this.#fileAt(path, () => sizeBytes));
    }
  }

  /** I/O within `work` leaves the clock, the cache and the head alone. Names and sizes are kept. */
  async untimed<Result>(work: () => Promise<Result>): Promise<Result> {
    const wasTimed = this.#system.isTimed;
    this.#system.catchUp();
    this.#system.isTimed = false;
    try {
      return await work();
    } finally {
      this.#system.isTimed = wasTimed;
    }
  }

  read<Answer>(call: () => Answer): Generator<number, Answer, void> {
    return this.#system.readInQueue(call);
  }

  /** The same disk, where a read pays for no call. */
  mapped(): Disk {
    const touchMs = msFor(CACHE_LINE_BYTES, this.#system.figures.readCopyBytesPerSecond);
    const unchanged = wrapCalls(this, (call) => call());
    return { ...unchanged, open: (path, mode) => this.#open(path, mode, touchMs) };
  }

  open(path: string, mode: OpenMode): DiskFile {
    return this.#open(path, mode, this.#system.figures.callMs);
  }

  stat(path: string): DiskEntry | null {
    this.#system.spend(this.#system.figures.callMs);
    return this.#inner.stat(path);
  }

  list(path: string): string[] {
    this.#system.spend(this.#system.figures.callMs);
    return this.#inner.list(path);
  }

  makeDirectory(path: string): void {
    this.#inner.makeDirectory(path);
    this.#system.change(null, this.#system.figures.createMs);
  }

  rename(from: string, to: string): void {
    this.#inner.rename(from, to);
    const [source, target] = [keyOf(from), keyOf(to)];
    const file = this.#files.get(source);
    this.#system.change(file ?? null, this.#system.figures.createMs);
    if (source === target) return;
    this.#unlink(target);
    const paths =
      file === undefined
        ? [...this.#files.keys()].filter((path) => path.startsWith(`${source}/`))
        : [source];
    for (const path of paths) {
      this.#files.set(target + path.slice(source.length), this.#files.get(path)!);
      this.#files.delete(path);
    }
  }

  remove(path: string): void {
    this.#inner.remove(path);
    this.#system.change(null, this.#system.figures.deleteMs);
    this.#unlink(keyOf(path));
  }

  syncDirectory(path: string): void {
    this.#inner.syncDirectory(path);
    this.#system.sync(null);
  }

  lock(path: string): DiskLock | null {
    this.#system.spend(this.#system.figures.callMs);
    return this.#inner.lock(path);
  }

  #open(path: string, mode: OpenMode, readCallMs: number): DiskFile {
    const handle = this.#openInner(path, mode);
    const file = this.#fileAt(path, () => (mode === "create" ? 0 : handle.size()));
    if (mode === "create") {
      this.#system.change(file, this.#system.figures.createMs);
      this.#system.resize(file, 0);
    } else {
      this.#system.spend(this.#system.figures.callMs);
    }
    return new SimulatedFile(handle, file, this.#system, readCallMs + this.#fileReadMs);
  }

  /** An engine would get round `EMFILE` by closing files, and so give other numbers than elsewhere. */
  #openInner(path: string, mode: OpenMode): DiskFile {
    try {
      return this.#inner.open(path, mode);
    } catch (error) {
      if (systemCode(error) !== "EMFILE") throw error;
      throw new Error(
        `a simulated device needs up to ${OPEN_FILE_LIMIT} open files; raise the limit with ulimit -n`,
        { cause: error },
      );
    }
  }

  /** A file that was there before the simulation began is taken to be on the device, and cold. */
  #fileAt(path: string, sizeBytes: () => number): Inode {
    const key = keyOf(path);
    const file = this.#files.get(key) ?? this.#system.newFile(sizeBytes());
    this.#files.set(key, file);
    return file;
  }

  #unlink(key: string): void {
    const file = this.#files.get(key);
    if (file === undefined) return;
    this.#files.delete(key);
    file.hasName = false;
    this.#system.release(file);
  }
}

/** An engine's work on a file's bytes is charged as they are copied, so that the device's overlaps it. */
function withByteCosts(figures: Figures, { readKiB, writtenKiB }: ProcessorCosts): Figures {
  const slowed = (bytesPerSecond: number, msPerKiB: number) =>
    1 / (1 / bytesPerSecond + msPerKiB / 1000 / 1024);
  return {
    ...figures,
    readCopyBytesPerSecond: slowed(figures.readCopyBytesPerSecond, readKiB),
    writeCopyBytesPerSecond: slowed(figures.writeCopyBytesPerSecond, writtenKiB),
  };
}

/** One spelling for each path. There is no current folder here, so callers give absolute paths. */
function keyOf(path: string): string {
  const names: string[] = [];
  for (const name of path.split("/")) {
    if (name === "..") names.pop();
    else if (name !== "" && name !== ".") names.push(name);
  }
  return names.join("/");
}

/** An open file of a `SimulatedDisk`. */
class SimulatedFile implements DiskFile {
  readonly #inner: DiskFile;
  readonly #file: Inode;
  readonly #system: FileSystem;
  readonly #readCallMs: number;

  constructor(inner: DiskFile, file: Inode, system: FileSystem, readCallMs: number) {
    this.#inner = inner;
    this.#file = file;
    this.#system = system;
    this.#readCallMs = readCallMs;
    file.openHandles++;
  }

  read(target: Uint8Array, start: number, length: number, position: number): number {
    const bytesRead = this.#inner.read(target, start, length, position);
    this.#system.read(this.#file, position, bytesRead, this.#readCallMs);
    return bytesRead;
  }

  write(source: Uint8Array, start: number, length: number, position: number): number {
    const bytesWritten = this.#inner.write(source, start, length, position);
    this.#system.write(this.#file, position, bytesWritten);
    return bytesWritten;
  }

  size(): number {
    const sizeBytes = this.#inner.size();
    this.#system.spend(this.#system.figures.callMs);
    return sizeBytes;
  }

  truncate(sizeBytes: number): void {
    this.#inner.truncate(sizeBytes);
    this.#system.change(this.#file, this.#system.figures.writeCallMs);
    this.#system.resize(this.#file, sizeBytes);
  }

  sync(): void {
    this.#inner.sync();
    this.#system.sync(this.#file);
  }

  close(): void {
    this.#inner.close();
    this.#system.spend(this.#system.figures.callMs);
    this.#file.openHandles--;
    this.#system.release(this.#file);
  }
}

/** Puts every call to a disk and its files through `around`, which must make the call. */
export function wrapCalls(inner: Disk, around: <Result>(call: () => Result) => Result): Disk {
  const wrapFile = (file: DiskFile): DiskFile => ({
    read: (target, start, length, at) => around(() => file.read(target, start, length, at)),
    write: (source, start, length, at) => around(() => file.write(source, start, length, at)),
    size: () => around(() => file.size()),
    truncate: (sizeBytes) => around(() => file.truncate(sizeBytes)),
    sync: () => around(() => file.sync()),
    close: () => around(() => file.close()),
  });
  return {
    openFileLimit: inner.openFileLimit,
    open: (path, mode) => wrapFile(around(() => inner.open(path, mode))),
    stat: (path) => around(() => inner.stat(path)),
    list: (path) => around(() => inner.list(path)),
    makeDirectory: (path) => around(() => inner.makeDirectory(path)),
    rename: (from, to) => around(() => inner.rename(from, to)),
    remove: (path) => around(() => inner.remove(path)),
    syncDirectory: (path) => around(() => inner.syncDirectory(path)),
    lock: (path) => around(() => inner.lock(path)),
  };
}

export interface StoredFile {
  path: string;
  sizeBytes: number;
}

/** At any depth. One that goes meanwhile is left out. */
export function filesUnder(disk: Disk, dir: string): StoredFile[] {
  return disk.list(dir).flatMap((name) => {
    const path = dir.endsWith("/") ? dir + name : `${dir}/${name}`;
    const entry = disk.stat(path);
    if (entry?.kind === "directory") return filesUnder(disk, path);
    return entry === null ? [] : [{ path, sizeBytes: entry.sizeBytes }];
  });
}
