import { expect, test } from "vitest";
import { readingsOf } from "./readings.ts";

test("a process gives one value, however many passes it made", () => {
  const pass = (value) => ({
    name: "append",
    measurements: [{ operation: null, metric: "duration", source: "measured", value }],
  });
  const [{ values }] = readingsOf([
    { number: 1, phases: [pass(2)], laterPasses: [pass(8)] },
    { number: 2, phases: [pass(5)] },
  ]).values();
  expect([...values.values()]).toEqual([expect.closeTo(4), 5]);
});
