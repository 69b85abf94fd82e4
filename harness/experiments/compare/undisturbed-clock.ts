// A clock that leaves out the time for which its thread was ready to run while other programs had
// every core. Linux counts that time. The engine's own sleeps, and its waits for the disk, stay in.

import { existsSync, openSync, readSync } from "node:fs";
import type { Alarm, Clock } from "../../load/clock.ts";

const SCHEDULER_COUNTS = "/proc/thread-self/schedstat";
/** A turn that another program takes is longer, so it shows in the first reading after it. */
const LOOK_EVERY_MS = 0.5;

export class UndisturbedClock implements Clock {
  /** Off while calls are in flight, since those go on without this thread. */
  isOn = false;
  readonly #inner: Clock;
  readonly #readQueuedMs: () => number;
  readonly #realNow: () => number;
  #leftOutMs = 0;
  #lastReadingMs = 0;
  #look = { realMs: -Infinity, innerMs: 0, queuedMs: 0 };

  constructor(inner: Clock, readQueuedMs = queueMeter(), realNow = () => performance.now()) {
    this.#inner = inner;
    this.#readQueuedMs = readQueuedMs;
    this.#realNow = realNow;
  }

  get spunMs(): number {
    return this.#inner.spunMs;
  }

  now(): number {
    let innerMs = this.#inner.now();
    if (this.isOn && this.#realNow() - this.#look.realMs > LOOK_EVERY_MS) {
      const before = this.#look;
      const queuedMs = this.#readQueuedMs();
      const look = { realMs: this.#realNow(), innerMs: this.#inner.now(), queuedMs };
      // A program's clock has left out the pipe already, and with it our waits to be woken.
      const goneMs = look.realMs - before.realMs - (look.innerMs - before.innerMs);
      const waitedMs = Math.max(0, queuedMs - before.queuedMs - goneMs);
      const lookingMs = look.innerMs - innerMs;
      this.#leftOutMs += Math.min(waitedMs, innerMs - this.#lastReadingMs) + lookingMs;
      this.#look = look;
      innerMs = look.innerMs;
    }
    this.#lastReadingMs = innerMs;
    return innerMs - this.#leftOutMs;
  }

  waitUntil(timeMs: number): void {
    this.#inner.waitUntil(timeMs + this.#leftOutMs);
  }

  async alarm(): Promise<Alarm | null> {
    const inner = await this.#inner.alarm?.();
    return inner ? { set: (timeMs, ring) => inner.set(timeMs + this.#leftOutMs, ring) } : null;
  }
}

/** Reads how long this thread has waited for a core in all. Always 0 where the kernel does not say. */
function queueMeter(): () => number {
  if (!existsSync(SCHEDULER_COUNTS)) return () => 0;
  const descriptor = openSync(SCHEDULER_COUNTS, "r");
  const buffer = Buffer.alloc(80);
  return () => {
    const length = readSync(descriptor, buffer, 0, buffer.length, 0);
    return Number(buffer.toString("latin1", 0, length).split(" ")[1]) / 1e6;
  };
}
