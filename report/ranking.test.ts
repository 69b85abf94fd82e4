import { expect, test } from "vitest";
import { summarize } from "../results/phase-summary.ts";
import { criteriaIn, rank } from "./ranking.ts";
import { inventRun } from "./run.fixture.ts";

/** Each rate is that of one trial. */
function winnerOf(rates, simulation = null) {
  const engines = { btree: { rate: 1 }, lsm: { rate: 1 } };
  const run = inventRun([{ name: "append", engines }], { repeat: rates.btree.length });
  run.workloads[0].device.simulation = simulation;
  for (const { engine, number, phases } of run.trials) {
    const throughput = phases[0].measurements.find(({ metric }) => metric === "throughput");
    throughput.value = rates[engine][number - 1];
  }
  return rank(criteriaIn(summarize(run)[0])[0], run.engines).winner?.id ?? null;
}

test.each([
  [
    "a small lead in every round, however the rounds differ",
    [102, 204, 408],
    [100, 200, 400],
    "btree",
  ],
  ["equal numbers", [100, 100, 100], [100, 100, 100], null],
  ["a lead that one round reverses", [200, 200, 90], [100, 100, 100], null],
  ["one trial", [1000], [100], null],
])("on the real disk: %s", (_, btree, lsm, winner) => {
  expect(winnerOf({ btree, lsm })).toBe(winner);
});

test.each([
  [105, null],
  [110, null],
  [111, "btree"],
])("in a simulation, one trial of %i against 100 is won by %s", (rate, winner) => {
  expect(winnerOf({ btree: [rate], lsm: [100] }, { summary: [] })).toBe(winner);
});
