import { describeOrderedStore } from "../ordered/ordered-store.fixture.ts";
import { BTree } from "./btree.ts";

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
