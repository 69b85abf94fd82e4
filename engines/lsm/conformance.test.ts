import { describeEngine } from "../../harness/verify/suite.fixture.ts";
import { describeOrderedStore } from "../ordered/ordered-store.fixture.ts";
import { lsmEngine } from "./definition.ts";
import { LsmTree } from "./lsm-tree.ts";
import { TINY } from "./tree.fixture.ts";

describeEngine(lsmEngine, [
  { name: "leveled" },
  { name: "tiered", options: { compaction: "tiered" } },
  { name: "an entry per batch", options: { granularity: "batch" } },
  { name: "no trivial moves", options: { trivialMoves: false } },
  { name: "tombstone per key", options: { rangeDeletes: false } },
]);

describeOrderedStore("leveled", (store) => new LsmTree(store, TINY));
describeOrderedStore(
  "tiered",
  (store) => new LsmTree(store, { ...TINY, compaction: "tiered", runPrefixBytes: 0 }),
);
