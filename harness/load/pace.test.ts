// The test's clock moves only when the harness waits, like a simulated one over a warm cache.

import { expect, test } from "vitest";
import { hooked, nullEngine, TestClock, trialOf } from "../trial/trial.fixture.ts";

const runOn = (engine, phase, options) =>
  trialOf({ phases: [{ name: "test", ...phase }] }, engine, options);

test("work that only time can end stops, and is marked", async () => {
  const phase = { duration: "1s", produce: { batch: 1 }, lookup: "offset" };
  const { test: result } = await runOn(nullEngine, phase);
  expect(result.marks).toEqual(["cut-short"]);
  expect(result.figure("append", "throughput")).toBeNull();
});

test("a search for a rate says why there is none", async () => {
  const phase = { duration: "1s", produce: { batch: 1, rate: "search" } };
  await expect(runOn(nullEngine, phase)).rejects.toThrow("no highest rate");
});

test("deferred work that never ends fails the trial", async () => {
  const engine = hooked(nullEngine, { maintain: () => true });
  const phase = { produce: { records: 2, batch: 1, rate: 100 } };
  await expect(runOn(engine, phase)).rejects.toThrow("deferred work");
});

test("waiting reaches its time on a clock that has run for years", async () => {
  const clock = new TestClock();
  clock.timeMs = 1e12 / 3;
  const phase = { produce: { records: 50, batch: 1, rate: 7 } };
  expect((await runOn(nullEngine, phase, { clock })).test.figure("append", "operations")).toBe(50);
});
