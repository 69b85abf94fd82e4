import { describe, expect, test } from "vitest";
import { ColdDisk } from "../../engines/disk/cold-disk.fixture.ts";
import { RealDisk } from "../../engines/disk/real-disk.ts";
import { loadProfile } from "../devices/load-profile.ts";
import { simulatedTestbed } from "../trial/simulated-testbed.ts";
import { REAL_DEVICE, withThreadsForReaders } from "../trial/testbed.ts";
import { realEngine, TestClock, trialOf } from "../trial/trial.fixture.ts";

const DESIGNS = ["segmented-log", "hash-index", "btree", "lsm"];
/** So large that no checkpoint or flush delays the tail. A cold phase begins with it empty. */
const OPTIONS = { cacheBytes: 2 ** 25 };

const FILL = { name: "fill", measured: false, produce: { records: 16_000, batch: 50 } };
const WRITING = { duration: "1s", produce: { rate: 1000, batch: 5 } };
const TAIL = { name: "tail", from: "end" };
/** A group that rewinds has no end-to-end latency, so that figure is the tail's alone. */
const REWINDER = { name: "cold", rewind: 2, fetchBytes: "64KiB" };

const workloadOf = (...phases) => ({ partitions: 2, valueBytes: 200, phases: [FILL, ...phases] });

/** The control is `isBlocking`, where a reader holds the thread. */
function onHdd(name, phases, { isBlocking = false } = {}) {
  const simulation = { profile: loadProfile("hdd"), pageCacheBytes: 2 ** 26, seed: 1 };
  const testbed = simulatedTestbed(realEngine(name, OPTIONS), new RealDisk(), simulation, () => {});
  if (isBlocking) delete testbed.waitingReads;
  return trialOf(workloadOf(...phases), testbed.factory, testbed);
}

const tailMs = (phase) => phase.figure("end-to-end", "latency_p99") / 1000;

describe.each(DESIGNS)("%s on a simulated hard disk", (name) => {
  // The first appends after an eviction wait for pages of their own.
  const settle = { name: "settle", ...WRITING, duration: "200ms", consume: TAIL, cache: "cold" };
  const alone = { name: "alone", ...WRITING, consume: TAIL };

  test("a cold consumer waits for the disk, and the tail does not", async () => {
    const phases = [settle, alone, { ...alone, name: "beside", consume: [TAIL, REWINDER] }];
    const blocking = await onHdd(name, phases, { isBlocking: true });
    const queued = await onHdd(name, phases);
    expect(tailMs(blocking.beside)).toBeGreaterThan(5);
    expect(tailMs(queued.beside)).toBeLessThan(tailMs(queued.alone) + 0.5);
    expect(queued.beside.figure("scan", "latency_max")).toBeGreaterThan(5000);
    expect(JSON.stringify(await onHdd(name, phases))).toBe(JSON.stringify(queued));
  });

  test("so does a cold lookup, one at a time", async () => {
    const phases = [settle, { ...alone, lookup: { by: "offset", rate: 30 } }];
    const { alone: blocking } = await onHdd(name, phases, { isBlocking: true });
    const { alone: queued } = await onHdd(name, phases);
    expect(tailMs(blocking)).toBeGreaterThan(5);
    expect(tailMs(queued)).toBeLessThan(0.5);
    expect(queued.figure("offset-lookup", "operations")).toBe(30);
    expect(queued.figure("offset-lookup", "latency_p50")).toBeGreaterThan(2000);
  });
});

test("nothing changes where nobody could go on, or where the calls keep step", async () => {
  const phases = [
    { name: "scan", cache: "cold", consume: { from: "start", groups: 2 } },
    { name: "mixed", cache: "cold", produce: 2000, lookup: { by: "time", count: 50 } },
  ];
  const blocking = await onHdd("lsm", phases, { isBlocking: true });
  expect(JSON.stringify(await onHdd("lsm", phases))).toBe(JSON.stringify(blocking));
});

const MISS_MS = 8;

/** Every miss takes `MISS_MS` of a clock that moves with the event loop while a thread fetches. */
async function onSlowDisk(name, phase, { isBlocking = false } = {}) {
  const clock = new TestClock();
  const cold = new ColdDisk({
    block: () => (clock.timeMs += MISS_MS),
    async fetch() {
      for (const until = clock.timeMs + MISS_MS; clock.timeMs < until; clock.timeMs += 0.5) {
        await new Promise(setImmediate);
      }
    },
  });
  const setup = withThreadsForReaders(cold);
  const { repeated } = setup.disk;
  if (isBlocking) delete setup.waitingReads;
  const device = { ...REAL_DEVICE, evict: () => (cold.evict(), true) };
  const workload = workloadOf({ name: "beside", cache: "cold", ...phase });
  const { beside } = await trialOf(workload, realEngine(name, OPTIONS), {
    ...setup,
    clock,
    device,
  });
  return { ...beside, repeated };
}

describe.each(DESIGNS)("%s on a slow disk with threads", (name) => {
  test("the producer goes on while a backlog is drained, and no read counts twice", async () => {
    const drain = {
      duration: "60s",
      untilDrained: "100%",
      produce: { rate: 200, batch: 1 },
      consume: { from: "start" },
    };
    const blocking = await onSlowDisk(name, drain, { isBlocking: true });
    const threaded = await onSlowDisk(name, drain);
    const appendMs = (phase) => phase.figure("append", "latency_p50") / 1000;
    const bytes = (phase) => phase.figure(null, "bytes_read");
    expect(appendMs(blocking)).toBeGreaterThan(MISS_MS);
    expect(appendMs(threaded)).toBeLessThan(1);
    expect(threaded.figure("scan", "latency_max")).toBeGreaterThan(MISS_MS * 1000);
    expect(bytes(threaded) / bytes(blocking)).toBeCloseTo(1, 1);
    // However often a design misses, giving up costs it a small multiple of its reading.
    expect(threaded.repeated.bytesRead).toBeLessThan(2.5 * bytes(threaded));
  });

  test("retention may delete what a waiting reader asked for", async () => {
    const phase = await onSlowDisk(name, {
      ...WRITING,
      duration: "300ms",
      consume: { from: "start" },
      lookup: { by: "offset", rate: 100 },
      retention: { keep: "80%", everyRecords: 20 },
    });
    expect(phase.marks).toContain("records-skipped");
  });
});

test("an eviction in doubt marks the phase that it prepared for", async () => {
  const phases = [
    { name: "evict", measured: false, cache: "cold", produce: 10 },
    { name: "cold", produce: 10, consume: { from: "start" } },
    { name: "later", produce: 10 },
  ];
  const device = { ...REAL_DEVICE, evict: () => false };
  const { cold, later } = await trialOf({ phases }, realEngine("segmented-log"), { device });
  expect([cold.marks, later.marks]).toEqual([["cold-unconfirmed"], []]);
});
