import { attempt, isDamage } from "../damage.ts";
import { corrupt, type EngineError } from "../errors.ts";
import type { Folder } from "../shared/store/folder.ts";
import { type Block, BlockReader } from "./block.ts";
import { BlockIndex } from "./block-index.ts";
import { filterAdmits } from "./bloom-filter.ts";
import { hashKey } from "./hash.ts";
import type { Key } from "../shared/ordered/keys.ts";
import { DELETED } from "./source.ts";
import { checkFileSize, TableFile, type TableInfo } from "./table-file.ts";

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
