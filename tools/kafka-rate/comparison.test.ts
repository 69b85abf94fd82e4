import { expect, test } from "vitest";
import { meetsTarget, parseSteadyState, TRIALS } from "./comparison.ts";

test("the tool's figures are those after its warm-up", () => {
  const line = (kind, rate, median) =>
    `100${kind} records sent, ${rate} records/sec (0.19 MB/sec), 9.10 ms avg latency, 80.00 ms max latency, ${median} ms 50th, 30 ms 95th.\n`;
  const whole = line("", "1500.5", 7);
  expect(parseSteadyState(whole + line(" steady state", "2000,5", 1))).toEqual({
    rate: 2000.5,
    medianMs: 1,
  });
  expect(() => parseSteadyState(whole)).toThrow(/no steady state/);
});

test.for([
  [0, "rate", 100, 91, true],
  [0, "rate", 100, 89, false],
  [2, "medianMs", 0, 0.9, true],
  [2, "medianMs", 2, 0.5, false],
  [2, "medianMs", 20, 24, true],
  [2, "medianMs", 20, 26, false],
])(
  "trial %i with a %s of %d and %d meets its target: %s",
  ([trial, figure, tool, loglab, isMet]) => {
    const sides = { tool: [{ [figure]: tool }], loglab: [{ [figure]: loglab }] };
    expect(meetsTarget({ trial: TRIALS[trial], ...sides })).toBe(isMet);
  },
);
