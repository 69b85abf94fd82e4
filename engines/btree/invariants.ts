import { attempt, type EngineError, isDamage } from "../errors.ts";
import { childNumber, childUsedBytes, ownsOverflow, type Page } from "./page.ts";
import { overflowsOf } from "./overflow.ts";
import { type Tree, Walk } from "./tree.ts";

/** A key that bounds a page's range, or null where it has no bound. */
type Fence = Uint8Array | null;

/** A sound page, valid until the walk goes on, and the range that its parents give it. */
export interface Visit {
  page: Page;
  low: Fence;
  high: Fence;
}

/** Throws `CORRUPT` at the first broken invariant. */
export function checkTree(tree: Tree): void {
  for (const visit of new CheckedWalk(tree).visits()) {
    if (isDamage(visit)) throw visit;
    for (const value of overflowsOf(tree, visit.page)) value.read();
  }
}

/**
 * Walks the whole tree, parents first, and goes round what is damaged. That all leaves are equally
 * deep needs no check here: every read of a page checks its level against its parent's.
 */
export class CheckedWalk {
  /** How many pages it has come to, sound or not. */
  reachedPages = 0;
  readonly #tree: Tree;
  readonly #walk: Walk;
  readonly #isOwned: Uint8Array;

  constructor(tree: Tree) {
    this.#tree = tree;
    this.#walk = new Walk(tree);
    this.#isOwned = new Uint8Array(tree.space.pageCount);
  }

  *visits(): Generator<Visit | EngineError> {
    const { file, space, rootNumber, rootLevel } = this.#tree;
    let isSound = true;
    for (const visit of this.#subtree(rootNumber, rootLevel, null, null)) {
      isSound &&= !isDamage(visit);
      yield visit;
    }
    for (let number = 0; isSound && number < space.pageCount; number++) {
      const isLost = space.isLive(number) && this.#isOwned[number] === 0;
      if (isLost) yield file.damage(number, "the page is neither in the tree nor free");
    }
  }

  /** Returns its top page, unless that is damaged. */
  *#subtree(
    number: number,
    level: number,
    low: Fence,
    high: Fence,
  ): Generator<Visit | EngineError, Page | null> {
    const page = attempt(() => this.#read(number, level, low, high));
    if (isDamage(page)) {
      yield page;
      return null;
    }
    yield { page, low, high };
    for (let index = 0; level > 0 && index < page.count; index++) {
      const child = yield* this.#subtree(
        childNumber(page, index),
        level - 1,
        index === 0 ? low : page.key(index),
        index + 1 === page.count ? high : page.key(index + 1),
      );
      if (child === null || isDescribed(page, index, child)) continue;
      yield this.#tree.file.damage(number, "a child is not as its parent describes it");
    }
    return page;
  }

  #read(number: number, level: number, low: Fence, high: Fence): Page {
    const tree = this.#tree;
    this.#own(number, 1);
    const page = this.#walk.read(number, level);
    this.#require(
      page.count > 0 || level === tree.rootLevel,
      number,
      "a page below the root is empty",
    );
    this.#checkOrder(page, low, high);
    for (const { first, count } of overflowsOf(tree, page)) this.#own(first, count);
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

  #own(first: number, count: number): void {
    for (let number = first; number < first + count; number++) {
      this.#tree.space.checkLive(number);
      this.#require(this.#isOwned[number] === 0, number, "the page has two owners");
      this.#isOwned[number] = 1;
      this.reachedPages++;
    }
  }

  #require(holds: boolean, pageNumber: number, problem: string): void {
    if (!holds) throw this.#tree.file.damage(pageNumber, problem);
  }
}

function isDescribed(branch: Page, index: number, child: Page): boolean {
  const hasSize = childUsedBytes(branch, index) === child.usedBytes;
  return hasSize && branch.hasOverflow(index) === ownsOverflow(child);
}
