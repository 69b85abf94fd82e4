// The file that says which pages are the tree. It is replaced whole, by a rename, so it is never
// torn and has no older copy to fall back on: a checksum that fails can only mean damage.
//
//   CRC-32C of the rest (4 bytes) | page size (4) | page count (4) | root page (4) | root level (1) |
//   log file number (7) | log sequence number (7) | free extents, each: first page (4) | count (4)

import { corrupt } from "../errors.ts";
import { isPossiblePoint, type LogPoint } from "../shared/ordered/log-frames.ts";
import { crc32c } from "../shared/records/crc32c.ts";
import { readUint32, readUint56, writeUint32, writeUint56 } from "../shared/records/integers.ts";
import type { Folder } from "../shared/store/folder.ts";
import type { Extent, FreeList } from "./page-space.ts";

export const CHECKPOINT_FILE = "tree.checkpoint";

/** Holds three of the longest keys. */
export const MIN_PAGE_BYTES = 256;
/** As far as a slot can point. */
export const MAX_PAGE_BYTES = 65536;

const PAGE_BYTES_AT = 4;
const PAGE_COUNT_AT = 8;
const ROOT_NUMBER_AT = 12;
const ROOT_LEVEL_AT = 16;
const LOG_FILE_AT = 17;
const LOG_SEQUENCE_AT = 24;
const EXTENTS_AT = 31;
const EXTENT_BYTES = 8;

/** With a `pageCount` of 0 there is no root yet. */
export interface Checkpoint extends FreeList {
  pageBytes: number;
  rootNumber: number;
  rootLevel: number;
  /** The tree holds every change before this point, and of later ones at most deletions. */
  logPoint: LogPoint;
}

export function writeCheckpoint(folder: Folder, checkpoint: Checkpoint): void {
  const bytes = new Uint8Array(EXTENTS_AT + checkpoint.freeExtents.length * EXTENT_BYTES);
  writeUint32(bytes, PAGE_BYTES_AT, checkpoint.pageBytes);
  writeUint32(bytes, PAGE_COUNT_AT, checkpoint.pageCount);
  writeUint32(bytes, ROOT_NUMBER_AT, checkpoint.rootNumber);
  bytes[ROOT_LEVEL_AT] = checkpoint.rootLevel;
  writeUint56(bytes, LOG_FILE_AT, checkpoint.logPoint.fileNumber);
  writeUint56(bytes, LOG_SEQUENCE_AT, checkpoint.logPoint.sequence);
  for (const [index, { first, count }] of checkpoint.freeExtents.entries()) {
    writeUint32(bytes, EXTENTS_AT + index * EXTENT_BYTES, first);
    writeUint32(bytes, EXTENTS_AT + index * EXTENT_BYTES + 4, count);
  }
  writeUint32(bytes, 0, crc32c(bytes, PAGE_BYTES_AT, bytes.length));
  folder.replace(CHECKPOINT_FILE, bytes);
}

export function readCheckpoint(folder: Folder): Checkpoint | null {
  const bytes = folder.readAll(CHECKPOINT_FILE);
  if (bytes === null) return null;
  const path = folder.pathOf(CHECKPOINT_FILE);
  const isWhole = bytes.length >= EXTENTS_AT && (bytes.length - EXTENTS_AT) % EXTENT_BYTES === 0;
  if (!isWhole || readUint32(bytes, 0) !== crc32c(bytes, PAGE_BYTES_AT, bytes.length)) {
    throw corrupt(path, 0, "the checksum does not match");
  }
  const freeExtents: Extent[] = [];
  for (let at = EXTENTS_AT; at < bytes.length; at += EXTENT_BYTES) {
    freeExtents.push({ first: readUint32(bytes, at), count: readUint32(bytes, at + 4) });
  }
  const checkpoint = {
    pageBytes: readUint32(bytes, PAGE_BYTES_AT),
    pageCount: readUint32(bytes, PAGE_COUNT_AT),
    rootNumber: readUint32(bytes, ROOT_NUMBER_AT),
    rootLevel: bytes[ROOT_LEVEL_AT]!,
    logPoint: {
      fileNumber: readUint56(bytes, LOG_FILE_AT),
      sequence: readUint56(bytes, LOG_SEQUENCE_AT),
    },
    freeExtents,
  };
  if (!isPossible(checkpoint)) throw corrupt(path, 0, "the checkpoint describes no possible file");
  return checkpoint;
}

function isPossible(checkpoint: Checkpoint): boolean {
  const { pageBytes, pageCount, rootNumber, rootLevel, freeExtents, logPoint } = checkpoint;
  if (pageBytes < MIN_PAGE_BYTES || pageBytes > MAX_PAGE_BYTES) return false;
  if (!Number.isInteger(Math.log2(pageBytes)) || !isPossiblePoint(logPoint)) return false;
  if (pageCount === 0 ? rootLevel > 0 : rootNumber >= pageCount) return false;
  let end = 0;
  for (const { first, count } of freeExtents) {
    if (first < end) return false;
    end = first + count;
  }
  return end <= pageCount;
}
