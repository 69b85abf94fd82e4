// What the disk in memory cannot show: real signals, real limits and real locks.

import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { rmSync, statfsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
// The killed process is a program, so these come from the build.
import { checkKill } from "../../../dist/harness/verify/crashes/kill-check.js";
import { PARTITIONS } from "../../../dist/harness/verify/records.js";
import { RealDisk } from "../../../engines/disk/real-disk.ts";
import { openEngine } from "../../../engines/open-engine.ts";
import { ENGINES } from "../../../engines/registry.ts";
import { scratchFolder } from "../../../tests/scratch.fixture.ts";
import { memoryStore, TestStore, withPartition } from "../test-store.ts";
import { changesDisk } from "./crash-check.ts";
import { CrashRun } from "./crash-run.ts";
import { assertHolds, assertRecords, series } from "../records.ts";

const built = (path) => JSON.stringify(new URL(`../../../dist/${path}`, import.meta.url).href);

/** What each design does in place of a compaction. */
const REORGANISES = {
  "segmented-log": ["roll"],
  "hash-index": ["roll"],
  btree: ["checkpoint"],
  lsm: ["compaction"],
};

const STEPS = [
  { kind: "open" },
  ...Array.from({ length: 60 }, (_, round) => [
    { kind: "append", spec: PARTITIONS[round % 2], records: series(3 * round, 3, 150) },
    ...(round % 12 === 10 ? [{ kind: "deleteBefore", spec: PARTITIONS[0], share: 0.8 }] : []),
  ]).flat(),
];

function realStore(name, options = {}, parent = scratchFolder()) {
  return new TestStore(
    (dir, disk) => openEngine(name, { ...options, dir, disk }),
    new RealDisk(),
    join(parent, "store"),
  );
}

/** One seed gives one trace, so a rehearsal in memory tells what each step will do on the real disk. */
async function rehearse(name, options) {
  const traces = STEPS.map((step, afterSteps) => ({ step, afterSteps, calls: [], events: [] }));
  const now = () => traces[run.stepCount - 1];
  const onEvent = (event) => now().events.push(event);
  const run = new CrashRun(
    memoryStore((dir, disk) => openEngine(name, { ...options, dir, disk, onEvent })),
  );
  run.plan = (call) => (changesDisk(call) ? void now().calls.push(call) : undefined);
  await run.takeAll(STEPS);
  return traces;
}

/** Runs a script that has `engine` open on the store, after a shell command such as `ulimit`. */
function startScript(name, store, shellFirst, body) {
  const script = `
    import { openEngine } from ${built("engines/open-engine.js")};
    import { assertHolds, series } from ${built("harness/verify/records.js")};
    const open = () => openEngine(${JSON.stringify(name)}, { dir: ${JSON.stringify(store.dir)} });
    let engine = await open();
    ${body}`;
  const command = [
    `${shellFirst}; exec "$@"`,
    "bash",
    process.execPath,
    "--input-type=module",
    "-e",
    script,
  ];
  const child = spawn("bash", ["-c", ...command], { stdio: ["pipe", "pipe", "inherit"] });
  onTestFinished(() => void child.kill("SIGKILL"));
  const exit = once(child, "close");
  const report = Promise.race([once(child.stdout, "data"), exit]).then(([data]) =>
    JSON.parse(String(data)),
  );
  return { child, exit, report };
}

const APPEND_UNTIL_IT_FAILS = `
  const partition = await engine.partition("events", 0);
  let acknowledged = 0;
  try {
    for (; acknowledged < 50_000; acknowledged += 10) {
      await partition.append(series(acknowledged, 10, 300));
      if (acknowledged % 70 === 0) await engine.sync();
    }
  } catch (error) {
    try { await engine.close(); } catch {}
    console.log(JSON.stringify({ acknowledged, code: error.code, cause: error.cause?.code }));
  }`;

async function expectWhole(store, acknowledged) {
  expect(acknowledged).toBeGreaterThan(100);
  await withPartition(store, async (partition, engine) => {
    const { endOffset } = partition;
    expect([acknowledged, acknowledged + 10]).toContain(endOffset);
    await partition.append(series(endOffset, 10, 300));
    await assertHolds(partition, 0, series(0, endOffset + 10, 300));
    await engine.checkInvariants();
  });
}

describe.for(ENGINES)("$name on the real disk", ({ name, tinyOptions }) => {
  test.for([
    { work: "an append", isAtWork: ({ step }) => step.kind === "append" },
    { work: "retention", isAtWork: ({ step }) => step.kind === "deleteBefore" },
    ...(REORGANISES[name] ?? []).map((event) => ({
      work: `a ${event}`,
      isAtWork: ({ events }) => events.includes(event),
    })),
  ])("SIGKILL in the middle of $work loses nothing", async ({ isAtWork }) => {
    const traces = (await rehearse(name, tinyOptions)).filter(isAtWork);
    const { afterSteps, calls } = traces.reduce((a, b) =>
      b.calls.length >= a.calls.length ? b : a,
    );
    expect(calls.length).toBeGreaterThan(0);
    for (const afterCalls of new Set([calls.length >> 1, calls.length - 1])) {
      const store = realStore(name, tinyOptions);
      const kill = { at: "call", afterSteps, afterCalls };
      const { kind, path } = calls[afterCalls];
      // It died inside that very step, at the call that the rehearsal foretold.
      expect(
        await checkKill(store, { design: name, options: tinyOptions, steps: STEPS, kill }),
      ).toMatchObject({
        acknowledged: afterSteps,
        diesBefore: { kind, path: path.replace("/store", store.dir) },
      });
    }
  });

  test("a file-size limit is IO, and the store reopens whole", async () => {
    const store = realStore(name);
    const { report, exit } = startScript(name, store, "ulimit -f 200", APPEND_UNTIL_IT_FAILS);
    const { acknowledged, ...error } = await report;
    expect(error).toEqual({ code: "IO", cause: "EFBIG" });
    await exit;
    await expectWhole(store, acknowledged);
  });

  test("a full disk is IO, and the store reopens whole once there is room", async ({ skip }) => {
    const volume = scratchFolder();
    const mount = spawnSync("mount", ["-t", "tmpfs", "-o", "size=2m", "tmpfs", volume]);
    skip(mount.status !== 0, "mounting a small tmpfs needs Linux and root");
    onTestFinished(() => void spawnSync("umount", ["--lazy", volume]));
    writeFileSync(join(volume, "ballast"), Buffer.alloc(1_800_000, 1));
    const store = realStore(name, {}, volume);
    const { report, exit } = startScript(name, store, ":", APPEND_UNTIL_IT_FAILS);
    const { acknowledged, ...error } = await report;
    expect(error).toEqual({ code: "IO", cause: "ENOSPC" });
    await exit;
    rmSync(join(volume, "ballast"));
    await expectWhole(store, acknowledged);
  });

  test("with 2 MiB free, a store that ran out of space opens and gives space back", async ({
    skip,
  }) => {
    const volume = scratchFolder();
    const mount = spawnSync("mount", ["-t", "tmpfs", "-o", "size=100m", "tmpfs", volume]);
    skip(mount.status !== 0, "mounting a small tmpfs needs Linux and root");
    onTestFinished(() => void spawnSync("umount", ["--lazy", volume]));
    const freeMebibytes = () => (statfsSync(volume).bavail * statfsSync(volume).bsize) / 2 ** 20;
    writeFileSync(join(volume, "ballast"), Buffer.alloc(2 * 2 ** 20, 1));
    const store = realStore(name, {}, volume);
    const { report, exit } = startScript(
      name,
      store,
      ":",
      `
      const partition = await engine.partition("events", 0);
      try {
        for (;;) {
          await partition.append(series(partition.endOffset, 1024, 1024));
          await engine.sync();
        }
      } catch (error) {
        console.log(JSON.stringify({ synced: partition.endOffset, cause: error.cause?.code }));
      }`,
    );
    const { synced, cause } = await report;
    expect(cause).toBe("ENOSPC");
    await exit;
    rmSync(join(volume, "ballast"));
    await withPartition(store, async (partition, engine) => {
      assertRecords(
        await partition.read(synced - 2, { maxRecords: 2 }),
        synced - 2,
        series(synced - 2, 2, 1024),
      );
      await partition.deleteBefore(partition.endOffset);
      while (await engine.maintain(2 ** 20));
      expect(freeMebibytes()).toBeGreaterThan(95);
      await partition.append(series(0, 1024, 1024));
    });
  });

  test("1,000 partitions work under ulimit -n 256", async () => {
    const { report } = startScript(
      name,
      realStore(name),
      "ulimit -n 256",
      `
      for (const first of [0, 2]) {
        for (let index = 0; index < 1000; index++) {
          await (await engine.partition("events", index)).append(series(index + first, 2));
        }
      }
      await engine.close();
      engine = await open();
      for (let index = 0; index < 1000; index++) {
        await assertHolds(await engine.partition("events", index), 0, series(index, 4));
      }
      console.log(JSON.stringify({ partitions: (await engine.partitions()).length }));`,
    );
    expect(await report).toEqual({ partitions: 1000 });
  });

  test("a second process gets LOCKED, and the lock dies with the first", async () => {
    const store = realStore(name);
    const { child, report, exit } = startScript(
      name,
      store,
      ":",
      `
      await (await engine.partition("events", 0)).append(series(0, 3));
      console.log(JSON.stringify("open"));
      process.stdin.resume();`,
    );
    expect(await report).toBe("open");
    await expect(store.open()).rejects.toMatchObject({ code: "LOCKED" });
    child.kill("SIGKILL");
    await exit;
    await withPartition(store, (partition) => assertHolds(partition, 0, series(0, 3)));
  });
});
