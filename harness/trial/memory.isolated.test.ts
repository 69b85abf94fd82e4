// Nothing that the harness keeps may grow with time or with records. The hours here are virtual.

import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { expect, test } from "vitest";
import { LatencyHistogram } from "../../results/histogram.ts";
import { costing, TestClock, trialOf } from "./trial.fixture.ts";

setFlagsFromString("--expose-gc");
const collectGarbage = runInNewContext("gc");

const MINUTE_MS = 60_000;

function liveBytes() {
  collectGarbage();
  const { heapUsed, arrayBuffers } = process.memoryUsage();
  return heapUsed + arrayBuffers;
}

/** `growthBytes` is from the 20th minute to the 59th. */
async function anHourOf(phase, costs) {
  const clock = new TestClock();
  const minutes = [20, 59];
  const samples = [];
  const heartbeat = () => {
    if (clock.now() >= minutes[samples.length] * MINUTE_MS) samples.push(liveBytes());
  };
  const workload = { valueBytes: 8, phases: [{ name: "hour", duration: "1h", ...phase }] };
  const { hour } = await trialOf(workload, costing(clock, costs), {
    clock,
    heartbeat,
  });
  return { ...hour, growthBytes: samples[1] - samples[0] };
}

test("an hour of every kind of client leaves no more in memory, and a small result", async () => {
  const clients = {
    produce: { rate: 40, batch: 1 },
    consume: true,
    lookup: [
      { by: "offset", rate: 10 },
      { by: "time", rate: 10 },
    ],
    retention: { age: "1min", everyRecords: 10 },
  };
  const hour = await anHourOf(clients, { append: (call) => (call % 997) / 100 });
  expect(hour.figure("append", "operations")).toBe(40 * 3600);
  expect(hour.growthBytes).toBeLessThan(2 ** 19);
  expect(hour.timeline.operations[0].completed.length).toBeLessThanOrEqual(400);
  expect(JSON.stringify(hour).length).toBeLessThan(50_000);
});

test("a group that falls ever further behind takes little memory, and its latencies stay right", async () => {
  // It gets a record every 100 ms while ten arrive, until a quarter of an hour after the last.
  const clients = { produce: { rate: 100, batch: 1 }, consume: { fetchBytes: 8 } };
  const hour = await anHourOf(clients, { read: () => 100 });
  expect(hour.growthBytes).toBeLessThan(2 ** 21);

  const count = 100 * 3600;
  const read = 10 * 4500;
  expect(hour.figure("end-to-end", "operations") / read).toBeCloseTo(1, 2);
  const waitedMs = Float64Array.from({ length: count }, (_, batch) =>
    batch < read ? 90 * batch : 4_500_000 - 10 * batch,
  ).sort();
  const { latency } = hour.latencies.find(({ operation }) => operation === "end-to-end");
  expect(latency.count).toBe(count);
  for (const percent of [10, 50, 99]) {
    const foundMs = LatencyHistogram.merge([latency]).percentileMicroseconds(percent) / 1000;
    expect(foundMs / waitedMs[(count * percent) / 100]).toBeCloseTo(1, 2);
  }
});
