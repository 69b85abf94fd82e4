// The last steps of a search, from a run down to one entry.

import { entriesAround, type LookupStep, type StepEntry } from "../inspection.ts";
import type { Key } from "../shared/ordered/keys.ts";
import { type Explainer, foundOutcome } from "../shared/ordered/log-explainer.ts";
import { grouped } from "../wording.ts";
import type { BlockIndex } from "./block-index.ts";
import { type Block, BlockReader } from "./block.ts";
import type { SortedRun } from "./sorted-run.ts";
import { DELETED } from "./source.ts";
import type { Table } from "./table.ts";

export interface SeenBlock {
  table: Table;
  index: BlockIndex;
  number: number;
  block: Block;
}

export function tablesStep(explainer: Explainer, run: SortedRun, table: Table): LookupStep {
  const { tables, level } = run;
  return {
    structure: "tables",
    title: `Tables of level ${level}`,
    file: null,
    outcome: `The range that holds ${explainer.sought} belongs to table ${grouped(table.info.number)}`,
    entries: entriesAround(tables.length, tables.indexOf(table), (position) => ({
      label: explainer.label(tables[position]!.from),
      detail: `→ table ${grouped(tables[position]!.info.number)}`,
    })),
    facts: { level, table: table.info.number },
  };
}

export function indexStep(explainer: Explainer, seen: SeenBlock): LookupStep {
  const { table, index, number, block } = seen;
  return {
    structure: "block-index",
    title: `Index of table ${grouped(table.info.number)}`,
    file: block.path,
    outcome: `Block ${grouped(number)}, at byte ${grouped(block.position)}, ends with ${explainer.phrase(index.lastKey(number))}`,
    entries: entriesAround(index.blockCount, number, (row) => ({
      label: explainer.label(index.lastKey(row)),
      detail: `ends block ${grouped(row)}`,
    })),
    facts: { table: table.info.number, block: number, position: block.position },
  };
}

/** A block is searched from its start, so all entries before the one found were passed. */
export function blockStep(explainer: Explainer, seen: SeenBlock, found: Key): LookupStep {
  const { table, number, block } = seen;
  const cells: Pick<StepEntry, "label" | "detail">[] = [];
  let chosen = -1;
  const reader = new BlockReader();
  reader.open(block);
  for (let item = reader.next(); item !== null; item = reader.next()) {
    if (item.compareTo(found) === 0) chosen = cells.length;
    const key = item.copyKey();
    const value = item.value.subarray(item.valueStart, item.valueStart + item.valueLength);
    const detail = item.valueLength === DELETED ? "tombstone" : explainer.detail(key, value);
    cells.push({ label: explainer.label(key), detail });
  }
  const entries = entriesAround(cells.length, chosen, (index) => cells[index]!);
  for (const entry of entries.shown) if (entry.index < chosen) entry.role = "passed";
  return {
    structure: "block",
    title: `Block ${grouped(number)} of table ${grouped(table.info.number)}`,
    file: block.path,
    outcome: foundOutcome(explainer, found),
    entries,
    facts: {
      table: table.info.number,
      block: number,
      blockBytes: block.end - block.start,
      entriesScanned: chosen + 1,
    },
  };
}
