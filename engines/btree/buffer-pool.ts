import type { EngineEvent } from "../contract.ts";
import { copyBytes } from "../shared/records/bytes.ts";
import { Page } from "./page.ts";
import type { PageFile } from "./page-file.ts";
import type { PageSpace } from "./page-space.ts";

/**
 * The pages in memory. The least recently used leave first.
 *
 * Pages leave only in `trim`, which callers run between operations. So an operation needs no pins,
 * and the pool outgrows its capacity by no more than the few pages that one operation touches.
 */
export class BufferPool {
  /** Changes whenever a page that a caller remembers may have gone, moved or become read-only. */
  version = 0;
  readonly capacityPages: number;
  readonly #file: PageFile;
  readonly #space: PageSpace;
  readonly #emit: (event: EngineEvent) => void;
  readonly #pages = new Map<number, Page>();
  readonly #spare: Page[] = [];
  /** Closes the ring of pages: its `older` is the newest page, and its `newer` the oldest. */
  readonly #ring = new Page(0);

  constructor(
    file: PageFile,
    space: PageSpace,
    capacityPages: number,
    emit: (event: EngineEvent) => void,
  ) {
    this.#file = file;
    this.#space = space;
    this.capacityPages = capacityPages;
    this.#emit = emit;
  }

  get memoryBytes(): number {
    return (this.#pages.size + this.#spare.length) * this.#file.pageBytes;
  }

  /** By number. Looking at one makes it no newer. */
  get residents(): ReadonlyMap<number, Page> {
    return this.#pages;
  }

  has(number: number): boolean {
    return this.#pages.has(number);
  }

  /** A page that one caller took unverified is verified for the next that asks for it. */
  get(number: number, level: number, verifies = true): Page {
    let page = this.#resident(number, level, verifies);
    if (page === undefined) {
      page = this.#load(number, level, this.#blank(), verifies);
      this.#pages.set(number, page);
    } else {
      unlink(page);
    }
    this.#linkAsNewest(page);
    return page;
  }

  /** Like `get`, but leaves the pool as it is: a page that is not there is read into `scratch`. */
  peek(number: number, level: number, scratch: Page, verifies = true): Page {
    return this.#resident(number, level, verifies) ?? this.#load(number, level, scratch, verifies);
  }

  create(level: number): Page {
    const page = this.#blank();
    page.clear(level);
    page.isUnchecked = false;
    this.#place(page);
    return page;
  }

  /** Call it before changing a page. It may change the page's number, which the parent must learn. */
  makeWritable(page: Page): void {
    if (this.#space.isFresh(page.number)) page.isDirty = true;
    else this.relocate(page);
  }

  /** Gives a page the lowest free number. */
  relocate(page: Page): void {
    const oldNumber = page.number;
    if (this.#isOwedToCheckpoint(page)) this.#write(page);
    this.#detach(page);
    this.#place(page);
    this.#space.free(oldNumber, 1);
  }

  free(number: number): void {
    const page = this.#pages.get(number);
    if (page !== undefined && !this.#isOwedToCheckpoint(page)) this.#discard(page);
    this.#space.free(number, 1);
    this.version++;
  }

  /** Evicts many pages at a time, so that neighbours among them share a write. */
  trim(): void {
    const excessPages = this.#pages.size - this.capacityPages;
    if (excessPages <= 0) return;
    const count = Math.min(this.#pages.size, excessPages + this.#file.runPages - 1);
    const victims: Page[] = [];
    for (let page = this.#ring.newer; victims.length < count; page = page.newer) victims.push(page);
    this.version++;
    this.#writeInRuns(victims.filter((victim) => victim.isDirty));
    for (const page of victims) {
      this.#discard(page);
      this.#emit("eviction");
    }
  }

  /** The pages that a checkpoint which begins now has to write, in the file's order. */
  freeze(): number[] {
    this.version++;
    const dirty = [...this.#pages.values()].filter((page) => page.isDirty);
    return dirty.sort(byNumber).map((page) => page.number);
  }

  /** Returns whether the page still needed writing. */
  clean(number: number): boolean {
    const page = this.#pages.get(number);
    if (page === undefined || !page.isDirty) return false;
    this.#write(page);
    return true;
  }

  #isOwedToCheckpoint(page: Page): boolean {
    return page.isDirty && !this.#space.isFresh(page.number);
  }

  #resident(number: number, level: number, verifies: boolean): Page | undefined {
    const page = this.#pages.get(number);
    if (page === undefined) return undefined;
    if (page.isUnchecked && verifies) this.#verify(page);
    if (page.level === level) return page;
    throw this.#file.damage(number, `a page of level ${page.level} stands at level ${level}`);
  }

  #load(number: number, level: number, page: Page, verifies: boolean): Page {
    const file = this.#file;
    this.#space.checkLive(number);
    const at = file.findInWindow(number, 1);
    if (at >= 0) copyBytes(file.window, at, file.pageBytes, page.bytes, 0);
    else file.read(number, page.bytes);
    page.number = number;
    page.isUnchecked = true;
    if (verifies) this.#verify(page);
    const problem = page.unseal(level);
    if (problem !== null) throw file.damage(number, problem);
    return page;
  }

  #verify(page: Page): void {
    if (!page.hasValidChecksum()) {
      throw this.#file.damage(page.number, "the checksum does not match");
    }
    page.isUnchecked = false;
  }

  /** Also writes a dirty page that stands alone between two others, which joins their runs. */
  #writeInRuns(pages: Page[]): void {
    let previous = -Infinity;
    for (const page of pages.sort(byNumber)) {
      if (page.number === previous + 2) this.clean(previous + 1);
      this.#write(page);
      previous = page.number;
    }
  }

  #write(page: Page): void {
    page.seal();
    this.#file.write(page.number, page.bytes, 0, page.bytes.length);
    page.isDirty = false;
  }

  #blank(): Page {
    return this.#spare.pop() ?? new Page(this.#file.pageBytes);
  }

  #place(page: Page): void {
    page.number = this.#space.allocate(1);
    page.isDirty = true;
    // A page that was freed while a checkpoint still needed it may have lingered here.
    const lingering = this.#pages.get(page.number);
    if (lingering !== undefined) this.#discard(lingering);
    this.#pages.set(page.number, page);
    this.#linkAsNewest(page);
    this.version++;
  }

  #discard(page: Page): void {
    this.#detach(page);
    page.isDirty = false;
    this.#spare.push(page);
  }

  #detach(page: Page): void {
    this.#pages.delete(page.number);
    unlink(page);
  }

  #linkAsNewest(page: Page): void {
    page.older = this.#ring.older;
    page.newer = this.#ring;
    page.older.newer = page;
    this.#ring.older = page;
  }
}

function unlink(page: Page): void {
  page.older.newer = page.newer;
  page.newer.older = page.older;
}

function byNumber(left: Page, right: Page): number {
  return left.number - right.number;
}
