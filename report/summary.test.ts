import { expect, test } from "vitest";
import { inventRun } from "./run.fixture.ts";
import { planBlocks, summaryArticle } from "./summary.ts";

test("each row of the cost table says where its numbers come from", () => {
  const engines = { lsm: { durationMs: 3 }, lmdb: { durationMs: 3 }, btree: { durationMs: 3 } };
  const run = inventRun([
    { name: "append", engines },
    { name: "reopen", operations: ["open"], engines },
  ]);
  for (const { engine, phases } of run.trials) {
    for (const each of phases.flatMap(({ measurements }) => measurements)) {
      if (engine === "lmdb") each.source = "measured";
      if (engine === "btree" && each.source === "measured") each.source = "simulated";
    }
  }
  const [{ heading, rows }] = summaryArticle(run).sections[0].blocks[1].groups;
  const lastCells = [heading, ...rows].map(({ cells }) => cells.at(-1).text);
  expect(lastCells).toEqual([
    "source",
    "counted; reopen measured",
    "measured",
    "counted; reopen simulated",
  ]);
});

test("a simulated device is named once, and its lines are items of their own", () => {
  const run = inventRun([{ name: "append", engines: { lsm: { durationMs: 3 } } }]);
  run.workloads[0].device = {
    name: "hdd",
    simulation: { summary: ["hdd: A disk", "Reads: slow"] },
  };
  const { items } = planBlocks(run, 1, []).find(({ kind }) => kind === "list");
  expect(items).toEqual(expect.arrayContaining(["Simulated device hdd: A disk", "Reads: slow"]));
});
