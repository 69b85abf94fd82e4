import { describeEngine } from "../../harness/verify/suite.fixture.ts";
import { describeOrderedStore } from "../shared/ordered/ordered-store.fixture.ts";
import { lsmEngine } from "./definition.ts";
import { LsmTree } from "./lsm-tree.ts";
import { TINY } from "./tree.fixture.ts";

// The naive forms write so much more that the tiniest memtable would make their checks slow.
const ROOMIER = { memtableBytes: 3072, tableBytes: 8192, level0Runs: 3 };

describeEngine(lsmEngine, [
  { name: "leveled" },
  {
    name: "tiered, an entry per batch, no filters",
    options: { compaction: "tiered", granularity: "batch", bloomBitsPerKey: 0 },
  },
  { name: "no trivial moves", options: { ...ROOMIER, trivialMoves: false } },
  { name: "tombstone per key", options: { ...ROOMIER, rangeDeletes: false } },
]);

const RUN = { seeds: 1, steps: 400 };
describeOrderedStore("leveled", (store) => new LsmTree(store, TINY), RUN);
describeOrderedStore(
  "tiered",
  (store) => new LsmTree(store, { ...TINY, compaction: "tiered", seriesPrefixBytes: 0 }),
  RUN,
);
