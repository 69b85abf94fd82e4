import { expect, test } from "vitest";
import { describeWorkload } from "./describe.ts";
import { loadText } from "./load.fixture.ts";

test("a line for the data and one for each phase, with the batch that a linger gives", () => {
  const { workload } = loadText(`
partitions: 2
valueBytes: { min: 10, max: 2KiB }
timestamps: { disorder: 5% }
engineOptions: { btree: { pageBytes: 8KiB } }
phases:
  - { name: fill, measured: false, produce: 1k, sync: batch }
  - { name: paced, duration: 90s, produce: { rate: 10k, linger: 2ms }, consume: 2 }
  - { name: seek, lookup: { by: time, count: 1 }, consume: { rewind: 3 } }
  - { name: purge, retention: { keep: 25% } }
`);
  expect(describeWorkload(workload)).toEqual([
    "1 topic of 2 partitions; values of 10 bytes to 2 KiB (uniform); 5% stamped up to 1 s late; btree:pageBytes=8KiB",
    "fill (not measured): append 1,000 records flat out in batches of 100, sync after each batch",
    "paced: append at 10,000/s in batches of 20 (linger 2 ms), no sync; consume in 2 groups; for 1.5 min",
    "seek: rewind 3 times (uniform) in 1 group; 1 time lookup (uniform); warm cache",
    "purge: keep at most 25% of the records, deleting in 10 steps",
  ]);
});
