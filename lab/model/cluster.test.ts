import { expect, test } from "vitest";
import { simulate } from "../../harness/experiments/cluster/model/simulate.ts";
import { scenarioOf } from "./cluster.ts";
import { frameOf, PROFILES } from "./lab.fixture.ts";
import { parseAddress } from "./scene.ts";

test("taking snapshots leaves the cluster's course as loglab cluster has it", async () => {
  const frame = await frameOf("view=cluster");
  const hardware = {
    design: "segmented-log",
    options: {},
    profile: PROFILES.nvme,
    pageCacheBytes: 2 ** 28,
  };
  const { history, audits } = await simulate(scenarioOf(parseAddress("view=cluster")), hardware, 1);
  expect(frame.history).toEqual(history);
  expect(frame.lost).toBe(audits.reduce((sum, { lost }) => sum + lost, 0));
  const upAt = (ms) => frame.snapshots.find(({ atMs }) => atMs === ms).isUp;
  expect([upAt(1450), upAt(1500), upAt(4000)].map(([first]) => first)).toEqual([true, false, true]);
});

test("replicas that are placed by hand decide what a death loses", async () => {
  const lost = async (place) =>
    (await frameOf(`view=cluster&topicPartitions=1&place=${place}&do=cut-0-2000.restart-0-4000`))
      .lost;
  expect(await lost("12")).toBe(0);
  expect(await lost("0")).toBeGreaterThan(3000);
});

test("a log lets a group rewind, and a queue keeps only what someone is owed", async () => {
  const { brokers } = await frameOf("view=delivery&do=send*8.take-0.take-0.take-1.rewind-0");
  expect(
    brokers.map(({ startOffset, groups }) => [startOffset, groups[0].waiting, groups[0].received]),
  ).toEqual([
    [0, [{ from: 0, to: 8 }], 8],
    [4, [{ from: 4, to: 8 }], 8],
  ]);
});
