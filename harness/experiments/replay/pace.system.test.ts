import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { scratchFolder } from "../../../tests/scratch.fixture.ts";
import {
  appendedBy,
  mixedBatches,
  recordAt,
  replayOf,
  START,
  writePartition,
} from "./replay.fixture.ts";

describe("at the recorded pace", () => {
  const bursts = () =>
    writePartition([0, 100, 200, 60_000, 60_100].map((time) => [recordAt(time), recordAt(time)]));

  test("bursts and gaps are kept, at the stated speed", async () => {
    const { workload, summary } = replayOf(bursts(), ["speed=10"]);
    expect((await appendedBy(workload, ["recorded-pace"])).timesMs).toEqual([
      0, 10, 20, 6000, 6010,
    ]);
    expect(summary).toContain("at 10× the recorded speed");
  });

  test("latency counts from when a batch was due, so a burst queues", async () => {
    const { results } = await appendedBy(
      replayOf(bursts(), ["speed=10"]).workload,
      ["recorded-pace"],
      40,
    );
    const paced = results["recorded-pace"];
    // The third is due at 20 ms, and ends at 120 ms.
    expect(paced.figure("append", "latency_max") / 1000).toBeCloseTo(100, 0);
    expect(paced.figure("append", "service_p99") / 1000).toBeCloseTo(40, 0);
    expect(paced.figure("end-to-end", "operations")).toBe(5);
    expect(paced.marks).toEqual([]);
  });

  test("an engine that falls behind is saturated, and each batch that it missed counts", async () => {
    const { workload, phase } = replayOf(writePartition(mixedBatches(40)));
    const paced = (await appendedBy(workload, ["recorded-pace"], 10)).results["recorded-pace"];
    const passes = phase("recorded-pace").produce.records / workload.traffic.records;
    expect(paced.marks).toEqual(["saturated"]);
    expect(paced.figure("append", "operations") + paced.figure("append", "operations_missed")).toBe(
      40 * passes,
    );
  });

  test("a phase goes on from where the last one stopped, even within a batch", async () => {
    const { workload } = replayOf(bursts(), ["speed=10", "records=13"]);
    const { batches, timesMs } = await appendedBy(workload, ["append", "recorded-pace"]);
    expect(batches.map(({ records }) => records.length)).toEqual([
      2, 2, 2, 2, 2, 2, 1, 1, 2, 2, 2, 2, 1,
    ]);
    expect(timesMs.slice(7, 11)).toEqual([0, 10, 5990, 6000]);
  });

  test("a batch from a wrong clock keeps its timestamp, and holds nothing up", async () => {
    const times = [0, 10, -START, 30, 1e12, 50, 60];
    const { workload, summary } = replayOf(writePartition(times.map((time) => [recordAt(time)])), [
      "speed=1",
    ]);
    const { batches, timesMs } = await appendedBy(workload, ["recorded-pace"]);
    expect(batches.slice(0, 7).map(({ records }) => records[0].timestamp - START)).toEqual(times);
    expect(timesMs.slice(0, 7)).toEqual([0, 0, 10, 30, 50, 60, 60]);
    expect(summary).toContain("sent without that wait: 2");
  });

  test("several partitions are interleaved by time", async () => {
    const broker = scratchFolder();
    writePartition([[recordAt(0, 1)], [recordAt(30, 3)]], { dir: join(broker, "a-0") });
    writePartition([[recordAt(10, 2)], [recordAt(70, 4)]], { dir: join(broker, "b-0") });
    writePartition([[recordAt(5, 9)]], { dir: join(broker, "__consumer_offsets-0") });
    const { workload, warnings } = replayOf(broker, [
      "speed=1",
      "phases.recorded-pace.produce.records=4",
    ]);
    const { batches, timesMs } = await appendedBy(workload, ["recorded-pace"]);
    expect(workload.partitions).toBe(2);
    expect(batches.map(({ records }) => records[0].valueBytes)).toEqual([1, 2, 3, 4]);
    expect(timesMs).toEqual([0, 10, 30, 70]);
    expect(warnings).toEqual([expect.stringContaining("1 partition of Kafka's own topics")]);
  });
});
