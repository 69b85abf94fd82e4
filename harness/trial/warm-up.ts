// When another program is warm. A JVM gets quicker in steps, each of which takes longer to come than
// the last, so a few rounds at one rate prove little. It counts as steady once it has gone without a
// gain for as long as it took to reach its last one.

/** Less than this is taken for noise. */
const LEAST_GAIN = 1.1;
const LONGEST_WARM_UP_MS = 15_000;

export class WarmUp {
  /** For each phase, the rate of its last gain. */
  readonly #rates: number[] = [];
  #lastGainAtMs = 0;
  #elapsedMs = 0;

  /** `rates` has one for each phase of the round that ended at `elapsedMs`. */
  noteRound(elapsedMs: number, rates: readonly number[]): void {
    this.#elapsedMs = elapsedMs;
    for (const [phase, rate] of rates.entries()) {
      if (!(rate > LEAST_GAIN * (this.#rates[phase] ?? 0))) continue;
      this.#rates[phase] = rate;
      this.#lastGainAtMs = elapsedMs;
    }
  }

  get isOver(): boolean {
    return this.#elapsedMs >= Math.min(2 * this.#lastGainAtMs, LONGEST_WARM_UP_MS);
  }
}
