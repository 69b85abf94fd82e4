import { expect, test } from "vitest";
import { InputError } from "../../../workloads/input-error.ts";
import { planCluster } from "./cluster.ts";
import { defineScenario, loadScenario, SCENARIO_FILES } from "./scenario.ts";

test.each(SCENARIO_FILES.builtIn.names)("the preset %s loads, and has a failure", (name) => {
  expect(loadScenario(name).events.length).toBeGreaterThan(0);
});

test("the two default scenarios differ only in their acks", () => {
  const { name, description } = loadScenario("acks-1");
  const changed = { ...loadScenario("acks-all", ["acks=1"]), name, description };
  expect(changed).toEqual(loadScenario("acks-1"));
});

test("--set takes units, bits and whole lists", () => {
  const events = "events=[{at: 2s, restart: 1}, {at: 1s, power-cut: [1, 2]}]";
  expect(loadScenario("acks-all", ["bandwidth=2.5Gbit/s", "rate=2k/s", events])).toMatchObject({
    bytesPerSecond: 312.5e6,
    rate: 2000,
    events: [
      { atMs: 1000, action: "powerCut", broker: 1 },
      { atMs: 1000, action: "powerCut", broker: 2 },
      { atMs: 2000, action: "restart", broker: 1 },
    ],
  });
});

test.each([
  [{ formatVersion: 2, novelty: 1 }, /version 1, not "2". Upgrade loglab/],
  [{ bandwidth: "1Gb/s" }, /may mean bits or bytes/],
  [{ replica: 2 }, /Did you mean "replicas"/],
  [{ brokers: 2, replicas: 3 }, /3 replicas do not fit on 2 brokers/],
  [{ replicas: 2, minInSync: 3 }, /can never be met/],
  [{ acks: 0 }, /not one of: 1, all/],
  [{ rate: 1, duration: "1s" }, /fills no batch/],
  [{ rate: "1M" }, /over the limit/],
  [{ topics: 100, partitions: 100 }, /over the limit of 500/],
  [{ valueBytes: "1MiB", rate: 1 }, /a batch would be/],
  [{ maxLag: "0.01ms" }, /checks for lag/],
  [{ events: { at: "1s" } }, /exactly one of/],
  [{ events: { at: "1s", kill: 0, restart: 0 } }, /exactly one of/],
  [{ events: { at: "1s", kill: 3 } }, /the brokers are 0 to 2/],
  [{ events: { at: "1h", kill: 0 } }, /not within the duration/],
  [{ events: { at: "1s", restart: 0 } }, /already running/],
  [{ events: { at: "1s", kill: [0, 0] } }, /already down/],
])("%j is refused", (written, message) => {
  expect(() => defineScenario("mine", written)).toThrow(InputError);
  expect(() => defineScenario("mine", written)).toThrow(message);
});

test("a flag is blamed before the file", () => {
  expect(() => loadScenario("acks-all", ["duration=2s"])).toThrow(/^--set duration=2s: an event/);
});

test.each([
  [{ engines: ["lmdb"] }, /runs one of segmented-log/],
  [{ engines: ["null"] }, /runs one of segmented-log/],
  [{ devices: ["real"] }, /simulated devices only/],
])("%j cannot run a broker", async (request, message) => {
  await expect(planCluster({ scenarios: [], ...request })).rejects.toThrow(message);
});
