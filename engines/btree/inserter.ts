import { Copier } from "../shared/records/bytes.ts";
import { childCell, describeChild, ownsOverflow, pointAt } from "./branch.ts";
import { freeOverflow, spill } from "./overflow.ts";
import { type Cell, cellBytes, type Page } from "./page.ts";
import { Path } from "./path.ts";
import { SearchKey } from "./search-key.ts";
import { isAscending, separator, splitAtRun, splitEvenly } from "./split.ts";
import type { Tree } from "./tree.ts";

const NO_KEY = new Uint8Array(0);

/** Puts keys. It keeps its path, so a key that follows the previous one needs no descent. */
export class Inserter {
  readonly #tree: Tree;
  readonly #path: Path;
  readonly #key = new SearchKey();
  readonly #copier = new Copier();
  readonly #followsRuns: boolean;
  /** The pool's version at which the path was known to be right and writable. */
  #pathVersion = -1;

  constructor(tree: Tree, followsRuns: boolean) {
    this.#tree = tree;
    this.#path = new Path(tree);
    this.#followsRuns = followsRuns;
  }

  put(entry: Cell): void {
    const key = this.#key.set(entry.bytes, entry.keyStart, entry.keyLength);
    if (!this.#followsPrevious(key)) this.#insert(this.#seek(key), entry);
    else if (!this.#tryPush(entry)) this.#insert(this.#path.pages[0]!.lastInsert + 1, entry);
  }

  /** Nearly every key of a log goes to the end of its leaf, and fits there. */
  #tryPush(entry: Cell): boolean {
    const { pages, indexes } = this.#path;
    const leaf = pages[0]!;
    if (leaf.lastInsert + 1 < leaf.count) return false;
    if (!fits(leaf, entry) || leaf.needsOverflow(cellBytes(entry))) return false;
    leaf.push(entry, this.#copier);
    if (this.#tree.rootLevel > 0) pointAt(pages[1]!, indexes[1]!, leaf);
    return true;
  }

  #insert(index: number, entry: Cell): void {
    const path = this.#path;
    const leaf = path.pages[0]!;
    const hasOverflow = leaf.needsOverflow(cellBytes(entry));
    const cell = hasOverflow ? spill(this.#tree, entry) : entry;
    if (!fits(leaf, cell)) {
      const isRun = this.#followsRuns && isAscending(path, index, cell);
      this.#split(leaf, index, cell, hasOverflow, isRun);
      return;
    }
    leaf.insert(index, cell, hasOverflow);
    if (this.#tree.rootLevel === 0) return;
    pointAt(path.pages[1]!, path.indexes[1]!, leaf);
    if (hasOverflow) path.pages[1]!.setOverflow(path.indexes[1]!, true);
  }

  #followsPrevious(key: SearchKey): boolean {
    if (this.#pathVersion !== this.#tree.pool.version) return false;
    const leaf = this.#path.pages[0]!;
    const previous = leaf.lastInsert;
    if (previous < 0 || leaf.compare(previous, key) >= 0) return false;
    if (previous + 1 === leaf.count) return this.#path.endsAfter(key);
    return leaf.compare(previous + 1, key) > 0;
  }

  /** Leads the path to a key's leaf, removes the key's old value, and returns the key's index. */
  #seek(key: SearchKey): number {
    const path = this.#path;
    path.descend(key);
    const leaf = path.loadLeaf();
    path.makeWritable(0);
    this.#pathVersion = this.#tree.pool.version;
    const index = leaf.search(key);
    if (leaf.holdsAt(index, key)) {
      freeOverflow(this.#tree, leaf, index, index + 1);
      leaf.remove(index, index + 1);
      this.#tellParent(leaf);
    }
    return index;
  }

  /** Inserts into a page of the path that has no room. */
  #split(left: Page, index: number, cell: Cell, hasOverflow: boolean, isRun: boolean): void {
    const leftCount = isRun ? splitAtRun(left, index, cell) : splitEvenly(left, index, cell);
    const goesLeft = index < leftCount;
    const firstMoved = goesLeft ? leftCount - 1 : leftCount;
    const right = this.#tree.pool.create(left.level);
    right.appendFrom(left, firstMoved);
    left.remove(firstMoved, left.count);
    if (goesLeft) left.insert(index, cell, hasOverflow);
    else right.insert(index - firstMoved, cell, hasOverflow);
    this.#tree.emit("split");
    this.#addSibling(left, right, isRun);
  }

  #addSibling(left: Page, right: Page, isRun: boolean): void {
    if (left.level === this.#tree.rootLevel) this.#growRoot();
    this.#tellParent(left);
    const parent = this.#path.pages[left.level + 1]!;
    const index = this.#path.indexes[left.level + 1]! + 1;
    const cell = childCell(separator(left, right), right.number, right.usedBytes);
    if (fits(parent, cell)) {
      parent.insert(index, cell, ownsOverflow(right));
      this.#tellParent(parent);
    } else {
      this.#split(parent, index, cell, ownsOverflow(right), isRun);
    }
  }

  #growRoot(): void {
    const tree = this.#tree;
    const root = tree.pool.create(tree.rootLevel + 1);
    root.insert(0, childCell(NO_KEY, tree.rootNumber, 0), false);
    tree.rootNumber = root.number;
    tree.rootLevel = root.level;
    this.#path.pages[root.level] = root;
    this.#path.indexes[root.level] = 0;
  }

  #tellParent(page: Page): void {
    if (page.level === this.#tree.rootLevel) return;
    describeChild(this.#path.pages[page.level + 1]!, this.#path.indexes[page.level + 1]!, page);
  }
}

function fits(page: Page, cell: Cell): boolean {
  return page.usedBytes + cellBytes(cell) <= page.capacityBytes;
}
