// The disk that is calibrated, and what the operating system can say about it.

import { once } from "node:events";
import { setImmediate, setTimeout } from "node:timers/promises";
import { Worker } from "node:worker_threads";
import type { Disk } from "../../../engines/disk/disk.ts";
import { RealDisk } from "../../../engines/disk/real-disk.ts";
import { clampFigure } from "../../devices/load-profile.ts";
import type { FigureName, SomeFigures } from "../../devices/profile.ts";
import { evictFiles, TouchedMemory } from "../../trial/kernel.ts";
import { diskFolders, systemFile } from "../machine.ts";
import type { ReaderTask } from "./queued-reader.ts";

/** Tests supply a simulated disk, whose figures are known. */
export interface DiskUnderTest {
  disk: Disk;
  /** An empty directory on it. */
  dir: string;
  now(): number;
  /** Stays busy without any I/O. */
  spend(durationMs: number): void;
  /** Syncs the files under a directory, and drops them from the page cache. */
  evict(dir: string): void;
  /** Makes sure that the next so many bytes of page cache cost what they do in a trial. */
  touchMemory(bytes: number): void;
  /** Reads pages of a cold file, many at once. Gives the pages a second. */
  readQueued(path: string, positions: Float64Array): Promise<number>;
  /** Called between steps of about a second. It throws if the user has interrupted. */
  pause(activity: string): Promise<void>;
}

/** Node has no asynchronous I/O of the kernel's kind, so each place in the queue is a thread. */
export const READER_THREADS = 16;

const READER_PROGRAM = new URL("./queued-reader.js", import.meta.url);
const QUEUED_MS = 400;

export class RealDiskUnderTest implements DiskUnderTest {
  readonly disk = new RealDisk();
  readonly dir: string;
  isColdConfirmed = true;
  readonly #signal: AbortSignal;
  readonly #onActivity: (activity: string) => void;
  #activity = "";

  constructor(dir: string, signal: AbortSignal, onActivity: (activity: string) => void) {
    this.dir = dir;
    this.#signal = signal;
    this.#onActivity = onActivity;
  }

  now(): number {
    return performance.now();
  }

  spend(durationMs: number): void {
    // Spinning, as a processor that has slept wakes up slow.
    for (const endMs = this.now() + durationMs; this.now() < endMs; );
  }

  evict(dir: string): void {
    if (!evictFiles(dir, () => {})) this.isColdConfirmed = false;
  }

  touchMemory(bytes: number): void {
    new TouchedMemory(`${this.dir}/hole`, bytes, () => {}).close();
  }

  async readQueued(path: string, positions: Float64Array): Promise<number> {
    const shared = new Int32Array(new SharedArrayBuffer(8));
    const workerData: ReaderTask = { path, positions, shared };
    const readers = Array.from(
      { length: READER_THREADS },
      () => new Worker(READER_PROGRAM, { workerData }),
    );
    try {
      await Promise.all(readers.map((reader) => once(reader, "message")));
      const startMs = this.now();
      Atomics.store(shared, 1, 1);
      Atomics.notify(shared, 1);
      // A reader ends by itself only if it fails, or if every page has been taken.
      await Promise.race([setTimeout(QUEUED_MS), ...readers.map((reader) => once(reader, "exit"))]);
      const pages = Math.min(Atomics.load(shared, 0), positions.length);
      // Each thread's last page is still on its way.
      return (1000 * Math.max(1, pages - READER_THREADS)) / (this.now() - startMs);
    } finally {
      Atomics.store(shared, 1, 2);
      Atomics.notify(shared, 1);
      await Promise.all(readers.map((reader) => reader.terminate()));
    }
  }

  async pause(activity: string): Promise<void> {
    if (activity !== this.#activity) this.#onActivity(activity);
    this.#activity = activity;
    // Signals are heard only when the event loop polls, which it does between any two of its turns.
    await setImmediate();
    await setImmediate();
    this.#signal.throwIfAborted();
  }
}

/** The figures that Linux states for the disk under `dir`. Elsewhere there are none. */
export function kernelSettings(dir: string): SomeFigures {
  const folders = diskFolders(dir);
  const queues = folders.map((folder) => `${folder}/queue`);
  const figures: SomeFigures = {};
  const take = (name: FigureName, folders: string[], setting: string, factor: number): void => {
    const [value] = folders.flatMap((folder) => numberIn(`${folder}/${setting}`) ?? []);
    if (value === undefined) return;
    const note = `The kernel's ${setting}`;
    figures[name] = { value: clampFigure(name, value * factor), basis: "source", note };
  };
  take("largestRequestBytes", queues, "max_sectors_kb", 1024);
  take("readAheadBytes", [...queues, ...folders], "read_ahead_kb", 1024);
  take("dirtyExpiryMs", ["/proc/sys/vm"], "dirty_expire_centisecs", 10);
  const [background, limit] = ["dirty_background_ratio", "dirty_ratio"];
  // A ratio reads 0 where a number of bytes is set in its place.
  const [low, high] = [background, limit].map((setting) => numberIn(`/proc/sys/vm/${setting}`));
  if (low && high && low <= high) {
    take("backgroundDirtyShare", ["/proc/sys/vm"], background, 0.01);
    take("dirtyLimitShare", ["/proc/sys/vm"], limit, 0.01);
  }
  return figures;
}

function numberIn(path: string): number | null {
  const value = Number.parseInt(systemFile(path) ?? "", 10);
  return Number.isNaN(value) ? null : value;
}
