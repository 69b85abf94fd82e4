import { expect, test } from "vitest";
import { inventRun } from "./run.fixture.ts";
import { summaryArticle } from "./summary.ts";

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
