// LevelDB skips what it cannot read in a write-ahead log and replays the rest, so a power cut would
// leave a gap among the unsynced batches. Its package cannot turn that off. So before LevelDB
// opens, its logs are cut at the first gap, as RocksDB does by itself.
//
//   log or manifest   blocks of 32 KiB, over which records are split into fragments
//   fragment          masked CRC-32C (4 bytes) | length (2) | type (1) | bytes
//   record of a log   sequence number (8) | how many numbers it takes (4) | changes

import { crc32c } from "../../shared/records/crc32c.ts";
import { readVarint } from "../../shared/records/integers.ts";
import type { Folder } from "../../shared/store/folder.ts";

const BLOCK_BYTES = 32_768;
const HEADER_BYTES = 7;
const [FULL, FIRST, LAST] = [1, 2, 4];
const BATCH_HEADER_BYTES = 12;
/** The tags that a record of the manifest begins with, if it has them. */
const [COMPARATOR, LOG_NUMBER] = [1, 2];

/** `logs` are oldest first. What is cut off is kept beside them, as `000003.log.cut-POSITION`. */
export function cutAtFirstGap(folder: Folder, logs: readonly string[]): void {
  const oldestLive = oldestLiveLog(folder);
  if (oldestLive === null) return;
  const live = logs.filter((name) => parseInt(name) >= oldestLive);
  let nextSequence: bigint | null = null;
  for (const [place, name] of live.entries()) {
    const bytes = folder.readAll(name)!;
    let intactBytes = 0;
    for (const { fragments, end } of recordsIn(bytes)) {
      const header = Buffer.concat(fragments, BATCH_HEADER_BYTES);
      const sequence = header.readBigUInt64LE(0);
      if (nextSequence !== null && sequence !== nextSequence) break;
      nextSequence = sequence + BigInt(header.readUInt32LE(8));
      intactBytes = end;
    }
    // LevelDB goes on to a new log only from one that holds something.
    if (intactBytes === bytes.length && intactBytes > 0) continue;
    const isTorn = recordsIn(bytes, intactBytes).next().value === true;
    // Newest first, so that an interruption leaves the gap to be found again.
    for (const later of live.slice(place + 1).reverse()) cut(folder, later, 0);
    // LevelDB drops a torn last write itself.
    if (!isTorn) cut(folder, name, intactBytes);
    return;
  }
}

/** Older logs are in tables already. Null leaves a new or damaged store to LevelDB. */
function oldestLiveLog(folder: Folder): number | null {
  const current = /^MANIFEST-\d+/.exec(String(folder.readAll("CURRENT")))?.[0];
  const manifest = current === undefined ? null : folder.readAll(current);
  let number: number | null = null;
  for (const { fragments } of manifest === null ? [] : recordsIn(manifest)) {
    const edit = Buffer.concat(fragments);
    const at = edit[0] === COMPARATOR ? 2 + edit[1]! : 0;
    if (edit[at] === LOG_NUMBER) number = readVarint(edit, at + 1);
  }
  return number;
}

/** Stops at the first that is not whole, and returns whether the file merely ends there. */
function* recordsIn(
  bytes: Buffer,
  start = 0,
): Generator<{ fragments: Buffer[]; end: number }, boolean> {
  let fragments: Buffer[] = [];
  for (let at = start; ; ) {
    const leftInBlock = BLOCK_BYTES - (at % BLOCK_BYTES);
    if (leftInBlock < HEADER_BYTES) at += leftInBlock;
    if (at + HEADER_BYTES > bytes.length) return true;
    const end = at + HEADER_BYTES + bytes.readUInt16LE(at + 4);
    if (end - at > BLOCK_BYTES - (at % BLOCK_BYTES)) return false;
    if (end > bytes.length) return true;
    if (bytes.readUInt32LE(at) !== masked(crc32c(bytes, at + 6, end))) return false;
    const type = bytes[at + 6];
    if (type === FULL || type === FIRST) fragments = [];
    fragments.push(bytes.subarray(at + HEADER_BYTES, end));
    if (type === FULL || type === LAST) yield { fragments, end };
    at = end;
  }
}

function masked(checksum: number): number {
  return (((checksum >>> 15) | (checksum << 17)) + 0xa282ead8) >>> 0;
}

function cut(folder: Folder, name: string, position: number): void {
  const rest = folder.readAll(name)!.subarray(position);
  if (rest.length === 0) return;
  folder.replace(`${name}.cut-${position}`, rest);
  const file = folder.file(name, "write");
  file.truncate(position);
  file.sync();
  file.close();
}
