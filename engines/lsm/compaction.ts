import { type Plan, planCompaction } from "./compaction-plan.ts";
import type { Choice } from "./compaction-policy.ts";
import { type LsmContext, MERGE_INPUT_BUFFERS } from "./context.ts";
import type { Levels } from "./levels.ts";
import { merge } from "./merging-source.ts";
import { RangeSet } from "../shared/ordered/range-set.ts";
import { RunSource } from "./run-source.ts";
import { RunWriter } from "./run-writer.ts";
import type { SortedRun } from "./sorted-run.ts";
import type { Table } from "./table.ts";
import { TableCutter } from "./table-cutter.ts";
import { StreamedTableSource } from "./table-source.ts";

/** One compaction under way. Reads use its inputs, and know nothing of it until `install`. */
export class Compaction {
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
