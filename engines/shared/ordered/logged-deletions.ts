import { copyKey, type Key } from "./keys.ts";
import { RangeSet } from "./range-set.ts";
import { ChangeReader, DELETE_RANGE, PUT, WriteBatch } from "./write-batch.ts";

/**
 * The ranges that a write-ahead log deletes. Knowing them beforehand, a replay need not find room
 * for entries that a later frame removes again.
 */
export class LoggedDeletions {
  readonly ranges = new RangeSet();
  /** The keys that were put again after a deletion. */
  readonly #revived = new Set<string>();
  readonly #filtered = new WriteBatch();

  /** Call for each batch in turn. */
  note(batch: WriteBatch): void {
    for (const change = new ChangeReader(batch); change.next(); ) {
      const { kind, bytes, keyStart, keyLength, valueStart, valueLength } = change;
      if (kind === DELETE_RANGE) {
        const from = copyKey(bytes, keyStart, keyLength);
        this.ranges.add({ from, to: copyKey(bytes, valueStart, valueLength) });
      }
      const key = this.#putInDeletedRange(change);
      if (key !== null) this.#revived.add(key.join());
    }
  }

  /** The result is filled again by the next call. */
  withoutDeleted(batch: WriteBatch): WriteBatch {
    if (this.ranges.ranges.length === 0) return batch;
    this.#filtered.clear();
    for (const change = new ChangeReader(batch); change.next(); ) {
      const key = this.#putInDeletedRange(change);
      if (key === null || this.#revived.has(key.join())) this.#filtered.copy(change);
    }
    return this.#filtered;
  }

  #putInDeletedRange({ kind, bytes, keyStart, valueStart }: ChangeReader): Key | null {
    if (kind !== PUT || this.ranges.ranges.length === 0) return null;
    const key = bytes.subarray(keyStart, valueStart);
    return this.ranges.covering(key) === null ? null : key;
  }
}
