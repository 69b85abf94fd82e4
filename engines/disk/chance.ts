/** An even toss almost never leaves a long run whole, so some mixtures lose little and some much. */
const SURVIVING_SHARES = [0.2, 0.5, 0.8, 0.95];

/** The seeded choices that decide what one file or directory keeps of its unsynced changes. */
export class Chance {
  readonly #random: () => number;
  readonly #survivingShare: number;

  constructor(random: () => number) {
    this.#random = random;
    this.#survivingShare = SURVIVING_SHARES[this.below(SURVIVING_SHARES.length)]!;
  }

  survives(): boolean {
    return this.#random() < this.#survivingShare;
  }

  below(count: number): number {
    return Math.floor(this.#random() * count);
  }

  garbage(length: number): Uint8Array {
    const bytes = new Uint8Array(length);
    for (let index = 0; index < length; index++) bytes[index] = this.below(256);
    return bytes;
  }
}
