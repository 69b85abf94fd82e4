// The shape of the tree: levels hold runs, and a run holds tables that do not overlap.

import { notOurs } from "../errors.ts";
import {
  compareKeys,
  firstEndingAfter,
  type Key,
  type KeyRange,
  overlapping,
  rangeAt,
  type RangeSet,
} from "../shared/ordered/keys.ts";
import { FIRST_LOG_POINT, type LogPoint } from "../shared/ordered/write-ahead-log.ts";
import type { LsmContext } from "./context.ts";
import { readManifest, writeManifest } from "./manifest.ts";
import { checkFileSize, isTableFileName, tableFileName } from "./table-file.ts";
import { Table } from "./table.ts";

/**
 * The tree's tables, and the manifest that records them. Changes take effect in memory at once and
 * on disk with `commit`, and until then every file that the old manifest names is kept.
 */
export class Levels {
  /** By level, and newest first within one. Of two entries for a key, the earlier run has the newer. */
  runs: readonly SortedRun[];
  /** Everything before this point of the write-ahead log is in the tables. */
  logPoint: LogPoint;
  /** The same for the tables that the manifest names. */
  committedLogPoint: LogPoint;
  hasUncommittedChanges = false;
  readonly #context: LsmContext;
  #nextTableNumber: number;
  /** The tables with lower numbers have durable names. */
  #syncedBelowNumber: number;
  #retired: Table[] = [];

  /** Reads the manifest, or writes the first. */
  constructor(context: LsmContext) {
    const { folder } = context;
    const manifest = readManifest(folder);
    this.#context = context;
    this.logPoint = manifest?.logPoint ?? FIRST_LOG_POINT;
    this.committedLogPoint = this.logPoint;
    this.#nextTableNumber = manifest?.nextTableNumber ?? 1;
    this.#syncedBelowNumber = this.#nextTableNumber;
    this.runs = (manifest?.runs ?? []).map(({ level, tables }) => {
      const opened = tables.map((state) => new Table(context, state));
      return new SortedRun(level, opened);
    });
    for (const { info } of this.tables()) checkFileSize(folder, info);
    if (manifest === null) this.commit();
  }

  /** Removes the tables that a crash left behind. A clean close leaves none, so then one is not ours. */
  removeOrphans(wasClosed: boolean): void {
    const { folder } = this.#context;
    const live = new Set(this.tables().map(({ info }) => tableFileName(info.number)));
    for (const name of folder.list()) {
      if (!isTableFileName(name) || live.has(name)) continue;
      if (wasClosed) throw notOurs(folder.pathOf(name));
      // The manifest is durable: its bytes were synced before it got its name, and `Store` synced that.
      folder.remove(name);
    }
  }

  tables(): Table[] {
    return ([] as Table[]).concat(...this.runs.map((run) => run.tables));
  }

  total(name: keyof SortedRun["totals"]): number {
    return this.runs.reduce((total, run) => total + run.totals[name], 0);
  }

  runsAt(level: number): SortedRun[] {
    return this.runs.filter((run) => run.level === level);
  }

  bytesIn(range: KeyRange): number {
    return this.runs.reduce((total, run) => total + run.bytesIn(range), 0);
  }

  /** The mean size of an entry that is no tombstone: about what each point tombstone will free. */
  meanEntryBytes(): number {
    const count = this.total("entryCount") - this.total("deletedCount");
    return this.total("sizeBytes") / Math.max(1, count);
  }

  takeTableNumber(): number {
    return this.#nextTableNumber++;
  }

  /** Puts tables in a run, wherever they were before. A new run becomes the newest of its level. */
  place(tables: readonly Table[], target: SortedRun): void {
    this.#detach(tables);
    if (!this.runs.includes(target)) {
      const position = this.runs.filter((run) => run.level < target.level).length;
      this.runs = this.runs.toSpliced(position, 0, target);
    }
    for (const table of tables) target.add(table);
  }

  /** Takes tables out of the tree. Their files go with the next commit. */
  retire(tables: readonly Table[]): void {
    this.#detach(tables);
    this.#retired = this.#retired.concat(tables);
  }

  /** Ends a change. Until then a run keeps its place even if it is empty. */
  removeEmptyRuns(): void {
    this.runs = this.runs.filter((run) => run.tables.length > 0);
  }

  /** Makes the tables as they are now durable, after which the log before `logPoint` may go. */
  commit(): void {
    const { folder } = this.#context;
    for (const table of this.tables()) table.sync();
    // Names last on their own, so the new tables' must be safe before the manifest's rename.
    if (this.#nextTableNumber > this.#syncedBelowNumber) folder.sync();
    this.#syncedBelowNumber = this.#nextTableNumber;
    const { logPoint, runs } = this;
    writeManifest(folder, { logPoint, runs, nextTableNumber: this.#nextTableNumber });
    this.committedLogPoint = logPoint;
    this.hasUncommittedChanges = false;
    for (const table of this.#retired.splice(0)) table.remove();
  }

  #detach(tables: readonly Table[]): void {
    for (const run of this.runs) {
      for (const table of tables) run.remove(table);
    }
    this.hasUncommittedChanges = true;
  }
}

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
