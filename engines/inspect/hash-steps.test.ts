import { expect, test } from "vitest";
import { fill, openStore } from "../shared/segments/test-store.fixture.ts";
import { hashIndexEngine } from "../hash-index/definition.ts";
import { hashWatcher } from "./hash-steps.ts";

function explained(options, batchCount, batchSize) {
  const { engine, partition, disk } = openStore(hashIndexEngine, options);
  fill(partition, batchCount, batchSize);
  engine.close();
  const opened = openStore(hashIndexEngine, options, disk);
  const stepsOf = (lookup) => {
    const steps = [];
    opened.partition.store.watcher = hashWatcher((step) => steps.push(step));
    lookup(opened.partition);
    return steps;
  };
  return {
    ...opened,
    stepsOf,
    reopen: () => openStore(hashIndexEngine, options, disk.afterKill()),
  };
}

const chosen = (step) => step.entries.shown.find(({ role }) => role === "chosen");

test("every offset leads from its file through the slots probed to its row", () => {
  const { stepsOf } = explained({ segmentBytes: 20_000 }, 38, 10);
  let longestWalk = 0;
  for (let offset = 0; offset < 380; offset++) {
    const [files, table, block] = stepsOf((each) => each.read(offset, { maxRecords: 1 }));
    expect(block.file).toContain(`0${files.facts.baseOffset}.data`);
    expect([chosen(table).label, chosen(block).label]).toEqual([`${offset}`, `offset ${offset}`]);
    expect(table.facts.position).toBe(block.facts.position);
    const walked = table.entries.shown.filter(({ role }) => role !== "neighbour");
    expect(walked[0].index).toBe(table.facts.homeSlot);
    expect(walked.map(({ label }) => label)).not.toContain("free");
    longestWalk = Math.max(longestWalk, table.facts.slotsProbed);
  }
  expect(longestWalk).toBeGreaterThan(7);
});

test.for(["typed-arrays", "map"])(
  "with an entry per batch in %s, the keys tried come first",
  (table) => {
    const { stepsOf } = explained({ granularity: "batch", table }, 3, 100);
    const [, keys, found] = stepsOf((each) => each.read(185, { maxRecords: 1 }));
    expect([keys.structure, found.structure]).toEqual(["hash-keys", "hash-table"]);
    expect(chosen(keys).label).toBe(`key ${found.facts.key}`);
  },
);

test("a lookup by time goes through the time index, and reads no more for being explained", () => {
  const { stepsOf, cost, reopen } = explained({}, 300, 2);
  const plain = reopen();
  // The first entry of the index's second page.
  const lookup = (partition) => partition.offsetForTime(257);
  let steps;
  expect(cost(() => (steps = stepsOf(lookup)))).toEqual(plain.cost(() => lookup(plain.partition)));
  expect(steps.map((step) => step.structure)).toEqual([
    "segments",
    "time-index",
    "hash-table",
    "records",
  ]);
  expect([steps[1].facts.offset, chosen(steps[3]).detail]).toEqual([256, "offset 257"]);
  expect(stepsOf((each) => each.offsetForTime(600))).toMatchObject([
    { facts: { baseOffset: null } },
  ]);
});
