import { describeEngine } from "../../harness/verify/suite.fixture.ts";
import { segmentedLogEngine } from "./definition.ts";

describeEngine(segmentedLogEngine, [
  { name: "tiny segments" },
  { name: "no index", options: { index: false }, indexedLookups: false },
  { name: "one segment", options: { roll: false }, indexedLookups: false },
]);
