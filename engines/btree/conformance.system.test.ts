import { describeEngine } from "../../harness/verify/suite.fixture.ts";
import { btreeEngine } from "./definition.ts";

describeEngine(btreeEngine, [
  { name: "a key per record" },
  { name: "a key per batch", options: { granularity: "batch" } },
  { name: "even splits", options: { splits: "even" } },
  { name: "delete per key", options: { rangeDeletes: false } },
]);
