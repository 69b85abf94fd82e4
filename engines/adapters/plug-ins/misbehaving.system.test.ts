// Modules that answer every call rightly, and still must not pass.

import { join } from "node:path";
import { expect, test } from "vitest";
import { runWorkload } from "../../../dist/index.js";
import { loadRun } from "../../../results/run-folder.ts";
import { loglab } from "../../../harness/cli/cli.fixture.ts";
import {
  engineSource,
  SIMULATED,
  TINY,
} from "../../../harness/experiments/compare/compare.fixture.ts";
import { folderWith } from "./plugins.fixture.ts";

const ENGINE = ["--engine", "./engine.mjs"];
const RUN = ["run", "append", ...ENGINE, "--repeat", "1", "--out", "out"];
const STARTUP = ["startup", "warm", ...ENGINE, "--records", "100", "--repeat", "1"];
const VERIFY = ["verify", ...ENGINE, "--only", "contract", "--round", "1"];

const REJECT = `void Promise.reject(new Error("lost"))`;
const onClosing = (code) => `engine.close = () => { inner.close(); ${code}; };`;
const REJECTS = `engine.partition = (...name) => { ${REJECT}; return inner.partition(...name); };`;
const THROWS_LATE = onClosing(`setTimeout(() => { throw new Error("lost"); }, 50)`);

async function ended(change, words) {
  const cwd = folderWith({ "engine.mjs": engineSource(change) });
  return { cwd, ...(await loglab(cwd, [...words, "--json"])) };
}

test.for([
  ["a rejection", REJECTS, SIMULATED],
  ["a rejection of a string", onClosing(`void Promise.reject("lost")`), SIMULATED],
  ["a rejection on closing", onClosing(REJECT), SIMULATED],
  ["a late exception", THROWS_LATE, SIMULATED],
  ["a rejection in a worker", REJECTS, [...TINY, "--set", "partitions=2", "--set", "workers=2"]],
])("%s fails the trial and the run", async ([, change, flags]) => {
  const { cwd, code, stdout } = await ended(change, [RUN, flags].flat());
  expect(JSON.parse(stdout)).toMatchObject({
    status: "failed",
    results: [],
    unfinished: [{ status: "failed", reason: expect.stringContaining("lost") }],
  });
  expect([code, loadRun(join(cwd, "out")).status]).toEqual([3, "failed"]);
});

const inTimedProcess = `if (process.argv[1].includes("timed-process")) ${REJECT};`;
const inAppend = `engine.partition = (...name) => {
  const partition = inner.partition(...name);
  const append = partition.append.bind(partition);
  return Object.assign(partition, { append: (records) => (${REJECT}, append(records)) });
};`;

test.for([
  ["sweep", 3, REJECTS, ["sweep", "append", ...ENGINE, ...SIMULATED, "--vary", "batch=10,100"]],
  ["compare", 3, REJECTS, ["compare", "btree", "./engine.mjs", ...SIMULATED]],
  ["verify", 1, REJECTS, VERIFY],
  ["verify, late", 1, THROWS_LATE, VERIFY],
  ["startup's filling", 3, inAppend, STARTUP],
  ["startup's closing", 3, THROWS_LATE, STARTUP],
  ["startup's opening", 3, inTimedProcess, STARTUP],
])("an error that nobody handles in %s exits with %i", async ([, exitCode, change, words]) => {
  const { code, stdout, stderr } = await ended(change, words);
  expect([code, stdout]).toEqual([exitCode, expect.stringContaining(": lost")]);
  expect(stdout + stderr).not.toMatch(/"complete"|To go on/);
});

test("an error that nobody handles rejects the library's call", async () => {
  const cwd = folderWith({ "engine.mjs": engineSource(REJECTS) });
  const options = { engines: [join(cwd, "engine.mjs")], devices: ["hdd"], out: join(cwd, "out") };
  await expect(runWorkload("append", { ...options, set: { records: 200 } })).rejects.toMatchObject({
    code: "UNFINISHED",
    message: expect.stringContaining("lost"),
  });
});

test("a timer that is left running fails nothing", async () => {
  const { code, stdout } = await ended("setInterval(() => {}, 10);", [...RUN, ...SIMULATED]);
  expect([code, JSON.parse(stdout).status]).toEqual([0, "complete"]);
});

const SLOWLY = "engine.maintain = () => new Promise((resolve) => setTimeout(resolve, 5, true));";
const AT_A_RATE = ["run", "tail", ...ENGINE, "--device", "hdd", "--duration", "1h"];

test.for([
  ["on the real disk", "engine.maintain = () => true;", [...RUN, ...TINY]],
  ["on a simulated device", SLOWLY, [...RUN, ...SIMULATED]],
  ["between a rate's calls", SLOWLY, AT_A_RATE],
  ["in a comparison", SLOWLY, ["compare", "btree", "./engine.mjs", ...TINY]],
])("deferred work that never ends %s is held to --timeout", async ([, change, words]) => {
  const { code, stdout } = await ended(change, [words, "--timeout", "5s"].flat());
  expect([code, stdout]).toEqual([3, expect.stringMatching(/maintain .* 5 s; see --timeout/)]);
});
