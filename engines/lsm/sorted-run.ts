import {
  compareKeys,
  firstEndingAfter,
  type Key,
  type KeyRange,
  overlapping,
  rangeAt,
} from "../shared/ordered/keys.ts";
import type { RangeSet } from "../shared/ordered/range-set.ts";
import type { Table } from "./table.ts";

/** Tables in key order that do not overlap, so that at most one of them can hold a key. */
export class SortedRun {
  readonly level: number;
  /** Sums over the tables, kept up so that choosing a compaction need not visit them all. */
  readonly totals = { sizeBytes: 0, hiddenBytes: 0, entryCount: 0, deletedCount: 0 };
  #tables: readonly Table[];

  constructor(level: number, tables: readonly Table[]) {
    this.level = level;
    this.#tables = tables;
    for (const table of tables) this.#count(table, 1);
  }

  /** A change makes a new array, so one that was handed out stays as it was. */
  get tables(): readonly Table[] {
    return this.#tables;
  }

  add(table: Table): void {
    this.#tables = this.#tables.toSpliced(firstEndingAfter(this.#tables, table.from), 0, table);
    this.#count(table, 1);
  }

  /** Does nothing if the table is in another run. */
  remove(table: Table): void {
    const position = firstEndingAfter(this.#tables, table.from);
    if (this.#tables[position] !== table) return;
    this.#tables = this.#tables.toSpliced(position, 1);
    this.#count(table, -1);
  }

  /** Hands newer range tombstones to the tables that they overlap, and returns those. */
  addTombstones(newer: RangeSet): Table[] {
    const touched = new Set(newer.ranges.flatMap((range) => this.overlapping(range)));
    for (const table of touched) {
      const bytesBefore = table.hiddenBytes;
      table.addTombstones(newer);
      this.totals.hiddenBytes += table.hiddenBytes - bytesBefore;
    }
    return [...touched];
  }

  /** The table whose range includes a key. */
  tableAt(key: Key): Table | null {
    return rangeAt(this.tables, key);
  }

  /** The last table that starts below a key. */
  tableBelow(bound: Key): Table | null {
    const position = firstEndingAfter(this.tables, bound);
    const table = this.tables[position];
    if (table !== undefined && compareKeys(table.from, bound) < 0) return table;
    return this.tables[position - 1] ?? null;
  }

  overlapping(range: KeyRange): Table[] {
    return overlapping(this.tables, range);
  }

  bytesIn(range: KeyRange): number {
    return this.overlapping(range).reduce((total, table) => total + table.bytesIn(range), 0);
  }

  #count({ sizeBytes, hiddenBytes, info }: Table, sign: 1 | -1): void {
    this.totals.sizeBytes += sign * sizeBytes;
    this.totals.hiddenBytes += sign * hiddenBytes;
    this.totals.entryCount += sign * info.entryCount;
    this.totals.deletedCount += sign * info.deletedCount;
  }
}
