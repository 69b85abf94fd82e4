import { SimulatedDisk } from "../../devices/simulated-disk.ts";
import type { DeviceProfile } from "../../devices/profile.ts";
import { VirtualClock } from "../../devices/virtual-clock.ts";
import { wrapCalls } from "../../devices/wrap-calls.ts";
import type { Subject } from "./subject.ts";

export interface IoTimes {
  measuredMs: number;
  predictedMs: number;
}

/**
 * A disk with its model on top, so that both get exactly the same calls, and the time inside those
 * calls by each. The model also gets the pauses between calls, in which read-ahead goes on.
 */
export class Twin {
  readonly disk: SimulatedDisk;
  readonly #subject: Subject;
  readonly #clock = new VirtualClock();
  #measuredMs = 0;
  #pausedMs = 0;
  #lastCallEndMs: number;

  constructor(subject: Subject, profile: DeviceProfile, pageCacheBytes: number) {
    this.#subject = subject;
    this.#lastCallEndMs = subject.now();
    const inner = wrapCalls(subject.disk, (call) => this.#time(call));
    this.disk = new SimulatedDisk(inner, { profile, pageCacheBytes, clock: this.#clock, seed: 1 });
  }

  async compare(work: () => Promise<void>): Promise<IoTimes> {
    const startMs = this.#clock.now();
    this.#measuredMs = this.#pausedMs = 0;
    await work();
    const predictedMs = this.#clock.now() - startMs - this.#pausedMs;
    return { measuredMs: this.#measuredMs, predictedMs };
  }

  #time<Result>(call: () => Result): Result {
    const startMs = this.#subject.now();
    const result = call();
    const endMs = this.#subject.now();
    const pauseMs = startMs - this.#lastCallEndMs;
    this.#clock.waitUntil(this.#clock.now() + pauseMs);
    this.#pausedMs += pauseMs;
    this.#measuredMs += endMs - startMs;
    this.#lastCallEndMs = endMs;
    return result;
  }
}
