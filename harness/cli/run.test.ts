import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ENGINES } from "../../engines/registry.ts";
import { loadRun } from "../../results/run-folder.ts";
import { scratchFolder } from "../../tests/scratch.fixture.ts";
import { loglab } from "./cli.fixture.ts";

const RUN_FILES = ["measurements.csv", "report.html", "run.json"];
const small = ["run", "append", "--set", "records=2k"];

test("a run prints what it understood, a table and the report's path, and leaves a run folder", async () => {
  const cwd = scratchFolder();
  const engines = "segmented-log,btree:pageBytes=8KiB:label=big pages,segmented-log";
  const { code, stdout, stderr } = await loglab(cwd, [
    ...small,
    "--engine",
    engines,
    "--repeat",
    "2",
  ]);
  expect(code).toBe(0);
  expect(stderr).toMatch(/\[1\/6\] append, segmented-log, trial 1: ok; about \d+ \w+ left/);
  expect(stdout).toMatch(/append 2,000 records flat out/);
  expect(stdout).toMatch(/95% interval[^]*big pages +[\d.]+[kM]? +[\d.]+[kMG]? to /);

  const [, folder] = /Report: (.*results\/runs\/.*)\/report.html\n$/.exec(stdout);
  expect(readdirSync(folder)).toEqual(RUN_FILES);
  const run = loadRun(folder);
  expect(run.engines.map(({ id }) => id)).toEqual([
    "segmented-log",
    "big pages",
    "segmented-log#2",
  ]);
  expect(run.workloads[0].engineOptions["big pages"].pageBytes).toBe(8192);
  expect(run.command).toBe(
    `loglab run append --engine '${engines}' --set records=2k --repeat 2 --seed 1`,
  );

  const drawn = readFileSync(join(folder, "report.html"), "utf8");
  rmSync(join(folder, "report.html"));
  expect((await loglab(cwd, ["report", folder])).code).toBe(0);
  expect(readFileSync(join(folder, "report.html"), "utf8") === drawn).toBe(true);
});

test("--json prints only JSON, and an append race includes the baselines", async () => {
  const { code, stdout } = await loglab(scratchFolder(), [...small, "--repeat", "1", "--json"]);
  const written = JSON.parse(stdout).results.filter(
    ({ phase, metric }) => phase === "append" && metric === "bytes_written",
  );
  expect(code).toBe(0);
  expect(written.map(({ engine }) => engine)).toEqual([
    ...ENGINES.map(({ name }) => name),
    "raw-file",
    "null",
  ]);
  expect(written.slice(-2)).toMatchObject([
    { value: 200_000, unit: "bytes", source: "counted" },
    { value: 0 },
  ]);
});

test("a trial that fails is reported while the others finish, and the exit code says so", async () => {
  const cwd = scratchFolder();
  const engines = ["--engine", "segmented-log", "--engine", "segmented-log:segmentBytes=1MiB"];
  const args = [
    "run",
    "append",
    "--set",
    "records=80k",
    ...engines,
    "--repeat",
    "1",
    "--out",
    "out",
  ];
  const { code, stdout } = await loglab(cwd, args, { shellFirst: "ulimit -f 4096" });
  expect(code).toBe(3);
  expect(stdout).toMatch(/Warnings\n.*failed: .*segmented-log, trial 1: cannot write .*EFBIG/);
  expect(loadRun(join(cwd, "out")).trials.map(({ status }) => status)).toEqual(["failed", "ok"]);
  expect(readdirSync(join(cwd, "out"))).toEqual(RUN_FILES);
});

test("Ctrl-C keeps the finished trials, and removes the data files and nothing else", async () => {
  const cwd = scratchFolder();
  mkdirSync(join(cwd, "data"));
  writeFileSync(join(cwd, "data", "mine"), "");
  const args = [...small, "--repeat", "500", "--out", "out", "--data-dir", "data"];
  const { code, stdout } = await loglab(cwd, args, { stopAt: /\[2\// });
  expect(code).toBe(3);
  expect(stdout).toMatch(/interrupted[^]*Report: /i);
  const run = loadRun(join(cwd, "out"));
  expect(run.status).toBe("interrupted");
  expect(run.trials.length).toBeGreaterThanOrEqual(2);
  expect(run.trials.filter(({ status }) => status !== "ok")).toEqual([]);
  expect(readdirSync(join(cwd, "out"))).toEqual(RUN_FILES);
  expect(readdirSync(join(cwd, "data"))).toEqual(["mine"]);
});

test("no chart library is loaded until the trials are over and their tables are printed", async () => {
  const cwd = scratchFolder();
  writeFileSync(
    join(cwd, "register.mjs"),
    `import { register } from "node:module"; register("./refuse.mjs", import.meta.url);`,
  );
  writeFileSync(
    join(cwd, "refuse.mjs"),
    `export function resolve(name, context, next) {
       if (name.startsWith("vega")) throw new Error("wanted " + name);
       return next(name, context);
     }`,
  );
  const shellFirst = "export NODE_OPTIONS='--import ./register.mjs'";
  const args = [...small, "--engine", "lsm", "--device", "hdd"];
  const { stdout, stderr } = await loglab(cwd, args, { shellFirst });
  expect(stdout).toMatch(/Simulated results of append[^]*What was found/);
  expect(stderr).toMatch(/trial 1: ok[^]*wanted vega/);
});

test("list shows engines, options and workloads", async () => {
  const cwd = scratchFolder();
  expect((await loglab(cwd, ["list"])).stdout).toMatch(
    /segmented-log[^]*segmentBytes=1GiB[^]*steady-state/,
  );
  const { engines } = JSON.parse((await loglab(cwd, ["list", "--json"])).stdout);
  expect(engines[0].options).toContainEqual(
    expect.objectContaining({ name: "segmentBytes", default: 2 ** 30 }),
  );
});
