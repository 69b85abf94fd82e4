import { expect, test } from "vitest";
import { valueIn } from "../../results/phase-summary.ts";
import { phaseResult } from "./tally.ts";
import { costing, TestClock, talliesOf } from "./trial.fixture.ts";
import { mergeTallies } from "./workers.ts";

/** A hundred batches of ten records. */
async function worker(appendMs, syncMs) {
  const clock = new TestClock();
  const workload = { phases: [{ name: "write", produce: { records: 1000, batch: 10 } }] };
  const factory = costing(clock, { append: () => appendMs, sync: () => syncMs });
  const [tally] = await talliesOf(workload, factory, { clock });
  return tally;
}

test("workers' work adds up, over the time of the slowest", async () => {
  const tallies = [await worker(1, 600), await worker(4, 100)];
  const result = phaseResult(mergeTallies(tallies));
  const figure = (metric, operation = "append") => valueIn(result, operation, metric);
  // The sum of their own rates would be 12,500.
  expect([figure("throughput"), figure("throughput_durable")]).toEqual([5000, 2000]);
  expect([figure("operations"), figure("live_bytes", null)]).toEqual([200, 200_000]);
  expect(figure("latency_p50") / 1000).toBeCloseTo(1, 2);
  expect(figure("latency_p99") / 1000).toBeCloseTo(4, 2);

  const { intervalMs, operations } = result.timeline;
  const completedBy = (ms) =>
    operations[0].completed.slice(0, ms / intervalMs).reduce((sum, count) => sum + count, 0);
  expect([completedBy(200), completedBy(500)]).toEqual([1490, 2000]);
});

test("what the kernel counts for the whole process is not counted twice", async () => {
  const tally = { ...(await worker(1, 1)), observed: { bytes_written: 300_000 }, counted: {} };
  const written = (isProcessWide) =>
    valueIn(
      phaseResult(mergeTallies([tally, tally].map((each) => ({ ...each, isProcessWide })))),
      null,
      "write_amplification",
    );
  expect([written(true), written(false)]).toEqual([1.5, 3]);
});
