/** No real clock shows one time for this long. */
export const STANDSTILL_CALLS = 200_000;

/**
 * On a simulated device only I/O moves the clock, so work that is answered from memory and that
 * only time can end would go on for ever. This notices.
 */
export class Standstill {
  #timeMs = 0;
  #calls = 0;

  /** Takes the time at which each call ended. */
  isReachedAt(timeMs: number): boolean {
    if (timeMs !== this.#timeMs) this.#calls = 0;
    this.#timeMs = timeMs;
    return ++this.#calls >= STANDSTILL_CALLS;
  }
}
