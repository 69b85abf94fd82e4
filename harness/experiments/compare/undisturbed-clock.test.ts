import { expect, test } from "vitest";
import { UndisturbedClock } from "./undisturbed-clock.ts";

/** What the clock makes of 10 ms, of which the thread waited `queuedMs` for a core. */
function timed(queuedMs, isOn = true) {
  const machine = { nowMs: 0, queuedMs: 0 };
  const now = () => machine.nowMs;
  const clock = new UndisturbedClock({ now, spunMs: 0 }, () => machine.queuedMs, now);
  clock.isOn = isOn;
  const startedAt = clock.now();
  Object.assign(machine, { nowMs: 10, queuedMs });
  return clock.now() - startedAt;
}

test.each([
  ["a sleep of the engine's own stays in", 0, true, 10],
  ["another program's turn is left out", 8, true, 2],
  ["time never runs backwards", 50, true, 0],
  ["calls in flight go on meanwhile", 8, false, 10],
])("%s", (_, queuedMs, isOn, expectedMs) => {
  expect(timed(queuedMs, isOn)).toBe(expectedMs);
});
