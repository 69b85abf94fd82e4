// Where a full page splits. Halving suits random keys, but an ascending run never returns to the
// left half, which then stays half empty for good. So a run splits a page just where it is growing.

import { type Cell, cellBytes, type Page } from "./page.ts";
import type { Path } from "./path.ts";

/** Among random keys, one gap is 256 times its neighbour too rarely to matter. */
const RUN_END_PREFIX_BYTES = 2;
/** A carry in a run's counter seldom changes more than this many further bytes. */
const RUN_COUNTER_BYTES = 3;

/** Whether a cell that goes to `index` of the path's leaf looks like the head of an ascending run. */
export function isAscending(path: Path, index: number, cell: Cell): boolean {
  const leaf = path.pages[0]!;
  if (index === 0) return false;
  if (index === leaf.lastInsert + 1) return true;
  // Runs that share a leaf take turns, and an eviction forgets the last insert. The keys still tell:
  // the head of a run is far more like the key before it than like the key after it.
  const next = index < leaf.count ? leaf.key(index) : path.upperFence();
  if (next === null) return true;
  const key = keyOf(cell);
  return sharedBytes(leaf.key(index - 1), key) >= sharedBytes(key, next) + RUN_END_PREFIX_BYTES;
}

// Both functions below count the new cell as if it were in the page already, and return how many
// cells stay on the left. No cell takes more than half a page, so both sides always fit.

export function splitAtRun(page: Page, index: number, cell: Cell): number {
  // What lies behind the run moves out of its way, if that makes room.
  if (page.bytesBefore(index) + cellBytes(cell) <= page.capacityBytes) return index + 1;
  // Otherwise the run moves on. If it began in this page it takes its cells along, which leaves
  // room to grow for the run before it.
  const start = page.level === 0 ? runStart(page, index, cell) : index;
  const movedBytes = page.usedBytes - page.bytesBefore(start) + cellBytes(cell);
  return movedBytes <= page.capacityBytes ? start : index;
}

export function splitEvenly(page: Page, index: number, cell: Cell): number {
  const halfBytes = (page.usedBytes + cellBytes(cell)) / 2;
  const leftBytes = (count: number): number =>
    count <= index ? page.bytesBefore(count) : page.bytesBefore(count - 1) + cellBytes(cell);
  let count = 1;
  while (leftBytes(count + 1) - halfBytes < halfBytes - leftBytes(count)) count++;
  return count;
}

/** The key that parts two neighbours. Between leaves the shortest will do, and saves branch pages. */
export function separator(left: Page, right: Page): Uint8Array {
  const first = right.key(0);
  if (right.level > 0) return first;
  return first.slice(0, sharedBytes(left.key(left.count - 1), first) + 1);
}

/** The first cell of the run that `cell` continues, or `index` if the run began before this page. */
function runStart(page: Page, index: number, cell: Cell): number {
  const key = keyOf(cell);
  const runPrefixBytes = sharedBytes(page.key(index - 1), key) - RUN_COUNTER_BYTES;
  if (sharedBytes(page.key(0), key) >= runPrefixBytes) return index;
  let start = index - 1;
  while (sharedBytes(page.key(start - 1), key) >= runPrefixBytes) start--;
  return start;
}

function keyOf(cell: Cell): Uint8Array {
  return cell.bytes.subarray(cell.keyStart, cell.keyStart + cell.keyLength);
}

function sharedBytes(left: Uint8Array, right: Uint8Array): number {
  let count = 0;
  while (count < left.length && left[count] === right[count]) count++;
  return count;
}
