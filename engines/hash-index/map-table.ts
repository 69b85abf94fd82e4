import { EngineError } from "../errors.ts";
import { keyOf, type Entry, OffsetTable } from "./offset-table.ts";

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
    this.onProbe?.({ key, slots: null });
    if (entry === undefined || offset < entry.firstOffset) return null;
    return offset < entry.firstOffset + entry.rowCount ? entry : null;
  }
}
