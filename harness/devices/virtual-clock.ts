/** Time that passes only when someone waits, and then at once. It serves as the load's `Clock`. */
export class VirtualClock {
  readonly spunMs = 0;
  #nowMs = 0;

  now(): number {
    return this.#nowMs;
  }

  waitUntil(timeMs: number): void {
    if (timeMs > this.#nowMs) this.#nowMs = timeMs;
  }
}
