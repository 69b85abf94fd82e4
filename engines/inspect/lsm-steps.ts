// What `loglab explain` shows of a search in an LSM tree.

import type { Engine } from "../contract.ts";
import { type Block, type BlockIndex, BlockReader } from "../lsm/block.ts";
import type { SortedRun } from "../lsm/levels.ts";
import type { Memtable } from "../lsm/memtable.ts";
import { DELETED, type Item } from "../lsm/source.ts";
import type { Table } from "../lsm/table.ts";
import type { LsmWatcher, SearchWatcher } from "../lsm/tree-reader.ts";
import type { Key } from "../shared/ordered/keys.ts";
import type { OrderedLog } from "../shared/ordered/ordered-log.ts";
import type { RowWatcher } from "../shared/ordered/ordered-partition.ts";
import type { Store } from "../shared/store/store.ts";
import {
  counted,
  entriesAround,
  grouped,
  type LookupStep,
  type StepEntry,
  type StepListener,
} from "./inspection.ts";
import { Explainer, foundOutcome, rowWatcher } from "./ordered-steps.ts";

export function watchLsm(store: Store, engine: Engine, onStep: StepListener): void {
  const { names } = engine as OrderedLog;
  const watcher: LsmWatcher & RowWatcher = {
    ...rowWatcher(onStep),
    beginSearch: (key, memtables, runs) =>
      new SearchSteps(new Explainer(onStep, names, key), memtables, runs),
  };
  store.watcher = watcher;
}

/**
 * Follows one search, up to its first entry. A search may touch a table in every run, so the runs
 * share one step and the filters another, and only the table with the answer is shown inside.
 */
class SearchSteps implements SearchWatcher {
  readonly #explainer: Explainer;
  readonly #memtables: readonly Memtable[];
  readonly #runs: readonly SortedRun[];
  /** How many of the memtables and then the runs were asked. */
  #askedCount = 0;
  /** The tables whose range holds the key. Only a search for one key picks them. */
  readonly #candidates: Table[] = [];
  readonly #filterAnswers = new Map<Table, boolean>();
  /** The latest of each table. */
  readonly #blocks = new Map<Table, SeenBlock>();

  constructor(explainer: Explainer, memtables: readonly Memtable[], runs: readonly SortedRun[]) {
    this.#explainer = explainer;
    this.#memtables = memtables;
    this.#runs = runs;
  }

  askedNext(candidate: Table | null): void {
    this.#askedCount++;
    if (candidate !== null) this.#candidates.push(candidate);
  }

  askedAll(): void {
    this.#askedCount = this.#memtables.length + this.#runs.length;
  }

  askedFilter(table: Table, isAdmitted: boolean): void {
    if (table.info.filterBytes > 0) this.#filterAnswers.set(table, isAdmitted);
  }

  sawBlock(table: Table, index: BlockIndex, number: number, block: Block): void {
    this.#blocks.set(table, { table, index, number, block });
  }

  /** An item points into the memory that holds it, which tells where it was found. */
  report(item: Item | null): void {
    const explainer = this.#explainer;
    const seen = [...this.#blocks.values()].find(({ block }) => block.bytes === item?.value);
    const run = this.#runs.find(({ tables }) => seen !== undefined && tables.includes(seen.table));
    const memtable = this.#memtables.find(({ buffer }) => buffer === item?.value.buffer);
    this.#reportLevels(memtable ?? run);
    if (this.#candidates.length > 0) this.#reportFilters(seen?.table);
    if (item === null) return;
    if (seen === undefined) {
      const outcome = foundOutcome(explainer, item.copyKey());
      const step = { structure: "memtable", title: "Memtable", outcome };
      explainer.report({ ...step, file: null, entries: null, facts: {} });
      return;
    }
    const isOneOfMany = this.#candidates.length > 0 && run!.tables.length > 1;
    if (isOneOfMany) explainer.report(tablesStep(explainer, run!, seen.table));
    explainer.report(indexStep(explainer, seen));
    explainer.report(blockStep(explainer, seen, item.copyKey()));
  }

  #reportLevels(holder: Memtable | SortedRun | undefined): void {
    const cells = [
      ...this.#memtables.map(({ isEmpty }) => ({
        label: "memtable",
        detail: isEmpty ? "empty" : "searched",
      })),
      ...this.#runs.map((run) => ({ label: `level ${run.level}`, detail: this.#touched(run) })),
    ];
    const chosen = holder === undefined ? -1 : [...this.#memtables, ...this.#runs].indexOf(holder);
    for (const cell of cells.slice(this.#askedCount)) cell.detail = "not asked";
    const place = chosen < 0 ? "none" : cells[chosen]!.label.replace("mem", "the mem");
    this.#explainer.report({
      structure: "levels",
      title: "Memtable and runs",
      file: null,
      outcome: `Of ${counted(this.#askedCount, "place")} asked for ${this.#explainer.sought}, newest first, ${place} has the answer`,
      entries: entriesAround(
        cells.length,
        chosen,
        (index) => cells[index]!,
        (index) => index < this.#askedCount,
      ),
      facts: {
        memtables: this.#memtables.length,
        runs: this.#runs.length,
        level: this.#runs[chosen - this.#memtables.length]?.level ?? null,
        tablesRead: this.#blocks.size,
      },
    });
  }

  #touched({ tables }: SortedRun): string {
    const table = tables.findLast((one) => this.#blocks.has(one) || this.#candidates.includes(one));
    return table === undefined ? "no table" : nameOf(table);
  }

  #reportFilters(holder: Table | undefined): void {
    const tables = this.#candidates;
    const cells = tables.map((table) => ({
      label: nameOf(table),
      detail: this.#filterVerdict(table, table === holder),
    }));
    const count = (verdict: string) => cells.filter(({ detail }) => detail === verdict).length;
    const facts = {
      filtersAsked: this.#filterAnswers.size,
      tablesSpared: count("no"),
      falsePositives: count("false positive"),
    };
    const chosen = holder === undefined ? -1 : tables.indexOf(holder);
    const wasExamined = (index: number) =>
      this.#filterAnswers.has(tables[index]!) || this.#blocks.has(tables[index]!);
    this.#explainer.report({
      structure: "filter",
      title: "Bloom filters",
      file: null,
      outcome:
        facts.filtersAsked === 0
          ? `No filter is asked: ${tables.length === 1 ? "only one table can hold the key" : "there are none"}`
          : `${counted(facts.filtersAsked, "filter")} spared ${counted(facts.tablesSpared, "table")}, with ${counted(facts.falsePositives, "false positive")}`,
      entries: entriesAround(cells.length, chosen, (index) => cells[index]!, wasExamined),
      facts,
    });
  }

  #filterVerdict(table: Table, holdsKey: boolean): string {
    const isAdmitted = this.#filterAnswers.get(table);
    if (isAdmitted === undefined) return table.info.filterBytes === 0 ? "no filter" : "not asked";
    if (!isAdmitted) return "no";
    return holdsKey ? "yes" : "false positive";
  }
}

function nameOf(table: Table): string {
  return `table ${grouped(table.info.number)}`;
}

// The last steps of a search, from a run down to one entry.

interface SeenBlock {
  table: Table;
  index: BlockIndex;
  number: number;
  block: Block;
}

function tablesStep(explainer: Explainer, run: SortedRun, table: Table): LookupStep {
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

function indexStep(explainer: Explainer, seen: SeenBlock): LookupStep {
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
function blockStep(explainer: Explainer, seen: SeenBlock, found: Key): LookupStep {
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
  const wasPassed = (index: number) => index < chosen;
  const entries = entriesAround(cells.length, chosen, (index) => cells[index]!, wasPassed);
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
