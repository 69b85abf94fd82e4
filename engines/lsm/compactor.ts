import { Compaction } from "./compaction.ts";
import { assessBacklog, type Backlog } from "./compaction-policy.ts";
import type { LsmContext } from "./context.ts";
import type { Levels } from "./levels.ts";
import type { RangeSet } from "../shared/ordered/range-set.ts";
import { SortedRun } from "./sorted-run.ts";
import { type Table, totalBytes } from "./table.ts";

/** Makes every change to the levels: takes in flushed tables, and runs one compaction at a time. */
export class Compactor {
  /** Since the tree was opened. Merged and cleaned bytes are those that were written. */
  readonly totals = {
    bytesFlushed: 0,
    bytesMerged: 0,
    bytesCleaned: 0,
    bytesMoved: 0,
    bytesDropped: 0,
  };
  readonly #context: LsmContext;
  readonly #levels: Levels;
  #running: Compaction | null = null;
  #backlog: Backlog;

  constructor(context: LsmContext, levels: Levels) {
    this.#context = context;
    this.#levels = levels;
    this.#backlog = assessBacklog(levels, context.options);
  }

  get isDue(): boolean {
    return this.#running !== null || this.#backlog.choose !== null;
  }

  get pressure(): number {
    return this.#backlog.pressure;
  }

  /** Files that are being written, and that no manifest names yet. */
  get pendingFiles(): number {
    return this.#running?.writer.fileCount ?? 0;
  }

  /** Adds a memtable's tables, and hands its range tombstones to all that are older. */
  addFlush(tables: readonly Table[], tombstones: RangeSet): void {
    const touched = this.#levels.runs.flatMap((run) => run.addTombstones(tombstones));
    for (const range of tombstones.ranges) this.#running?.lateTombstones.add(range);
    this.#levels.place(tables, new SortedRun(0, []));
    this.totals.bytesFlushed += totalBytes(tables);
    this.#context.emit("flush");
    this.#settle(touched);
  }

  /** Hands range tombstones to all tables, with no flush. */
  addTombstones(tombstones: RangeSet): void {
    this.#settle(this.#levels.runs.flatMap((run) => run.addTombstones(tombstones)));
  }

  /** Does about a block of the work that is due, and returns its cost in bytes. */
  step(): number {
    this.#running ??= new Compaction(this.#context, this.#levels, this.#backlog.choose!());
    const workBytes = this.#running.writer.step();
    if (this.#running.writer.isDone) this.#finish(this.#running);
    return Math.max(workBytes, this.#context.options.blockBytes);
  }

  /** Gives up the compaction under way. Its inputs are untouched, so only work is lost. */
  abandon(): void {
    if (this.#running === null) return;
    const { writer, merged, moved } = this.#running;
    writer.discard();
    this.#running = null;
    this.#settle([...merged, ...moved]);
  }

  #finish(compaction: Compaction): void {
    const { merged, moved, writer } = compaction;
    compaction.install();
    this.#running = null;
    this.totals.bytesMoved += totalBytes(moved);
    for (let count = 0; count < moved.length; count++) this.#context.emit("move");
    if (writer.tables.length > 0) {
      const total = compaction.isCleaning ? "bytesCleaned" : "bytesMerged";
      this.totals[total] += totalBytes(writer.tables);
      this.#context.emit("compaction");
    } else {
      this.#countDropped(merged);
    }
    const droppedCount = this.#settle([...writer.tables, ...moved]);
    // Moves alone can wait for the next commit: the old manifest describes the same data.
    if (merged.length + droppedCount > 0) this.#levels.commit();
  }

  /**
   * Ends a change: drops those of the tables that a tombstone covers, and sees what is due next.
   * A compaction's tables wait until it is over. Returns how many were dropped.
   */
  #settle(tables: readonly Table[]): number {
    const covered = tables.filter((table) => table.isCovered && !this.#running?.uses(table));
    if (covered.length > 0) this.#levels.retire(covered);
    this.#countDropped(covered);
    this.#levels.removeEmptyRuns();
    this.#backlog = assessBacklog(this.#levels, this.#context.options);
    return covered.length;
  }

  #countDropped(tables: readonly Table[]): void {
    this.totals.bytesDropped += totalBytes(tables);
    for (let count = 0; count < tables.length; count++) this.#context.emit("deletion");
  }
}
