import type { Header, NewRecord } from "../../engines/contract.ts";
import type { Random } from "../../workloads/random.ts";
import type { PartitionSpec } from "./model.ts";

/** Two share a topic, and two cross the offsets where 32 bits run out. */
export const PARTITIONS: readonly PartitionSpec[] = [
  { topic: "orders", index: 0, firstOffset: 0 },
  { topic: "orders", index: 1, firstOffset: 2 ** 32 - 9 },
  { topic: "audit.v2", index: 300, firstOffset: 2 ** 31 - 9 },
];

const HEADER_KEYS = ["", "trace", "größe", "🔑"];

/** Seeded batches of every shape: null and empty parts, a few large values, disordered times. */
export class RecordSource {
  readonly #random: Random;
  readonly #largeBytes: number;
  #now = 1_700_000_000_000;

  /** About one value in thirty has up to `largeBytes`. */
  constructor(random: Random, largeBytes: number) {
    this.#random = random;
    this.#largeBytes = largeBytes;
  }

  batch(): NewRecord[] {
    const length = 1 + this.#random.below(this.#random.below(8) === 0 ? 24 : 5);
    return Array.from({ length }, () => this.#record());
  }

  #record(): NewRecord {
    const random = this.#random;
    const value = this.#bytes(random.below(30) === 0 ? this.#largeBytes : 160);
    const record: NewRecord = { timestamp: this.#timestamp(), value };
    if (random.below(2) === 0) record.key = this.#bytes(24);
    if (random.below(4) === 0) {
      record.headers = Array.from({ length: random.below(4) }, () => this.#header());
    }
    return record;
  }

  #header(): Header {
    return { key: HEADER_KEYS[this.#random.below(HEADER_KEYS.length)]!, value: this.#bytes(12) };
  }

  #timestamp(): number {
    const random = this.#random;
    const draw = random.below(400);
    if (draw === 0) this.#now += 2 ** 32;
    this.#now += random.below(4) * random.below(20);
    if (draw < 8) return random.below(this.#now);
    if (draw < 16) return this.#now + random.below(2000);
    return draw < 100 ? this.#now - random.below(500) : this.#now;
  }

  #bytes(maxLength: number): Uint8Array | null {
    const draw = this.#random.below(12);
    if (draw === 0) return null;
    const bytes = new Uint8Array(draw === 1 ? 0 : this.#random.below(maxLength + 1));
    // Zeros are what a torn file is filled with, so they must not pass for its end.
    if (draw !== 2) this.#random.fill(bytes);
    return bytes;
  }
}
