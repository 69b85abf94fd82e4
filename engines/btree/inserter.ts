// Inserting a key. It goes into its leaf if it fits. If not, the leaf splits and hands a separator to
// its parent, which may split in turn. When the root splits, the tree grows by a level.

import { Copier } from "../shared/records/bytes.ts";
import { freeOverflow, spill } from "./overflow.ts";
import {
  type Cell,
  cellBytes,
  childCell,
  describeChild,
  ownsOverflow,
  type Page,
  pointAt,
  SearchKey,
} from "./page.ts";
import { Path, type Tree } from "./tree.ts";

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

// Where a full page splits. Halving suits random keys, but an ascending run never returns to the
// left half, which then stays half empty for good. So a run splits a page just where it is growing.

/** Among random keys, one gap is 256 times its neighbour too rarely to matter. */
const RUN_END_PREFIX_BYTES = 2;
/** A carry in a run's counter seldom changes more than this many further bytes. */
const RUN_COUNTER_BYTES = 3;

/** Whether a cell that goes to `index` of the path's leaf looks like the head of an ascending run. */
function isAscending(path: Path, index: number, cell: Cell): boolean {
  const leaf = path.pages[0]!;
  if (index === 0) return false;
  if (index === leaf.lastInsert + 1) return true;
  // Runs that share a leaf take turns, and an eviction forgets the last insert. The keys still tell:
  // the head of a run is far more like the key before it than like the key after it.
  const next = index < leaf.count ? leaf.key(index) : path.upperFence();
  if (next === null) return true;
  const key = keyOf(cell);
  return sharedBytes(leaf.key(index - 1), key) >= sharedBytes(key, next) + RUN_END_PREFIX_BYTES;
}

// Both functions below count the new cell as if it were in the page already, and return how many
// cells stay on the left. No cell takes more than half a page, so both sides always fit.

function splitAtRun(page: Page, index: number, cell: Cell): number {
  // What lies behind the run moves out of its way, if that makes room.
  if (page.bytesBefore(index) + cellBytes(cell) <= page.capacityBytes) return index + 1;
  // Otherwise the run moves on. If it began in this page it takes its cells along, which leaves
  // room to grow for the run before it.
  const start = page.level === 0 ? runStart(page, index, cell) : index;
  const movedBytes = page.usedBytes - page.bytesBefore(start) + cellBytes(cell);
  return movedBytes <= page.capacityBytes ? start : index;
}

function splitEvenly(page: Page, index: number, cell: Cell): number {
  const halfBytes = (page.usedBytes + cellBytes(cell)) / 2;
  const leftBytes = (count: number): number =>
    count <= index ? page.bytesBefore(count) : page.bytesBefore(count - 1) + cellBytes(cell);
  let count = 1;
  while (leftBytes(count + 1) - halfBytes < halfBytes - leftBytes(count)) count++;
  return count;
}

/** The key that parts two neighbours. Between leaves the shortest will do, and saves branch pages. */
function separator(left: Page, right: Page): Uint8Array {
  const first = right.key(0);
  if (right.level > 0) return first;
  return first.slice(0, sharedBytes(left.key(left.count - 1), first) + 1);
}

/** The first cell of the run that `cell` continues, or `index` if the run began before this page. */
function runStart(page: Page, index: number, cell: Cell): number {
  const key = keyOf(cell);
  const runPrefixBytes = sharedBytes(page.key(index - 1), key) - RUN_COUNTER_BYTES;
  if (sharedBytes(page.key(0), key) >= runPrefixBytes) return index;
  let start = index - 1;
  while (sharedBytes(page.key(start - 1), key) >= runPrefixBytes) start--;
  return start;
}

function keyOf(cell: Cell): Uint8Array {
  return cell.bytes.subarray(cell.keyStart, cell.keyStart + cell.keyLength);
}

function sharedBytes(left: Uint8Array, right: Uint8Array): number {
  let count = 0;
  while (count < left.length && left[count] === right[count]) count++;
  return count;
}
