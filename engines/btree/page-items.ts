// One page and what it holds, for `loglab inspect`.

import { attempt, isDamage } from "../damage.ts";
import { type Item, item } from "../inspection.ts";
import type { Listing } from "../shared/ordered/listing.ts";
import { type Change, PUT } from "../shared/ordered/write-batch.ts";
import { childNumber, childUsedBytes } from "./branch.ts";
import type { Visit } from "./invariants.ts";
import { Overflow, overflowsOf } from "./overflow.ts";
import type { Page } from "./page.ts";
import type { Tree } from "./tree.ts";

export function* pageItems(
  tree: Tree,
  { page, low, high }: Visit,
  listing: Listing,
): Generator<Item> {
  const isLeaf = page.level === 0;
  const hasKeys = isLeaf && page.count > 0;
  const [from, to] = hasKeys ? [page.key(0), page.key(page.count - 1)] : [low, high];
  if (!listing.showsRange(from, to)) return;
  yield item("page", 1, {
    number: page.number,
    type: isLeaf ? "leaf" : "branch",
    depth: tree.rootLevel - page.level,
    position: page.number * tree.file.pageBytes,
    entryCount: page.count,
    fillShare: page.usedBytes / page.capacityBytes,
    from: from && listing.keyText(from),
  });
  for (const { index, first, count, length } of overflowsOf(tree, page)) {
    const key = page.key(index);
    if (!listing.showsRange(key, key)) continue;
    const facts = { firstPage: first, pageCount: count, valueBytes: length };
    yield item("overflow", 2, { key: listing.keyText(key), ...facts });
  }
  if (isLeaf) yield* listing.contents(() => soundEntries(tree, page), 2);
  else if (listing.shows("entries")) yield* childItems(page, listing);
}

export function* inlineEntries(leaf: Page): Generator<Change> {
  for (let index = 0; index < leaf.count; index++) {
    if (!leaf.hasOverflow(index)) yield entryOf(leaf, index, leaf.value(index));
  }
}

export function spilledEntry(leaf: Page, value: Overflow): Change {
  return entryOf(leaf, value.index, value.read());
}

function* soundEntries(tree: Tree, leaf: Page): Generator<Change> {
  for (let index = 0; index < leaf.count; index++) {
    const entry = leaf.hasOverflow(index)
      ? attempt(() => spilledEntry(leaf, new Overflow(tree, leaf, index)))
      : entryOf(leaf, index, leaf.value(index));
    if (!isDamage(entry)) yield entry;
  }
}

function entryOf(leaf: Page, index: number, value: Uint8Array): Change {
  const [keyStart, keyLength] = [leaf.keyStart(index), leaf.keyLength(index)];
  return {
    kind: PUT,
    key: leaf.bytes,
    keyStart,
    keyLength,
    value,
    valueStart: 0,
    valueLength: value.length,
  };
}

function* childItems(branch: Page, listing: Listing): Generator<Item> {
  for (let index = 0; index < branch.count; index++) {
    yield item("child", 2, {
      page: childNumber(branch, index),
      usedBytes: childUsedBytes(branch, index),
      from: index === 0 ? null : listing.keyText(branch.key(index)),
    });
  }
}
