import { expect, test } from "vitest";
import { refusal } from "../../../workloads/load.fixture.ts";
import { realEngine, trialOf } from "../../trial/trial.fixture.ts";
import { recordAt, replayOf, writePartition } from "./replay.fixture.ts";

const MIB = 2 ** 20;
const batchOf = (...sizes) => sizes.map((size) => recordAt(0, size));

test("a long partition is read no further than the limit", () => {
  const batch = Array(10_000).fill(recordAt(0, 1));
  const { workload, summary } = replayOf(writePartition(Array(26).fill(batch)));
  expect(summary).toContain("only its first 250,000 records were taken");
  expect(JSON.stringify(workload).length).toBeLessThan(5000);
});

test("a batch over the limit is split, and a record over it is left out", async () => {
  const dir = writePartition([batchOf(17 * MIB, 17 * MIB, 1), batchOf(32 * MIB, 1)]);
  const { workload, summary, phase } = replayOf(dir);
  expect(workload.traffic.partitions[0].batchRecords).toBe("1 2 1");
  expect(summary).toContain("splitting those over 32 MiB: 1");
  expect(summary).toContain("being over 32 MiB: 1");
  const appendOnly = { ...workload, phases: [phase("append")] };
  const { append } = await trialOf(appendOnly, realEngine("segmented-log"));
  expect(append.figure("append", "operations")).toBe(9);
});

test("a batch too large to read is refused by name", () => {
  expect(refusal(() => replayOf(writePartition([batchOf(65 * MIB)])))).toContain("64 MiB");
});
