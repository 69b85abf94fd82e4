import { expect, test } from "vitest";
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

const many = Array.from({ length: 40 }, (_, index) => index + 1).join();

test.each([
  [[], {}, /needs something to vary/],
  [["batch"], {}, /name=a,b,c/],
  [["batch=1,,2"], {}, /name=a,b,c/],
  [["batch=1,ten"], {}, /--vary batch=ten.*not a count/],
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
