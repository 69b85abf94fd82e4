import type { Clock } from "../load/clock.ts";

/** Time that passes only when someone waits, and then at once. */
export class VirtualClock implements Clock {
  readonly spunMs = 0;
  #nowMs = 0;

  now(): number {
    return this.#nowMs;
  }

  waitUntil(timeMs: number): void {
    if (timeMs > this.#nowMs) this.#nowMs = timeMs;
  }
}
