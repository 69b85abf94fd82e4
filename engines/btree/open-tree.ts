import { corrupt } from "../errors.ts";
import { FIRST_LOG_POINT, type LogPoint } from "../shared/ordered/log-frames.ts";
import type { Folder } from "../shared/store/folder.ts";
import type { Store } from "../shared/store/store.ts";
import type { StoreFile } from "../shared/store/store-file.ts";
import { BufferPool } from "./buffer-pool.ts";
import {
  CHECKPOINT_FILE,
  type Checkpoint,
  readCheckpoint,
  writeCheckpoint,
} from "./checkpoint-file.ts";
import { PageFile } from "./page-file.ts";
import { PageSpace } from "./page-space.ts";
import type { Tree } from "./tree.ts";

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
