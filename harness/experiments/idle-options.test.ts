import { expect, test } from "vitest";
import { scratchFolder } from "../../tests/scratch.fixture.ts";
import { makePlan } from "./plan.ts";
import { parseRunOptions } from "./run.ts";

async function noticesOf(workload, engine, ...set) {
  const options = parseRunOptions("run", { workloads: [workload], engines: [engine], set });
  return (await makePlan({ ...options, dataDir: scratchFolder(), freeBytes: 2 ** 40 })).notices;
}

test.each([
  [
    "lookup",
    "segmented-log:indexIntervalBytes=1KiB",
    /indexIntervalBytes has no effect .* every batch has at least/,
  ],
  ["lookup", "segmented-log:index=false:indexAccess=read", /indexAccess has no effect .* no index/],
  ["append", "hash-index:segmentBytes=512MiB", /segmentBytes has no effect .* no partition fills/],
  ["append", "lsm:rangeDeletes=false", /nothing is deleted/],
  ["append", "hash-index:timeIndex=false", /nothing is looked up by time/],
])("%s on %s gets a warning", async (workload, engine, warning) => {
  expect(await noticesOf(workload, engine)).toEqual([expect.stringMatching(warning)]);
});

test.each([
  ["lookup", "segmented-log"],
  ["lookup", "segmented-log:indexIntervalBytes=1KiB", "batch=1"],
  ["lookup", "segmented-log:indexIntervalBytes=64KiB"],
  ["retention", "lsm:rangeDeletes=false"],
  ["tour", "segmented-log,hash-index"],
])("%s on %s gets none", async (...given) => {
  expect(await noticesOf(...given)).toEqual([]);
});
