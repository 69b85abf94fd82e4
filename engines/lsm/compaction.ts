// Compaction carries tables down through the levels, and merges those that overlap. The policy
// chooses tables, the plan says which of them can keep their files, and the rest are merged a block
// at a time. Then the output takes the place of the inputs.

import { byStart, compareKeys, type Key, type KeyRange, RangeSet } from "../shared/ordered/keys.ts";
import { type LsmContext, type LsmOptions, MERGE_INPUT_BUFFERS } from "./context.ts";
import { type Levels, SortedRun } from "./levels.ts";
import { hide, merge } from "./source.ts";
import { CachedTableSource, RunSource, StreamedTableSource } from "./table-source.ts";
import { RunWriter, TableCutter } from "./table-writer.ts";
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

/** One compaction under way. Reads use its inputs, and know nothing of it until `install`. */
class Compaction {
  readonly writer: RunWriter;
  readonly merged: readonly Table[];
  readonly moved: readonly Table[];
  readonly isCleaning: boolean;
  /** Range tombstones flushed since it began. Its output may hold keys that they cover. */
  readonly lateTombstones = new RangeSet();
  readonly #levels: Levels;
  readonly #target: SortedRun;

  constructor(context: LsmContext, levels: Levels, choice: Choice) {
    const plan = planCompaction(context, choice);
    this.merged = plan.inputs.flatMap((run) => run.tables);
    this.moved = plan.moved;
    this.isCleaning = choice.isCleaning;
    this.#levels = levels;
    this.#target = choice.target;
    this.writer = mergeWriter(context, levels, plan, runsBelow(levels, choice));
  }

  uses(table: Table): boolean {
    return this.merged.includes(table) || this.moved.includes(table);
  }

  /** Swaps the inputs for the output, in memory. */
  install(): void {
    for (const table of this.writer.tables) table.addTombstones(this.lateTombstones);
    this.#levels.retire(this.merged);
    this.#levels.place([...this.writer.tables, ...this.moved], this.#target);
  }
}

/** The runs that will be older than the output. */
function runsBelow({ runs }: Levels, { sources, target }: Choice): SortedRun[] {
  if (runs.includes(target)) return runs.slice(runs.indexOf(target) + 1);
  return runs.filter((run) => run.level > sources[0]!.level);
}

function mergeWriter(
  context: LsmContext,
  levels: Levels,
  { inputs, fences }: Plan,
  below: readonly SortedRun[],
): RunWriter {
  const bufferBytes = Math.floor((MERGE_INPUT_BUFFERS * context.transferBytes) / inputs.length);
  const sources = inputs.map((run) => {
    const buffer = { bytes: Buffer.allocUnsafeSlow(Math.min(bufferBytes, context.transferBytes)) };
    return new RunSource(run.tables, (table) => new StreamedTableSource(table, buffer), null);
  });
  return new RunWriter(context, {
    source: merge(sources),
    cutter: new TableCutter(context, fences, (range) =>
      inputs.reduce((total, run) => total + run.bytesIn(range), 0),
    ),
    mayExistBelow: (key) => below.some((run) => run.tableAt(key) !== null),
    takeTableNumber: () => levels.takeTableNumber(),
  });
}

// Which tables to compact next, and where they go.
//
// Leveled: each level from 1 on is one run, `levelRatio` times the size of the last. An overfull
// level sends one table into the run below. Tiered: a level gathers `levelRatio` runs, which then
// become one new run of the level below. Level 0 gathers flushes under both.

/** Deleted data is worth writing to be rid of once it is this share of the store. */
export const GARBAGE_SHARE = 1 / 5;

interface Choice {
  /** The tables that leave their runs, as runs of their own, newest first. */
  sources: SortedRun[];
  target: SortedRun;
  /** One table is written again where it stands, without what was deleted. */
  isCleaning: boolean;
}

interface Backlog {
  /** How full the fullest level is. From 1 on, a compaction is due. */
  pressure: number;
  /** Null if no compaction is due. */
  choose: (() => Choice) | null;
}

function assessBacklog(levels: Levels, options: LsmOptions): Backlog {
  let pressure = 0;
  let fullest = 0;
  for (const level of new Set(levels.runs.map((run) => run.level))) {
    const fill = fillOf(level, levels.runsAt(level), options);
    if (fill <= pressure) continue;
    pressure = fill;
    fullest = level;
  }
  if (pressure >= 1) return { pressure, choose: () => pushDown(levels, options, fullest, null) };
  const dirtiest = dirtiestTable(levels);
  return { pressure, choose: dirtiest && (() => collectGarbage(levels, options, dirtiest)) };
}

function fillOf(level: number, runs: readonly SortedRun[], options: LsmOptions): number {
  const { level0Runs, levelRatio, memtableBytes } = options;
  if (level === 0) return runs.length / level0Runs;
  if (options.compaction === "tiered") return runs.length / levelRatio;
  const capacityBytes = level0Runs * memtableBytes * levelRatio ** (level - 1);
  return runs.reduce((total, run) => total + run.totals.sizeBytes, 0) / capacityBytes;
}

/** Sends tables to the next level: the given one or the cheapest, if a table can go alone. */
function pushDown(levels: Levels, options: LsmOptions, level: number, table: Table | null): Choice {
  const runs = levels.runsAt(level);
  const isTiered = options.compaction === "tiered";
  const [below] = levels.runsAt(level + 1);
  const target = isTiered || below === undefined ? new SortedRun(level + 1, []) : below;
  // A table must not sink past an older run of its own level.
  if (isTiered || level === 0 || runs.length > 1) {
    return { sources: runs.map(copyOf), target, isCleaning: false };
  }
  const chosen = table ?? cheapestToPush(runs[0]!, target);
  return { sources: [new SortedRun(level, [chosen])], target, isCleaning: false };
}

/** The table that overlaps the fewest bytes below for each of its own, and of equals the oldest. */
function cheapestToPush(run: SortedRun, target: SortedRun): Table {
  let cheapest = run.tables[0]!;
  let lowestCost = Infinity;
  for (const table of run.tables) {
    const isOlder = table.info.number < cheapest.info.number;
    if (lowestCost === 0 && !isOlder) continue;
    const cost = totalBytes(target.overlapping(table)) / table.sizeBytes;
    if (cost > lowestCost || (cost === lowestCost && !isOlder)) continue;
    cheapest = table;
    lowestCost = cost;
  }
  return cheapest;
}

/**
 * Null while the store has little garbage. In a large log it always has: the table at each
 * partition's start is partly deleted, and is left to be dropped whole a little later.
 */
function dirtiestTable(levels: Levels): Table | null {
  const entryBytes = levels.meanEntryBytes();
  const garbageBytes = levels.total("hiddenBytes") + levels.total("deletedCount") * entryBytes;
  if (garbageBytes <= GARBAGE_SHARE * levels.total("sizeBytes")) return null;
  const shareOf = ({ hiddenBytes, info, sizeBytes }: Table) =>
    (hiddenBytes + info.deletedCount * entryBytes) / sizeBytes;
  return levels.tables().reduce((worst, next) => (shareOf(next) > shareOf(worst) ? next : worst));
}

function collectGarbage(levels: Levels, options: LsmOptions, table: Table): Choice {
  const run = levels.runs.find((candidate) => candidate.tables.includes(table))!;
  const oldest = levels.runs.at(-1)!;
  if (table.hiddenBytes > 0 || run === oldest) {
    return { sources: [new SortedRun(run.level, [table])], target: run, isCleaning: true };
  }
  // Point tombstones free nothing until they sink to the entries that they delete.
  if (run.level === 0 || run.level < oldest.level) {
    return pushDown(levels, options, run.level, table);
  }
  const sources = levels.runsAt(run.level).map(copyOf);
  return { sources, target: new SortedRun(run.level, []), isCleaning: false };
}

function copyOf(run: SortedRun): SortedRun {
  return new SortedRun(run.level, run.tables);
}

// Which of a compaction's tables need not be written again.
//
// A table keeps its file if no other has a key inside its range. If it comes from above, that is
// a trivial move. If it is already in the target, the merge steps over it: new records of eight
// partitions span all their older tables, and yet fall only in the gaps between them.

interface Plan {
  /** The tables to merge, newest run first. */
  inputs: SortedRun[];
  moved: Table[];
  /** The first keys of the tables that keep their files, in order. No output may span one. */
  fences: Key[];
}

function planCompaction(context: LsmContext, choice: Choice): Plan {
  const { sources, target, isCleaning } = choice;
  if (isCleaning) return { inputs: sources, moved: [], fences: [] };
  const sinking = sources.flatMap((run) => run.tables);
  const runs = [...sources, new SortedRun(target.level, target.overlapping(spanOf(sinking)))];
  const kept = new Set(context.options.trivialMoves ? tablesToKeep(context, runs) : []);
  const inputs = runs.map((run) => {
    const merged = run.tables.filter((table) => !kept.has(table));
    return new SortedRun(run.level, merged);
  });
  return {
    inputs: inputs.filter((run) => run.tables.length > 0),
    moved: sinking.filter((table) => kept.has(table)),
    fences: Array.from(kept, (table) => table.from),
  };
}

/** In key order. A small table joins a neighbour that is small or merged, so that files stay few. */
function tablesToKeep({ smallTableBytes }: LsmContext, runs: readonly SortedRun[]): Table[] {
  const tables = runs.flatMap((run) => run.tables).sort(byStart);
  const isApart = tables.map((table) =>
    runs.every((run) => run.overlapping(table).every((other) => !intrudes(other, table))),
  );
  const standsAlone = (position: number): boolean => {
    const table = tables[position];
    return table === undefined || (isApart[position]! && table.sizeBytes >= smallTableBytes);
  };
  return tables.filter(
    (_, position) =>
      standsAlone(position) ||
      (isApart[position] && standsAlone(position - 1) && standsAlone(position + 1)),
  );
}

/** Whether one table has a key inside the range of another that it overlaps. */
function intrudes(other: Table, table: Table): boolean {
  if (other === table) return false;
  if (compareKeys(other.from, table.from) >= 0 || compareKeys(other.to, table.to) <= 0) return true;
  const item = hide(new CachedTableSource(other), other.tombstones).seek(table.from);
  return item !== null && item.compareTo(table.to) < 0;
}

function spanOf(tables: readonly Table[]): KeyRange {
  let { from, to } = tables[0]!;
  for (const table of tables) {
    if (compareKeys(table.from, from) < 0) from = table.from;
    if (compareKeys(table.to, to) > 0) to = table.to;
  }
  return { from, to };
}
