import { expect, test } from "vitest";
import { NO_DATA } from "./evidence.ts";
import { settingOf } from "./benchmark.ts";
import { Quantity } from "./quantity.ts";
import { atLeast, atMost } from "./claim.ts";
import { judgeCause, judgePart, overallVerdict } from "./judge.ts";

function rate(values, more = {}) {
  const observed = {
    ...NO_DATA,
    values: new Map(values.map((value, at) => [at + 1, value])),
    ...more,
  };
  return new Quantity(observed, "records/s", []);
}

const judge = (value, threshold, more = {}) =>
  judgePart(
    { statement: "", measure: "Speed", value, threshold },
    { isSimulated: false, margin: 1.1, ...more },
  );

test.each([
  ["an interval above it", rate([130, 131, 132]), "holds"],
  ["an interval below it", rate([90, 91, 92]), "fails"],
  ["a mean above it, in an interval across it", rate([90, 150, 160]), "inconclusive"],
  ["one measured trial", rate([5000]), "inconclusive"],
  ["a count at it", rate([100], { source: "counted" }), "holds"],
  ["a count just below it", rate([99.9], { source: "counted" }), "fails"],
  ["a simulation just above it", rate([105], { source: "simulated" }), "inconclusive"],
  ["a simulation well above it", rate([115], { source: "simulated" }), "holds"],
  [
    "a cache that may not have been cold",
    rate([500, 501], { marks: ["cold-unconfirmed"] }),
    "inconclusive",
  ],
])("against a threshold, %s", (_, value, verdict) => {
  expect(judge(value, atLeast(100)).verdict).toBe(verdict);
});

test("an upper limit turns the verdicts round", () => {
  expect(
    [
      [90, 91],
      [130, 131],
    ].map((values) => judge(rate(values), atMost(100)).verdict),
  ).toEqual(["holds", "fails"]);
});

test("a ratio is taken trial by trial, so that drift cancels, and its sentence is computed", () => {
  const ratio = rate([2000, 8100, 500]).over(rate([1000, 4000, 252]));
  expect(judge(ratio, atLeast(1.2))).toMatchObject({
    verdict: "holds",
    sentence:
      "Speed: 2× (95%: 1.95× to 2.05×), from 2.01k records/s against 1k records/s. The claim needs at least 1.2×.",
  });
});

test("a count stands beside every measured trial, and a measured trial beside its own alone", () => {
  expect(rate([10, 20, 40]).over(rate([10], { source: "counted" })).amount).toMatchObject({
    trials: 3,
    source: "measured",
  });
  expect(rate([10, 20, 40]).over(rate([10])).amount.trials).toBe(1);
});

test("no data is said with its cause, and a division by zero is no data", () => {
  expect(judge(rate([], { absence: "no direct I/O" }), atLeast(1)).sentence).toMatch(
    "Speed: no data (no direct I/O).",
  );
  expect(judge(rate([5, 5]).over(rate([0, 0])), atLeast(1))).toMatchObject({
    verdict: "inconclusive",
    found: null,
  });
});

test.each([
  [["holds", "not-applicable"], "holds"],
  [["holds", "inconclusive"], "inconclusive"],
  [["inconclusive", "fails", "holds"], "fails"],
  [["not-applicable"], "not-applicable"],
])("the parts %j make a claim %s", (verdicts, verdict) => {
  expect(overallVerdict(verdicts.map((each) => ({ verdict: each })))).toBe(verdict);
});

test("a quick run decides nothing near a threshold, where it has shrunk the store", () => {
  const verdicts = [({ stored }) => ({ records: stored(100) }), () => ({ records: 100 })].map(
    (workload) => {
      const { observed } = rate([150], { source: "counted" });
      const value = new Quantity(observed, "records/s", [
        { benchmark: { workload }, engine: "btree" },
      ]);
      return judge(value, atLeast(100), settingOf({ isQuick: true, scale: 1, servers: [] }))
        .verdict;
    },
  );
  expect(verdicts).toEqual(["inconclusive", "holds"]);
});

test.each([
  [[5, 5, 5], 0],
  [[5, 20, 80], 1],
  [[8, 4, 2], -0.5],
])("values of %j at sizes 1, 4 and 16 have the slope %d", (values, slope) => {
  const { amount } = Quantity.slope([1, 4, 16], (_, step) =>
    rate([values[step], 3 * values[step]]),
  );
  expect(amount).toMatchObject({
    value: expect.closeTo(slope),
    interval: { low: expect.closeTo(slope) },
  });
});

test.each([
  ["turns the verdict", [1.1, 1.11], true],
  ["takes most of the effect away", [2.5, 2.51], true],
  ["leaves most of it", [10, 10.1], false],
  ["is too noisy to tell", [0.01, 100], false],
  ["gave no data", [], false],
])("a cause whose control %s", (_, left, isSupported) => {
  const ratio = (values) => rate(values).over(rate([1, 1]));
  const part = { value: ratio([30, 30.1]), threshold: atLeast(1.2) };
  expect(judgeCause({ without: "Without", control: ratio(left) }, part)).toMatchObject({
    isSupported,
  });
});
