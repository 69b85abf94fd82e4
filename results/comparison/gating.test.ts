import { describe, expect, test } from "vitest";
import { conclude } from "./comparison.ts";
import { judge } from "./judge.ts";
import { readingsOf, WHOLE_TRIAL } from "./readings.ts";
import { isBlind, uncheckedIn } from "./unchecked.ts";

const DEFAULTS = { general: null, named: {} };
const steady = (value) => Array.from({ length: 10 }, (_, pair) => value * (1 + (pair % 2) / 500));
const wild = (value) => Array.from({ length: 10 }, (_, pair) => value * (pair % 2 ? 3 : 0.4));

/** Each key is a phase, an operation or "-", and a metric. A list is timed, and a number counted. */
function sideOf(figures) {
  const trials = Array.from({ length: 10 }, (_, pair) => ({
    number: pair + 1,
    phases: Object.entries(figures).flatMap(([key, value]) => {
      const [name, operation, metric] = key.split("/");
      const isTimed = Array.isArray(value);
      if (isTimed && pair >= value.length) return [];
      const measurement = {
        operation: operation === "-" ? null : operation,
        metric,
        value: isTimed ? value[pair] : value,
        source: isTimed ? "measured" : "counted",
      };
      return { name, latencies: [], marks: [], measurements: [measurement] };
    }),
  }));
  return readingsOf(trials);
}

function gate(base, changed, limits = {}) {
  const sides = { base: sideOf(base), head: sideOf({ ...base, ...changed }) };
  const compared = {
    workload: "w",
    engine: null,
    phases: [],
    timings: "paired",
    isOneEngine: true,
  };
  const changes = judge([{ ...compared, ...sides, isBudgetSpent: true }], {
    ...DEFAULTS,
    ...limits,
  });
  const { verdict } = conclude({
    base: "a",
    head: "b",
    pairs: 10,
    changes,
    failures: [],
    notes: [],
  });
  const regressed = changes.filter((each) => each.verdict === "regressed");
  return [verdict, ...regressed.map(({ phase, metric }) => `${phase}.${metric}`)];
}

const BASE = {
  "load/append/operations": 2000,
  "load/append/latency_p50": steady(10),
  "load/append/latency_p99": steady(30),
  "find/offset-lookup/operations": 2000,
  "find/offset-lookup/latency_p99": steady(30),
  "reopen/open/operations": 1,
  "reopen/open/latency_p99": steady(900),
  "load/-/sync_calls": 5,
  "load/-/instructions": 1_000_000,
  "reopen/-/instructions": 1000,
  [`${WHOLE_TRIAL}/-/memory_growth`]: steady(1.1),
};

describe("by default", () => {
  test.each([
    ["nothing", {}, ["passed"]],
    ["a lost sync", { "load/-/sync_calls": 4 }, ["regressed", "load.sync_calls"]],
    [
      "3% of instructions",
      { "load/-/instructions": 1_030_000 },
      ["regressed", "load.instructions"],
    ],
    ["1% of instructions", { "load/-/instructions": 1_010_000 }, ["passed"]],
    ["instructions where there are next to none", { "reopen/-/instructions": 1500 }, ["passed"]],
    [
      "a slower median",
      { "load/append/latency_p50": steady(12) },
      ["regressed", "load.latency_p50"],
    ],
    ["a doubled p99", { "load/append/latency_p99": steady(60) }, ["regressed", "load.latency_p99"]],
    ["a wild median", { "load/append/latency_p50": wild(10) }, ["inconclusive"]],
  ])("%s", (_, changed, outcome) => {
    expect(gate(BASE, changed)).toEqual(outcome);
  });

  test("a large leak is clear from one pair", () => {
    const key = `${WHOLE_TRIAL}/-/memory_growth`;
    expect(gate({ [key]: [1] }, { [key]: [12] })[0]).toBe("regressed");
  });
});

test("a limit can name a phase or an operation, and holds only there", () => {
  const slower = {
    "load/append/latency_p99": steady(39),
    "find/offset-lookup/latency_p99": steady(39),
  };
  expect(gate(BASE, slower)).toEqual(["passed"]);
  for (const name of ["append.latency_p99", "load.latency_p99"]) {
    expect(gate(BASE, slower, { named: { [name]: 0.25 } })).toEqual([
      "regressed",
      "load.latency_p99",
    ]);
  }
});

test("a metric with one sample a trial can alarm, but is never inconclusive", () => {
  const limits = { named: { latency_p99: 0.25 } };
  expect(gate(BASE, { "reopen/open/latency_p99": wild(900) }, limits)).toEqual(["passed"]);
  expect(gate(BASE, { "reopen/open/latency_p99": steady(9000) }, limits)[0]).toBe("regressed");
});

test("accepting one metric accepts no other", () => {
  const limits = { accepted: ["sync_calls"] };
  const fewerSyncs = { "load/-/sync_calls": 4 };
  expect(gate(BASE, fewerSyncs, limits)).toEqual(["passed"]);
  expect(gate(BASE, { ...fewerSyncs, "load/-/instructions": 2e6 }, limits)).toEqual([
    "regressed",
    "load.instructions",
  ]);
});

test.each([
  [["sync_calls"], {}, true],
  [["sync_calls"], { sync_calls: null }, false],
  [["instructions"], {}, false],
  [["instructions"], { "append.instructions": 0.01 }, true],
])("unseen %j with the limits %j stand in the way of a pass: %s", (metrics, named, expected) => {
  const [spots, limits] = [[{ metrics, reason: "it is dark" }], { general: null, named }];
  expect(isBlind(spots, limits)).toBe(expected);
  expect(uncheckedIn(spots, [], limits).join()).toContain("it is dark");
});
