import type { Header } from "../../engines/contract.ts";
import type { Random } from "../random.ts";
import { NULL_SIZE } from "./columns.ts";

/** Bytes are not used again this soon: far beyond the window of any block compressor. */
const REUSE_AFTER_BYTES = 2 * 2 ** 20;
/** Only values of thousands of different sizes get round this. It holds the largest batch twice. */
const NOISE_BYTES = 64 * 2 ** 20;
/** Only a record's total of header bytes is known. Names get this much, if there is enough. */
const HEADER_NAME = "stand-in";

interface Made<Thing> {
  thing: Thing;
  usedAt: number;
  next: Made<Thing>;
}

/**
 * Generated keys, values and headers of the sizes asked for. An object for each record would cost
 * the trial memory and garbage collection, so those of a size take turns.
 */
export class StandIns {
  readonly #random: Random;
  readonly #noise: Uint8Array;
  #noiseUsed = 0;
  #isFirstTimeRound = true;
  /** Bytes handed out so far, and as of the start of this batch. */
  #handedOut = 0;
  #batchStart = 0;
  /** By kind and size, a circle of what was made: the last used, whose `next` has waited longest. */
  readonly #bytes = new Map<string, Made<Uint8Array>>();
  readonly #headers = new Map<string, Made<Header[]>>();

  /** `totalBytes` is all that will be asked for. */
  constructor(random: Random, totalBytes: number) {
    this.#random = random;
    this.#noise = new Uint8Array(Math.min(totalBytes, NOISE_BYTES));
  }

  /** No batch holds the same bytes twice, however large it is. */
  beginBatch(): void {
    this.#batchStart = this.#handedOut;
  }

  bytes(size: number, randomRatio: number): Uint8Array | null {
    if (size === NULL_SIZE) return null;
    const make = () => this.#cut(size, randomRatio);
    return this.#reuse(this.#bytes, `${size} ${randomRatio}`, size, make);
  }

  /** The bytes are spread evenly over the headers. */
  headers(count: number, totalBytes: number): Header[] {
    const make = () =>
      Array.from({ length: count }, (_, index) => {
        const size = Math.floor((totalBytes + index) / count);
        const key = HEADER_NAME.slice(0, Math.ceil(size / 2));
        return { key, value: this.#cut(size - key.length, 1) };
      });
    return this.#reuse(this.#headers, `${count} ${totalBytes}`, totalBytes, make);
  }

  #reuse<Thing>(
    circles: Map<string, Made<Thing>>,
    kind: string,
    size: number,
    make: () => Thing,
  ): Thing {
    const last = circles.get(kind);
    const restedBefore = Math.min(this.#batchStart, this.#handedOut - REUSE_AFTER_BYTES);
    let made = last?.next;
    if (made === undefined || (size > 0 && made.usedAt >= restedBefore)) {
      made = { thing: make(), usedAt: 0, next: made } as Made<Thing>;
      (last ?? made).next = made;
    }
    made.usedAt = this.#handedOut;
    this.#handedOut += size;
    circles.set(kind, made);
    return made.thing;
  }

  #cut(size: number, randomRatio: number): Uint8Array {
    if (this.#noiseUsed + size > this.#noise.length) {
      if (this.#isFirstTimeRound) this.#random.fill(this.#noise.subarray(this.#noiseUsed));
      this.#isFirstTimeRound = false;
      this.#noiseUsed = 0;
    }
    const bytes = this.#noise.subarray(this.#noiseUsed, this.#noiseUsed + size);
    this.#noiseUsed += size;
    if (this.#isFirstTimeRound)
      this.#random.fill(bytes.subarray(0, Math.round(size * randomRatio)));
    return bytes;
  }
}
