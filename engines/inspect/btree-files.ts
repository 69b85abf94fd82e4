// What `loglab inspect` shows of a B+tree: its checkpoint, and every page that this leads to.

import {
  checkLength,
  type Checkpoint,
  CHECKPOINT_FILE,
  lastCheckpoint,
  PAGES_FILE,
  treeOf,
} from "../btree/checkpoint.ts";
import { CheckedWalk, type Visit } from "../btree/invariants.ts";
import { Overflow, overflowsOf } from "../btree/overflow.ts";
import { childNumber, childUsedBytes, type Page } from "../btree/page.ts";
import type { Tree } from "../btree/tree.ts";
import { attempt, isDamage } from "../errors.ts";
import { type Change, PUT } from "../shared/ordered/ordered-store.ts";
import type { Folder } from "../shared/store/folder.ts";
import type { StoreFile } from "../shared/store/store-file.ts";
import { watchBTree } from "./btree-steps.ts";
import { counted, type Inspector, type Item, item, note } from "./inspection.ts";
import {
  type Finding,
  granularityOf,
  inspectLog,
  type Listing,
  LogFiles,
  lostPart,
  type StorePart,
} from "./ordered-files.ts";

export const btreeInspector: Inspector = {
  inspect: (folder, scope) => inspectLog(partsOf(folder), scope),

  storedOptions(folder) {
    const checkpoint = lastCheckpoint(folder);
    if (checkpoint === null) return {};
    return { pageBytes: checkpoint.pageBytes, ...granularityOf(partsOf(folder)) };
  },
  watch: watchBTree,
};

function partsOf(folder: Folder): StorePart[] {
  const checkpoint = attempt(() => lastCheckpoint(folder));
  if (checkpoint === null) return [];
  if (isDamage(checkpoint)) {
    return [lostPart(checkpoint, "pages"), new LogFiles(folder, "redo-log", null)];
  }
  return [new TreeFiles(folder, checkpoint), new LogFiles(folder, "redo-log", checkpoint.logPoint)];
}

/** A walk keeps its own pages, so the pool needs none. */
const NO_CACHE_BYTES = 0;
const NEVER_WRITES = { emit: () => {}, fail: (error: unknown) => error };

class Tally {
  pageCount = 0;
  entryCount = 0;
  usedBytes = 0;
  capacityBytes = 0;

  add(pageCount: number, entryCount: number, usedBytes: number, bytesPerPage: number): void {
    this.pageCount += pageCount;
    this.entryCount += entryCount;
    this.usedBytes += usedBytes;
    this.capacityBytes += pageCount * bytesPerPage;
  }
}

/** The checkpoint, and the tree that it holds. */
class TreeFiles implements StorePart {
  readonly #checkpointPath: string;
  readonly #checkpoint: Checkpoint;
  readonly #pages: StoreFile;
  readonly #fileBytes: number;
  readonly #tree: Tree | null;
  /** By level. */
  readonly #levels: Tally[];
  readonly #overflow = new Tally();

  constructor(folder: Folder, checkpoint: Checkpoint) {
    this.#checkpointPath = folder.pathOf(CHECKPOINT_FILE);
    this.#checkpoint = checkpoint;
    this.#pages = folder.file(PAGES_FILE, "read");
    this.#fileBytes = folder.stat(PAGES_FILE)?.sizeBytes ?? 0;
    // Of a file that was cut short, what is left can still be walked.
    const pageCount = Math.min(
      checkpoint.pageCount,
      Math.floor(this.#fileBytes / checkpoint.pageBytes),
    );
    this.#tree =
      pageCount === 0
        ? null
        : treeOf({ ...checkpoint, pageCount }, this.#pages, NO_CACHE_BYTES, NEVER_WRITES);
    this.#levels = Array.from({ length: checkpoint.rootLevel + 1 }, () => new Tally());
  }

  *check(): Generator<Finding> {
    if (this.#checkpoint.pageCount === 0) return;
    const shortfall = attempt(() => checkLength(this.#pages, this.#checkpoint));
    if (isDamage(shortfall)) yield shortfall;
    const tree = this.#tree;
    if (tree === null) return;
    const walk = new CheckedWalk(tree);
    for (const visit of walk.visits()) {
      if (isDamage(visit)) yield visit;
      else yield* this.#checkPage(tree, visit.page);
    }
    const missedPages = tree.space.livePages - walk.reachedPages;
    if (missedPages <= 0) return;
    yield note(`Damage cuts off ${counted(missedPages, "page")}, which cannot be checked`);
  }

  *list(listing: Listing): Generator<Item> {
    const { pageBytes, pageCount, rootNumber, rootLevel, logPoint, freeExtents } = this.#checkpoint;
    yield item("checkpoint", 0, {
      file: this.#checkpointPath,
      rootPage: pageCount === 0 ? null : rootNumber,
      height: pageCount === 0 ? 0 : rootLevel + 1,
      logFile: logPoint.fileNumber,
      logSequence: logPoint.sequence,
    });
    yield item("page-file", 0, { file: this.#pages.path, sizeBytes: this.#fileBytes, pageBytes });
    const tree = this.#tree;
    if (tree === null) return;
    yield* this.#fillItems(tree);
    if (!listing.shows("units")) return;
    for (const { first, count } of freeExtents) {
      yield item("free-extent", 1, { firstPage: first, pageCount: count });
    }
    for (const visit of new CheckedWalk(tree).visits()) {
      if (!isDamage(visit)) yield* pageItems(tree, visit, listing);
    }
  }

  *#checkPage(tree: Tree, page: Page): Generator<Finding> {
    const { path: file, pageBytes } = tree.file;
    this.#levels[page.level]!.add(1, page.count, page.usedBytes, page.capacityBytes);
    if (page.level > 0) return;
    yield { type: "unit", file, position: page.number * pageBytes, changes: inlineEntries(page) };
    for (const value of overflowsOf(tree, page)) {
      this.#overflow.add(value.count, 1, value.length, pageBytes);
      const entry = attempt(() => spilledEntry(page, value));
      yield isDamage(entry)
        ? entry
        : { type: "unit", file, position: value.first * pageBytes, changes: [entry] };
    }
  }

  /** What lies behind the checkpoint's last page is free too. */
  *#fillItems({ file, space, rootLevel }: Tree): Generator<Item> {
    const free = new Tally();
    free.add(Math.floor(this.#fileBytes / file.pageBytes) - space.livePages, 0, 0, 0);
    for (let level = rootLevel; level >= 0; level--) {
      yield fillItem(level === 0 ? "leaf" : "branch", rootLevel - level, this.#levels[level]!);
    }
    yield fillItem("overflow", null, this.#overflow);
    yield fillItem("free", null, free);
  }
}

function fillItem(type: string, depth: number | null, tally: Tally): Item {
  const { pageCount, entryCount, usedBytes, capacityBytes } = tally;
  const fillShare = capacityBytes === 0 ? null : usedBytes / capacityBytes;
  return item("pages", 1, { type, depth, pageCount, entryCount, usedBytes, fillShare });
}

// One page and what it holds, for `loglab inspect`.

function* pageItems(tree: Tree, { page, low, high }: Visit, listing: Listing): Generator<Item> {
  const isLeaf = page.level === 0;
  const hasKeys = isLeaf && page.count > 0;
  const [from, to] = hasKeys ? [page.key(0), page.key(page.count - 1)] : [low, high];
  if (!listing.showsRange(from, to)) return;
  yield item("page", 1, {
    number: page.number,
    type: isLeaf ? "leaf" : "branch",
    depth: tree.rootLevel - page.level,
    position: page.number * tree.file.pageBytes,
    entryCount: page.count,
    fillShare: page.usedBytes / page.capacityBytes,
    from: from && listing.keyText(from),
  });
  for (const { index, first, count, length } of overflowsOf(tree, page)) {
    const key = page.key(index);
    if (!listing.showsRange(key, key)) continue;
    const facts = { firstPage: first, pageCount: count, valueBytes: length };
    yield item("overflow", 2, { key: listing.keyText(key), ...facts });
  }
  if (isLeaf) yield* listing.contents(() => soundEntries(tree, page), 2);
  else if (listing.shows("entries")) yield* childItems(page, listing);
}

function* inlineEntries(leaf: Page): Generator<Change> {
  for (let index = 0; index < leaf.count; index++) {
    if (!leaf.hasOverflow(index)) yield entryOf(leaf, index, leaf.value(index));
  }
}

function spilledEntry(leaf: Page, value: Overflow): Change {
  return entryOf(leaf, value.index, value.read());
}

function* soundEntries(tree: Tree, leaf: Page): Generator<Change> {
  for (let index = 0; index < leaf.count; index++) {
    const entry = leaf.hasOverflow(index)
      ? attempt(() => spilledEntry(leaf, new Overflow(tree, leaf, index)))
      : entryOf(leaf, index, leaf.value(index));
    if (!isDamage(entry)) yield entry;
  }
}

function entryOf(leaf: Page, index: number, value: Uint8Array): Change {
  const [keyStart, keyLength] = [leaf.keyStart(index), leaf.keyLength(index)];
  return {
    kind: PUT,
    key: leaf.bytes,
    keyStart,
    keyLength,
    value,
    valueStart: 0,
    valueLength: value.length,
  };
}

function* childItems(branch: Page, listing: Listing): Generator<Item> {
  for (let index = 0; index < branch.count; index++) {
    yield item("child", 2, {
      page: childNumber(branch, index),
      usedBytes: childUsedBytes(branch, index),
      from: index === 0 ? null : listing.keyText(branch.key(index)),
    });
  }
}
