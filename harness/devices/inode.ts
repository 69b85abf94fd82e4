// A file, and where its pages lie on the device.
//
// A file gets space only when it is written back, and then more than it needs, so that it can grow
// in place. The steps follow ext4's: files up to 64 KiB are packed together, and larger ones are
// rounded up to a power of two, and from 8 MiB on to a multiple of that. Files that grow side by
// side therefore take turns on the device, in pieces of up to 8 MiB.

import { firstAtLeast } from "../../engines/shared/segments/bisect.ts";
import { PAGE_BYTES } from "./profile.ts";

const PACKED_PAGES = (64 * 2 ** 10) / PAGE_BYTES;
const LARGEST_STEP_PAGES = (8 * 2 ** 20) / PAGE_BYTES;

/** What the model knows of a file: everything but its name and its bytes. */
export class Inode {
  sizeBytes = 0;
  /** Pages below this are on the device. One beyond it that is not cached reads as zeros. */
  storedPages = 0;
  readonly extents: Extents;
  /** The page cache's slot for each page that it holds. */
  readonly slots = new Map<number, number>();
  /** Dirty pages that write-back has not yet taken up, in no order. */
  dirtyPages: number[] = [];
  lastReadPage = -1;
  /** The journal's transaction in which its name, size or extents last changed. */
  changedInTransaction = -1;
  openHandles = 0;
  hasName = true;

  constructor(space: FreeSpace) {
    this.extents = new Extents(space);
  }
}

export class Extents {
  readonly #space: FreeSpace;
  /** Where each extent begins, in the file and on the device. They cover the file without gaps. */
  readonly #filePages: number[] = [];
  readonly #diskPages: number[] = [];
  #pages = 0;

  constructor(space: FreeSpace) {
    this.#space = space;
  }

  diskPageOf(filePage: number): number {
    const extent = firstAtLeast(this.#filePages, filePage + 1) - 1;
    return this.#diskPages[extent]! + filePage - this.#filePages[extent]!;
  }

  growTo(pages: number): void {
    if (pages <= this.#pages) return;
    const targetPages = withRoomToGrow(pages);
    while (this.#pages < targetPages) {
      const goalPage = this.#pages === 0 ? null : this.diskPageOf(this.#pages - 1) + 1;
      const run = this.#space.take(targetPages - this.#pages, goalPage);
      if (run.diskPage !== goalPage) {
        this.#filePages.push(this.#pages);
        this.#diskPages.push(run.diskPage);
      }
      this.#pages += run.pages;
    }
  }

  shrinkTo(pages: number): void {
    while (this.#pages > pages) {
      const lastStart = this.#filePages.at(-1)!;
      const keptPages = Math.max(pages, lastStart);
      this.#space.giveBack(this.diskPageOf(keptPages), this.#pages - keptPages);
      this.#pages = keptPages;
      if (keptPages === lastStart) {
        this.#filePages.pop();
        this.#diskPages.pop();
      }
    }
  }
}

function withRoomToGrow(pages: number): number {
  if (pages <= PACKED_PAGES) return pages;
  let stepPages = PACKED_PAGES;
  while (stepPages < pages && stepPages < LARGEST_STEP_PAGES) stepPages *= 2;
  return Math.ceil(pages / stepPages) * stepPages;
}

/** Pages that lie next to each other on the device. */
export interface Run {
  diskPage: number;
  pages: number;
}

/** Lengthens the last run where the new pages follow on it. */
export function addRun(runs: Run[], diskPage: number, pages: number): void {
  const last = runs.at(-1);
  if (last !== undefined && last.diskPage + last.pages === diskPage) last.pages += pages;
  else runs.push({ diskPage, pages });
}

/** The first pages stand for the journal. They are as many as a small commit writes. */
export const JOURNAL_PAGES = 4;

/** Which pages of the device belong to no file. The device never fills. */
export class FreeSpace {
  /** The furthest that files have ever reached. */
  spanPages = JOURNAL_PAGES;
  /** The holes, in order and never touching. */
  readonly #starts = [JOURNAL_PAGES];
  readonly #ends = [Infinity];

  /** Takes as much as it can at `goalPage`, or else all of `pages` from the first hole that fits. */
  take(pages: number, goalPage: number | null): Run {
    const [starts, ends] = [this.#starts, this.#ends];
    let hole = firstAtLeast(starts, goalPage ?? 0);
    if (starts[hole] !== goalPage) hole = ends.findIndex((end, at) => end - starts[at]! >= pages);
    const diskPage = starts[hole]!;
    const endPage = Math.min(diskPage + pages, ends[hole]!);
    starts[hole] = endPage;
    if (endPage === ends[hole]) this.#forget(hole);
    this.spanPages = Math.max(this.spanPages, endPage);
    return { diskPage, pages: endPage - diskPage };
  }

  giveBack(diskPage: number, pages: number): void {
    const hole = firstAtLeast(this.#starts, diskPage);
    this.#starts.splice(hole, 0, diskPage);
    this.#ends.splice(hole, 0, diskPage + pages);
    this.#joinWithNext(hole);
    if (hole > 0) this.#joinWithNext(hole - 1);
  }

  #joinWithNext(hole: number): void {
    if (this.#ends[hole] !== this.#starts[hole + 1]) return;
    this.#ends[hole] = this.#ends[hole + 1]!;
    this.#forget(hole + 1);
  }

  #forget(hole: number): void {
    this.#starts.splice(hole, 1);
    this.#ends.splice(hole, 1);
  }
}
