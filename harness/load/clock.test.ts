import { expect, test } from "vitest";
import { RealClock } from "./clock.ts";

test("the alarm rings for its latest setting alone, never early, and leaves the event loop running", async () => {
  const clock = new RealClock();
  const alarm = await clock.alarm();
  const events = [];
  for (const delayMs of [0.3, 2, 0.3]) {
    const dueAt = clock.now() + delayMs;
    alarm.set(dueAt + 60_000, () => events.push("replaced"));
    setImmediate(() => events.push("event loop"));
    await new Promise((ring) => alarm.set(dueAt, ring));
    expect(clock.now()).toBeGreaterThanOrEqual(dueAt);
  }
  await new Promise(setImmediate);
  expect(events).toEqual(["event loop", "event loop", "event loop"]);
  expect(clock.spunMs).toBe(0);
});
