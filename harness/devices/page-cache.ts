// Which pages are in memory. The clean page that was used longest ago makes room for a new one;
// dirty pages stay until they are written back.
//
// A page is a slot number in parallel arrays, since an object for each would keep the garbage
// collector busier than the model. Slot 0 closes the ring of clean pages.
//
// Linux also protects pages that were used twice against a long scan, and has large folios. This
// cache does neither.

import type { Inode } from "./inode.ts";

const RING = 0;
/** In place of a link, since a dirty page is not in the ring. */
const DIRTY = -1;

export class PageCache {
  readonly capacityPages: number;
  /** When the device has delivered the page. */
  readonly readyAtMs: number[] = [0];
  /** If not 0, reading this page sets off read-ahead. It is the size of the page's own window. */
  readonly marks: number[] = [0];
  readonly #files: (Inode | null)[] = [null];
  readonly #pages: number[] = [0];
  readonly #older: number[] = [RING];
  readonly #newer: number[] = [RING];
  readonly #freeSlots: number[] = [];

  constructor(capacityPages: number) {
    this.capacityPages = capacityPages;
  }

  get usedPages(): number {
    return this.#files.length - 1 - this.#freeSlots.length;
  }

  /** Adds a clean page, and returns its slot. */
  add(file: Inode, page: number): number {
    const isFull = this.#freeSlots.length === 0 && this.#files.length > this.capacityPages;
    if (isFull) this.#drop(this.#newer[RING]!);
    const slot = this.#freeSlots.pop() ?? this.#files.length;
    this.#files[slot] = file;
    this.#pages[slot] = page;
    this.readyAtMs[slot] = 0;
    this.marks[slot] = 0;
    this.#link(slot);
    file.slots.set(page, slot);
    return slot;
  }

  touch(slot: number): void {
    if (this.isDirty(slot)) return;
    this.#unlink(slot);
    this.#link(slot);
  }

  isDirty(slot: number): boolean {
    return this.#older[slot] === DIRTY;
  }

  markDirty(slot: number): void {
    this.#unlink(slot);
    this.#older[slot] = DIRTY;
  }

  markClean(slot: number): void {
    this.#link(slot);
  }

  /** Drops a file's pages from `firstPage` on, dirty or not, and returns how many there were. */
  dropFrom(file: Inode, firstPage: number): number {
    const pagesBefore = file.slots.size;
    for (const [page, slot] of file.slots) if (page >= firstPage) this.#drop(slot);
    return pagesBefore - file.slots.size;
  }

  dropClean(): void {
    while (this.#newer[RING] !== RING) this.#drop(this.#newer[RING]!);
  }

  #drop(slot: number): void {
    if (!this.isDirty(slot)) this.#unlink(slot);
    this.#files[slot]!.slots.delete(this.#pages[slot]!);
    this.#files[slot] = null;
    this.#freeSlots.push(slot);
  }

  #link(slot: number): void {
    const newest = this.#older[RING]!;
    this.#older[slot] = newest;
    this.#newer[slot] = RING;
    this.#newer[newest] = slot;
    this.#older[RING] = slot;
  }

  #unlink(slot: number): void {
    const older = this.#older[slot]!;
    const newer = this.#newer[slot]!;
    this.#newer[older] = newer;
    this.#older[newer] = older;
  }
}
