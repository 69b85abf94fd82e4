import { childNumber, childUsedBytes, ownsOverflow } from "./branch.ts";
import { Overflow } from "./overflow.ts";
import type { Page } from "./page.ts";
import { type Tree, Walk } from "./tree.ts";

/** A key that bounds a page's range, or null where it has no bound. */
type Fence = Uint8Array | null;

/**
 * Walks the whole tree and throws `CORRUPT` at the first broken invariant. That all leaves are
 * equally deep needs no check here: every read of a page checks its level against its parent's.
 */
export class InvariantCheck {
  readonly #tree: Tree;
  readonly #walk: Walk;
  readonly #isOwned: Uint8Array;

  constructor(tree: Tree) {
    this.#tree = tree;
    this.#walk = new Walk(tree);
    this.#isOwned = new Uint8Array(tree.space.pageCount);
  }

  run(): void {
    const { space, rootNumber, rootLevel } = this.#tree;
    this.#checkPage(rootNumber, rootLevel, null, null);
    for (let number = 0; number < space.pageCount; number++) {
      const isLost = space.isLive(number) && this.#isOwned[number] === 0;
      this.#require(!isLost, number, "the page is neither in the tree nor free");
    }
  }

  #checkPage(number: number, level: number, low: Fence, high: Fence): Page {
    this.#own(number, 1);
    const page = this.#walk.read(number, level);
    this.#checkOrder(page, low, high);
    for (let index = 0; index < page.count; index++) {
      if (level > 0) this.#checkChild(page, index, low, high);
      else if (page.hasOverflow(index)) this.#checkValue(page, index);
    }
    return page;
  }

  #checkOrder(page: Page, low: Fence, high: Fence): void {
    let previous: Fence = null;
    for (let index = page.level > 0 ? 1 : 0; index < page.count; index++) {
      const key = page.key(index);
      const ascends = previous === null || Buffer.compare(previous, key) < 0;
      this.#require(ascends, page.number, "the keys are out of order");
      const isInside =
        (low === null || Buffer.compare(low, key) <= 0) &&
        (high === null || Buffer.compare(key, high) < 0);
      this.#require(isInside, page.number, "a key lies outside the separators above it");
      previous = key;
    }
  }

  #checkChild(branch: Page, index: number, low: Fence, high: Fence): void {
    const child = this.#checkPage(
      childNumber(branch, index),
      branch.level - 1,
      index === 0 ? low : branch.key(index),
      index + 1 === branch.count ? high : branch.key(index + 1),
    );
    this.#require(child.count > 0, child.number, "a page below the root is empty");
    const isDescribed =
      childUsedBytes(branch, index) === child.usedBytes &&
      branch.hasOverflow(index) === ownsOverflow(child);
    this.#require(isDescribed, branch.number, "a child is not as its parent describes it");
  }

  #checkValue(leaf: Page, index: number): void {
    const value = new Overflow(this.#tree, leaf, index);
    this.#own(value.first, value.count);
    value.read();
  }

  #own(first: number, count: number): void {
    for (let number = first; number < first + count; number++) {
      this.#require(this.#tree.space.isLive(number), number, "the tree holds a page that is free");
      this.#require(this.#isOwned[number] === 0, number, "the page has two owners");
      this.#isOwned[number] = 1;
    }
  }

  #require(holds: boolean, pageNumber: number, problem: string): void {
    if (!holds) throw this.#tree.file.damage(pageNumber, problem);
  }
}
