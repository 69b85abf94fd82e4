import { once } from "node:events";
import { setImmediate, setTimeout } from "node:timers/promises";
import { Worker } from "node:worker_threads";
import { RealDisk } from "../../../engines/disk/real-disk.ts";
import { evictFiles } from "../../trial/phases/kernel.ts";
import type { ReaderTask } from "./queued-reader.ts";
import type { Subject } from "./subject.ts";

/** Node has no asynchronous I/O of the kernel's kind, so each place in the queue is a thread. */
export const READER_THREADS = 16;

const READER_PROGRAM = new URL("./queued-reader.js", import.meta.url);
const QUEUED_MS = 400;

export class RealSubject implements Subject {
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
