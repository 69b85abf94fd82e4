// Which tables to compact next, and where they go.
//
// Leveled: each level from 1 on is one run, `levelRatio` times the size of the last. An overfull
// level sends one table into the run below. Tiered: a level gathers `levelRatio` runs, which then
// become one new run of the level below. Level 0 gathers flushes under both.

import type { LsmOptions } from "./context.ts";
import type { Levels } from "./levels.ts";
import { SortedRun } from "./sorted-run.ts";
import { type Table, totalBytes } from "./table.ts";

/** Deleted data is worth writing to be rid of once it is this share of the store. */
export const GARBAGE_SHARE = 1 / 5;

export interface Choice {
  /** The tables that leave their runs, as runs of their own, newest first. */
  sources: SortedRun[];
  target: SortedRun;
  /** One table is written again where it stands, without what was deleted. */
  isCleaning: boolean;
}

export interface Backlog {
  /** How full the fullest level is. From 1 on, a compaction is due. */
  pressure: number;
  /** Null if no compaction is due. */
  choose: (() => Choice) | null;
}

export function assessBacklog(levels: Levels, options: LsmOptions): Backlog {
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
