// The cells of a branch page. A key is the lowest that its child may hold, except the first, which
// is ignored. A value is: the child's page number (4 bytes) | the bytes that the child uses (2).
//
// With the size and the overflow flag in the parent, a leaf can be measured, considered for a merge
// and dropped without being read.

import { writeUint32 } from "../shared/records/integers.ts";
import { type Cell, CHILD_BYTES, type Page } from "./page.ts";
import type { SearchKey } from "./search-key.ts";

const USED_BYTES_AT = 4;

export function childNumber(branch: Page, index: number): number {
  return branch.view.getUint32(childAt(branch, index));
}

export function childUsedBytes(branch: Page, index: number): number {
  return branch.view.getUint16(childAt(branch, index) + USED_BYTES_AT);
}

/** The child whose range holds a key. */
export function childFor(branch: Page, key: SearchKey): number {
  return branch.searchAbove(key, 1) - 1;
}

/** The child whose range holds the keys just below a key. */
export function childBelow(branch: Page, key: SearchKey): number {
  return branch.search(key, 1) - 1;
}

export function childCell(separator: Uint8Array, number: number, usedBytes: number): Cell {
  const bytes = new Uint8Array(separator.length + CHILD_BYTES);
  bytes.set(separator);
  writeUint32(bytes, separator.length, number);
  bytes[separator.length + USED_BYTES_AT] = usedBytes >>> 8;
  bytes[separator.length + USED_BYTES_AT + 1] = usedBytes;
  return { bytes, keyStart: 0, keyLength: separator.length, valueLength: CHILD_BYTES };
}

/** Brings a child's number and size up to date. */
export function pointAt(branch: Page, index: number, child: Page): void {
  const at = childAt(branch, index);
  branch.view.setUint32(at, child.number);
  branch.view.setUint16(at + USED_BYTES_AT, child.usedBytes);
}

/** Like `pointAt`, for a child that may also have gained or lost overflow values. */
export function describeChild(branch: Page, index: number, child: Page): void {
  pointAt(branch, index, child);
  branch.setOverflow(index, ownsOverflow(child));
}

export function ownsOverflow(page: Page): boolean {
  if (page.level > 0) return false;
  for (let index = 0; index < page.count; index++) {
    if (page.hasOverflow(index)) return true;
  }
  return false;
}

function childAt(branch: Page, index: number): number {
  return branch.valueEnd(index) - CHILD_BYTES;
}
