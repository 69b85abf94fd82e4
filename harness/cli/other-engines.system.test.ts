// `loglab run` with peers, plug-ins, worker threads and simulated devices.

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { loadRun } from "../../results/run-folder.ts";
import { findPeer } from "../trial/designs.ts";
import { scratchFolder } from "../../tests/scratch.fixture.ts";
import { loglab } from "./cli.fixture.ts";

const example = (name) => fileURLToPath(new URL(`../../examples/${name}`, import.meta.url));
const MODULE = `${example("simple-log.ts")}:label=module`;
const PROGRAM = `label=program:exec:python3 '${example("simple_log.py")}'`;
const has = (peer) => process.env.LOGLAB_PEERS === "required" || findPeer(peer).installedVersion();

async function run(workload, flags, cwd = scratchFolder()) {
  const small = ["--set", "records=5k", "--repeat", "1", "--json"];
  const ended = await loglab(cwd, ["run", workload, ...small, ...flags]);
  const json = ended.stdout === "" ? null : JSON.parse(ended.stdout);
  const find = (engine, metric, phase = "append") =>
    json.results.find(
      (row) => row.engine === engine && row.metric === metric && row.phase === phase,
    );
  return { ...ended, json, find };
}

test("a module that uses the disk is counted exactly, and a program's pipe is shown apart", async () => {
  const { code, stderr, find } = await run("append", ["--engine", MODULE, "--engine", PROGRAM]);
  expect({ code, stderr }).toMatchObject({ code: 0 });
  expect(find("module", "write_amplification")).toMatchObject({ source: "counted" });
  expect(find("module", "pipe_time")).toBeUndefined();
  expect(find("program", "write_amplification").value).toBeGreaterThan(1);
  expect(find("program", "pipe_time").value).toBeGreaterThan(0);
  expect(find("program", "throughput_with_pipe").value).toBeLessThan(
    find("program", "throughput").value,
  );
});

test("a module that goes round the disk is measured by the kernel, and cannot be simulated", async () => {
  const cwd = scratchFolder();
  writeFileSync(
    join(cwd, "own.mjs"),
    `import { openEngine } from "loglab";
     setInterval(() => {}, 1000);
     export default ({ dir }) => openEngine("segmented-log", { dir });`,
  );
  const flags = ["--engine", "./own.mjs,segmented-log"];
  const { code, stderr, find, json } = await run("append", flags, cwd);
  expect({ code, stderr }).toMatchObject({ code: 0 });
  const [seen, counted] = ["./own.mjs", "segmented-log"].map((id) =>
    find(id, "write_amplification"),
  );
  expect([seen.source, counted.source]).toEqual(["measured", "counted"]);
  expect(seen.value).toBeCloseTo(counted.value, 1);
  expect(find("./own.mjs", "sync_calls")).toBeUndefined();
  expect(loadRun(json.folder).engines.map(({ terms }) => terms)).toEqual([
    [expect.stringMatching(/measured by the kernel/)],
    [],
  ]);

  const simulated = await run("append", [...flags, "--device", "hdd"], cwd);
  expect(simulated.code).toBe(2);
  expect(simulated.stderr).toMatch(/own\.mjs cannot run on .* hdd: .*options\.disk/);
});

test.each([
  ["exec:no-such-program-here", /no-such-program-here/],
  ["./broken.mjs", /default export/],
])("--engine %s is refused before anything runs", async (engine, message) => {
  const cwd = scratchFolder();
  writeFileSync(join(cwd, "broken.mjs"), "export const nothing = 1;");
  const { code, stderr } = await run("append", ["--engine", engine], cwd);
  expect([code, stderr]).toEqual([2, expect.stringMatching(message)]);
});

test("a simulated run repeats to the last byte, says what it leaves out, and draws the I/O", async () => {
  const flags = ["--engine", `btree,${MODULE}`, "--device", "hdd,nvme", "--cache", "1MiB"];
  const runs = [await run("append", flags), await run("append", flags)];
  const [first, second] = runs.map(({ json }) =>
    readFileSync(join(json.folder, "measurements.csv"), "utf8"),
  );
  expect(first).toBe(second);
  expect(first).toMatch(
    /^append,module,nvme,append,append,1,throughput,[\d.]+,records\/s,simulated$/m,
  );
  const report = readFileSync(runs[0].json.report, "utf8");
  expect(report).toMatch(/Simulated on hdd: .* CPU time/);
  expect(report).toContain("disk position against time");
});

test("two workers do all the work of one, in every phase", async () => {
  const flags = ["--engine", "segmented-log:mmap=true", "--set"];
  const [one, two] = [
    await run("every-operation", [...flags, "workers=1"]),
    await run("every-operation", [...flags, "workers=2"]),
  ];
  expect(two).toMatchObject({ code: 0 });
  const work = ({ find }) =>
    ["append", "offset-lookup", "time-lookup", "scan"].map(
      (phase) =>
        find("segmented-log:mmap=true", phase === "scan" ? "live_bytes" : "operations", phase)
          .value,
    );
  expect(work(two)).toEqual(work(one));
});

test.each([
  ['throw new Error("not the second")', /not the second/],
  ["return new Promise(() => {})", /worker 2 .* a promise that can never settle/],
])("a worker whose engine does `%s` ends the trial", async (failure, reason) => {
  const cwd = scratchFolder();
  writeFileSync(
    join(cwd, "picky.mjs"),
    `import { openEngine } from "loglab";
     export default ({ dir, disk }) => {
       if (dir.includes("worker-1")) ${failure};
       return openEngine("btree", { dir, disk });
     };`,
  );
  const { code, json } = await run(
    "every-operation",
    ["--engine", "./picky.mjs", "--set", "workers=2"],
    cwd,
  );
  expect([code, json.unfinished[0].reason]).toEqual([3, expect.stringMatching(reason)]);
});

test.runIf(has("lmdb"))(
  "a peer's bytes come from the kernel, and it cannot be simulated",
  async () => {
    const { code, stderr, find } = await run("append", ["--engine", "lmdb"]);
    expect({ code, stderr }).toMatchObject({ code: 0 });
    expect(find("lmdb", "write_amplification")).toMatchObject({ source: "measured" });
    expect(find("lmdb", "write_amplification").value).toBeGreaterThan(1);
    const simulated = await run("append", ["--engine", "lmdb", "--device", "nvme"]);
    expect([simulated.code, simulated.stderr]).toEqual([
      2,
      expect.stringMatching(/own system calls/),
    ]);
  },
);

test.runIf(has("lmdb"))("a peer meets a workload's terms or is marked unsupported", async () => {
  const durable = await run("durable", ["--engine", "lmdb,lmdb:noSync=true"]);
  expect(durable.json.unfinished).toMatchObject([{ status: "unsupported" }]);
  expect(loadRun(durable.json.folder).workloads[0].engineOptions.lmdb.syncCommits).toBe(true);
  const engines = "lmdb,lmdb:noSync=true";
  const { json, find } = await run("append", ["--engine", engines, "--set", "sync=100ms"]);
  expect(find("lmdb", "write_amplification").value).toBeGreaterThan(1);
  expect(loadRun(json.folder).engines.map(({ terms }) => terms.join())).toEqual([
    expect.stringMatching(/every append waits for a sync/),
    expect.stringMatching(/a power cut can corrupt/),
  ]);
  expect(json.unfinished).toMatchObject([
    { status: "unsupported", reason: expect.stringMatching(/power cut/) },
  ]);
});
