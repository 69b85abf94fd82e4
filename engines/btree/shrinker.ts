import type { Checkpointer } from "./checkpoint.ts";
import { Overflow } from "./overflow.ts";
import { Path, type Tree } from "./tree.ts";
import { SearchKey } from "./page.ts";

/** Fewer free pages than this are not worth two checkpoints. */
const MIN_GAIN_PAGES = 16;
/** What a look at a leaf's parent is billed, so that a step that moves nothing ends too. */
const VISIT_BYTES = 128;

/**
 * Gives space back when the file is mostly free. Retention frees the oldest pages, which lie at the
 * front, and a file can only be cut at its end: so the live pages at the end have to move down.
 */
export class Shrinker {
  readonly #tree: Tree;
  readonly #checkpointer: Checkpointer;
  readonly #path: Path;
  #pass: Iterator<number, void> | null = null;
  /** Any write may come between two steps, so a pass remembers a key and never a page. */
  #resumeKey: Uint8Array | null = null;
  /** Whether the walk had to leave a value high up, since no gap below is long enough for it. */
  #isBlocked = false;
  /** The pages that the pass itself has freed. */
  #vacatedPages = 0;
  /** After a pass, the `freedPages` from which another may fare better. */
  #retryAtFreedPages = 0;

  constructor(tree: Tree, checkpointer: Checkpointer) {
    this.#tree = tree;
    this.#checkpointer = checkpointer;
    this.#path = new Path(tree);
  }

  get isDue(): boolean {
    if (this.#pass !== null) return true;
    const { freePages, livePages, freedPages } = this.#tree.space;
    const isMostlyFree = freePages > livePages && freePages >= MIN_GAIN_PAGES;
    return isMostlyFree && freedPages >= this.#retryAtFreedPages;
  }

  /** Takes one small step, and returns about how many bytes it cost. No checkpoint may be running. */
  step(): number {
    this.#pass ??= this.#shrink();
    const freedBefore = this.#tree.space.freedPages;
    const step = this.#pass.next();
    this.#vacatedPages += this.#tree.space.freedPages - freedBefore;
    if (!step.done) return step.value;
    this.#pass = null;
    return 0;
  }

  *#shrink(): Generator<number, void> {
    const freedAtStart = this.#tree.space.freedPages;
    this.#vacatedPages = 0;
    // Freed pages can be filled only after a checkpoint, and vacated ones cut off after another.
    this.#checkpointer.begin();
    yield 0;
    yield* this.#moveAllDown();
    // What the first walk vacated may have joined short gaps into long ones.
    if (this.#isBlocked) yield* this.#moveAllDown();
    const { freedPages, livePages } = this.#tree.space;
    // Only pages that others free call for another pass. Otherwise a page that no walk finds, which
    // damage can leave at the file's end, would keep it busy for ever.
    this.#retryAtFreedPages = this.#isBlocked
      ? freedPages + livePages / 4
      : freedAtStart + this.#vacatedPages + 1;
  }

  *#moveAllDown(): Generator<number, void> {
    this.#isBlocked = false;
    this.#resumeKey = new Uint8Array(0);
    for (const key = new SearchKey(); this.#resumeKey !== null; ) {
      this.#path.descend(key.set(this.#resumeKey));
      this.#resumeKey = this.#path.upperFence();
      const pages = this.#moveTreePages() + this.#moveOneValue(key);
      yield VISIT_BYTES + pages * this.#tree.file.pageBytes;
    }
    this.#checkpointer.begin();
    yield 0;
  }

  /** Moves those pages of the path that lie too high, and returns how many. */
  #moveTreePages(): number {
    const path = this.#path;
    let movedPages = 0;
    for (let level = this.#tree.rootLevel; level >= 0; level--) {
      const number = level === 0 ? path.leafNumber : path.pages[level]!.number;
      if (!this.#shouldMove(number, 1)) continue;
      this.#tree.pool.relocate(level === 0 ? path.loadLeaf() : path.pages[level]!);
      path.makeWritable(level);
      movedPages++;
    }
    return movedPages;
  }

  /** Moves the leaf's next value that lies too high. Returns the pages that this had to read. */
  #moveOneValue(from: SearchKey): number {
    const path = this.#path;
    const space = this.#tree.space;
    if (this.#tree.rootLevel > 0 && !path.pages[1]!.hasOverflow(path.indexes[1]!)) return 0;
    const leaf = path.loadLeaf();
    for (let index = leaf.search(from); index < leaf.count; index++) {
      if (!leaf.hasOverflow(index)) continue;
      const value = new Overflow(this.#tree, leaf, index);
      // The path goes first, since its pages may take the very gap that the value would fit.
      if (this.#shouldMove(value.first, value.count)) path.makeWritable(0);
      const moves = this.#shouldMove(value.first, value.count);
      const first = moves ? value.relocate() : value.first;
      if (first + value.count > 2 * space.livePages) this.#isBlocked = true;
      if (!moves) continue;
      if (index + 1 < leaf.count) this.#resumeKey = leaf.key(index + 1);
      return value.count;
    }
    return 1;
  }

  /** Whether a run lies beyond where a packed file would end, and has room further down. */
  #shouldMove(first: number, count: number): boolean {
    const space = this.#tree.space;
    return first + count > space.livePages && space.lowestFit(count) < first;
  }
}
