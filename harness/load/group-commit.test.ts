import { expect, test } from "vitest";
import { RealDisk } from "../../engines/disk/real-disk.ts";
import { loadProfile } from "../devices/load-profile.ts";
import { simulatedTestbed } from "../trial/simulated-testbed.ts";
import { costing, realEngine, TestClock, trialOf } from "../trial/trial.fixture.ts";

/** An append takes 1 ms and a sync 10 ms. */
async function durable(fields, phase = {}) {
  const clock = new TestClock();
  const workload = { sync: "batch", batch: 10, partitions: 2, ...fields };
  const phases = [{ name: "append", produce: true, ...phase }];
  const engine = costing(clock, { append: () => 1, sync: () => 10 });
  const { append } = await trialOf({ ...workload, phases }, engine, { clock });
  const ms = (operation, metric) => Math.round(append.figure(operation, metric) / 1000);
  return { ...append, ms, syncs: append.figure("sync", "operations") };
}

test("eight producers share a sync, and each one's latency counts to its end", async () => {
  const [one, eight] = [
    await durable({ records: 800 }),
    await durable({ records: 800, producers: 8 }),
  ];
  expect([one.syncs, one.elapsedMs, one.ms("append", "latency_max")]).toEqual([80, 880, 11]);
  expect([eight.syncs, eight.elapsedMs, eight.ms("append", "latency_max")]).toEqual([10, 180, 18]);
});

test("every topic's producers share it, and a last group that is not full is synced too", async () => {
  const phase = await durable({ records: 90, topics: 2, producers: 2 });
  expect([phase.syncs, phase.figure("append", "operations")]).toEqual([3, 9]);
});

test("at a rate, a batch waits for no batch that is not due", async () => {
  const slow = await durable({ records: 200, rate: 500, producers: 8 });
  expect([slow.syncs, slow.ms("append", "latency_max")]).toEqual([20, 11]);
});

test("at a rate, the batches that came due during a sync share the next", async () => {
  const load = { duration: "2s", rate: 2500 };
  const [one, eight] = [await durable(load), await durable({ ...load, producers: 8 })];
  expect([one.marks, eight.marks]).toEqual([["saturated"], []]);
  // A group of n takes 10 + n ms, in which n batches come due at one every 4 ms.
  expect(500 / eight.syncs).toBeCloseTo(10 / 3, 0);
});

test("consumers see a record only once the shared sync has ended", async () => {
  const phase = await durable({ records: 80, producers: 8 }, { consume: true });
  expect([phase.ms("end-to-end", "latency_max"), phase.figure("scan", "operations")]).toEqual([
    18, 2,
  ]);
});

test("a group that has begun is synced even past the deadline", async () => {
  const phase = await durable({ duration: "21ms", producers: 8 });
  expect([phase.syncs, phase.figure("append", "operations")]).toEqual([2, 11]);
});

test.each(["segmented-log", "hash-index", "btree", "lsm"])(
  "%s makes an eighth of the syncs on a simulated device",
  async (name) => {
    const syncCalls = async (producers) => {
      const simulation = { profile: loadProfile("hdd"), pageCacheBytes: 2 ** 24, seed: 1 };
      const testbed = simulatedTestbed(realEngine(name), new RealDisk(), simulation, () => {});
      const phases = [{ name: "append", produce: { records: 8000, batch: 10, producers } }];
      const { append } = await trialOf({ sync: "batch", phases }, testbed.factory, testbed);
      return append.figure(null, "sync_calls");
    };
    expect((await syncCalls(8)) / (await syncCalls(1))).toBeCloseTo(1 / 8, 1);
  },
);
