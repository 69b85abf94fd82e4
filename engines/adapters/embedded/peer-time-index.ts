import { after } from "../../awaitable.ts";
import type { Awaitable, NewRecord } from "../../contract.ts";
import { KEY_BYTES } from "../../shared/ordered/log-keys.ts";
import { readUint56, UINT56_BYTES, writeUint56 } from "../../shared/records/integers.ts";
import { type Table, visitAll } from "./database.ts";

/** The index of ordered/time-index.ts: running maximum timestamp → first offset of that batch. */
export class PeerTimeIndex {
  readonly #table: Table;
  readonly #value = [new Uint8Array(UINT56_BYTES)] as const;
  #maxTimestamp: number;
  /** Starting here spares an LSM tree a walk over its tombstones. */
  #droppedBelow = 0;

  constructor(table: Table, maxTimestamp: number | undefined) {
    this.#table = table;
    this.#maxTimestamp = maxTimestamp ?? -1;
  }

  /** Within a write. */
  add(records: readonly NewRecord[], firstOffset: number): void {
    let highest = 0;
    for (const { timestamp } of records) if (timestamp > highest) highest = timestamp;
    if (highest <= this.#maxTimestamp) return;
    writeUint56(this.#value[0], 0, firstOffset);
    this.#table.append(highest, this.#value);
    this.#maxTimestamp = highest;
  }

  /** An offset before which no retained record reaches the time, or null if none does at all. */
  lowerBound(timestamp: number): Awaitable<number | null> {
    if (timestamp > this.#maxTimestamp) return null;
    let offset: number | null = null;
    const from = Math.max(timestamp, this.#droppedBelow);
    const scan = this.#table.scan(from, 1, (_key, value) => {
      offset = readUint56(value, 0);
      return false;
    });
    return after(scan, () => offset);
  }

  /**
   * Within a write. Given the time of the first retained record, drops the entries below it. The
   * next entry is that record's batch or an earlier one, so it stands for them all.
   */
  dropBelow(timestamp: number): void {
    const kept = Math.min(timestamp, this.#maxTimestamp);
    if (kept <= this.#droppedBelow) return;
    this.#table.deleteRange(this.#droppedBelow, kept);
    this.#droppedBelow = kept;
  }

  /** Counted as in our own ordered stores. */
  async sizeBytes(): Promise<number> {
    let count = 0;
    await visitAll(this.#table, () => count++);
    return count * (KEY_BYTES + UINT56_BYTES);
  }
}
