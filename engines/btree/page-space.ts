// Which pages of the file are free, and which may be overwritten. A page goes round this cycle:
//
//   FREE -allocate-> FRESH -freeze-> STABLE -free-> RETIRED -freeze-> LEAVING -release-> FREE
//
// A checkpoint freezes when it begins and releases once it is durable. Only a FRESH page is ever
// changed, and no checkpoint refers to one, so a FRESH page that is freed is FREE at once.

import type { PageFile } from "./page-file.ts";

const FREE = 0;
const FRESH = 1;
const STABLE = 2;
const RETIRED = 3;
const LEAVING = 4;

export interface Extent {
  first: number;
  count: number;
}

/** The pages as a checkpoint stores them. */
export interface FreeList {
  pageCount: number;
  /** Ascending. */
  freeExtents: Extent[];
}

export class PageSpace {
  /** The length of the file, once everything is written. */
  pageCount: number;
  /** The pages that the tree uses now. */
  livePages: number;
  /** How many pages were freed since the store was opened. */
  freedPages = 0;
  readonly #file: PageFile;
  #states: Uint8Array;
  /** For each length of run that was asked for, the page below which no such run is free. */
  readonly #searchStarts = new Map<number, number>();
  /** The lowest page that became free since `#searchStarts` was last corrected. */
  #lowestFreed = Infinity;

  constructor(file: PageFile, { pageCount, freeExtents }: FreeList) {
    this.#file = file;
    this.pageCount = pageCount;
    this.livePages = pageCount;
    this.#states = new Uint8Array(pageCount).fill(STABLE);
    for (const { first, count } of freeExtents) {
      this.#states.fill(FREE, first, first + count);
      this.livePages -= count;
    }
  }

  /** Counts the pages that wait for a checkpoint to release them, too. */
  get freePages(): number {
    return this.pageCount - this.livePages;
  }

  get memoryBytes(): number {
    return this.#states.length;
  }

  isFresh(page: number): boolean {
    return this.#states[page] === FRESH;
  }

  isLive(page: number): boolean {
    return this.#states[page] === FRESH || this.#states[page] === STABLE;
  }

  /** For a page that the tree points to. */
  checkLive(page: number): void {
    if (this.isLive(page)) return;
    const problem = page < this.pageCount ? "is free" : "lies outside the file";
    throw this.#file.damage(page, `the tree holds a page that ${problem}`);
  }

  /** Whether the tree differs from the checkpoint that was begun last. */
  hasChanged(): boolean {
    return this.#states.includes(FRESH) || this.#states.includes(RETIRED);
  }

  /** Where `allocate` would put a run. It may reach past the end of the file. */
  lowestFit(count: number): number {
    if (this.#lowestFreed !== Infinity) this.#correctSearchStarts();
    const states = this.#states;
    let first = this.#searchStarts.get(count) ?? 0;
    for (let page = first; page < first + count && page < this.pageCount; page++) {
      if (states[page] !== FREE) first = page + 1;
    }
    this.#searchStarts.set(count, first);
    return first;
  }

  /** Takes the lowest run of free pages, so that the end of the file tends to empty. */
  allocate(count: number): number {
    const first = this.lowestFit(count);
    const end = first + count;
    if (end > this.#states.length) {
      const larger = new Uint8Array(Math.ceil(end * 1.5));
      larger.set(this.#states);
      this.#states = larger;
    }
    for (let page = first; page < end; page++) this.#states[page] = FRESH;
    this.pageCount = Math.max(this.pageCount, end);
    this.livePages += count;
    return first;
  }

  free(first: number, count: number): void {
    for (let page = first; page < first + count; page++) {
      this.checkLive(page);
      if (this.isFresh(page)) this.#makeFree(page);
      else this.#states[page] = RETIRED;
    }
    this.livePages -= count;
    this.freedPages += count;
  }

  /** Protects the tree as it is now from any change, and returns the free list that goes with it. */
  freeze(): FreeList {
    const states = this.#states;
    const freeExtents: Extent[] = [];
    let end = 0;
    for (let page = 0; page < this.pageCount; page++) {
      if (states[page] === RETIRED) states[page] = LEAVING;
      if (states[page] === FRESH) states[page] = STABLE;
      if (states[page] !== STABLE) continue;
      if (page > end) freeExtents.push({ first: end, count: page - end });
      end = page + 1;
    }
    return { pageCount: end, freeExtents };
  }

  /** Frees the pages that only the previous checkpoint needed, and gives up a free tail. */
  release(): void {
    for (let page = 0; page < this.pageCount; page++) {
      if (this.#states[page] === LEAVING) this.#makeFree(page);
    }
    while (this.#states[this.pageCount - 1] === FREE) this.pageCount--;
  }

  #makeFree(page: number): void {
    this.#states[page] = FREE;
    this.#lowestFreed = Math.min(this.#lowestFreed, page);
  }

  #correctSearchStarts(): void {
    for (const [count, start] of this.#searchStarts) {
      this.#searchStarts.set(count, Math.max(0, Math.min(start, this.#lowestFreed - count + 1)));
    }
    this.#lowestFreed = Infinity;
  }
}
