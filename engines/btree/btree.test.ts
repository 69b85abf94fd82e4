import { describe, expect, test } from "vitest";
import { Random } from "../../workloads/random.ts";
import { seededDisk } from "../disk/memory-disk.fixture.ts";
import { describeOrderedStore } from "../shared/ordered/ordered-store.fixture.ts";
import { WriteBatch } from "../shared/ordered/ordered-store.ts";
import { Store } from "../shared/store/store.ts";
import { BTree } from "./btree.ts";
import { DIR } from "./log.fixture.ts";

const TINY = {
  cacheBytes: 4096,
  pageBytes: 256,
  checkpointBytes: 8192,
  splits: "adaptive",
} as const;

describeOrderedStore("A B+tree of tiny pages", (store) => new BTree(store, TINY));
describeOrderedStore(
  "A B+tree with even splits and room to read ahead",
  (store) => new BTree(store, { ...TINY, cacheBytes: 65536, pageBytes: 512, splits: "even" }),
  { seeds: 2 },
);

describe("under keys in random order", () => {
  function filledTree() {
    const store = new Store(seededDisk(), DIR, { name: "btree", formatVersion: 1 }, () => {});
    const tree = new BTree(store, { ...TINY, cacheBytes: 2 ** 20, pageBytes: 1024 });
    const random = new Random(1);
    const batch = new WriteBatch();
    const keys = Array.from({ length: 10_000 }, () => new Uint8Array(12));
    for (const key of keys) {
      random.fill(key);
      batch.put(key, new Uint8Array(20));
    }
    tree.write(batch);
    return { tree, keys };
  }

  test("splits are even, which fills about ln 2 of the leaves", () => {
    expect(filledTree().tree.statistics().details.leafFill).toBeGreaterThan(0.64);
  });

  test("deleting most keys merges pages and lowers the tree", () => {
    const { tree, keys } = filledTree();
    const before = tree.statistics().details;
    const batch = new WriteBatch();
    for (const key of keys.slice(100)) batch.delete(key);
    tree.write(batch);
    tree.checkInvariants();
    const after = tree.statistics().details;
    expect(after.leafFill).toBeGreaterThan(1 / 3);
    expect(after.height).toBeLessThan(before.height);
  });
});
