import { expect, test } from "vitest";
import { parsePlants } from "../../cli/compare.ts";
import { addRound, casesOf, smallestCaught, targetOf } from "./self-test.ts";

function scored(plant, counts) {
  const outcomes = Object.entries(counts).flatMap(([name, count]) => Array(count).fill(name));
  return { ...casesOf(parsePlants([plant]), null)[0], outcomes, seconds: [], changes: [] };
}

test.each([
  ["none", { passed: 16, inconclusive: 3, alarm: 1 }, true],
  ["none", { passed: 18, alarm: 2 }, false],
  ["none", { passed: 15, inconclusive: 5 }, false],
  ["15%", { caught: 9, inconclusive: 1 }, true],
  ["15%", { caught: 8, inconclusive: 2 }, false],
  ["sync", { caught: 9, passed: 1 }, false],
  ["bytes=6%", { caught: 10 }, true],
  ["8%", { inconclusive: 10 }, undefined],
])("planting %s with %j meets its target: %s", (plant, counts, isMet) => {
  expect(targetOf(scored(plant, counts))?.isMet).toBe(isMet);
});

test("an alarm on another metric is no catch", () => {
  const score = scored("bytes=6%", {});
  for (const metric of ["write_calls", "bytes_written"]) {
    addRound(score, { verdict: "regressed", changes: [{ metric, verdict: "regressed" }] }, 1);
  }
  expect(score.outcomes).toEqual(["alarm", "caught"]);
});

test("the smallest slowdown has no miss above it, and all its rounds", () => {
  const ladder = (...caught) =>
    caught.map((count, rung) => scored(`${15 - rung}%`, { caught: count }));
  expect(smallestCaught(ladder(10, 9, 8, 10))).toBe(0.14);
  expect(smallestCaught(ladder(10, 3))).toBe(0.15);
  expect(smallestCaught(ladder(2))).toBeNull();
});

test.each(["syncs", "0%", "bytes=", "150%"])("--plant %s is refused", (plant) => {
  expect(() => parsePlants([plant])).toThrow(/write none, sync/);
});
