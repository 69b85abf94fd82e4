import { expect, test } from "vitest";
import { loadWorkload } from "../../workloads/load.ts";
import { decodingTerms, describeEngine, idleProducers, overlapTerms } from "./terms.ts";

test.each([
  ["lsm", 1, ["producers=8"], /^producers has no effect on lsm, since it takes one call at a time/],
  ["redis", 1, ["producers=8", "rate=1k"], /^producers has no effect on redis, since at a rate/],
  ["lsm", 1, ["producers=1"], /^$/],
  ["lsm", 1, ["producers=8", "sync=batch"], /^$/],
  ["lsm", 1, ["producers=8", "rate=1k", "linger=5ms"], /^$/],
  ["lsm", 16, ["producers=8"], /^$/],
  ["redis", 1, ["producers=8"], /^$/],
])("%s, probed to take %i calls at once, with %j", (design, maxInFlight, set, expected) => {
  const { workload } = loadWorkload("append", { set });
  expect(idleProducers({ id: design, design }, { maxInFlight }, workload).join()).toMatch(expected);
});

test.each([
  ["append", 1, /^$/],
  ["append", 16, /^its calls overlap/],
  ["queue-cost", 1, /^$/],
  ["queue-cost", 16, /^under durable delivery it gets one call at a time/],
])(
  "the terms of %s, for an engine that takes %i calls at once",
  (preset, maxInFlight, expected) => {
    const { workload } = loadWorkload(preset, { set: [] });
    expect(overlapTerms({ maxInFlight }, workload).join()).toMatch(expected);
  },
);

function serverTerms(termsByWorkload) {
  const workloads = Object.keys(termsByWorkload).map((name) => ({ name, servers: { redis: {} } }));
  const plans = Object.values(termsByWorkload).map((terms) => ({ version: null, terms }));
  const choice = { id: "redis", design: "redis", options: {} };
  return describeEngine(choice, { usesDisk: false }, [{ name: "other" }, ...workloads], plans)
    .terms;
}

test("a server's term that holds in only some workloads names them", () => {
  const loose = ["syncs later", "is private"];
  expect(
    serverTerms({ append: loose, durable: ["syncs first", "is private"], tail: loose }),
  ).toEqual(["except in durable, syncs later", "is private", "in durable, syncs first"]);
});

test("the terms of a long sweep name only its first points", () => {
  const points = Array.from("abcdefghij", (name, at) => [name, [at < 5 ? "loose" : "strict"]]);
  expect(serverTerms(Object.fromEntries(points))).toEqual([
    "in a, b, c and 2 more, loose",
    "in f, g, h and 2 more, strict",
  ]);
});

test.each([
  ["segmented-log", {}, {}, /^$/],
  ["btree", { granularity: "batch" }, {}, /^$/],
  [
    "btree",
    { granularity: "record" },
    {},
    /^without granularity=batch, encoded batches are decoded/,
  ],
  ["sqlite", { granularity: "record" }, {}, /^without granularity=batch/],
  ["exec:./mine", {}, { takesBatches: false }, /^encoded batches are decoded/],
  ["exec:./mine", {}, { takesBatches: true }, /^$/],
  ["redis", {}, {}, /^encoded batches are decoded/],
  ["kafka", {}, {}, /^encoded batches are sent as they are/],
])("the terms of %s with %j and %j for encoded batches", (design, options, probed, expected) => {
  const termsWith = (set) =>
    decodingTerms(design, options, probed, loadWorkload("append", { set }).workload);
  expect(termsWith(["encoded=true"]).join()).toMatch(expected);
  expect(termsWith([])).toEqual([]);
});
