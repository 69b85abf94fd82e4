// How a log is laid out in an ordered store. Every key is: space (1 byte) | partition id (4) | number (7)
//
//   space     number                       value
//   CATALOG   0                            start offset (7) | partition index (4) | topic
//   RECORDS   the entry's last offset      row count (varint) | rows
//   TIMES     running maximum timestamp    the first offset of the batch that raised it (7)
//
// Keying an entry by its last offset lets one forward seek find the entry that holds any offset.

import { readUint56, writeUint32, writeUint56 } from "../records/integers.ts";
import type { Entry } from "./ordered-store.ts";

export const CATALOG = 0;
export const RECORDS = 1;
export const TIMES = 2;

export const ID_AT = 1;
/** Keys that share this many bytes only ever grow at their high end. */
export const RUN_PREFIX_BYTES = 5;
export const KEY_BYTES = 12;

/** Above every offset and timestamp. */
export const PAST_ALL = 2 ** 53;

/** The keys of one partition in one space. The two buffers are reused, since stores keep none. */
export class KeyRun {
  readonly #low = new Uint8Array(KEY_BYTES);
  readonly #high = new Uint8Array(KEY_BYTES);

  constructor(space: number, partitionId: number) {
    this.#low[0] = space;
    writeUint32(this.#low, ID_AT, partitionId);
    this.#high.set(this.#low);
  }

  at(number: number): Uint8Array {
    writeUint56(this.#low, RUN_PREFIX_BYTES, number);
    return this.#low;
  }

  /** Like `at`, in a second buffer, for the end of a range. */
  upTo(number: number): Uint8Array {
    writeUint56(this.#high, RUN_PREFIX_BYTES, number);
    return this.#high;
  }
}

/** -1 for a key that no log writes, so that it fails any check of a lower bound. */
export function numberOf(entry: Entry): number {
  if (entry.keyLength !== KEY_BYTES) return -1;
  return readUint56(entry.key, entry.keyStart + RUN_PREFIX_BYTES);
}
