// Where a file's pages lie on the device.
//
// A file gets space only when it is written back, and then more than it needs, so that it can grow
// in place. The steps follow ext4's: files up to 64 KiB are packed together, and larger ones are
// rounded up to a power of two, and from 8 MiB on to a multiple of that. Files that grow side by
// side therefore take turns on the device, in pieces of up to 8 MiB.

import { firstAtLeast } from "../../engines/shared/segments/bisect.ts";
import type { FreeSpace } from "./free-space.ts";
import { PAGE_BYTES } from "./profile.ts";

const PACKED_PAGES = (64 * 2 ** 10) / PAGE_BYTES;
const LARGEST_STEP_PAGES = (8 * 2 ** 20) / PAGE_BYTES;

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
