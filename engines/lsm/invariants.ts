// What must hold in every LSM tree: of its memtables, of its levels, and within each table.

import { attempt, corrupt, type EngineError, isDamage } from "../errors.ts";
import { type Key, LOWEST_KEY } from "../shared/ordered/keys.ts";
import type { Folder } from "../shared/store/folder.ts";
import { type Block, BlockIndex, BlockReader } from "./block.ts";
import { filterAdmits, hashKey } from "./bloom-filter.ts";
import type { LsmContext } from "./context.ts";
import type { Levels } from "./levels.ts";
import { layoutProblem, MANIFEST_FILE, readManifest } from "./manifest.ts";
import type { Memtable } from "./memtable.ts";
import { SkipListSource } from "./skip-list.ts";
import { DELETED } from "./source.ts";
import { checkFileSize, isTableFileName, TableFile, type TableInfo } from "./table-file.ts";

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

export interface SoundBlock {
  type: "block";
  number: number;
  block: Block;
  firstKey: Key;
  lastKey: Key;
  entryCount: number;
  deletedCount: number;
}

type SoundPart =
  SoundBlock | { type: "index"; blockCount: number } | { type: "filter"; filter: Uint8Array };

/** Checks a table's parts against their checksums, each other and the manifest. Goes on after damage. */
export function* checkedParts(folder: Folder, info: TableInfo): Generator<SoundPart | EngineError> {
  const wrongSize = attempt(() => checkFileSize(folder, info));
  if (isDamage(wrongSize)) {
    yield wrongSize;
    return;
  }
  const parts = new TableFile(folder, info);
  try {
    const index = attempt(() => new BlockIndex(parts.readIndex()));
    const filter = info.filterBytes === 0 ? null : attempt(() => parts.readFilter());
    if (!isDamage(index)) {
      yield* checkedBlocks(parts, info, index, isDamage(filter) ? null : filter);
    }
    yield isDamage(index) ? index : { type: "index", blockCount: index.blockCount };
    if (filter !== null) yield isDamage(filter) ? filter : { type: "filter", filter };
  } finally {
    parts.file.close();
  }
}

function* checkedBlocks(
  parts: TableFile,
  info: TableInfo,
  index: BlockIndex,
  filter: Uint8Array | null,
): Generator<SoundBlock | EngineError> {
  let { entryCount, deletedCount } = info;
  let isSound = true;
  for (let number = 0; number < index.blockCount; number++) {
    const block = attempt(() => checkBlock(parts, info, index, filter, number));
    yield block;
    if (isDamage(block)) {
      isSound = false;
    } else {
      entryCount -= block.entryCount;
      deletedCount -= block.deletedCount;
    }
  }
  if (isSound && (entryCount !== 0 || deletedCount !== 0)) {
    yield corrupt(parts.file.path, 0, "its entries are not as many as the manifest says");
  }
}

function checkBlock(
  parts: TableFile,
  info: TableInfo,
  index: BlockIndex,
  filter: Uint8Array | null,
  number: number,
): SoundBlock {
  const position = index.position(number);
  const bytes = parts.readPart(position, index.position(number + 1) - position);
  const block = { bytes, start: 0, end: bytes.length, path: parts.file.path, position };
  const reader = new BlockReader();
  reader.open(block);
  const first = reader.next()!;
  const firstKey = first.copyKey();
  const startsRight =
    number === 0
      ? first.compareTo(info.smallest) === 0
      : first.compareTo(index.lastKey(number - 1)) > 0;
  let entryCount = 0;
  let deletedCount = 0;
  for (let item: typeof first | null = first; item !== null; item = reader.next()) {
    entryCount++;
    if (item.valueLength === DELETED) deletedCount++;
    if (filter !== null && !filterAdmits(filter, hashKey(item.key, 0, item.keyLength))) {
      throw reader.damage("the filter turns away a key of this block");
    }
  }
  const lastKey = index.lastKey(number);
  if (!startsRight || reader.latest.compareTo(lastKey) !== 0) {
    throw reader.damage("the block's keys are not those that the index and the manifest give");
  }
  return { type: "block", number, block, firstKey, lastKey, entryCount, deletedCount };
}
