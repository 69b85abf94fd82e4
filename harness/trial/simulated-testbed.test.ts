import { expect, test } from "vitest";
import { RealDisk } from "../../engines/disk/real-disk.ts";
import { valueIn } from "../../results/phase-summary.ts";
import { loadProfile } from "../devices/load-profile.ts";
import { costsOf, NO_COSTS } from "../devices/processor.ts";
import { planDevice } from "../experiments/devices.ts";
import { simulatedTestbed } from "./simulated-testbed.ts";
import { phaseResult } from "./tally.ts";
import { realEngine, talliesOf, workloadOf } from "./trial.fixture.ts";

const MIB = 2 ** 20;
const FILL = { name: "fill", produce: { records: 20_000 } };
const LOOK = { name: "look", cache: "warm", lookup: [{ by: "offset", count: 300 }] };

async function simulate(
  phases,
  { engine = "segmented-log", pageCacheBytes = 16 * MIB, seed = 1, costs = NO_COSTS } = {},
) {
  const simulation = { profile: loadProfile("hdd"), pageCacheBytes, seed, costs };
  const testbed = simulatedTestbed(realEngine(engine), new RealDisk(), simulation, () => {});
  return (await talliesOf({ phases }, testbed.factory, { ...testbed, seed })).map(phaseResult);
}

test.each(["segmented-log", "lsm"])(
  "one seed gives %s the same numbers, none measured",
  async (engine) => {
    const phases = [FILL, { ...LOOK, cache: "cold" }];
    const first = await simulate(phases, { engine });
    expect(await simulate(phases, { engine })).toEqual(first);
    expect(await simulate(phases, { engine, seed: 2 })).not.toEqual(first);
    const sources = first.flatMap(({ measurements }) => measurements.map(({ source }) => source));
    expect(new Set(sources)).toEqual(new Set(["simulated", "counted"]));
  },
);

test("lookups reach the device only when the data outgrows the page cache", async () => {
  const [, fits] = await simulate([FILL, LOOK]);
  const [, outgrows] = await simulate([FILL, LOOK], { pageCacheBytes: MIB / 4 });
  expect([valueIn(fits, null, "device_reads"), fits.io.requests]).toEqual([0, 0]);
  expect(valueIn(outgrows, null, "device_reads")).toBeGreaterThan(200);
  expect(outgrows.io.isWrite).not.toContain(true);
});

test("an answer from the engine's own cache takes the price of its call and its record", async () => {
  const costs = { ...NO_COSTS, read: 0.003, readRecord: 0.001 };
  const [, look] = await simulate([FILL, LOOK], { engine: "btree", costs });
  expect(valueIn(look, "offset-lookup", "throughput")).toBeCloseTo(250_000, -1);
});

test.each([
  ["append", 0.01, () => 200],
  ["appendedRecord", 0.001, () => 20_000],
  ["writtenKiB", 0.001, (fill) => valueIn(fill, null, "bytes_written") / 1024],
])("appends pay for each %s", async (work, price, amountIn) => {
  const base = { ...NO_COSTS, append: 0.001 };
  const [plain] = await simulate([FILL], { costs: base, pageCacheBytes: 256 * MIB });
  const costs = { ...base, [work]: base[work] + price };
  const [priced] = await simulate([FILL], { costs, pageCacheBytes: 256 * MIB });
  expect((priced.elapsedMs - plain.elapsedMs) / (price * amountIn(priced))).toBeCloseTo(1, 1);
});

test("a key for each batch pays the log's price for records, and a plug-in all of the log's", () => {
  const { processor } = loadProfile("hdd");
  const { appendedRecord } = processor["segmented-log"];
  expect(costsOf(processor, "lsm", {})).toBe(processor.lsm);
  expect(costsOf(processor, "lsm", { granularity: "batch" })).toMatchObject({
    appendedRecord,
    append: processor.lsm.append,
  });
  expect(costsOf(processor, "./mine.ts", {})).toBe(processor["segmented-log"]);
});

test("a phase with a minDuration is repeated on other records, and a cold one stays cold", async () => {
  const look = {
    name: "look",
    cache: "cold",
    minDuration: "3s",
    lookup: { by: "offset", count: 5 },
  };
  const scan = { name: "scan", minDuration: "10ms", consume: { from: "start" } };
  const [, looked, scanned] = await simulate([FILL, look, scan]);
  const lookups = valueIn(looked, "offset-lookup", "operations");
  expect([looked.elapsedMs > 3000, lookups % 5, looked.marks]).toEqual([true, 0, []]);
  expect(valueIn(looked, null, "device_reads")).toBeGreaterThan(0.8 * lookups);
  expect(valueIn(scanned, null, "bytes_read")).toBeGreaterThan(
    2 * valueIn(scanned, null, "live_bytes"),
  );
});

test("each round of retention gives its space back before the next", async () => {
  const expire = (steps) => ({ name: "expire", retention: { keep: "10%", steps } });
  const fill = { name: "fill", produce: 100_000 };
  const syncsIn = async (steps) => {
    const [before, after] = await simulate([fill, expire(steps)], { engine: "btree" });
    const sizes = [before, after].map((phase) => valueIn(phase, null, "disk_bytes"));
    expect(valueIn(after, null, "bytes_freed")).toBe(sizes[0] - sizes[1]);
    expect(valueIn(after, "retention", "stall")).toBeGreaterThan(
      valueIn(after, "retention", "latency_max"),
    );
    return valueIn(after, null, "sync_calls");
  };
  expect(await syncsIn(15)).toBeGreaterThan(await syncsIn(1));
});

test("an hour at a fixed rate passes on the virtual clock", async () => {
  const [hour] = await simulate([
    { name: "hour", duration: "1h", produce: { rate: 10, batch: 10 } },
  ]);
  expect(hour.elapsedMs / 3_600_000).toBeCloseTo(1, 2);
  expect([valueIn(hour, "append", "operations"), hour.marks]).toEqual([3600, []]);
});

test("every engine gets the same total of page cache and cacheBytes", () => {
  const hdd = { name: "hdd", profile: loadProfile("hdd") };
  const workload = workloadOf({ cacheBytes: "8MiB", phases: [FILL] });
  const options = { plain: { cacheBytes: 8 * MIB }, greedy: { cacheBytes: 20 * MIB }, raw: {} };
  expect(planDevice(hdd, 16 * MIB, workload, options).simulation.pageCacheBytes).toEqual({
    plain: 16 * MIB,
    greedy: 4 * MIB,
    raw: 24 * MIB,
  });
  expect(() => planDevice(hdd, 8 * MIB, workload, options)).toThrow(/greedy.*raise --cache/);
});
