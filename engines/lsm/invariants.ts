import { isDamage } from "../damage.ts";
import { corrupt } from "../errors.ts";
import type { LsmContext } from "./context.ts";
import { type Key, LOWEST_KEY } from "../shared/ordered/keys.ts";
import { layoutProblem } from "./layout.ts";
import type { Levels } from "./levels.ts";
import { MANIFEST_FILE, readManifest } from "./manifest.ts";
import type { Memtable } from "./memtable.ts";
import { SkipListSource } from "./skip-list.ts";
import { checkedParts } from "./table-check.ts";
import { isTableFileName } from "./table-file.ts";

export function checkMemtable({ folder }: LsmContext, { entries }: Memtable): void {
  const source = new SkipListSource(entries);
  let previous: Key = LOWEST_KEY;
  for (let item = source.seek(previous); item !== null; item = source.next()) {
    if (item.compareTo(previous) <= 0) throw corrupt(folder.path, 0, "a memtable is out of order");
    previous = item.copyKey();
  }
}

/** Reads every table from the disk, not from the cache. `pendingFiles` are still being written. */
export function checkLevels({ folder }: LsmContext, levels: Levels, pendingFiles: number): void {
  const broken = (problem: string) => corrupt(folder.pathOf(MANIFEST_FILE), 0, problem);
  const problem = layoutProblem(levels.runs, Infinity);
  if (problem !== null) throw broken(problem);
  const tables = levels.tables();
  const recorded = readManifest(folder)?.runs.flatMap((run) => run.tables) ?? [];
  const numbers = new Set(tables.map(({ info }) => info.number));
  const isBehind = recorded.length !== tables.length && !levels.hasUncommittedChanges;
  if (isBehind || !recorded.every(({ info }) => numbers.has(info.number))) {
    throw broken("the manifest does not name the tables that are in use");
  }
  for (const { info } of tables) {
    for (const part of checkedParts(folder, info)) if (isDamage(part)) throw part;
  }
  if (folder.list().filter(isTableFileName).length !== tables.length + pendingFiles) {
    throw broken("the manifest does not match the table files");
  }
}
