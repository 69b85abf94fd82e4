import { CHECKSUM_BYTES } from "./block.ts";
import { areInOrderAndApart, keyAfter } from "../shared/ordered/keys.ts";
import type { TableState } from "./table.ts";

/** Each level holds at least twice as much as the one above, so no store comes near this. */
const MAX_LEVEL = 255;

export interface RunState {
  readonly level: number;
  readonly tables: readonly TableState[];
}

/** What is wrong with a tree's runs, or null. Searches and compactions rely on all of this. */
export function layoutProblem(runs: readonly RunState[], nextTableNumber: number): string | null {
  for (const [position, { level, tables }] of runs.entries()) {
    if (level < (runs[position - 1]?.level ?? 0) || level > MAX_LEVEL) {
      return "levels are out of order";
    }
    if (tables.length === 0) return `a run of level ${level} is empty`;
    const ranges = tables.map(({ info }) => ({ from: info.smallest, to: keyAfter(info.largest) }));
    if (!areInOrderAndApart(ranges)) return `tables overlap in a run of level ${level}`;
  }
  const numbers = new Set<number>();
  for (const table of runs.flatMap((run) => run.tables)) {
    const { number } = table.info;
    if (number >= nextTableNumber || numbers.has(number)) {
      return `the number ${number} is not one table's`;
    }
    if (!isPossible(table)) return `table ${number} is described as no table can be`;
    numbers.add(number);
  }
  return null;
}

function isPossible({ info, tombstones }: TableState): boolean {
  const { dataBytes, indexBytes, filterBytes, entryCount, deletedCount } = info;
  const partSizes = [dataBytes, indexBytes, ...(filterBytes === 0 ? [] : [filterBytes])];
  return (
    partSizes.every((sizeBytes) => sizeBytes > CHECKSUM_BYTES) &&
    entryCount >= Math.max(1, deletedCount) &&
    areInOrderAndApart(tombstones.ranges)
  );
}
