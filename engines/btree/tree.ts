// The tree in memory, and the two ways through it: a walk over all its pages, and a path to one leaf.

import type { EngineEvent } from "../contract.ts";
import type { BufferPool } from "./buffer-pool.ts";
import type { PageFile } from "./page-file.ts";
import type { PageSpace } from "./page-space.ts";
import { childBelow, childFor, childNumber, Page, pointAt, type SearchKey } from "./page.ts";

/** What every operation works on. */
export interface Tree {
  readonly file: PageFile;
  readonly space: PageSpace;
  readonly pool: BufferPool;
  readonly emit: (event: EngineEvent) => void;
  rootNumber: number;
  /** 0 while the root is a leaf. */
  rootLevel: number;
}

/** Reads pages for a depth-first walk, and leaves the pool as it is. It holds one page a level. */
export class Walk {
  readonly #tree: Tree;
  readonly #scratch: Page[] = [];

  constructor(tree: Tree) {
    this.#tree = tree;
  }

  read(number: number, level: number): Page {
    const scratch = (this.#scratch[level] ??= new Page(this.#tree.file.pageBytes));
    return this.#tree.pool.peek(number, level, scratch);
  }
}

/**
 * The way from the root to one leaf. Pages have no links to parents or siblings, since every link
 * would have to be rewritten when its target moves.
 */
export class Path {
  /** By level. The leaf is there only after `loadLeaf`. */
  readonly pages: Page[] = [];
  /** By level: the child that the path takes. */
  readonly indexes: number[] = [];
  leafNumber = 0;
  /** The lowest level with a child right of the path, whose key bounds the leaf. 0 if none has. */
  fenceLevel = 0;
  /** False skips checksums, which only a path that changes nothing may do. */
  verifies = true;
  readonly #tree: Tree;

  constructor(tree: Tree) {
    this.#tree = tree;
  }

  /** Finds the leaf whose range holds a key, without reading that leaf. */
  descend(key: SearchKey): void {
    for (let level = this.#begin(); level > 0; level--) {
      const branch = this.#tree.pool.get(this.leafNumber, level, this.verifies);
      this.#take(branch, childFor(branch, key));
    }
  }

  /** Finds the leaf whose range holds the keys just below a key. */
  descendBelow(key: SearchKey): void {
    for (let level = this.#begin(); level > 0; level--) {
      const branch = this.#tree.pool.get(this.leafNumber, level, this.verifies);
      this.#take(branch, childBelow(branch, key));
    }
  }

  loadLeaf(): Page {
    this.pages[0] = this.#tree.pool.get(this.leafNumber, 0, this.verifies);
    return this.pages[0];
  }

  /** Whether a key sorts before the end of the leaf's range. */
  endsAfter(key: SearchKey): boolean {
    const level = this.fenceLevel;
    if (level === 0) return true;
    return this.pages[level]!.compare(this.indexes[level]! + 1, key) > 0;
  }

  /** Where the next leaf's range begins. Null for the last leaf. */
  upperFence(): Uint8Array | null {
    const level = this.fenceLevel;
    return level === 0 ? null : this.pages[level]!.key(this.indexes[level]! + 1);
  }

  /** Where the leaf's range begins. Null for the first leaf. */
  lowerFence(): Uint8Array | null {
    for (let level = 1; level <= this.#tree.rootLevel; level++) {
      const index = this.indexes[level]!;
      if (index > 0) return this.pages[level]!.key(index);
    }
    return null;
  }

  /** Readies the pages from `lowestLevel` up for a change, and points each at its child's place. */
  makeWritable(lowestLevel: number): void {
    const tree = this.#tree;
    for (let level = tree.rootLevel; level >= lowestLevel; level--) {
      const page = this.pages[level]!;
      tree.pool.makeWritable(page);
      if (level === 0) this.leafNumber = page.number;
      if (level === tree.rootLevel) tree.rootNumber = page.number;
      else pointAt(this.pages[level + 1]!, this.indexes[level + 1]!, page);
    }
  }

  #begin(): number {
    this.#tree.pool.trim();
    this.leafNumber = this.#tree.rootNumber;
    this.fenceLevel = 0;
    return this.#tree.rootLevel;
  }

  #take(branch: Page, index: number): void {
    this.pages[branch.level] = branch;
    this.indexes[branch.level] = index;
    if (index + 1 < branch.count) this.fenceLevel = branch.level;
    this.leafNumber = childNumber(branch, index);
  }
}
