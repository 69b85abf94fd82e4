import { expect, test } from "vitest";
import { WrongResult } from "./benchmark.ts";
import { timeCalls } from "./time-calls.ts";

/** Calls with 100 inputs on a clock that only its calls, and readings of the clock, move. */
function onInventedClock(costMs, { readingMs = 0, resultOf = (input, _calls) => input } = {}) {
  let nowMs = 0;
  let calls = 0;
  const atSize = {
    answers: Array.from({ length: 100 }, (_, input) => input),
    call(input) {
      nowMs += costMs(++calls);
      return resultOf(input, calls);
    },
  };
  const now = () => (nowMs += readingMs);
  const [timing] = timeCalls([atSize], { durationMs: 500, heartbeat() {}, now });
  return { ...timing, rate: (1000 * timing.calls) / timing.elapsedMs, allCalls: calls };
}

test("a stall counts in full: 5 µs calls with 50 ms lost every 1,000 make about 18,000 a second", () => {
  const { rate } = onInventedClock((calls) => (calls % 1000 === 0 ? 50 : 0.005));
  expect(rate / 18_000).toBeCloseTo(1, 1);
});

test("a clock that costs as much as a call adds a hundredth to it", () => {
  const { rate } = onInventedClock(() => 0.1, { readingMs: 0.1 });
  expect(rate).toBeCloseTo(10_000 / 1.01, 0);
});

test("slow first calls are neither timed nor endless", () => {
  const { rate, calls, allCalls } = onInventedClock((count) => (count <= 300 ? 10 : 0.1));
  expect(rate).toBeCloseTo(10_000, 0);
  expect(allCalls - calls).toBe(300);
});

test.each([
  ["at once", 7, /input 6 gave -1, not 6/],
  ["in the warm-up", 150, /while it was being timed/],
  ["while being timed", 3000, /while it was being timed/],
])("one wrong result %s gives no number", (_when, wrongCall, message) => {
  const resultOf = (input, calls) => (calls === wrongCall ? -1 : input);
  const attempt = () => onInventedClock(() => 0.1, { resultOf });
  expect(attempt).toThrow(WrongResult);
  expect(attempt).toThrow(message);
});
