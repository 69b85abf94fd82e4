import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratchFolder } from "../../../tests/scratch.fixture.ts";
import { planSweep } from "./plan-sweep.ts";

const REQUEST = {
  workloads: ["append"],
  replays: [],
  engines: ["segmented-log,btree"],
  devices: ["real"],
  hasDeviceFlag: false,
  pageCacheBytes: null,
  set: [],
  durationMs: null,
  repeat: null,
  timeoutMs: 60_000,
  shardCount: 1,
  dataDir: ".",
  freeBytes: 1e12,
};
const plan = (vary, changes = {}) => planSweep({ ...REQUEST, vary, ...changes });

test("a workload key changes the work, and an option the engines that have it", async () => {
  const { workloads } = await plan(["batch=10,1", "indexIntervalBytes=512,64KiB"]);
  const seen = workloads.map(({ parameters, resolved, engineOptions }) => [
    parameters,
    resolved.phases[0].produce.batch,
    engineOptions["segmented-log"].indexIntervalBytes,
  ]);
  expect(seen).toEqual(
    [1, 10].flatMap((batch) =>
      [512, 65_536].map((bytes) => [{ batch, indexIntervalBytes: bytes }, batch, bytes]),
    ),
  );
  expect(
    new Set(workloads.map(({ engineOptions }) => JSON.stringify(engineOptions.btree))).size,
  ).toBe(1);
});

test("devices and caches are axes, and a simulation runs once", async () => {
  const { workloads, axes } = await plan(["device=real,hdd", "cache=1MiB,2MiB"]);
  expect(axes[0].values.map(({ label }) => label)).toEqual(["real", "hdd (simulated)"]);
  expect(
    workloads.map(({ device, repeat }) => [device.simulation?.pageCacheBytes.btree, repeat]),
  ).toEqual([
    [undefined, 5],
    [undefined, 5],
    [2 ** 20, 1],
    [2 ** 21, 1],
  ]);
});

test("several devices alone make a sweep", async () => {
  const { axes } = await plan([], { devices: ["hdd,nvme"], hasDeviceFlag: true });
  expect(axes.map(({ name }) => name)).toEqual(["device"]);
});

test("a cache's size is said to be nothing to the real disk", async () => {
  const { notices } = await plan(["device=real,hdd", "cache=1MiB,2MiB"]);
  expect(notices).toEqual([expect.stringContaining("real disk")]);
});

test("a naive form is labelled on its axis, and an engine that fixes the option keeps it", async () => {
  const { axes, engines, workloads } = await plan(["splits=adaptive,even"], {
    engines: ["btree,btree:splits=even"],
  });
  expect(axes[0].values.map(({ label }) => label)).toEqual(["adaptive", "even (naive)"]);
  expect(engines.map(({ naive }) => naive.length)).toEqual([0, 1]);
  expect(Object.values(workloads[0].engineOptions).map(({ splits }) => splits)).toEqual([
    "adaptive",
    "even",
  ]);
});

test("shards are equal in size, and none has just one value of an axis", async () => {
  const { shardOfPoint } = await plan(["batch=1,2,3,4,5,6", "partitions=1,2"], { shardCount: 2 });
  const points = shardOfPoint.flatMap((shard, point) => (shard === 1 ? point : []));
  expect(points).toHaveLength(6);
  expect(new Set(points.map((point) => point % 2)).size).toBe(2);
});

test.each([
  ["Page_Bytes=8 kib,4KiB", "pageBytes", [4096, 8192]],
  ["BTree:PAGEBYTES=4KiB", "btree:pageBytes", [4096]],
  ["RECORDS=1e3,2k,3_000", "records", [1000, 2000, 3000]],
  ["sync=1m,30s", "sync", [30_000, 60_000]],
  ["rate=2k/s,1k/s", "rate", [1000, 2000]],
  ["payload.randomRatio=1,0.5,25%", "payload.randomRatio", [0.25, 0.5, 1]],
  ["Device=HDD,Sata_SSD", "device", ["hdd", "sata-ssd"]],
])("--vary %s is read as it was meant", async (flag, name, values) => {
  const [axis] = (await plan([flag])).axes;
  expect([axis.name, axis.values.map(({ value }) => value)]).toEqual([name, values]);
});

test("an OpenMessaging file's own keys can vary", async () => {
  const path = join(scratchFolder(), "theirs.json");
  const keys = { topics: 1, partitionsPerTopic: 1, messageSize: 10, testDurationMinutes: 1 };
  writeFileSync(path, JSON.stringify({ ...keys, producerRate: 5 }));
  const { workloads } = await plan(["producerRate=10,20"], { workloads: [path] });
  expect(workloads.map(({ resolved }) => resolved.phases[1].produce.rate)).toEqual([10, 20]);
});

const upTo = (length) => Array.from({ length }, (_, index) => index + 1).join();
const many = upTo(40);

test("a sweep's size is judged before its values, or its workload, are read", async () => {
  const absent = { workloads: ["./absent.yaml"] };
  const sweepOf = (points, repeat) => plan([`batch=${upTo(points)}`], { ...absent, repeat });
  await expect(sweepOf(1000, 10)).rejects.toThrow("absent.yaml does not exist");
  await expect(sweepOf(1001, 1)).rejects.toThrow("1,001 points, and the limit is 1,000");
  await expect(sweepOf(73, 137)).rejects.toThrow("20,002 trials, and the limit is 20,000");
  await expect(plan([`device=${upTo(1001)}`])).rejects.toThrow("1,001 points");
});

test("a sweep whose results would not fit in one run.json is refused before it starts", async () => {
  const tours = (repeat) => plan([`batch=${upTo(10)}`], { workloads: ["tour"], repeat });
  await expect(tours(500)).rejects.toThrow(/results would take about .* the limit is 400 MB/);
  await expect(tours(250)).resolves.toBeDefined();
});

test("engines and their options are known in any letter case, wherever they are set", async () => {
  const { workloads } = await plan(["batch=1"], {
    engines: ["BTree:Page_Bytes=8 KiB:label=tree"],
    set: ["engineOptions.BTREE.CacheBytes=1e6"],
  });
  expect(workloads[0].engineOptions.tree).toMatchObject({ pageBytes: 8192, cacheBytes: 1e6 });
});

test.each([
  [[], {}, /needs something to vary/],
  [["batch"], {}, /name=a,b,c/],
  [["batch=1,,2"], {}, /name=a,b,c/],
  [["batch=1,ten"], {}, /--vary batch=ten.*not a count/],
  [["valueBytes=1,024"], {}, /"1,024" is ambiguous/],
  [["bacth=1,2"], {}, /Did you mean "batch"/],
  [["indexIntervalByte=1,2"], {}, /Did you mean "indexIntervalBytes"/],
  [["pageBytes=4096,4KiB"], {}, /4KiB is there twice/],
  [["pageBytes=4096,5000"], {}, /power of two/],
  [["lsm:cacheBytes=1MiB"], {}, /no engine "lsm"/],
  [["batch=1", "Batch=2"], {}, /another --vary/],
  [["batch=1"], { set: ["batch=5"] }, /--set gives batch/],
  [["btree:pageBytes=4KiB,8KiB", "pageBytes=16KiB"], {}, /both set pageBytes of btree/],
  [["duration=1s,10s"], { workloads: ["tail"], durationMs: 2000 }, /--duration gives duration/],
  [["batch=1,2", "name=a,b"], {}, /a and b give the same workload/],
  [["cache=1MiB,2MiB"], {}, /simulated device/],
  [[`batch=${many}`, `partitions=${many}`], {}, /1,600 points.*limit/],
])("%j is refused", async (vary, changes, message) => {
  await expect(plan(vary, changes)).rejects.toThrow(message);
});

test("where only some points are encoded, the term about decoding names them", async () => {
  const { engines } = await plan(["encoded=true,false"]);
  expect(engines.map(({ terms }) => terms)).toEqual([
    [],
    [expect.stringMatching(/^in append encoded=true, without granularity=batch, .* decoded/)],
  ]);
});
