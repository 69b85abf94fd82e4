import {
  childBelow,
  childCell,
  childFor,
  childNumber,
  childUsedBytes,
  describeChild,
  type Page,
  SearchKey,
} from "./page.ts";
import { freeOverflow } from "./overflow.ts";
import { type Tree, Walk } from "./tree.ts";

/** Neighbours merge if they fill no more than this, so that the next insert does not part them. */
const MERGED_FILL = 2 / 3;

/**
 * Deletes ranges of keys. Only the pages along the two edges of a range are changed: the subtrees
 * between them are freed whole, and their leaves are not even read unless they own overflow pages.
 */
export class Deleter {
  readonly #tree: Tree;
  readonly #walk: Walk;
  readonly #from = new SearchKey();
  readonly #to = new SearchKey();

  constructor(tree: Tree) {
    this.#tree = tree;
    this.#walk = new Walk(tree);
  }

  deleteKey(key: Uint8Array): void {
    this.#delete(this.#from.set(key), this.#to.set(key).successor());
  }

  deleteRange(from: Uint8Array, to: Uint8Array): void {
    this.#delete(this.#from.set(from), this.#to.set(to));
  }

  #delete(from: SearchKey, to: SearchKey): void {
    const tree = this.#tree;
    tree.pool.trim();
    let root = tree.pool.get(tree.rootNumber, tree.rootLevel);
    this.#deleteIn(root, from, to);
    if (root.count === 0) root.clear(0);
    while (root.level > 0 && root.count === 1) {
      const child = this.#child(root, 0);
      tree.pool.free(root.number);
      root = child;
    }
    tree.rootNumber = root.number;
    tree.rootLevel = root.level;
  }

  /** Null stands for an end of the range that lies beyond this page. */
  #deleteIn(page: Page, from: SearchKey | null, to: SearchKey | null): void {
    this.#tree.pool.makeWritable(page);
    if (page.level > 0) {
      this.#deleteInBranch(page, from, to);
      return;
    }
    const first = from === null ? 0 : page.search(from);
    const end = to === null ? page.count : page.search(to, first);
    freeOverflow(this.#tree, page, first, end);
    page.remove(first, end);
  }

  #deleteInBranch(branch: Page, from: SearchKey | null, to: SearchKey | null): void {
    // The children at the edges of the range. An edge beyond this page lies in no child.
    const first = from === null ? -1 : childFor(branch, from);
    const last = to === null ? branch.count : childBelow(branch, to);
    // From right to left, so that removing a child shifts no index that is still needed.
    if (first === last) {
      this.#deleteInChild(branch, first, from, to);
    } else {
      if (to !== null) this.#deleteInChild(branch, last, null, to);
      for (let index = first + 1; index < last; index++) this.#freeSubtree(branch, index);
      branch.remove(first + 1, last);
      if (last > first + 1) this.#tree.emit("deletion");
      if (from !== null) this.#deleteInChild(branch, first, from, null);
    }
    for (let index = first + 1; index >= first - 1; index--) this.#mergeIfSparse(branch, index);
  }

  #deleteInChild(branch: Page, index: number, from: SearchKey | null, to: SearchKey | null): void {
    const child = this.#child(branch, index);
    this.#deleteIn(child, from, to);
    if (child.count > 0) {
      describeChild(branch, index, child);
      return;
    }
    this.#tree.pool.free(child.number);
    branch.remove(index, index + 1);
    if (child.level === 0) this.#tree.emit("deletion");
  }

  #freeSubtree(parent: Page, index: number): void {
    const number = childNumber(parent, index);
    if (parent.level > 1) {
      const branch = this.#walk.read(number, parent.level - 1);
      for (let child = 0; child < branch.count; child++) this.#freeSubtree(branch, child);
    } else if (parent.hasOverflow(index)) {
      const leaf = this.#walk.read(number, 0);
      freeOverflow(this.#tree, leaf, 0, leaf.count);
    }
    this.#tree.pool.free(number);
  }

  /** Merges the child at `index` with the next, if there are two such and they are small enough. */
  #mergeIfSparse(branch: Page, index: number): void {
    if (index < 0 || index + 1 >= branch.count) return;
    const usedBytes = childUsedBytes(branch, index) + childUsedBytes(branch, index + 1);
    if (usedBytes > branch.capacityBytes * MERGED_FILL) return;
    const left = this.#child(branch, index);
    const right = this.#child(branch, index + 1);
    if (left === right || left.usedBytes + right.usedBytes !== usedBytes) {
      throw this.#tree.file.damage(branch.number, "a child is not as its parent describes it");
    }
    this.#tree.pool.makeWritable(left);
    if (left.level === 0) {
      left.appendFrom(right, 0);
    } else {
      // A branch's first key means nothing, so the separator comes down to take its place.
      const cell = childCell(
        branch.key(index + 1),
        childNumber(right, 0),
        childUsedBytes(right, 0),
      );
      left.insert(left.count, cell, right.hasOverflow(0));
      left.appendFrom(right, 1);
    }
    this.#tree.pool.free(right.number);
    branch.remove(index + 1, index + 2);
    describeChild(branch, index, left);
  }

  #child(branch: Page, index: number): Page {
    return this.#tree.pool.get(childNumber(branch, index), branch.level - 1);
  }
}
