import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { inventRun } from "../../../report/run.fixture.ts";
import { saveRun } from "../../../results/run-folder.ts";
import { VERSION } from "../version.ts";
import { describeMachine } from "../machine.ts";
import { scratchFolder } from "../../../tests/scratch.fixture.ts";
import { checkResumable, findEarlierSweep } from "./sweep.ts";

const folders = vi.hoisted(() => ({ RUNS_DIR: "" }));
vi.mock("../folders.ts", () => folders);

function stoppedSweep(indexes, dataDir = null) {
  const run = inventRun([{ name: "append", engines: { lsm: {} } }]);
  const machine = describeMachine(".");
  const shards = indexes.map((index) => ({ index, machine, commit: null, startedAt: "", dataDir }));
  const sweep = { axes: [], shardCount: 3, shardOfPoint: [1], shards };
  return { ...run, loglabVersion: VERSION, status: "interrupted", machine, trials: [], sweep };
}

test("--resume alone passes over a newer merge, which cannot be resumed", () => {
  folders.RUNS_DIR = scratchFolder();
  for (const [name, indexes] of Object.entries({ 1: [1], 2: [1, 2] })) {
    mkdirSync(join(folders.RUNS_DIR, name));
    saveRun(join(folders.RUNS_DIR, name), stoppedSweep(indexes));
  }
  expect(findEarlierSweep(null, null).folder).toBe(join(folders.RUNS_DIR, "1"));
});

test("a sweep does not go on upon another disk because --data-dir was forgotten", () => {
  const earlier = { folder: "stopped", run: stoppedSweep([1], "/mnt/disk") };
  const resumeWith = (dataDir) => () =>
    checkResumable(earlier, null, { dataDir, existingDataDir: "." });
  expect(resumeWith(null)).toThrow(/--data-dir \/mnt\/disk/);
  expect(resumeWith(".")).not.toThrow();
});
