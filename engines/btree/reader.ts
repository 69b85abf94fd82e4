import type { Cursor, Entry } from "../shared/ordered/ordered-store.ts";
import type { Store } from "../shared/store/store.ts";
import { Overflow } from "./overflow.ts";
import { childNumber, Page, SearchKey } from "./page.ts";
import { Path, type Tree } from "./tree.ts";

/** Follows the searches of a lookup that is being explained. */
export interface BTreeWatcher {
  beginSearch(key: Uint8Array, tree: Tree): PageWatcher;
}

export interface PageWatcher {
  branches(path: Path): void;
  /** `found` is the leaf's count if the search found nothing here. */
  leaf(leaf: Page, found: number): void;
  overflow(value: Overflow): void;
}

/** A scan's length is unknown, so it reads this far ahead at first, and twice as far each time. */
const FIRST_READ_AHEAD_PAGES = 4;

/**
 * Lookups and scans. One reader serves a whole store, since each call ends the life of the last
 * one's result. A scan keeps only its first leaf in the pool, so it cannot flush out the hot pages.
 */
export class Reader implements Cursor {
  key: Uint8Array;
  keyStart = 0;
  keyLength = 0;
  value: Uint8Array;
  valueStart = 0;
  valueLength = 0;
  stretchEnd = 0;
  refills = 0;
  readonly #store: Store;
  readonly #tree: Tree;
  readonly #path: Path;
  readonly #scratch: Page;
  readonly #sought = new SearchKey();
  readonly #to = new SearchKey();
  #leaf: Page;
  /** The cells of the leaf that the scan has yet to visit. */
  #index = 0;
  #endIndex = 0;
  #isLastLeaf = true;
  #readAheadPages = 0;
  /** Null unless the latest search is being explained. */
  #steps: PageWatcher | null = null;

  constructor(store: Store, tree: Tree) {
    this.#store = store;
    this.#tree = tree;
    this.#path = new Path(tree);
    this.#scratch = new Page(tree.file.pageBytes);
    this.#leaf = this.#scratch;
    this.key = this.#scratch.bytes;
    this.value = this.#scratch.bytes;
  }

  skipChecksums(): void {
    this.#path.verifies = false;
  }

  get(key: Uint8Array): Entry | null {
    const leaf = this.#findLeaf(key);
    const index = leaf.search(this.#sought);
    const isFound = leaf.holdsAt(index, this.#sought);
    this.#steps?.leaf(leaf, isFound ? index : leaf.count);
    return isFound ? this.#showOnly(leaf, index) : null;
  }

  last(from: Uint8Array, to: Uint8Array): Entry | null {
    this.#steps = null;
    // A leaf's range may begin below its first key, and then the answer is in the leaf before.
    for (let end: Uint8Array | null = to; end !== null; end = this.#path.lowerFence()) {
      this.#path.descendBelow(this.#to.set(end));
      const leaf = this.#path.loadLeaf();
      const index = leaf.search(this.#to) - 1;
      if (index < 0) continue;
      return leaf.compare(index, this.#sought.set(from)) < 0 ? null : this.#showOnly(leaf, index);
    }
    return null;
  }

  scan(from: Uint8Array, to: Uint8Array): Cursor {
    this.#to.set(to);
    this.#readAheadPages = 0;
    const leaf = this.#findLeaf(from);
    this.#enter(leaf, leaf.search(this.#sought));
    return this;
  }

  next(): boolean {
    while (this.#index >= this.#endIndex) {
      if (this.#isLastLeaf) return false;
      this.#enterNextLeaf();
    }
    this.#show(this.#leaf, this.#index++);
    return true;
  }

  #findLeaf(key: Uint8Array): Page {
    const watcher = this.#store.watcher as BTreeWatcher | null;
    this.#steps = watcher && watcher.beginSearch(key, this.#tree);
    this.#path.descend(this.#sought.set(key));
    this.#steps?.branches(this.#path);
    return this.#path.loadLeaf();
  }

  #enter(leaf: Page, index: number): void {
    this.#steps?.leaf(leaf, index);
    this.#leaf = leaf;
    this.#index = index;
    this.#isLastLeaf = this.#path.endsAfter(this.#to);
    this.#endIndex = this.#isLastLeaf ? leaf.search(this.#to) : leaf.count;
    this.refills++;
  }

  #enterNextLeaf(): void {
    const { file, pool } = this.#tree;
    this.#path.descend(this.#sought.set(this.#path.upperFence()!));
    const number = this.#path.leafNumber;
    if (!pool.has(number) && file.findInWindow(number, 1) < 0) {
      const count = this.#neighbouringLeaves(this.#nextReadAhead());
      if (count > 1) file.fillWindow(number, count);
    }
    this.#enter(pool.peek(number, 0, this.#scratch, this.#path.verifies), 0);
  }

  /** How many leaves, from the path's on, follow each other in the file and are not in the pool. */
  #neighbouringLeaves(limit: number): number {
    const { pages, indexes, leafNumber } = this.#path;
    const parent = pages[1]!;
    let count = 1;
    for (let index = indexes[1]! + 1; index < parent.count && count < limit; index++, count++) {
      const number = childNumber(parent, index);
      if (number !== leafNumber + count || this.#tree.pool.has(number)) break;
    }
    return count;
  }

  /** The pages of a value, and of those that the scan meets next if they follow it in the file. */
  #neighbouringValuePages(value: Overflow, limit: number): number {
    let count = value.count;
    for (let index = this.#index; index < this.#endIndex; index++) {
      if (!this.#leaf.hasOverflow(index)) continue;
      const next = new Overflow(this.#tree, this.#leaf, index);
      if (next.first !== value.first + count || count + next.count > limit) break;
      count += next.count;
    }
    return count;
  }

  #nextReadAhead(): number {
    const doubled = Math.max(FIRST_READ_AHEAD_PAGES, 2 * this.#readAheadPages);
    this.#readAheadPages = Math.min(doubled, this.#tree.file.runPages);
    return this.#readAheadPages;
  }

  #showOnly(leaf: Page, index: number): Entry {
    this.#endIndex = 0;
    this.#isLastLeaf = true;
    this.#show(leaf, index);
    return this;
  }

  #show(leaf: Page, index: number): void {
    this.key = leaf.bytes;
    this.keyStart = leaf.keyStart(index);
    this.keyLength = leaf.keyLength(index);
    if (leaf.hasOverflow(index)) {
      this.#showOverflow(new Overflow(this.#tree, leaf, index));
      this.stretchEnd = this.valueStart + this.valueLength;
      return;
    }
    this.value = leaf.bytes;
    this.valueStart = this.keyStart + this.keyLength;
    this.valueLength = leaf.valueEnd(index) - this.valueStart;
    this.stretchEnd = leaf.valueEnd(Math.max(index, this.#endIndex - 1));
  }

  #showOverflow(value: Overflow): void {
    const file = this.#tree.file;
    const verifies = this.#path.verifies;
    this.#steps?.overflow(value);
    this.valueLength = value.length;
    if (value.count > file.runPages) {
      this.value = value.read(verifies);
      this.valueStart = 0;
      return;
    }
    if (file.findInWindow(value.first, value.count) < 0) {
      this.refills++;
      file.fillWindow(value.first, this.#neighbouringValuePages(value, this.#nextReadAhead()));
    }
    this.value = file.window;
    this.valueStart = file.findInWindow(value.first, value.count);
    if (verifies) value.verify(this.value, this.valueStart);
  }
}
