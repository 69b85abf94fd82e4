// Two runs at once, a full disk and a kill.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { loadRun } from "../../results/run-folder.ts";
import { scratchFolder } from "../../tests/scratch.fixture.ts";
import { loglab, PROGRAM } from "./cli.fixture.ts";

const LIBRARY = new URL("../../dist/index.js", import.meta.url).href;
const SMALL = ["append", "--set", "records=200", "--device", "hdd"];
const PATIENCE = { timeout: 60_000, interval: 20 };

/** Blocks its thread when it opens a store with that in its path. */
const hangingEngine = (store) => `
  import { writeFileSync } from "node:fs";
  import { openEngine } from "loglab";
  export default (options) => {
    if (options.dir.includes(${JSON.stringify(store)})) {
      writeFileSync("pid", String(process.pid));
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 100_000);
    }
    return openEngine("segmented-log", { dir: options.dir, disk: options.disk });
  };`;

/** A process that nobody has waited for yet is dead too. */
function isRunning(pid) {
  const table = execFileSync("ps", ["-A", "-o", "pid=,stat="]).toString();
  return new RegExp(`^ *${pid} +[^Z ]`, "m").test(table);
}

/** Starts Node, and once an engine hangs below it, returns a way to kill it and see that engine end. */
async function startUntilHung(cwd, words, store) {
  writeFileSync(join(cwd, "moteur é.mjs"), hangingEngine(store));
  const parent = spawn(process.execPath, words, { cwd, detached: true, stdio: "ignore" });
  onTestFinished(() => void parent.kill("SIGKILL"));
  const path = join(cwd, "pid");
  const pid = await vi.waitUntil(() => existsSync(path) && readFileSync(path, "utf8"), PATIENCE);
  return async ({ isWholeGroup }) => {
    process.kill(isWholeGroup ? -Number(parent.pid) : parent.pid, "SIGKILL");
    await once(parent, "exit");
    await expect.poll(() => isRunning(pid), PATIENCE).toBe(false);
  };
}

const HANGING = "./moteur é.mjs";
const dataFoldersIn = (dir) => readdirSync(dir).filter((name) => name.startsWith("loglab-data-"));

test("of two runs that start at once on one --out, one gets it and the other writes nothing", async () => {
  const cwd = scratchFolder();
  // Both have found the folder free by the time that either has tried its engine.
  writeFileSync(
    join(cwd, "waits.mjs"),
    `import { existsSync, writeFileSync } from "node:fs";
     import { setTimeout } from "node:timers/promises";
     import { openEngine } from "loglab";
     export default async ({ me, dir, disk }) => {
       writeFileSync("ready-" + me, "");
       while (!existsSync("ready-" + (3 - me))) await setTimeout(5);
       return openEngine("segmented-log", { dir, disk });
     };`,
  );
  const start = (me) =>
    loglab(cwd, ["run", ...SMALL, "--engine", `./waits.mjs:me=${me}`, "--out", "out"]);
  const ended = await Promise.all([start(1), start(2)]);
  const winner = ended.findIndex(({ code }) => code === 0);
  expect(ended[1 - winner]).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/another loglab|not empty/),
  });
  expect(loadRun(join(cwd, "out")).trials).toMatchObject([
    { engine: `./waits.mjs:me=${winner + 1}` },
  ]);
  expect(readdirSync(join(cwd, "out"))).toEqual(["measurements.csv", "report.html", "run.json"]);
});

test("a kill ends a hung trial and keeps the finished ones, and the next run clears up", async () => {
  const cwd = scratchFolder();
  const killed = join(cwd, "mes résultats", "tué");
  const run = ["run", ...SMALL, "--engine"];
  const words = [PROGRAM, ...run, `segmented-log,${HANGING}`, "--out", killed];
  const kill = await startUntilHung(cwd, words, "/trial/");
  await kill({ isWholeGroup: true });
  expect(loadRun(killed).trials).toMatchObject([{ engine: "segmented-log", status: "ok" }]);
  expect(dataFoldersIn(killed)).toHaveLength(1);

  const places = ["--out", "mes résultats/après", "--data-dir", "mes données"];
  const next = await loglab(cwd, [...run, "segmented-log", ...places]);
  expect(next).toMatchObject({
    code: 0,
    stderr: expect.stringContaining(`run left in ${killed}.`),
  });
  expect([dataFoldersIn(killed), readdirSync(join(cwd, "mes données"))]).toEqual([[], []]);
});

test("verify's process ends with a killed verify, whose stores the next one clears", async () => {
  const cwd = scratchFolder();
  mkdirSync(join(cwd, "data"));
  const verify = ["verify", "--only", "kills", "--kills", "1", "--data-dir", "data", "--engine"];
  const kill = await startUntilHung(cwd, [PROGRAM, ...verify, HANGING], "/stores/");
  await kill({ isWholeGroup: false });
  const next = await loglab(cwd, [...verify, "segmented-log"]);
  expect(next.stderr).toContain("that a killed run left");
  expect(readdirSync(join(cwd, "data"))).toEqual([]);
});

test("a run stops, and clears up, when the program that called for it is killed", async () => {
  const cwd = scratchFolder();
  const options = { engines: [HANGING], devices: ["hdd"], out: "out" };
  const program = `import { runWorkload } from ${JSON.stringify(LIBRARY)};
    await runWorkload("append", ${JSON.stringify(options)});`;
  const kill = await startUntilHung(cwd, ["--input-type=module", "--eval", program], "/trial/");
  await kill({ isWholeGroup: false });
  const files = ["measurements.csv", "report.html", "run.json"];
  await expect.poll(() => readdirSync(join(cwd, "out")), PATIENCE).toEqual(files);
});

test("a run folder that can take no more ends the run, and keeps every trial that was announced", async () => {
  const cwd = scratchFolder();
  const words = ["run", ...SMALL, "--engine", "null", "--repeat", "50", "--out", "out"];
  const { code, stderr } = await loglab(cwd, words, { shellFirst: "ulimit -f 8" });
  expect(code).toBe(3);
  expect(stderr).toMatch(/^loglab: cannot write .*EFBIG.* The trials that finished are kept in /m);
  expect(loadRun(join(cwd, "out")).trials).toHaveLength(stderr.match(/trial \d+: ok/g).length);
  expect(dataFoldersIn(join(cwd, "out"))).toEqual([]);
});

const CUT_SHORT = /^loglab: the output is cut short: EFBIG/;

test.each([
  ["a disk that is full", 3, "ulimit -f 0; exec >out", CUT_SHORT],
  ["a disk that fills on the way", 3, "ulimit -f 1; exec >out", CUT_SHORT],
  ["a reader that has left", 0, "exec > >(:); wait $!", /^$/],
])("output to %s exits with %i", async (_, code, shellFirst, message) => {
  const ended = await loglab(scratchFolder(), ["list", "--json"], { shellFirst });
  expect(ended).toMatchObject({ code, stderr: expect.stringMatching(message) });
});
