// The real hour. memory.isolated.test.ts runs such hours on a virtual clock.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { statSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { loadRun } from "../results/run-folder.ts";
import { PROGRAM } from "../harness/cli/cli.fixture.ts";
import { scratchFolder } from "./scratch.fixture.ts";

const WORKLOAD = fileURLToPath(new URL("./hour.fixture.yaml", import.meta.url));
const MINUTE_MS = 60_000;
const MIB = 2 ** 20;

/** The resident bytes of a run and of its trial's process. Null if it has no trial just now. */
function residentBytes(runPid) {
  const table = execFileSync("ps", ["-A", "-ww", "-o", "pid=,ppid=,rss=,args="]).toString();
  const rows = table.split("\n").map((line) => {
    const [pid, parent, kibibytes] = line.trim().split(/\s+/, 3).map(Number);
    return { pid, parent, bytes: kibibytes * 1024, line };
  });
  const run = rows.find(({ pid }) => pid === runPid);
  const trial = rows.find(({ parent, line }) => parent === runPid && /trial-process/.test(line));
  return run && trial ? { run: run.bytes, trial: trial.bytes } : null;
}

test("an hour takes bounded memory, and gives a small report", {
  timeout: 80 * MINUTE_MS,
}, async () => {
  const out = join(scratchFolder(), "run");
  const flags = ["--engine", "segmented-log", "--repeat", "1", "--out", out];
  const child = spawn(process.execPath, [PROGRAM, "run", WORKLOAD, ...flags], { stdio: "inherit" });
  const samples = [];
  const timer = setInterval(() => samples.push(residentBytes(child.pid)), MINUTE_MS);
  onTestFinished(() => {
    clearInterval(timer);
    child.kill();
  });
  expect(await once(child, "exit")).toEqual([0, null]);

  // By the tenth minute the caches are full and retention has begun.
  const [early, late] = [samples.slice(9, 29), samples.slice(39, 59)];
  expect(late.filter(Boolean)).toHaveLength(20);
  for (const name of ["run", "trial"]) {
    const peakIn = (some) => Math.max(...some.map((sample) => sample[name]));
    expect(peakIn(late)).toBeLessThan(Math.min(256 * MIB, peakIn(early) + 32 * MIB));
  }
  expect(loadRun(out).trials[0].phases[0]).toMatchObject({ name: "hour", marks: [] });
  expect(statSync(join(out, "run.json")).size).toBeLessThan(0.25 * MIB);
  expect(statSync(join(out, "report.html")).size).toBeLessThan(2 * MIB);
});
