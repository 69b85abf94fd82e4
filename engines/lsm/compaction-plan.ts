// Which of a compaction's tables need not be written again.
//
// A table keeps its file if no other has a key inside its range. If it comes from above, that is
// a trivial move. If it is already in the target, the merge steps over it: new records of eight
// partitions span all their older tables, and yet fall only in the gaps between them.

import type { Choice } from "./compaction-policy.ts";
import type { LsmContext } from "./context.ts";
import { hide } from "./hiding-source.ts";
import { byStart, compareKeys, type Key, type KeyRange } from "../shared/ordered/keys.ts";
import { SortedRun } from "./sorted-run.ts";
import type { Table } from "./table.ts";
import { CachedTableSource } from "./table-source.ts";

export interface Plan {
  /** The tables to merge, newest run first. */
  inputs: SortedRun[];
  moved: Table[];
  /** The first keys of the tables that keep their files, in order. No output may span one. */
  fences: Key[];
}

export function planCompaction(context: LsmContext, choice: Choice): Plan {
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
