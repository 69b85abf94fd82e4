import { hide } from "./hiding-source.ts";
import { compareKeys, firstEndingAfter, type Key, LOWEST_KEY } from "../shared/ordered/keys.ts";
import { type Item, type Source, unreadItem } from "./source.ts";
import type { Table } from "./table.ts";

/**
 * A run's tables one after another, without what their range tombstones hide.
 *
 * A read usually ends long before it needs most runs. So for a read, which gives its `end`, a seek
 * that lands before a table answers with the table's first key, `UNREAD`, and touches no file.
 */
export class RunSource implements Source {
  readonly #tables: readonly Table[];
  readonly #open: (table: Table) => Source;
  readonly #end: Key | null;
  #position = -1;
  /** Null while the table at the position is unread. */
  #source: Source | null = null;

  constructor(tables: readonly Table[], open: (table: Table) => Source, end: Key | null) {
    this.#tables = tables;
    this.#open = open;
    this.#end = end;
  }

  seek(key: Key): Item | null {
    const position = firstEndingAfter(this.#tables, key);
    const table = this.#tables[position];
    const mayWait =
      this.#end !== null &&
      table !== undefined &&
      compareKeys(key, table.from) < 0 &&
      table.tombstones.covering(table.from) === null;
    if (!mayWait) return this.#seekFrom(position, key);
    this.#position = position;
    this.#source = null;
    return unreadItem(table.from);
  }

  next(): Item | null {
    if (this.#source === null && this.#seekFrom(this.#position, LOWEST_KEY) === null) return null;
    return this.#source!.next() ?? this.#seekFrom(this.#position + 1, LOWEST_KEY);
  }

  #seekFrom(first: number, key: Key): Item | null {
    for (let position = first; position < this.#tables.length; position++) {
      const table = this.#tables[position]!;
      if (this.#end !== null && compareKeys(table.from, this.#end) >= 0) break;
      if (position !== this.#position || this.#source === null) {
        this.#source = hide(this.#open(table), table.tombstones);
      }
      this.#position = position;
      const item = this.#source.seek(compareKeys(key, table.from) > 0 ? key : table.from);
      if (item !== null) return item;
    }
    return null;
  }
}
