import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { loadRun } from "../../../results/run-folder.ts";
import { loglab } from "../../cli/cli.fixture.ts";
import { folderWith, pythonExample } from "../../../engines/adapters/plug-ins/plugins.fixture.ts";
import { scratchFolder } from "../../../tests/scratch.fixture.ts";
import {
  COUNTS_ONLY,
  engineSource,
  regressions,
  SIMULATED,
  SYNCS_ON_CLOSING,
  TINY,
} from "./compare.fixture.ts";

const SLOW = engineSource(`
  if (options.dir.endsWith("store")) engine.partition = (...name) => {
    const partition = inner.partition(...name);
    const append = partition.append.bind(partition);
    return Object.assign(partition, { append(records) {
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20);
      return append(records);
    } });
  };`);

test("two live engines are never timed at once, and one extra sync fails the head", async () => {
  // Each append notes its side in a shared file on entering and on leaving.
  const noting = (side, rest) =>
    engineSource(`${rest}
      const { appendFileSync } = await import("node:fs");
      const isTimed = options.dir.endsWith("store") && process.argv[1].endsWith("side-process.js");
      if (isTimed) engine.partition = (...name) => {
        const partition = inner.partition(...name);
        const append = partition.append.bind(partition);
        return Object.assign(partition, { append(records) {
          appendFileSync("turns", "${side}");
          Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 8);
          appendFileSync("turns", "${side}");
          return append(records);
        } });
      };`);
  const extraSync =
    "engine.close = () => { options.disk.syncDirectory(options.dir); inner.close(); };";
  const cwd = folderWith({ "a.mjs": noting("a", ""), "b.mjs": noting("b", extraSync) });
  const ended = await loglab(cwd, [
    "compare",
    "./a.mjs",
    "./b.mjs",
    ...TINY,
    ...COUNTS_ONLY,
    "--json",
  ]);
  expect(ended.code).toBe(1);
  expect(regressions(ended)).toContainEqual(["(whole trial)", "sync_calls", 2]);
  const turns = readFileSync(join(cwd, "turns"), "utf8");
  expect(turns).toMatch(/^((aa|bb){40})+$/);
  expect(turns.match(/ab|ba/g).length).toBeGreaterThan(3);
  expect(readdirSync(cwd).sort()).toEqual(["a.mjs", "b.mjs", "turns"]);
});

test("a budget too short for an interval is inconclusive", async () => {
  const cwd = folderWith({ "slow.mjs": SLOW });
  const words = ["compare", "./slow.mjs", "segmented-log", ...TINY, "--budget", "1ms"];
  const { code, stdout } = await loglab(cwd, words);
  expect(code).toBe(4);
  expect(stdout).toMatch(/from 1 pair of trials\..*Inconclusive on .*throughput/s);
});

test("a wrong answer is a finding, and names its side", async () => {
  const wrong = engineSource(
    "engine.partition = (...name) => Object.assign(inner.partition(...name), { append: () => 7 });",
  );
  const cwd = folderWith({ "wrong.mjs": wrong });
  const { code, stdout } = await loglab(cwd, ["compare", "segmented-log", "./wrong.mjs", ...TINY]);
  expect(code).toBe(1);
  expect(stdout).toMatch(/The head, \.\/wrong\.mjs, failed on append: .*append gave 7/);
  expect(stdout).not.toContain("The base,");
});

test("run folders are compared, and refused if their work differs", async () => {
  const cwd = scratchFolder();
  await loglab(cwd, ["run", ...SIMULATED.slice(1), "--engine", "lsm", "--out", "base"]);
  expect((await loglab(cwd, ["compare", "base", "base"])).code).toBe(0);
  const run = JSON.parse(readFileSync(join(cwd, "base", "run.json"), "utf8"));
  const packed = [run, { ...run, seed: 2 }].map((each) => {
    const folder = scratchFolder();
    writeFileSync(join(folder, "run.json.gz"), gzipSync(JSON.stringify(each)));
    return folder;
  });
  expect(await loglab(cwd, ["compare", ...packed])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("seed: 1 and 2"),
  });
});

/** Runs a comparison into a folder, and checks what holds for that of every kind. */
async function keptComparison(cwd, words, title) {
  const { stdout, stderr } = await loglab(cwd, ["compare", ...words, "--out", "kept", "--json"]);
  const [folder, page] = [join(cwd, "kept"), join(cwd, "kept", "report.html")];
  expect(stderr).toMatch(/Report: .*kept\/report\.html/);
  const run = loadRun(folder);
  expect(run.comparison).toEqual(JSON.parse(stdout));
  const written = readFileSync(page, "utf8");
  expect(written).toMatch(new RegExp(`<h1>${title}</h1>.*Changes against their limits`, "s"));
  expect((await loglab(cwd, ["report", "kept"])).code).toBe(0);
  expect(readFileSync(page, "utf8")).toBe(written);
  const csv = (await loglab(cwd, ["export", "kept", "--format", "csv"])).stdout;
  for (const { id } of run.engines) expect(csv).toContain(`,${id},`);
  return run;
}

test("--out keeps each pair's trials, with each phase once", async () => {
  const cwd = folderWith({ "a.mjs": engineSource(), "b.mjs": SYNCS_ON_CLOSING });
  const words = ["./a.mjs", "./b.mjs", ...TINY, ...COUNTS_ONLY];
  const run = await keptComparison(cwd, words, "Regression in sync_calls");
  expect(run.command).toBe(`loglab compare ${words.join(" ")}`);
  expect(
    run.trials.map(({ engine, number, phases }) => [
      engine,
      number,
      phases.map(({ name }) => name),
    ]),
  ).toEqual(
    ["./a.mjs", "./b.mjs"].map((engine) => [engine, 1, ["append", "reopen", "(whole trial)"]]),
  );
  expect(await loglab(cwd, ["compare", ...words, "--out", "kept"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("the folder is not empty"),
  });
});

test("--out joins two runs, whose trials do not pass for pairs", async () => {
  const cwd = scratchFolder();
  for (const [engine, out] of [
    ["lsm", "one"],
    ["lsm:label=new", "other"],
  ]) {
    await loglab(cwd, ["run", ...SIMULATED.slice(1), "--engine", engine, "--out", out]);
  }
  const { trials } = await keptComparison(cwd, ["one", "other"], "No regression");
  expect(trials).toMatchObject([
    { engine: "lsm (base)", number: 1 },
    { engine: "new (head)", number: 2 },
  ]);
});

test("--out keeps the trials that were held to a baseline", async () => {
  const cwd = scratchFolder();
  const words = ["--baseline", "counts.yaml"];
  await loglab(cwd, ["compare", ...words, "--accept", "--engine", "lsm", ...SIMULATED]);
  const { trials } = await keptComparison(cwd, words, "No regression");
  expect(trials).toMatchObject([{ engine: "lsm", status: "ok" }]);
});

test("a baseline fails a change until it is accepted", async () => {
  const cwd = folderWith({ "log.mjs": engineSource() });
  const baseline = (...words) => loglab(cwd, ["compare", "--baseline", "ci/counts.yaml", ...words]);
  const stored = () => readFileSync(join(cwd, "ci", "counts.yaml"), "utf8");
  expect((await baseline("--accept", "--engine", "./log.mjs", ...SIMULATED)).code).toBe(0);
  const before = stored();
  writeFileSync(join(cwd, "log.mjs"), SYNCS_ON_CLOSING);
  const failed = await baseline("--json");
  expect(failed.code).toBe(1);
  expect(regressions(failed)).toEqual([["(whole trial)", "sync_calls", 2]]);
  expect(await baseline("--set", "records=3k")).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/2,000 records.*3,000 records/),
  });
  expect(stored()).toBe(before);

  expect((await baseline("--accept")).code).toBe(0);
  const changedLines = stored()
    .split("\n")
    .filter((line, at) => line !== before.split("\n")[at]);
  expect(changedLines).toEqual([expect.stringContaining("sync_calls")]);
  const replaced = await baseline("--accept", "--engine", "lsm");
  expect(replaced.stderr).toContain("no longer holds ./log.mjs on append on hdd");
});

test("the self-test catches a sync and bytes in a child program, and Ctrl-C keeps its rounds", async () => {
  const dataDir = scratchFolder();
  const words = ["--engine", `exec:${pythonExample()}`, "--plant", "sync,bytes=6%", "--json"];
  const { code, stdout } = await loglab(
    process.cwd(),
    ["compare", "--self-test", ...words, ...TINY, ...COUNTS_ONLY, "--data-dir", dataDir],
    { stopAt: /more bytes, round 1/ },
  );
  expect(code).toBe(3);
  expect(JSON.parse(stdout)).toMatchObject({
    isFinished: false,
    cases: [
      { name: "one extra sync", rounds: 1, caught: 1 },
      { name: "6% more bytes", rounds: 1, caught: 1, medianChange: expect.closeTo(0.06, 2) },
    ],
  });
  expect(readdirSync(dataDir)).toEqual([]);
});

test("the self-test catches bytes in an engine that uses the disk", async () => {
  const words = ["compare", "--self-test", "--plant", "bytes=6%", "--rounds", "1", ...SIMULATED];
  const { code, stdout } = await loglab(scratchFolder(), words);
  expect(stdout).toMatch(/6% more bytes +caught every time +met +1 +1 +0 +0 +\+6\.0%/);
  expect(code).toBe(0);
});
