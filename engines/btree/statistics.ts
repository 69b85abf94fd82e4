import type { EngineStatistics } from "../contract.ts";
import { childNumber, childUsedBytes } from "./branch.ts";
import type { Page } from "./page.ts";
import { type Tree, Walk } from "./tree.ts";

/** Reads only branch pages, which know the sizes of their leaves, and leaves the pool as it is. */
export function measureTree(tree: Tree): EngineStatistics {
  const { file, space, pool } = tree;
  const walk = new Walk(tree);
  let branches = 0;
  let leaves = 0;
  let leafBytes = 0;

  function visit(branch: Page): void {
    if (++branches > space.livePages) throw file.damage(branch.number, "the page has two owners");
    for (let index = 0; index < branch.count; index++) {
      if (branch.level > 1) visit(walk.read(childNumber(branch, index), branch.level - 1));
      else countLeaf(childUsedBytes(branch, index));
    }
  }

  function countLeaf(usedBytes: number): void {
    leaves++;
    leafBytes += usedBytes;
  }

  const root = walk.read(tree.rootNumber, tree.rootLevel);
  if (root.level > 0) visit(root);
  else countLeaf(root.usedBytes);
  return {
    indexBytes: branches * file.pageBytes,
    memoryBytes: pool.memoryBytes + file.memoryBytes + space.memoryBytes,
    details: {
      pageBytes: file.pageBytes,
      pages: space.pageCount,
      branches,
      leaves,
      overflowPages: space.livePages - branches - leaves,
      freePages: space.freePages,
      height: tree.rootLevel + 1,
      leafFill: leafBytes / (leaves * root.capacityBytes),
    },
  };
}
