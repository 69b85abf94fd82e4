import { describeEngine, describeNamedCases } from "../../../harness/verify/suite.fixture.ts";
import { arrayEngine } from "../array-store.fixture.ts";

// The array holds everything in memory, and reads it all on opening.
const inMemory = { indexedLookups: false, boundedMemory: false };

describeNamedCases(arrayEngine);
describeEngine(arrayEngine, [
  { name: "an entry per record", ...inMemory },
  { name: "an entry per batch", options: { granularity: "batch" }, ...inMemory },
  { name: "deleting key by key", options: { rangeDeletes: false }, ...inMemory },
]);
