import { notOurs } from "../errors.ts";
import { FIRST_LOG_POINT, type LogPoint } from "../shared/ordered/log-frames.ts";
import type { LsmContext } from "./context.ts";
import type { KeyRange } from "../shared/ordered/keys.ts";
import { readManifest, writeManifest } from "./manifest.ts";
import { SortedRun } from "./sorted-run.ts";
import { Table } from "./table.ts";
import { checkFileSize, isTableFileName, tableFileName } from "./table-file.ts";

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
