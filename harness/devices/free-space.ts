import { firstAtLeast } from "../../engines/shared/segments/bisect.ts";

/** Pages that lie next to each other on the device. */
export interface Run {
  diskPage: number;
  pages: number;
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
