// What the design promises beyond right answers, in counted pages and calls.

import { describe, expect, test } from "vitest";
import { openLog } from "./log.fixture.ts";

const SMALL_POOL = { cacheBytes: 2 ** 20 };
const WHOLE = { maxBytes: Infinity };

function reopened(log, options = SMALL_POOL) {
  log.engine.close();
  return openLog(options, log.disk);
}

describe("splits", () => {
  test.each([
    { partitions: 8, batch: 100, rounds: 20 },
    { partitions: 8, batch: 1, rounds: 1500 },
    { partitions: 1000, batch: 100, rounds: 3 },
  ])("leave leaves 90% full under appends of $batch to $partitions partitions", (shape) => {
    const log = openLog();
    log.fill(shape.rounds, shape);
    expect(log.details().leafFill).toBeGreaterThan(0.9);
    expect(log.events.split).toBeGreaterThanOrEqual(log.details().leaves - 1);
  });

  test("in the middle leave them half full", () => {
    const log = openLog({ splits: "even" });
    log.fill(10, { partitions: 8 });
    expect(log.details().leafFill).toBeLessThan(0.55);
  });
});

describe("the buffer pool", () => {
  test("writes neighbouring pages in one call", () => {
    const log = openLog(SMALL_POOL);
    const { writes } = log.cost(() => log.fill(40, { partitions: 8 }));
    const logWrites = 40 * 8 + 8;
    expect(log.events.eviction).toBeGreaterThan(log.details().leaves - 256);
    expect(writes - logWrites).toBeLessThan(log.details().leaves / 4);
  });

  test.each([100, 3000])("scans values of %i bytes in runs of pages", (valueBytes) => {
    let log = openLog(SMALL_POOL);
    log.fill(20_000 / valueBytes, { valueBytes });
    log = reopened(log);
    const { reads } = log.cost(() => log.partition().read(0, WHOLE));
    expect(reads).toBeLessThan(log.details().pages / 8);
  });

  test("keeps a hot page through a long scan and through statistics", () => {
    let log = openLog(SMALL_POOL);
    log.fill(200);
    log = reopened(log);
    const lookUp = () => log.partition().read(10_000, { maxRecords: 1 });
    expect(log.cost(lookUp).reads).toBeGreaterThan(0);
    log.partition().read(0, WHOLE);
    log.details();
    expect(log.cost(lookUp).reads).toBe(0);
    expect(log.events.eviction).toBe(0);
  });

  test("lets a value far larger than itself through", () => {
    const value = Uint8Array.from({ length: 2 ** 21 }, (_, index) => index % 251);
    let log = openLog({ cacheBytes: 65536 });
    log.partition().append([{ timestamp: 1, value }]);
    log = reopened(log, { cacheBytes: 65536 });
    expect(Buffer.compare(log.partition().read(0)[0].value, value)).toBe(0);
    expect(log.engine.statistics().memoryBytes).toBeLessThan(65536);
  });
});

test("a checkpoint is spread over many appends", () => {
  const log = openLog({ cacheBytes: 2 ** 22 });
  let mostBytes = 0;
  while (log.events.checkpoint < 2) {
    mostBytes = Math.max(mostBytes, log.cost(() => log.fill(1)).bytesWritten);
  }
  expect(mostBytes).toBeLessThan(2 ** 22 / 6);
});

test("pages are synced as they gather, though no checkpoint is due", () => {
  const log = openLog({ checkpointBytes: 2 ** 30 });
  const { syncs } = log.cost(() => log.fill(9, { batch: 1, valueBytes: 2 ** 20 }));
  expect([syncs, log.events.checkpoint]).toEqual([2, 0]);
});

describe("retention", () => {
  test("drops subtrees without reading their leaves, unlike deleting per key", () => {
    const [byRange, byKey] = [true, false].map((rangeDeletes) => {
      let log = openLog();
      log.fill(200);
      log = reopened(log, { rangeDeletes });
      const { bytesRead } = log.cost(() => log.partition().deleteBefore(19_000));
      expect(log.events.deletion).toBeGreaterThan(0);
      return bytesRead / 4096;
    });
    expect(byRange).toBeLessThan(15);
    expect(byKey).toBeGreaterThan(500);
  });

  test("reuses freed pages, so a steady log stops growing", () => {
    const log = openLog({ cacheBytes: 2 ** 18 });
    log.fill(40);
    const fullPages = log.details().pages;
    for (let round = 0; round < 200; round++) {
      log.fill(1);
      log.partition().deleteBefore(log.partition().endOffset - 4000);
    }
    expect(log.details().pages).toBeLessThan(2 * fullPages);
  });

  test.each(["record", "batch"])("shrinks the file in small steps, a key per %s", (granularity) => {
    const log = openLog({ ...SMALL_POOL, granularity });
    log.fill(100, { partitions: 4 });
    const fullBytes = log.fileBytes();
    for (let index = 0; index < 4; index++) log.partition(index).deleteBefore(8000);
    for (let isDue = true; isDue; ) {
      const { bytesWritten } = log.cost(() => (isDue = log.engine.maintain(16384)));
      expect(bytesWritten).toBeLessThan(fullBytes / 20);
    }
    expect(log.fileBytes()).toBeLessThan(fullBytes / 3.5);
    expect(log.details().logBytes).toBe(0);
    log.engine.checkInvariants();
  });

  test("shrinks the file although appends come between the steps", () => {
    const log = openLog({ cacheBytes: 2 ** 18 });
    log.fill(300);
    log.partition().deleteBefore(29_000);
    for (let step = 0; step < 40 && log.engine.maintain(16384); step++) log.fill(1);
    log.finishWork();
    const { pages, freePages } = log.details();
    expect(freePages).toBeLessThanOrEqual(pages / 2);
    expect(log.fileBytes()).toBe(pages * 4096);
  });

  test("moves a value that fits no gap, once the others have moved", () => {
    const log = openLog({ cacheBytes: 2 ** 18, pageBytes: 256 });
    log.fill(1, { partitions: 2, batch: 1 });
    const append = (index, valueBytes) =>
      log.partition(index).append([{ timestamp: 0, value: new Uint8Array(valueBytes) }]);
    // Values that stay part the freed pages into gaps, all a little too short for the last one.
    for (let round = 0; round < 4; round++) {
      append(0, 90 * 256);
      append(1, 20 * 256);
    }
    append(1, 100 * 256);
    log.partition(0).deleteBefore(log.partition(0).endOffset);
    log.finishWork();
    log.engine.checkInvariants();
    expect(log.details().freePages).toBeLessThan(log.details().pages / 4);
  });
});
