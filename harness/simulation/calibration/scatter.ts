import { PAGE_BYTES } from "../profile.ts";

/** A prime, so that its multiples reach every place once before any comes again. */
const STRIDE = 1_000_003;

/** How many pages of a file can be read without reading two neighbours, which wakes read-ahead. */
export function scatteredPages(sizeBytes: number): number {
  return Math.floor(sizeBytes / PAGE_BYTES / 2) - 1;
}

/** The position of one of those pages. Consecutive turns lie far apart. */
export function scatteredPosition(turn: number, sizeBytes: number): number {
  return 2 * (1 + ((turn * STRIDE) % scatteredPages(sizeBytes))) * PAGE_BYTES;
}
