// Takes dirty pages, and the journal of changes to metadata, to the device.
//
// In the background it sweeps one file at a time, in page order, starting with the file that has
// been dirty longest. It does so while too large a share of the cache is dirty, or that file has
// been dirty too long. It hands over a burst whenever the device is free, so a read waits behind
// one burst at most.
//
// There is no thread. Before anything else happens at some time, `runUntil` does what a thread
// would have done by then.

import { type Device, QUEUE_DEPTH } from "./device.ts";
import { addRun, type Inode, type Run } from "./inode.ts";
import type { PageCache } from "./page-cache.ts";
import { type Figures, PAGE_BYTES } from "./profile.ts";

/** Linux's smallest unit of background write-back. */
const BURST_PAGES = (4 * 2 ** 20) / PAGE_BYTES;

export class WriteBack {
  /** A writer waits while more pages than this are dirty or on their way to the device. */
  readonly limitPages: number;
  dirtyPages = 0;
  readonly #backgroundPages: number;
  readonly #expiryMs: number;
  readonly #cache: PageCache;
  readonly #device: Device;
  readonly #journal: Journal;
  /** Files with `dirtyPages`, and when those expire, earliest first. */
  readonly #waiting = new Map<Inode, number>();
  #firstExpiryMs = Infinity;
  /** The file being swept, and its pages that are left, highest first. */
  #sweep: { file: Inode; pages: number[] } | null = null;
  readonly #inFlight: { doneMs: number; pages: number }[] = [];
  #inFlightPages = 0;
  #nowMs = 0;

  constructor(figures: Figures, cache: PageCache, device: Device, journal: Journal) {
    this.limitPages = Math.floor(cache.capacityPages * figures.dirtyLimitShare);
    this.#backgroundPages = Math.floor(cache.capacityPages * figures.backgroundDirtyShare);
    this.#expiryMs = figures.dirtyExpiryMs;
    this.#cache = cache;
    this.#device = device;
    this.#journal = journal;
  }

  runUntil(timeMs: number): void {
    for (let atMs = this.#nextBurstMs(); atMs <= timeMs; atMs = this.#nextBurstMs()) {
      this.#nowMs = atMs;
      this.#burst(atMs, false);
    }
    this.#nowMs = timeMs;
    while (this.#inFlight.length > 0 && this.#inFlight[0]!.doneMs <= timeMs) {
      this.#inFlightPages -= this.#inFlight.shift()!.pages;
    }
  }

  /** Makes a clean page dirty. Returns when the writer may go on. */
  dirty(file: Inode, page: number, slot: number, atMs: number): number {
    this.#cache.markDirty(slot);
    this.dirtyPages++;
    if (file.dirtyPages.push(page) === 1) {
      this.#waiting.set(file, atMs + this.#expiryMs);
      this.#firstExpiryMs = Math.min(this.#firstExpiryMs, atMs + this.#expiryMs);
    }
    let timeMs = atMs;
    while (this.dirtyPages + this.#inFlightPages > this.limitPages) {
      if (this.#inFlight.length === 0) this.#burst(timeMs, true);
      timeMs = this.#inFlight[0]!.doneMs;
      this.runUntil(timeMs);
      // The device is the limit, so it must not stand idle while the writer refills the cache.
      if (this.#inFlight.length === 0 && this.dirtyPages > 0) this.#burst(timeMs, true);
    }
    return timeMs;
  }

  /** Hands over all of a file's dirty pages at once. */
  writeFile(file: Inode, atMs: number): void {
    const runs: Run[] = [];
    for (const page of this.#takeUp(file).reverse()) this.#clean(file, page, runs);
    this.#submit(runs, atMs);
  }

  writeEverything(atMs: number): void {
    while (this.dirtyPages > 0) this.#burst(atMs, true);
  }

  /** The file's dirty pages from `firstPage` on will never be written. */
  discardFrom(file: Inode, firstPage: number): void {
    const keep = (pages: number[]): number[] => {
      const kept = pages.filter((page) => page < firstPage);
      this.dirtyPages -= pages.length - kept.length;
      return kept;
    };
    file.dirtyPages = keep(file.dirtyPages);
    if (file.dirtyPages.length === 0) this.#stopWaiting(file);
    if (this.#sweep?.file !== file) return;
    this.#sweep.pages = keep(this.#sweep.pages);
    if (this.#sweep.pages.length === 0) this.#sweep = null;
  }

  #dueMs(): number {
    const isDue = this.#sweep !== null || this.dirtyPages > this.#backgroundPages;
    return isDue ? this.#nowMs : Math.max(this.#nowMs, this.#firstExpiryMs);
  }

  #nextBurstMs(): number {
    return Math.max(this.#dueMs(), this.#device.freeAtMs);
  }

  #burst(atMs: number, isForced: boolean): void {
    const runs: Run[] = [];
    for (let count = 0; count < BURST_PAGES && runs.length < QUEUE_DEPTH; count++) {
      if (this.#sweep === null) {
        const [oldest] = this.#waiting.keys();
        if (oldest === undefined || (!isForced && this.#dueMs() > atMs)) break;
        this.#sweep = { file: oldest, pages: this.#takeUp(oldest) };
      }
      const { file, pages } = this.#sweep;
      this.#clean(file, pages.pop()!, runs);
      if (pages.length === 0) this.#sweep = null;
    }
    this.#submit(runs, atMs);
  }

  /** A file's dirty pages, highest first. Only now are they given a place on the device. */
  #takeUp(file: Inode): number[] {
    let pages = file.dirtyPages;
    file.dirtyPages = [];
    this.#stopWaiting(file);
    if (this.#sweep?.file === file) {
      pages = pages.concat(this.#sweep.pages);
      this.#sweep = null;
    }
    pages.sort((left, right) => right - left);
    if (pages.length > 0) file.extents.growTo(pages[0]! + 1);
    return pages;
  }

  #stopWaiting(file: Inode): void {
    if (!this.#waiting.delete(file)) return;
    const [firstExpiryMs = Infinity] = this.#waiting.values();
    this.#firstExpiryMs = firstExpiryMs;
  }

  #clean(file: Inode, page: number, runs: Run[]): void {
    this.#cache.markClean(file.slots.get(page)!);
    this.dirtyPages--;
    if (page >= file.storedPages) {
      file.storedPages = page + 1;
      this.#journal.noteChange(file);
    }
    addRun(runs, file.extents.diskPageOf(page), 1);
  }

  #submit(runs: Run[], atMs: number): void {
    for (const request of this.#device.enqueue("write", runs, atMs)) {
      this.#inFlight.push(request);
      this.#inFlightPages += request.pages;
    }
  }
}

/**
 * The file system's own log. Changes of names, sizes and extents gather in one transaction, and a
 * sync that depends on any of them commits them all.
 */
export class Journal {
  readonly #device: Device;
  #transaction = 0;
  #hasChanges = false;

  constructor(device: Device) {
    this.#device = device;
  }

  /** Null stands for a directory. */
  noteChange(file: Inode | null): void {
    this.#hasChanges = true;
    if (file !== null) file.changedInTransaction = this.#transaction;
  }

  /** Returns when the metadata of a file, or with null all metadata, has been written. */
  commitFor(file: Inode | null, atMs: number): number {
    const isNeeded =
      file === null ? this.#hasChanges : file.changedInTransaction === this.#transaction;
    if (!isNeeded) return atMs;
    this.#transaction++;
    this.#hasChanges = false;
    return this.#device.commitJournal(atMs);
  }
}
