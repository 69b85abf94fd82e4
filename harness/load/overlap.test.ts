import { describe, expect, it } from "vitest";
import { loadWorkload } from "../../workloads/load.ts";
import { talliesOf, trialOf } from "../trial/trial.fixture.ts";
import { EventClock, slowEngine, slowServer } from "./overlap.fixture.ts";

/** `make` is `slowEngine` or `slowServer`. */
async function run(make, options, workload) {
  const clock = new EventClock();
  const factory = make(clock, options);
  const whole = "phases" in workload ? workload : { phases: [{ name: "main", ...workload }] };
  const phases = await trialOf({ valueBytes: 20, ...whole }, factory, { clock });
  return { ...phases, ...phases.main, ...factory };
}

describe("an engine that lets calls overlap", () => {
  const flatOut = (producers) => ({ produce: { records: 320, batch: 1, producers } });

  it.each([1, 16])("gets one append in flight from each of %i producers", async (producers) => {
    const { figure, seen } = await run(slowEngine, {}, flatOut(producers));
    expect(seen.mostInFlight).toBe(producers);
    expect(figure("append", "throughput")).toBeCloseTo(500 * producers);
    expect(figure("append", "latency_p50")).toBeCloseTo(2000, -1);
    expect(figure(null, "harness_share")).toBe(0);
  });

  it.each([1, 4])("never gets more than its limit of %i", async (maxInFlight) => {
    const phase = { ...flatOut(16), consume: true, lookup: { by: "offset", count: 50 } };
    const { figure, seen } = await run(slowEngine, { maxInFlight }, phase);
    expect(seen.mostInFlight).toBe(maxInFlight);
    expect(figure("offset-lookup", "operations")).toBe(50);
    expect(figure("end-to-end", "operations")).toBe(320);
  });

  it("gets each batch when it is due, though one producer has not had its answer", async () => {
    const phase = { duration: "200ms", produce: { rate: 2000, batch: 1 } };
    const { figure, marks } = await run(slowEngine, { delayMs: 10 }, phase);
    expect(figure("append", "operations")).toBe(400);
    expect(figure("append", "latency_max")).toBeCloseTo(10_000, -1);
    expect(marks).toEqual([]);
  });

  it("is charged for the wait when it has no room for what is due", async () => {
    const phase = { duration: "500ms", produce: { rate: 1000, batch: 1 } };
    const { figure, marks } = await run(slowEngine, { delayMs: 10, maxInFlight: 2 }, phase);
    expect(marks).toEqual(["saturated"]);
    expect(figure(null, "harness_lateness")).toBeLessThan(1);
    expect(figure("append", "service_p99")).toBeCloseTo(10_000, -2);
    expect(figure("append", "latency_p50")).toBeGreaterThan(100_000);
    expect(figure("append", "operations") + figure("append", "operations_missed")).toBe(500);
  });

  it("has its highest rate found, though some call is always in flight", async () => {
    const phase = { duration: "2s", produce: { rate: "search", batch: 1 } };
    const { figure, marks } = await run(slowEngine, { delayMs: 10, maxInFlight: 10 }, phase);
    expect(figure("append", "sustainable_rate")).toBeGreaterThan(900);
    expect(figure("append", "sustainable_rate")).toBeLessThan(1100);
    expect(marks).toEqual([]);
  });

  it("acknowledges a batch only after a sync that began after its append", async () => {
    const { figure } = await run(slowEngine, {}, { ...flatOut(8), sync: "batch" });
    expect(figure("append", "latency_p50")).toBeCloseTo(4000, -1);
    expect(figure("append", "throughput")).toBeCloseTo(2000);
  });

  it.each([slowEngine, slowServer])(
    "may answer in any order, beside every client: %o",
    async (make) => {
      let calls = 0;
      const delayMs = () => 1 + ((++calls * 7) % 11);
      const { figure } = await run(
        make,
        { delayMs },
        {
          partitions: 3,
          phases: [
            { name: "fill", produce: { records: 300, batch: 5 } },
            {
              name: "main",
              produce: { records: 3000, batch: 5, producers: 8 },
              consume: [
                { name: "a", groups: 2, consumers: 2 },
                { name: "b", rewind: 3 },
              ],
              lookup: [
                { by: "offset", count: 100 },
                { by: "time", count: 100 },
              ],
              retention: { keep: 0.3, everyRecords: 100 },
            },
          ],
        },
      );
      expect(figure("append", "operations")).toBe(600);
      expect(figure("retention", "operations")).toBeGreaterThan(10);
      expect(figure("time-lookup", "operations")).toBeGreaterThanOrEqual(103);
    },
  );
});

describe("a server", () => {
  const tail = { produce: { records: 1000, batch: 10 }, consume: true };

  it.each([
    ["never", 10],
    ["batch", 2],
  ])("with sync %s gets %i appends from two producers", async (sync, most) => {
    const phase = { produce: { records: 100, batch: 1, producers: 2 }, sync };
    const { seen } = await run(slowServer, {}, phase);
    expect(seen).toEqual({ mostInFlight: most, syncs: 1 });
  });

  it("does not have the wait for its last consumers taken off the client's CPU time", async () => {
    const clock = new EventClock();
    const workload = { valueBytes: 20, phases: [{ name: "main", ...tail }] };
    const [main] = await talliesOf(workload, slowServer(clock), { clock });
    expect(main.work.idleCpuMs).toBe(0);
  });

  it("is asked to sync each batch if only some phases do so", async () => {
    const phases = [
      { name: "loose", produce: { records: 10, batch: 1 } },
      { name: "main", produce: { records: 10, batch: 1 }, sync: "batch" },
    ];
    const { figure } = await run(slowServer, {}, { phases });
    expect(figure("sync", "operations")).toBe(10);
  });

  it("does not keep a rewind waiting for a consumer's empty poll", async () => {
    const phases = [
      { name: "fill", produce: { records: 1000, batch: 10 } },
      { name: "main", consume: { consumers: 2, rewind: 4 } },
    ];
    const { figure, elapsedMs } = await run(slowServer, {}, { partitions: 3, phases });
    expect(figure("time-lookup", "operations")).toBe(12);
    expect(elapsedMs).toBeLessThan(100);
  });

  it("has lost nothing if time runs out between a consumer's seek and its next poll", async () => {
    const phases = [
      { name: "fill", produce: { records: 1000, batch: 10 } },
      { name: "main", duration: "1ms", consume: { rewind: 4 } },
    ];
    const { figure, marks } = await run(slowServer, {}, { partitions: 1, phases });
    expect(marks).toEqual(["cut-short"]);
    expect(figure(null, "records_lost")).toBe(0);
  });

  it("may deliver a record before it acknowledges it", async () => {
    const { figure } = await run(slowServer, { delayMs: 20 }, tail);
    expect(figure("end-to-end", "operations")).toBe(100);
    expect(figure("end-to-end", "latency_max")).toBeCloseTo(1250, -1);
    expect(figure(null, "records_delivered")).toBe(1000);
    expect(figure(null, "records_repeated")).toBe(0);
    expect(figure(null, "records_reordered")).toBe(0);
  });

  it("has a consumer for each member, which goes on where the last phase stopped", async () => {
    const phase = { ...tail, consume: { name: "readers", consumers: 2 } };
    const phases = [
      { name: "one", ...phase },
      { name: "two", ...phase },
    ];
    const { requests } = await run(slowServer, {}, { partitions: 2, phases });
    const starts = requests.map(({ partitions }) =>
      partitions.map(({ index, offset }) => [index, offset]),
    );
    expect(starts).toEqual([[[0, 0]], [[1, 0]], [[0, 500]], [[1, 500]]]);
  });

  it("has its repeated and reordered records counted", async () => {
    const distort = (records) =>
      records[0]?.offset === 0 ? [records[2], ...records, records[5]] : records;
    const { figure } = await run(slowServer, { distort }, tail);
    expect(figure(null, "records_delivered")).toBe(1000);
    expect(figure(null, "records_repeated")).toBe(2);
    expect(figure(null, "records_reordered")).toBe(2);
  });

  it.each([
    ["in the middle", [7, 8, 500], tail],
    ["at the end", [997, 998, 999], tail],
    [
      "at the end of a timed phase",
      [97, 98, 99],
      { duration: "100ms", produce: { rate: 1000, batch: 10 }, consume: true },
    ],
  ])("fails if it loses records %s", async (_where, lost, phase) => {
    const distort = (records) => records.filter(({ offset }) => !lost.includes(offset));
    await expect(run(slowServer, { distort }, phase)).rejects.toThrow(
      `lost 3 acknowledged records: offset ${lost[0]} had not come`,
    );
  });

  it("as a queue, is drained and checked at the end if no group has read it", async () => {
    const distort = (records) => records.filter(({ offset }) => offset !== 40);
    await expect(run(slowServer, { isQueue: true, distort }, { produce: 100 })).rejects.toThrow(
      "check/0 lost 1 acknowledged record: offset 40",
    );
  });

  it.each([true, false])(
    "with isQueue %s takes up a backlog where a deadline left it",
    async (isQueue) => {
      const phases = [
        { name: "fill", produce: 2000 },
        { name: "some", duration: "2ms", untilDrained: 0.5, consume: true },
        { name: "rest", consume: true },
      ];
      const { some, rest } = await run(slowServer, { isQueue }, { partitions: 1, phases });
      expect(some.marks).toEqual(["backlog-not-drained"]);
      expect(rest.figure(null, "records_delivered")).toBeGreaterThan(1000);
      expect(rest.figure(null, "records_repeated")).toBe(0);
    },
  );

  it("as a queue, has every byte compared by its consumers", async () => {
    const spoil = (record) => ({
      ...record,
      value: record.value.map((byte, at) => (at === 9 ? ~byte : byte)),
    });
    const distort = (records) => records.map((each) => (each.offset === 77 ? spoil(each) : each));
    await expect(run(slowServer, { isQueue: true, distort }, tail)).rejects.toThrow(
      "the record at offset 77 is not the one appended",
    );
  });

  it.each([
    [true, 0],
    [false, 2000],
  ])("with isQueue %s gives a late group %i records", async (isQueue, late) => {
    const { workload } = loadWorkload("queue-replay", { set: ["records=2000"] });
    const clock = new EventClock();
    const factory = slowServer(clock, { isQueue });
    const { deliver, replay } = await trialOf(workload, factory, { clock });
    expect(factory.requests[0].acknowledgeEvery).toBe(100);
    expect(deliver.figure("acknowledge", "throughput")).toBe(deliver.figure("scan", "throughput"));
    expect(deliver.figure(null, "records_delivered")).toBe(2000);
    expect(replay.figure(null, "records_delivered")).toBe(late);
    expect(replay.elapsedMs).toBeLessThan(100);
  });
});
