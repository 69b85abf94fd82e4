import { afterEach, describe, expect, test, vi } from "vitest";
import { Queue, QueueSubscription } from "../../engines/delivery/queue.ts";
import { MemoryDisk } from "../../engines/disk/memory-disk.ts";
import { kernelGauge } from "../trial/testbed.ts";
import { hooked, realEngine, TestClock, trialOf } from "../trial/trial.fixture.ts";

const LOG = realEngine("segmented-log");
const BOTH = { name: "deliver", produce: 600, consume: true };
const FILL = { name: "fill", produce: 600 };
const LATE = { name: "replay", consume: { name: "late", from: "start" } };

/** In memory, and with no rehearsal. */
function run(delivery, phases, { factory = LOG, clock, gauge, ...fields } = {}) {
  const device = {
    source: "simulated",
    warm() {},
    evict: () => true,
    unseen: (work) => work(),
    sampleRequests: () => () => null,
  };
  const data = { valueBytes: 20, payload: { poolSize: 200 }, cacheBytes: "256KiB", batch: 50 };
  return trialOf({ ...data, ...fields, delivery, phases }, factory, {
    clock,
    disk: new MemoryDisk(() => 0),
    device,
    ...(gauge && { gauge }),
  });
}

const count = (phase, metric) => phase.figure(null, metric);
const delivered = (phase) => count(phase, "records_delivered");
const acknowledged = (phase) =>
  phase.timeline.operations
    .find(({ operation }) => operation === "acknowledge")
    .completed.reduce((total, each) => total + each, 0);

afterEach(() => vi.restoreAllMocks());

describe.each(["offsets", "queue"])("%s", (kind) => {
  test("every group gets and acknowledges every record, in batches that span fetches", async () => {
    const { deliver } = await run({ kind, acknowledgeEvery: 140 }, [BOTH], {
      groups: 3,
      partitions: 2,
    });
    expect([delivered(deliver), acknowledged(deliver)]).toEqual([1800, 1800]);
    expect(deliver.figure("acknowledge", "operations")).toBe(3 * 2 * Math.ceil(300 / 140));
    expect(deliver.figure("end-to-end", "operations")).toBe(3 * 12);
  });

  test("failed deliveries come again, and each record is acknowledged once", async () => {
    const consume = { consumers: 3, fetchBytes: 500 };
    const phases = [FILL, { name: "drain", consume }];
    const { drain } = await run({ kind, acknowledgeEvery: 7, failures: 0.2 }, phases);
    expect([delivered(drain), acknowledged(drain)]).toEqual([600, 600]);
    // A fifth of all deliveries is a quarter of the records.
    expect(count(drain, "records_redelivered") / 600).toBeCloseTo(0.25, 1);
  });

  test("a group goes on where it stopped, after the store is reopened", async () => {
    const again = { name: "again", cache: "cold", produce: 200, consume: true };
    expect(delivered((await run(kind, [BOTH, again])).again)).toBe(200);
  });

  test("the sync policy covers acknowledgements, and a queue adds no sync to an append", async () => {
    const syncs = async (sync) =>
      count((await run({ kind, acknowledgeEvery: 20 }, [{ ...BOTH, sync }])).deliver, "sync_calls");
    expect((await syncs("batch")) - (await syncs("300 records"))).toBe(12 + 30 - (2 + 2));
  });

  test("a phase that runs out of time still acknowledges all that it delivered", async () => {
    const clock = new TestClock();
    const slow = hooked(LOG, { read: (call) => ((clock.timeMs += 10), call()) });
    const cut = { name: "cut", duration: "25ms", consume: { fetchBytes: 1000 } };
    const phases = [FILL, cut, { ...BOTH, produce: 50 }];
    const result = await run(kind, phases, { factory: slow, clock });
    expect(result.cut.marks).toEqual(["cut-short"]);
    expect([delivered(result.cut), acknowledged(result.cut)]).toEqual([150, 150]);
    expect(delivered(result.deliver)).toBe(50);
  });

  test("an engine that answers with promises gets the same", async () => {
    const later = async (call) => call();
    const factory = hooked(LOG, { append: later, read: later, deleteBefore: later });
    const { deliver } = await run({ kind, failures: 0.1 }, [BOTH], { factory });
    expect(acknowledged(deliver)).toBe(600);
  });
});

test("competing consumers take fetches in turn, and each acknowledges its own", async () => {
  const acknowledge = vi.spyOn(QueueSubscription.prototype, "acknowledge");
  const phase = { name: "deliver", produce: 8, consume: { consumers: 2, fetchBytes: 40 } };
  await run({ kind: "queue", acknowledgeEvery: 4 }, [phase]);
  expect(acknowledge.mock.calls.flat()).toEqual([
    [0, 1, 4, 5],
    [2, 3, 6, 7],
  ]);
});

test("a late group gets everything from a log, and nothing from a queue", async () => {
  expect(delivered((await run("offsets", [BOTH, LATE])).replay)).toBe(600);
  const { deliver, replay } = await run("queue", [BOTH, LATE]);
  expect([count(deliver, "live_bytes"), delivered(replay)]).toEqual([0, 0]);
  expect(replay.measurements).toContainEqual(
    expect.objectContaining({ metric: "records_delivered", source: "counted" }),
  );
});

test("that nothing is the queue's answer: what another group still waits for does come", async () => {
  const idle = { ...BOTH, consume: [{ name: "busy" }, { name: "idle" }] };
  const more = { name: "more", produce: 250, consume: { name: "busy" } };
  expect(delivered((await run("queue", [idle, more, LATE])).replay)).toBe(250);
});

test("a rewind gets records from a log, and none from a queue", async () => {
  const phases = [BOTH, { name: "rewind", consume: { rewind: 3 } }];
  expect(delivered((await run("offsets", phases)).rewind)).toBeGreaterThan(0);
  expect(delivered((await run("queue", phases)).rewind)).toBe(0);
});

test("under offsets, what retention deletes before it is read counts as skipped", async () => {
  const retention = { keep: 0.1, everyRecords: 50 };
  const phase = { ...BOTH, consume: { fetchBytes: 100 }, retention };
  const { deliver } = await run("offsets", [phase]);
  expect(deliver.marks).toContain("records-skipped");
  expect(delivered(deliver) + count(deliver, "records_skipped")).toBe(600);
});

test("the kernel's count of bytes is not given, since it may hold the state's alone", async () => {
  const gauge = kernelGauge({ countsReads: false });
  expect(count((await run("queue", [BOTH], { gauge })).deliver, "bytes_written")).toBeNull();
});

describe("the harness catches a queue that", () => {
  test("loses a rejected message", async () => {
    vi.spyOn(QueueSubscription.prototype, "reject").mockImplementation(() => {});
    await expect(run({ kind: "queue", failures: 0.1 }, [BOTH])).rejects.toThrow(/never got offset/);
  });

  test("forgets acknowledgements in a restart", async () => {
    vi.spyOn(QueueSubscription.prototype, "acknowledge").mockImplementation(() => {});
    const again = { name: "again", cache: "cold", produce: 50, consume: true };
    await expect(run("queue", [BOTH, again])).rejects.toThrow(/got offset 0 a second time/);
  });

  test("deletes what one group still needs", async () => {
    vi.spyOn(Queue.prototype, "noteAcknowledged").mockImplementation(function () {
      this.partition.deleteBefore(this.partition.endOffset);
    });
    await expect(run("queue", [BOTH], { groups: 2 })).rejects.toThrow(
      /before all had acknowledged/,
    );
  });
});
