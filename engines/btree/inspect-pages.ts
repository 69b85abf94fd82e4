import { attempt, isDamage } from "../damage.ts";
import { type Item, item, note } from "../inspection.ts";
import type { Finding, StorePart } from "../shared/ordered/inspect-log.ts";
import type { Listing } from "../shared/ordered/listing.ts";
import type { Folder } from "../shared/store/folder.ts";
import type { StoreFile } from "../shared/store/store-file.ts";
import { counted } from "../wording.ts";
import { CHECKPOINT_FILE, type Checkpoint } from "./checkpoint-file.ts";
import { CheckedWalk } from "./invariants.ts";
import { checkLength, PAGES_FILE, treeOf } from "./open-tree.ts";
import { overflowsOf } from "./overflow.ts";
import type { Page } from "./page.ts";
import { inlineEntries, pageItems, spilledEntry } from "./page-items.ts";
import type { Tree } from "./tree.ts";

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
export class TreeFiles implements StorePart {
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
