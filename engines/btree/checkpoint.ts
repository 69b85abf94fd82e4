// Checkpoints: how one is written while writes go on, the file that records it, and how the tree is
// opened from the last one.

import { corrupt } from "../errors.ts";
import {
  FIRST_LOG_POINT,
  isPossiblePoint,
  type LogPoint,
  type WriteAheadLog,
} from "../shared/ordered/write-ahead-log.ts";
import { crc32c } from "../shared/records/crc32c.ts";
import { readUint32, readUint56, writeUint32, writeUint56 } from "../shared/records/integers.ts";
import type { Folder } from "../shared/store/folder.ts";
import type { StoreFile } from "../shared/store/store-file.ts";
import type { Store } from "../shared/store/store.ts";
import { BufferPool } from "./buffer-pool.ts";
import { PageFile } from "./page-file.ts";
import { type Extent, type FreeList, PageSpace } from "./page-space.ts";
import type { Tree } from "./tree.ts";

/**
 * Makes the tree of one instant durable, in steps, while writes go on. `begin` freezes that tree,
 * so later changes go to other pages; `advance` writes its dirty pages and then switches the root.
 */
export class Checkpointer {
  readonly #tree: Tree;
  readonly #folder: Folder;
  readonly #log: WriteAheadLog;
  #running: Checkpoint | null = null;
  /** Descending, so that taking from the end writes them in the file's order. */
  #owedPages: number[] = [];

  constructor(tree: Tree, folder: Folder, log: WriteAheadLog) {
    this.#tree = tree;
    this.#folder = folder;
    this.#log = log;
  }

  get isRunning(): boolean {
    return this.#running !== null;
  }

  /** None may be running. */
  begin(logPoint = this.#log.rotate()): void {
    const { file, space, pool, rootNumber, rootLevel } = this.#tree;
    this.#running = {
      ...space.freeze(),
      pageBytes: file.pageBytes,
      rootNumber,
      rootLevel,
      logPoint,
    };
    this.#owedPages = pool.freeze().reverse();
  }

  /** Writes about `budgetBytes` of the running checkpoint, if there is one. Returns the bytes. */
  advance(budgetBytes: number): number {
    const { file, pool } = this.#tree;
    let spentBytes = 0;
    while (this.#running !== null && spentBytes < budgetBytes) {
      const number = this.#owedPages.pop();
      if (number === undefined) this.#finish(this.#running);
      else if (pool.clean(number)) spentBytes += file.pageBytes;
    }
    return spentBytes;
  }

  /** A whole checkpoint of the tree as it is now. None may be running. */
  run(logPoint?: LogPoint): void {
    this.begin(logPoint);
    this.advance(Infinity);
  }

  /** The order is what makes it safe: pages, then the root, and only then reuse of the old. */
  #finish(checkpoint: Checkpoint): void {
    const { file, space, emit } = this.#tree;
    file.sync();
    writeCheckpoint(this.#folder, checkpoint);
    this.#running = null;
    this.#log.dropBefore(checkpoint.logPoint);
    space.release();
    file.shrinkTo(space.pageCount);
    emit("checkpoint");
  }
}

// The file that says which pages are the tree. It is replaced whole, by a rename, so it is never
// torn and has no older copy to fall back on: a checksum that fails can only mean damage.
//
//   CRC-32C of the rest (4 bytes) | page size (4) | page count (4) | root page (4) | root level (1) |
//   log file number (7) | log sequence number (7) | free extents, each: first page (4) | count (4)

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

export const PAGES_FILE = "tree.pages";

/** Beyond this, longer reads and writes gain little. */
const MAX_RUN_BYTES = 256 * 1024;
/** Of the cache, for each of the page file's two buffers. */
const RUN_SHARE = 1 / 16;

/** The tree of the last checkpoint, and the point from which the log must be replayed onto it. */
export function openTree(
  store: Store,
  cacheBytes: number,
  newPageBytes: number,
): { tree: Tree; logPoint: LogPoint } {
  const { folder, emit } = store;
  const checkpoint = lastCheckpoint(folder) ?? writeFirstCheckpoint(folder, newPageBytes);
  const pages = openPages(folder, checkpoint);
  const tree = treeOf(checkpoint, pages, cacheBytes, { emit, fail: (error) => store.fail(error) });
  return { tree, logPoint: checkpoint.logPoint };
}

/** Touches no file. */
export function treeOf(
  checkpoint: Checkpoint,
  pages: StoreFile,
  cacheBytes: number,
  { emit, fail }: { emit: Tree["emit"]; fail: (error: unknown) => unknown },
): Tree {
  const { pageBytes, rootLevel } = checkpoint;
  const runBytes = Math.min(MAX_RUN_BYTES, cacheBytes * RUN_SHARE);
  const runPages = Math.max(1, Math.floor(runBytes / pageBytes));
  const poolPages = Math.max(1, Math.floor(cacheBytes / pageBytes) - 2 * runPages);
  const file = new PageFile(pages, pageBytes, runPages, fail);
  const space = new PageSpace(file, checkpoint);
  const pool = new BufferPool(file, space, poolPages, emit);
  const rootNumber = checkpoint.pageCount === 0 ? pool.create(0).number : checkpoint.rootNumber;
  return { file, space, pool, emit, rootNumber, rootLevel };
}

/** Null for a new store. The first is durable before any other file is made, so it cannot be missing. */
export function lastCheckpoint(folder: Folder): Checkpoint | null {
  const checkpoint = readCheckpoint(folder);
  if (checkpoint !== null) return checkpoint;
  if (!folder.list().some((name) => name === PAGES_FILE || name.endsWith(".wal"))) return null;
  throw corrupt(folder.pathOf(CHECKPOINT_FILE), 0, "the file is missing");
}

export function checkLength(pages: StoreFile, { pageCount, pageBytes }: Checkpoint): void {
  const sizeBytes = pages.size();
  if (sizeBytes < pageCount * pageBytes) {
    throw corrupt(pages.path, sizeBytes, "the file ends early");
  }
}

function writeFirstCheckpoint(folder: Folder, pageBytes: number): Checkpoint {
  const checkpoint = {
    pageBytes,
    pageCount: 0,
    freeExtents: [],
    rootNumber: 0,
    rootLevel: 0,
    logPoint: FIRST_LOG_POINT,
  };
  writeCheckpoint(folder, checkpoint);
  return checkpoint;
}

function openPages(folder: Folder, checkpoint: Checkpoint): StoreFile {
  if (checkpoint.pageCount === 0) {
    const file = folder.file(PAGES_FILE, "create");
    folder.sync();
    return file;
  }
  const file = folder.file(PAGES_FILE, "write");
  checkLength(file, checkpoint);
  return file;
}
