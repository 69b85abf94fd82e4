// Nothing that loglab started outlives it, though a killed process can run no handler.

import { spawn } from "node:child_process";
import { chmodSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { PROGRAM } from "../harness/cli/cli.fixture.ts";
import { engineSource, git } from "../harness/experiments/compare/compare.fixture.ts";
import { folderWith, isRunning } from "../engines/adapters/plug-ins/plugins.fixture.ts";

const FIO = new URL("../dist/harness/experiments/calibrate/fio.js", import.meta.url).href;
const SMALL = ["--set", "records=200", "--repeat", "1"];
const PATIENCE = { timeout: 30_000, interval: 20 };

/** Spins, deaf to mild signals, with a child in its own group and one in a session of its own. */
const HANG = `import { spawn } from "node:child_process";
  import { renameSync, writeFileSync } from "node:fs";
  export function hang() {
    for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(name, () => {});
    const children = [false, true].map((detached) => spawn("sleep", ["120"], { detached }).pid);
    const path = new URL("pids", import.meta.url).pathname;
    writeFileSync(path + process.pid, [process.pid, ...children].join(" "));
    renameSync(path + process.pid, path);
    for (const end = Date.now() + 120_000; Date.now() < end; );
  }`;
const hangsIf = (condition) =>
  `import { hang } from "./hang.mjs"; ${engineSource(`if (${condition}) hang();`)}`;

function hangingFolder() {
  const folder = folderWith({
    "hang.mjs": HANG,
    "program.mjs": `import { hang } from "./hang.mjs"; hang();`,
    "always.mjs": hangsIf("true"),
    "trial.mjs": hangsIf(`/rehearsal|head/.test(options.dir)`),
    "killed.mjs": hangsIf(`process.argv[1].includes("killed-process")`),
    "timed.mjs": hangsIf(`process.argv[1].includes("timed-process")`),
    "bin/fio": `#!/bin/sh\n"${process.execPath}" "$(dirname "$0")/../program.mjs"; true`,
  });
  chmodSync(join(folder, "bin/fio"), 0o755);
  return folder;
}

/** Kills Node once something hangs below it, and gives a way to ask what still runs. */
async function killWhenHung(cwd, words) {
  const env = { ...process.env, TMPDIR: cwd, PATH: `${cwd}/bin:${process.env.PATH}` };
  const parent = spawn(process.execPath, words, { cwd, env, stdio: "ignore" });
  onTestFinished(() => void parent.kill("SIGKILL"));
  const path = join(cwd, "pids");
  await vi.waitUntil(() => existsSync(path), PATIENCE);
  const pids = readFileSync(path, "utf8").split(" ").map(Number);
  const survivors = () => pids.filter(isRunning);
  onTestFinished(() => survivors().forEach((pid) => process.kill(pid, "SIGKILL")));
  expect(survivors()).toHaveLength(3);
  parent.kill("SIGKILL");
  return survivors;
}

const NODE = `'${process.execPath}'`;

test.for([
  ["a probe", ["run", "append", ...SMALL, "--engine", "./always.mjs"]],
  ["a trial", ["run", "append", ...SMALL, "--engine", "./trial.mjs"]],
  [
    "a worker",
    ["run", "every-operation", ...SMALL, "--set", "workers=2", "--engine", "./trial.mjs"],
  ],
  ["a program", ["run", "append", ...SMALL, "--engine", `exec:${NODE} program.mjs; true`]],
  ["a side of a pair", ["compare", "btree", "./trial.mjs", "--set", "records=200"]],
  ["what verify is to kill", ["verify", "--only", "kills", "--engine", "./killed.mjs"]],
  ["what hyperfine times", ["startup", "warm", "--records", "100", "--engine", "./timed.mjs"]],
])("%s ends with a killed loglab", async ([, words]) => {
  const survivors = await killWhenHung(hangingFolder(), [PROGRAM, words].flat());
  await expect.poll(survivors, PATIENCE).toEqual([]);
});

test.for(["a build", "a checkout's filter"])("%s ends with a killed loglab", async (what) => {
  const cwd = hangingFolder();
  const hang = `${NODE} '${cwd}/program.mjs'`;
  git(cwd, "init");
  git(cwd, "add", ".");
  git(cwd, "commit", "-m", "First");
  if (what !== "a build") {
    git(cwd, "config", "core.attributesFile", join(folderWith({ all: "* filter=slow" }), "all"));
    git(cwd, "config", "filter.slow.smudge", hang);
  }
  const words = ["compare", "--git", "HEAD..HEAD", "--engine", "./always.mjs", "--build", hang];
  await expect.poll(await killWhenHung(cwd, [PROGRAM, ...words]), PATIENCE).toEqual([]);
});

test("fio ends with a killed loglab", async () => {
  const program = `import { fioOn } from ${JSON.stringify(FIO)};
    await fioOn("./probed", new AbortController().signal)([]);`;
  const survivors = await killWhenHung(hangingFolder(), ["--input-type=module", "--eval", program]);
  await expect.poll(survivors, PATIENCE).toEqual([]);
});
