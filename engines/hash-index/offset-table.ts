// What the two tables have in common: finding, by equality alone, the entry that holds an offset.
//
// An entry of one record has its offset for a key. An entry of many has only one key too, and a
// reader must be able to guess it: it is the entry's roundest offset, the one that is a multiple of
// the highest power of two. No other multiple of that power lies in the entry, so rounding any of
// its offsets down or up to that power gives the key. A lookup tries the powers in turn.

import { EngineError } from "../errors.ts";
import { MAX_BLOCK_ROWS } from "./block.ts";

/** Some offsets, and where their block is within the data file that holds them. */
export interface Entry {
  firstOffset: number;
  rowCount: number;
  position: number;
  sizeBytes: number;
}

/** The table's part of the hash index's watcher. */
export interface ProbeWatcher {
  /** Comes before each probe. */
  triedKey(key: number): void;
}

export function keyOf(firstOffset: number, rowCount: number): number {
  let key = firstOffset;
  if (rowCount === 1) return key;
  for (let power = 2; power <= MAX_BLOCK_ROWS; power *= 2) {
    const rounded = Math.ceil(firstOffset / power) * power;
    if (rounded >= firstOffset + rowCount) break;
    key = rounded;
  }
  return key;
}

/** The entries of one partition. They come in ascending order, and leave in the same order. */
export abstract class OffsetTable {
  abstract get count(): number;
  abstract get memoryBytes(): number;
  /** Makes room for more entries, or throws `TOO_LARGE` and stays as it was. */
  abstract reserve(addedCount: number): void;
  abstract insert(firstOffset: number, rowCount: number, position: number, sizeBytes: number): void;
  protected abstract remove(key: number): void;
  /** The entry with this key, if it holds the offset. The next call may overwrite the result. */
  protected abstract probe(key: number, offset: number): Entry | null;

  /** One probe where each entry is one record. The next call may overwrite the result. */
  find(offset: number, watcher: ProbeWatcher | null = null): Entry | null {
    watcher?.triedKey(offset);
    let found = this.probe(offset, offset);
    let below = offset;
    let above = offset;
    for (let power = 2; found === null && power <= MAX_BLOCK_ROWS; power *= 2) {
      if (below % power !== 0) {
        below -= power / 2;
        watcher?.triedKey(below);
        found = this.probe(below, offset);
      }
      if (found === null && above % power !== 0) {
        above += power / 2;
        watcher?.triedKey(above);
        found = this.probe(above, offset);
      }
    }
    return found;
  }

  /** Removes the entries that a new start offset leaves with no record. */
  dropBetween(oldStartOffset: number, newStartOffset: number): void {
    for (let offset = oldStartOffset; offset < newStartOffset; ) {
      const { firstOffset, rowCount } = this.find(offset)!;
      offset = firstOffset + rowCount;
      if (offset <= newStartOffset) this.remove(keyOf(firstOffset, rowCount));
    }
  }
}

/** V8's limit. */
const MAX_MAP_ENTRIES = 2 ** 24;

/** An object of four fields on 64-bit V8, and a Map's 28 bytes a slot at a typical load. */
const ESTIMATED_ENTRY_BYTES = 56 + 40;

/** The naive table: an object for each entry, all of which the garbage collector must visit. */
export class MapTable extends OffsetTable {
  #entries = new Map<number, Entry>();

  get count(): number {
    return this.#entries.size;
  }

  get memoryBytes(): number {
    return this.#entries.size * ESTIMATED_ENTRY_BYTES;
  }

  reserve(addedCount: number): void {
    if (this.#entries.size + addedCount <= MAX_MAP_ENTRIES) return;
    throw new EngineError(
      "TOO_LARGE",
      `a JavaScript Map holds at most ${MAX_MAP_ENTRIES} entries, and this partition needs more; use table=typed-arrays, or keep fewer records`,
    );
  }

  insert(firstOffset: number, rowCount: number, position: number, sizeBytes: number): void {
    const key = keyOf(firstOffset, rowCount);
    const entry = { firstOffset, rowCount, position, sizeBytes };
    try {
      this.#entries.set(key, entry);
    } catch {
      // V8 counts deleted entries against its limit too. A copy has none.
      this.#entries = new Map(this.#entries).set(key, entry);
    }
  }

  protected remove(key: number): void {
    this.#entries.delete(key);
  }

  protected probe(key: number, offset: number): Entry | null {
    const entry = this.#entries.get(key);
    if (entry === undefined || offset < entry.firstOffset) return null;
    return offset < entry.firstOffset + entry.rowCount ? entry : null;
  }
}
