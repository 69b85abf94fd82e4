// Brings pages from the device into the cache, and guesses which will be wanted next.
//
// As in Linux, a miss that looks sequential fetches a window larger than the read, and marks a page
// in it. A read that reaches the mark fetches the next window, larger again, without waiting for
// it. The marks are on the pages, so several readers of one file each keep their own stream.

import type { Device } from "./device.ts";
import type { Inode } from "./inode.ts";
import type { PageCache } from "./page-cache.ts";

export class ReadAhead {
  readonly #cache: PageCache;
  readonly #device: Device;
  readonly #usualLimitPages: number;
  readonly #hardLimitPages: number;

  /** `cleanPages` is the room that dirty pages always leave in the cache. */
  constructor(cache: PageCache, device: Device, readAheadPages: number, cleanPages: number) {
    this.#cache = cache;
    this.#device = device;
    this.#usualLimitPages = readAheadPages;
    // Two windows are under way at once, and must not evict each other.
    this.#hardLimitPages = Math.max(1, Math.floor(cleanPages / 3));
  }

  /** A read wants `wantedPages` from `page` on, and the first of them is not cached. */
  onMiss(file: Inode, page: number, wantedPages: number, atMs: number): void {
    const limit = this.#limitPages(wantedPages);
    const followsOn = page === 0 || page === file.lastReadPage || page === file.lastReadPage + 1;
    if (limit > 0 && (followsOn || wantedPages > limit)) {
      const pages = firstWindowPages(wantedPages, limit);
      const markAfter = pages > wantedPages ? wantedPages : Math.ceil(pages / 2);
      return this.#fetchWindow(file, page, pages, markAfter, atMs);
    }
    // Cached pages just before this one betray a stream that other reads have interrupted.
    let trailPages = 0;
    while (trailPages < limit && file.slots.has(page - trailPages - 1)) trailPages++;
    if (trailPages > wantedPages) {
      const pages = Math.min(trailPages + wantedPages, limit);
      return this.#fetchWindow(file, page, pages, pages - 1, atMs);
    }
    this.fetch(file, page, Math.min(wantedPages, this.#hardLimitPages), atMs);
  }

  /** A read has reached a marked page. */
  onMark(file: Inode, page: number, slot: number, wantedPages: number, atMs: number): void {
    const lastPages = this.#cache.marks[slot]!;
    this.#cache.marks[slot] = 0;
    let firstPage = page + 1;
    while (file.slots.has(firstPage)) if (++firstPage > page + lastPages) return;
    const limit = this.#limitPages(wantedPages);
    const pages = Math.min(lastPages * (lastPages < limit / 16 ? 4 : 2), limit);
    this.#fetchWindow(file, firstPage, pages, 0, atMs);
  }

  /** Asks the device for those pages of a range that it has and the cache lacks. */
  fetch(file: Inode, firstPage: number, pages: number, atMs: number): void {
    const { slots, extents, storedPages } = file;
    const endPage = Math.min(firstPage + pages, storedPages);
    // Bytes that were written while the model was not looking have no place yet.
    extents.growTo(storedPages);
    for (let page = firstPage; page < endPage; ) {
      if (slots.has(page)) {
        page++;
        continue;
      }
      const diskPage = extents.diskPageOf(page);
      const mostPages = Math.min(endPage - page, this.#device.largestRequestPages);
      let count = 1;
      while (
        count < mostPages &&
        !slots.has(page + count) &&
        extents.diskPageOf(page + count) === diskPage + count
      ) {
        count++;
      }
      const readyAtMs = this.#device.submit("read", diskPage, count, atMs);
      for (; count > 0; count--) this.#cache.readyAtMs[this.#cache.add(file, page++)] = readyAtMs;
    }
  }

  #fetchWindow(file: Inode, page: number, pages: number, markAfter: number, atMs: number): void {
    const wasCached = file.slots.has(page + markAfter);
    this.fetch(file, page, pages, atMs);
    const slot = file.slots.get(page + markAfter);
    if (!wasCached && slot !== undefined) this.#cache.marks[slot] = pages;
  }

  /** A large read widens the window, up to what the device takes in one request. */
  #limitPages(wantedPages: number): number {
    if (this.#usualLimitPages === 0) return 0;
    const widened = Math.min(wantedPages, this.#device.largestRequestPages);
    return Math.min(Math.max(this.#usualLimitPages, widened), this.#hardLimitPages);
  }
}

function firstWindowPages(wantedPages: number, limitPages: number): number {
  let pages = 1;
  while (pages < wantedPages) pages *= 2;
  if (pages <= limitPages / 32) return 4 * pages;
  return pages <= limitPages / 4 ? 2 * pages : limitPages;
}
