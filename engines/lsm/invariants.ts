import { corrupt } from "../errors.ts";
import { BlockIndex } from "./block-index.ts";
import { filterAdmits } from "./bloom-filter.ts";
import type { LsmContext } from "./context.ts";
import { hashKey } from "./hash.ts";
import { compareKeys, type Key, type KeyRange, LOWEST_KEY } from "./keys.ts";
import type { Levels } from "./levels.ts";
import { MANIFEST_FILE, readManifest } from "./manifest.ts";
import type { Memtable } from "./memtable.ts";
import { SkipListSource } from "./skip-list.ts";
import { DELETED } from "./source.ts";
import type { Table } from "./table.ts";
import { isTableFileName } from "./table-file.ts";
import { StreamedTableSource } from "./table-source.ts";

export function checkMemtable({ folder }: LsmContext, { entries }: Memtable): void {
  const source = new SkipListSource(entries);
  let previous: Key = LOWEST_KEY;
  for (let item = source.seek(previous); item !== null; item = source.next()) {
    if (item.compareTo(previous) <= 0) throw corrupt(folder.path, 0, "a memtable is out of order");
    previous = item.copyKey();
  }
}

/** Reads every table from the disk, not from the cache. `pendingFiles` are still being written. */
export function checkLevels(context: LsmContext, levels: Levels, pendingFiles: number): void {
  const { folder } = context;
  const broken = (problem: string) => corrupt(folder.pathOf(MANIFEST_FILE), 0, problem);
  for (const [position, { level, tables }] of levels.runs.entries()) {
    if (level < (levels.runs[position - 1]?.level ?? 0)) throw broken("levels are out of order");
    if (!areInOrderAndApart(tables)) throw broken(`tables overlap in a run of level ${level}`);
  }
  const tables = levels.tables();
  const recorded = readManifest(folder)?.runs.flatMap((run) => run.tables) ?? [];
  const numbers = new Set(recorded.map(({ info }) => info.number));
  if (recorded.length !== tables.length || !tables.every(({ info }) => numbers.has(info.number))) {
    throw broken("the manifest does not name the tables that are in use");
  }
  for (const table of tables) checkTable(context, table);
  if (folder.list().filter(isTableFileName).length !== tables.length + pendingFiles) {
    throw broken("the manifest does not match the table files");
  }
}

function checkTable({ transferBytes }: LsmContext, table: Table): void {
  const { info, parts } = table;
  const broken = (problem: string) => corrupt(parts.file.path, 0, problem);
  if (parts.file.size() !== table.sizeBytes) throw broken("its size is not the manifest's");
  if (!areInOrderAndApart(table.tombstones.ranges)) throw broken("its range tombstones overlap");
  const index = new BlockIndex(parts.readIndex());
  const filter = info.filterBytes === 0 ? null : parts.readFilter();
  const source = new StreamedTableSource(table, { bytes: Buffer.allocUnsafe(transferBytes) });
  let previous: Key = LOWEST_KEY;
  let entryCount = 0;
  let deletedCount = 0;
  for (let item = source.seek(previous); item !== null; item = source.next()) {
    if (item.compareTo(previous) <= 0) throw broken("its keys are out of order");
    previous = item.copyKey();
    if (entryCount++ === 0 && item.compareTo(info.smallest) !== 0) {
      throw broken("its smallest key is not the manifest's");
    }
    if (item.valueLength === DELETED) deletedCount++;
    if (index.find(previous) !== source.block) throw broken("its index misplaces a key");
    if (filter !== null && !filterAdmits(filter, hashKey(previous, 0, previous.length))) {
      throw broken("its filter turns away a key that it holds");
    }
  }
  if (compareKeys(previous, info.largest) !== 0) {
    throw broken("its largest key is not the manifest's");
  }
  if (entryCount !== info.entryCount || deletedCount !== info.deletedCount) {
    throw broken("its entries are not as many as the manifest says");
  }
}

function areInOrderAndApart(ranges: readonly KeyRange[]): boolean {
  return ranges.every(
    ({ from, to }, position) =>
      compareKeys(from, to) < 0 && compareKeys(ranges[position - 1]?.to ?? from, from) <= 0,
  );
}
