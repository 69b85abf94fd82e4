import { expect, test } from "vitest";
import { defineWorkload, loadWorkload } from "../../workloads/load.ts";
import { findUnsupportedPhases } from "./server-terms.ts";

const QUEUE = {
  read: "no read",
  timeLookup: "no time",
  retention: "no retention",
  seek: "no seek",
};

function unsupported(content, limits) {
  const { reopen: _, ...rest } = findUnsupportedPhases(
    defineWorkload("any", content).workload,
    limits,
  );
  return rest;
}

test("a queue runs the appends and the scan of the tour", () => {
  const { workload } = loadWorkload("tour", { set: [], durationMs: null });
  expect(Object.keys(findUnsupportedPhases(workload, QUEUE))).toEqual([
    "reopen",
    "offset-lookup",
    "time-lookup",
    "retention",
  ]);
});

test("no phase runs after one that would have changed the log", () => {
  const phases = [
    { name: "fill", produce: 10 },
    { name: "trim", retention: { keep: "50%" } },
    { name: "scan", consume: { from: "start" } },
  ];
  expect(unsupported({ phases }, QUEUE)).toEqual({
    trim: "no retention",
    scan: "it cannot run the earlier phase trim (no retention)",
  });
});

test("a queue's group cannot read the log twice", () => {
  const scan = (name) => ({ name, consume: { name: "readers", from: "start" } });
  const phases = [{ name: "fill", produce: 10 }, scan("once"), scan("twice")];
  expect(unsupported({ phases }, QUEUE)).toEqual({ twice: "no seek" });
});

test("a limit on time lookups may hold only where timestamps go back", () => {
  const phases = [
    { name: "fill", produce: 10 },
    { name: "find", lookup: { by: "time", count: 1 } },
  ];
  const limits = { timeLookupInDisorder: "no" };
  expect(unsupported({ phases }, limits)).toEqual({});
  expect(unsupported({ phases, timestamps: { disorder: "1%" } }, limits)).toEqual({ find: "no" });
});
