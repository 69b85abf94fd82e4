import { existsSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { ENGINES } from "../../engines/registry.ts";
import { loadWorkload } from "../../workloads/load.ts";
import { listPresets } from "../../workloads/presets.ts";
import { RealClock } from "../load/clock.ts";
import { describeMachine } from "../experiments/machine.ts";
import { hooked, nullEngine, realEngine, trialOf } from "./trial.fixture.ts";
import { DISK_GAUGE } from "./testbed.ts";

const everything = {
  partitions: 3,
  spread: "zipf",
  valueBytes: { min: 10, max: 300, distribution: "zipf" },
  keys: 50,
  timestamps: { disorder: "20%", maxDelay: "5ms" },
  records: 3000,
  batch: 7,
  lookups: 200,
  phases: [
    { name: "fill", produce: true },
    {
      name: "mixed",
      produce: true,
      consume: [
        { name: "slow", fetchBytes: 50 },
        { name: "again", groups: 2, consumers: 2, rewind: 3 },
      ],
      lookup: ["offset", "time"],
      retention: { age: "20ms", bytes: "40KiB", everyRecords: 500 },
    },
    { name: "purge", retention: { keep: "5%", steps: 3 } },
  ],
};

const countsOf = (phases) =>
  Object.values(phases).map(({ measurements }) =>
    measurements.filter(({ source }) => source === "counted"),
  );

describe("a wrong answer fails the trial", () => {
  const changeRecord = (change) => ({
    read: (call) => call().map((record) => (record.offset === 5 ? change(record) : record)),
  });
  const flipByte = (bytes, at) => bytes.map((byte, index) => (index === at ? byte ^ 1 : byte));

  test.each([
    ["first offset", { append: (call) => call() + 1 }, /append gave 1, not 0/],
    ["short run", { read: (call) => call().slice(0, 1) }, /not the longest run/],
    ["empty run", { read: () => [] }, /gave 0 records/],
    ["offset", changeRecord((record) => ({ ...record, offset: 6 })), /offset 5 is not/],
    ["timestamp", changeRecord((record) => ({ ...record, timestamp: 1 })), /offset 5 is not/],
    ["lost key", changeRecord((record) => ({ ...record, key: null })), /offset 5 is not/],
    [
      "byte that only the untimed pass looks at",
      changeRecord((record) => ({ ...record, value: flipByte(record.value, 4) })),
      /offset 5 is not/,
    ],
    ["time lookup", { offsetForTime: (call) => call() + 1 }, /time \d+ gave/],
    ["deletion", { deleteBefore() {} }, /it holds offsets 0 to/],
  ])("%s", async (_, hooks, message) => {
    const trial = trialOf(everything, hooked(realEngine("segmented-log"), hooks));
    await expect(trial).rejects.toThrow(message);
  });
});

test.each(ENGINES.map(({ name }) => name))("%s counts the same for the same seed", async (name) => {
  const run = (seed) =>
    trialOf(everything, realEngine(name, { cacheBytes: 65_536 }), { seed, clock: new RealClock() });
  const [first, again, other] = [await run(1), await run(1), await run(2)];
  expect(first.mixed.figure(null, "bytes_written")).toBeGreaterThan(0);
  expect(first.mixed.figure(null, "records_skipped")).toBeGreaterThan(0);
  expect(countsOf(again)).toEqual(countsOf(first));
  expect(countsOf(other)).not.toEqual(countsOf(first));
});

test("every engine gets the same operations", async () => {
  const trace = async (factory) => {
    const calls = [];
    const note = (name) => (call, argument) => {
      calls.push([name, name === "append" ? argument.map((record) => record.timestamp) : argument]);
      return call();
    };
    const names = ["append", "offsetForTime", "deleteBefore"];
    await trialOf(
      everything,
      hooked(factory, Object.fromEntries(names.map((name) => [name, note(name)]))),
    );
    return calls;
  };
  const expected = await trace(nullEngine);
  expect(expected.length).toBeGreaterThan(1000);
  expect(await trace(realEngine("btree"))).toEqual(expected);
});

test("an engine may answer with promises", async () => {
  const later = async (call) => call();
  const hooks = {
    append: later,
    read: later,
    offsetForTime: later,
    deleteBefore: later,
    maintain: later,
  };
  const phases = await trialOf(everything, hooked(realEngine("lsm"), hooks));
  expect(countsOf(phases)).toEqual(countsOf(await trialOf(everything, realEngine("lsm"))));
});

test("counts that depended on the clock are labelled as measured", async () => {
  const workload = {
    phases: [
      { name: "sized", produce: 100 },
      { name: "timed", duration: "1s", produce: { rate: 1000 } },
    ],
  };
  const { sized, timed } = await trialOf(workload, realEngine("segmented-log"));
  const sourceIn = (phase) =>
    phase.measurements.find(({ metric }) => metric === "bytes_written").source;
  expect([sourceIn(sized), sourceIn(timed)]).toEqual(["counted", "measured"]);
});

test("amplification is bytes through the disk over key and value bytes", async () => {
  const workload = {
    valueBytes: 90,
    keys: { bytes: 10 },
    phases: [
      { name: "write", produce: 1000 },
      { name: "read", consume: true },
      { name: "empty", retention: { keep: 0 } },
    ],
  };
  const { write, read, empty } = await trialOf(workload, realEngine("segmented-log"));
  expect(write.figure(null, "write_amplification")).toBe(write.figure(null, "bytes_written") / 1e5);
  expect(write.figure(null, "space_amplification")).toBe(write.figure(null, "disk_bytes") / 1e5);
  expect(read.figure(null, "read_amplification")).toBe(read.figure(null, "bytes_read") / 1e5);
  expect(read.figure(null, "read_amplification")).toBeGreaterThan(1);
  expect(write.figure(null, "bytes_read")).toBe(0);
  // A ratio over nothing is no data.
  expect(read.figure(null, "write_amplification")).toBeNull();
  expect(empty.figure(null, "space_amplification")).toBeNull();
});

test("memory is what the engine held while it worked, not what is left after the final sync", async () => {
  const workload = { phases: [{ name: "write", produce: 5000 }] };
  const { write } = await trialOf(workload, realEngine("segmented-log", { segmentBytes: 100_000 }));
  expect(write.figure(null, "engine_memory")).toBeGreaterThan(0);
});

test("the rehearsal deletes too, however much the workload keeps", async () => {
  let deletions = 0;
  const counting = hooked(nullEngine, { deleteBefore: (call) => (deletions++, call()) });
  const rehearsalOnly = {
    ...counting,
    open: (context) => counting.open({ ...context, isRehearsal: !context.isRehearsal }),
  };
  await trialOf(
    { phases: [{ name: "write", produce: "20k", retention: { bytes: "1GiB" } }] },
    rehearsalOnly,
  );
  expect(deletions).toBeGreaterThan(0);
});

test("a group goes on from where it stopped in an earlier phase", async () => {
  const workload = {
    phases: [
      { name: "first", produce: 1000, consume: true },
      { name: "more", produce: 300 },
      { name: "rest", consume: true },
    ],
  };
  const { rest } = await trialOf(workload, nullEngine);
  expect(rest.figure(null, "consumer_lag")).toBe(300);
  expect(rest.timeline.operations[0].completed).toEqual([300]);
});

test("no worker goes on while another may still be reading the process's meters", async () => {
  const steps = [];
  const totals = (disk) => {
    steps.push("meters");
    return DISK_GAUGE.totals(disk);
  };
  const announce = (activity) => steps.push(activity);
  const changes = { gauge: { ...DISK_GAUGE, totals }, meet: () => steps.push("meet") };
  const workload = { phases: [{ name: "fill", produce: 100 }] };
  await trialOf(workload, realEngine("segmented-log"), { ...changes, announce });
  expect(steps.join()).toMatch(/meters,meet,reopen,.*meters,meet,checking every byte$/);
});

describe("a cold cache", () => {
  const workload = {
    phases: [
      { name: "fill", measured: false, produce: 20_000 },
      { name: "cold", cache: "cold", consume: true },
    ],
  };
  const isOnDisk = (dir) => ["ext4", "xfs"].includes(describeMachine(dir).fileSystem);

  test.runIf(isOnDisk("node_modules"))("is read from the device", async () => {
    const { cold } = await trialOf(workload, realEngine("segmented-log"), {
      parent: "node_modules",
    });
    expect(cold.marks).toEqual([]);
    expect(cold.figure(null, "device_bytes_read")).toBeGreaterThan(2e6);
  });

  test.runIf(isOnDisk("node_modules"))("takes in what an engine has mapped", async () => {
    const mapsOnOpening = realEngine("hash-index", { mmap: true });
    const { cold } = await trialOf(workload, mapsOnOpening, { parent: "node_modules" });
    expect(cold.marks).toEqual([]);
    expect(cold.figure(null, "device_bytes_read")).toBeGreaterThan(2e6);
  });

  test.runIf(existsSync("/dev/shm"))("is marked where it cannot be had", async () => {
    const { cold } = await trialOf(workload, realEngine("segmented-log"), { parent: "/dev/shm" });
    expect(cold.marks).toEqual(["cold-unconfirmed"]);
  });
});

test.each(listPresets().map(({ name }) => name))("the %s preset runs", async (name) => {
  const set = name === "tail" ? ["duration=200ms"] : ["records=5k"];
  if (["tour", "every-operation", "lookup", "steady-state"].includes(name)) set.push("lookups=200");
  const { workload } = loadWorkload(name, { set });
  const phases = await trialOf(workload, realEngine("segmented-log"));
  const measured = workload.phases.filter((phase) => phase.measured).map((phase) => phase.name);
  expect(Object.keys(phases)).toEqual([...measured, "reopen"]);
  for (const phase of Object.values(phases)) expect(phase.latencies).not.toEqual([]);
});
