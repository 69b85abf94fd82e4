import { expect, test } from "vitest";
import { summarize } from "../results/phase-summary.ts";
import { causeOfLead } from "./causes.ts";
import { findingsByWorkload } from "./findings.ts";
import { criteriaIn } from "./ranking.ts";
import { inventRun } from "./run.fixture.ts";

const MIB = 2 ** 20;

/** One phase, in which each engine has a rate and these figures. `freeing_rate` is the operation's own. */
function runOf(operation, byEngine) {
  const engines = Object.fromEntries(
    Object.entries(byEngine).map(([id, { rate, durable }]) => [id, { rate, durable }]),
  );
  const run = inventRun([{ name: operation, operations: [operation], engines }]);
  for (const { engine, phases } of run.trials) {
    const { rate: _, durable: __, ...figures } = byEngine[engine];
    phases[0].measurements = [
      ...Object.entries(figures).map(([metric, value]) => ({
        operation: metric === "freeing_rate" ? operation : null,
        metric,
        value,
        source: "counted",
      })),
      ...phases[0].measurements.filter((each) => each.operation !== null),
    ];
  }
  return run;
}

const causeIn = (run) => causeOfLead(criteriaIn(summarize(run)[0])[0], run.engines);
const findingIn = (run) => findingsByWorkload(run)[0].results[0];

test("a lead is put down to the counts that differ, or else to the processor", () => {
  const run = runOf("append", {
    "segmented-log": { rate: 3e6, bytes_written: 100 * MIB, sync_calls: 10 },
    "hash-index": { rate: 2e6, bytes_written: 101 * MIB, sync_calls: 10 },
    btree: { rate: 1e6, bytes_written: 250 * MIB, sync_calls: 11 },
  });
  expect(causeIn(run)).toMatch(
    /^segmented-log leads\. It is 1\.\d+× as fast as hash-index, with no less I\/O, so the gap is processor time\. It is [\d.]+× as fast as btree: 100 MiB written against 250 MiB\.$/,
  );
});

test("an engine that frees next to nothing takes no rank in retention, however fast it is", () => {
  const expired = { live_bytes_before: 100 * MIB, live_bytes: 20 * MIB };
  const run = runOf("retention", {
    "segmented-log": { rate: 1e9, freeing_rate: 1e12, bytes_freed: MIB, ...expired },
    lsm: { rate: 2e6, freeing_rate: 2e8, bytes_freed: 80 * MIB, ...expired },
    btree: { rate: 1e6, freeing_rate: 1e8, bytes_freed: 80 * MIB, ...expired },
  });
  expect(findingIn(run)).toMatchObject({
    winner: { id: "lsm" },
    text: expect.stringMatching(
      /^of the engines that gave back half .*, lsm gave space back fastest, at 200 MB\/s/,
    ),
  });
  expect(causeIn(run)).toMatch(/Too little space came back to rank segmented-log\.$/);
});

test.each([
  ["append", { durable: 1e6 }, { durable: 0.95e6 }],
  ["scan", { bytes_read: MIB, device_bytes_read: 0 }, { bytes_read: MIB, device_bytes_read: MIB }],
])("a rate of %s that only the page cache allows is named", (operation, cached, carried) => {
  const run = runOf(operation, {
    "segmented-log": { rate: 3e6, ...cached },
    btree: { rate: 1e6, ...carried },
  });
  expect(findingIn(run).text).toMatch(/Only the page cache allows the rate of segmented-log\.$/);
});
