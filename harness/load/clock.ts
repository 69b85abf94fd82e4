/** The only source of time in a trial, so that tests can supply their own. */
export interface Clock {
  /** Milliseconds since any fixed moment. */
  now(): number;
  waitUntil(timeMs: number): void;
  /** How long waiting has kept the processor busy, which is not the engine's doing. */
  readonly spunMs: number;
}

/** A sleeping thread wakes late by up to about this much, which would count as latency. */
const SPIN_MS = 1.5;

export class RealClock implements Clock {
  spunMs = 0;
  readonly #neverSignalled = new Int32Array(new SharedArrayBuffer(4));

  now(): number {
    return performance.now();
  }

  waitUntil(timeMs: number): void {
    const sleepMs = timeMs - performance.now() - SPIN_MS;
    if (sleepMs > 0) Atomics.wait(this.#neverSignalled, 0, 0, sleepMs);
    const spinStart = performance.now();
    let now = spinStart;
    while (now < timeMs) now = performance.now();
    this.spunMs += now - spinStart;
  }
}
