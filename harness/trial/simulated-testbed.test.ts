import { expect, test } from "vitest";
import { RealDisk } from "../../engines/disk/real-disk.ts";
import { valueIn } from "../../results/phase-summary.ts";
import { loadProfile } from "../devices/load-profile.ts";
import { planDevice } from "../experiments/devices.ts";
import { simulatedTestbed } from "./simulated-testbed.ts";
import { phaseResult } from "./tally.ts";
import { realEngine, talliesOf, workloadOf } from "./trial.fixture.ts";

const MIB = 2 ** 20;
const FILL = { name: "fill", produce: { records: 20_000 } };
const LOOK = { name: "look", cache: "warm", lookup: [{ by: "offset", count: 300 }] };

async function simulate(
  phases,
  { engine = "segmented-log", pageCacheBytes = 16 * MIB, seed = 1 } = {},
) {
  const simulation = { profile: loadProfile("hdd"), pageCacheBytes, seed };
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

test("an engine that answers from its own cache is marked, and has a finite rate", async () => {
  const [, look] = await simulate([FILL, LOOK], { engine: "btree" });
  expect(look.marks).toEqual(["little-io"]);
  expect(valueIn(look, "offset-lookup", "throughput")).toBeCloseTo(1e6, -1);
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
