import { unlessCorrupt } from "../../damage.ts";
import { foreignBatches, type LogExtent } from "../../segmented-log/foreign-batches.ts";
import { firstAtLeast } from "../../shared/segments/bisect.ts";
import type { Entry, IndexKind } from "./index-entries.ts";

/** Keeps the index of a 1 GiB segment under half a megabyte. */
const INTERVAL_BYTES = 64 * 1024;

/** Both indexes of a segment, made by reading it, for when Kafka's are missing or wrong. */
export class ScannedIndex {
  /** False if the scan met damage. Lookups beyond the last entry then meet it too. */
  readonly isWhole: boolean;
  readonly #lastOffsets: number[] = [];
  readonly #positions: number[] = [];
  /** The highest timestamp up to and including each entry's batch. */
  readonly #maxima: number[] = [];

  constructor(log: LogExtent) {
    const scanned = unlessCorrupt(() => {
      let maxTimestamp = -1;
      for (const { header, position } of foreignBatches(log)) {
        maxTimestamp = Math.max(maxTimestamp, header.maxTimestamp);
        if (position - (this.#positions.at(-1) ?? 0) < INTERVAL_BYTES) continue;
        this.#lastOffsets.push(header.lastOffset);
        this.#positions.push(position);
        this.#maxima.push(maxTimestamp);
      }
    });
    this.isWhole = scanned !== null;
  }

  /** The last entry whose key is below `key`, as in Kafka's index of that kind. */
  search(kind: IndexKind, key: number) {
    const keys = kind === "offset" ? this.#lastOffsets : this.#maxima;
    const values = kind === "offset" ? this.#positions : this.#lastOffsets;
    const entryAt = (entry: number): Entry => [keys[entry]!, values[entry]!];
    return { file: null, count: keys.length, chosen: firstAtLeast(keys, key) - 1, entryAt };
  }
}
