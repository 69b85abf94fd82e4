import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
// The built modules, since a trial's program is found beside them.
import { ProcessPool } from "../../dist/harness/trial/process-pool.js";
import { superviseTrial } from "../../dist/harness/trial/supervise.js";
import { valueIn } from "../../results/phase-summary.ts";
import { defineWorkload } from "../../workloads/load.ts";
import { scratchFolder } from "../../tests/scratch.fixture.ts";
import { loadProfile } from "../devices/load-profile.ts";

const supervision = { timeoutMs: 60_000, signal: new AbortController().signal, onActivity() {} };
const { workload } = defineWorkload("small", {
  phases: [{ name: "append", produce: 2000, lookup: { by: "offset", count: 50 } }],
});

function taskFor(design) {
  const storesDir = join(scratchFolder(), "données");
  mkdirSync(join(storesDir, "trial"), { recursive: true });
  const simulation = { profile: loadProfile("hdd"), pageCacheBytes: 2 ** 20 };
  const place = { dir: join(storesDir, "trial"), freeBytes: 1e12, seed: 1 };
  return { workload, design, options: {}, usesDisk: true, simulation, ...place };
}

function newPool() {
  const pool = new ProcessPool(2);
  onTestFinished(() => pool.close());
  return pool;
}

test("a simulation gives the same in a used process as in its own", async () => {
  const pool = newPool();
  const sharing = { company: "all", round: 1 };
  await pool.run(taskFor("lsm"), supervision, sharing);
  const shared = await pool.run(taskFor("btree"), supervision, sharing);
  expect(shared.status).toBe("ok");
  expect(shared).toEqual(await superviseTrial(taskFor("btree"), supervision));
});

test("a trial that may inherit a heap reports no peak memory", async () => {
  const pool = newPool();
  const peakOf = async (sharing) => {
    const task = { ...taskFor("lsm"), simulation: null, options: { cacheBytes: 2 ** 20 } };
    const { phases, ...outcome } = await pool.run(task, supervision, sharing);
    expect(outcome).toEqual({ status: "ok" });
    return valueIn(phases[0], null, "peak_memory");
  };
  expect(await peakOf(null)).toBeGreaterThan(0);
  expect(await peakOf({ company: "all", round: 1 })).toBeNull();
});

test("only trials of one company and round share a process, and none after a failure", async () => {
  const folder = scratchFolder();
  const [plugin, pids] = [join(folder, "engine.mjs"), join(folder, "pids")];
  writeFileSync(
    plugin,
    `import { appendFileSync } from "node:fs";
     import { openEngine } from "loglab";
     export default ({ fails, ...options }) => {
       appendFileSync(${JSON.stringify(pids)}, process.pid + "\\n");
       if (fails) throw new Error("as asked");
       return openEngine("segmented-log", options);
     };`,
  );
  const pool = newPool();
  const run = async (sharing, options = {}) => {
    const { status } = await pool.run({ ...taskFor(plugin), options }, supervision, sharing);
    expect(status).toBe(options.fails ? "failed" : "ok");
    return readFileSync(pids, "utf8").trim().split("\n").at(-1);
  };
  const [first, second] = [1, 2].map((round) => ({ company: "a", round }));
  const seen = [
    await run(first),
    await run(null),
    await run(first),
    await run(second, { fails: true }),
    await run(second),
  ];
  expect(seen.map((pid) => seen.indexOf(pid))).toEqual([0, 1, 0, 3, 4]);
  await pool.close();
  for (const pid of seen) expect(() => process.kill(Number(pid), 0)).toThrow("ESRCH");
});
