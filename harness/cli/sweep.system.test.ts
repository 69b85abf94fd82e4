import { execFile } from "node:child_process";
import { appendFileSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { loadRun } from "../../results/run-folder.ts";
import { scratchFolder } from "../../tests/scratch.fixture.ts";
import { loglab, PROGRAM } from "./cli.fixture.ts";

const SWEEP =
  "sweep append --set records=2k --engine segmented-log,btree --device hdd --vary batch=1,100 --vary indexIntervalBytes=512,4KiB".split(
    " ",
  );

const rowsIn = (cwd, folder) =>
  readFileSync(join(cwd, folder, "measurements.csv"), "utf8").split("\n");

test("a sweep that is killed, then interrupted, goes on to the same results and repeats nothing", async () => {
  const cwd = scratchFolder();
  const whole = await loglab(cwd, [...SWEEP, "--out", "whole"]);
  expect(whole).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/8 trials to run\n/),
  });
  expect(rowsIn(cwd, "whole")[0]).toMatch(/,source,batch,indexIntervalBytes$/);

  const stopAfterTwo = (signal) => ({ stopAt: /\[2\//, signal });
  const again = [...SWEEP, "--out", "parts", "--resume"];
  const killed = await loglab(cwd, again, stopAfterTwo("SIGKILL"));
  appendFileSync(join(cwd, "parts", "trials.jsonl"), '{"workload":"app');
  const kept = loadRun(join(cwd, "parts")).trials.length;
  expect([killed.code, kept >= 2]).toEqual([null, true]);
  const interrupted = await loglab(cwd, again, stopAfterTwo("SIGINT"));
  expect(interrupted.stdout).toContain(`${8 - kept} trials to run`);
  expect(interrupted).toMatchObject({ code: 3, stderr: expect.stringContaining("sweep --resume") });

  const other = await loglab(cwd, [...again, "--seed", "2"]);
  expect(other).toMatchObject({ code: 2, stderr: expect.stringMatching(/seed: 1 and 2/) });
  expect((await loglab(cwd, ["sweep", "--resume", "parts", "--seed", "2"])).code).toBe(2);
  expect((await loglab(cwd, ["sweep", "--resume", "parts"])).code).toBe(0);
  expect(rowsIn(cwd, "parts")).toEqual(rowsIn(cwd, "whole"));
  expect(readdirSync(join(cwd, "parts"))).toEqual(["measurements.csv", "report.html", "run.json"]);
  expect((await loglab(cwd, [...SWEEP, "--out", "parts"])).code).toBe(2);
});

test("shards run under GNU parallel merge into the whole, and a missing one is named", async () => {
  const cwd = scratchFolder();
  const job = [process.execPath, PROGRAM, ...SWEEP, "--shard", "{}/3", "--out", "shard-{}"];
  const env = { ...process.env, PARALLEL_HOME: scratchFolder() };
  await promisify(execFile)("parallel", ["--quote", ...job, ":::", "1", "2", "3"], { cwd, env });
  for (const index of [1, 2, 3]) {
    const { trials } = loadRun(join(cwd, `shard-${index}`));
    const enginesAt = (point) => trials.filter(({ workload }) => workload === point).length;
    expect(new Set(trials.map(({ workload }) => enginesAt(workload)))).toEqual(new Set([2]));
  }

  const partial = await loglab(cwd, ["merge", "shard-3", "shard-1", "--out", "most"]);
  expect(partial).toMatchObject({
    code: 3,
    stderr: expect.stringContaining("missing shards: 2/3"),
  });
  expect(readFileSync(join(cwd, "most", "report.html"), "utf8")).toContain("Missing shards: 2/3");
  const twice = await loglab(cwd, ["merge", "most", "shard-1"]);
  expect(twice).toMatchObject({ code: 2, stderr: expect.stringContaining("both hold shard 1/3") });

  expect((await loglab(cwd, ["merge", "most", "shard-2", "--out", "all"])).code).toBe(0);
  await loglab(cwd, [...SWEEP, "--out", "whole"]);
  expect(rowsIn(cwd, "all").sort()).toEqual(rowsIn(cwd, "whole").sort());
  expect(
    loadRun(join(cwd, "all")).sweep.shards.map(({ index, machine }) => [index, machine.node]),
  ).toEqual([1, 2, 3].map((index) => [index, process.version]));
});
