import { describe, expect, test } from "vitest";
import { Random } from "../../workloads/random.ts";
import { TestLog, TestTree, VALUE_BYTES } from "./tree.fixture.ts";

const RECORDS = 20_000;
const MEMTABLE_BYTES = 64 * 1024;

function filled(partitions: number, options = {}) {
  const log = new TestLog(partitions, options);
  log.append(RECORDS);
  log.drain();
  log.engine.checkInvariants();
  return log;
}

describe("what is merged", () => {
  test("one partition's records are moved, even while retention rewrites the catalog", () => {
    const log = new TestLog(1);
    for (let round = 0; round < 100; round++) {
      log.append(RECORDS / 100);
      log.deleteShare(0.25);
    }
    const { bytesFlushed, bytesMerged, bytesMoved } = log.details;
    expect(bytesMerged).toBeLessThan(0.1 * bytesFlushed);
    expect(bytesMoved).toBeGreaterThan(0.9 * bytesFlushed);
  });

  test.for(["leveled", "tiered"])("%s: eight partitions' records are merged once", (compaction) => {
    const { details, events } = filled(8, { compaction, levelRatio: 3 });
    expect(details.levels).toBeGreaterThan(2);
    expect(details.bytesMerged / details.bytesFlushed).toBeGreaterThan(0.85);
    expect(details.bytesMerged / details.bytesFlushed).toBeLessThan(1.25);
    expect(Object.keys(events)).toEqual(expect.arrayContaining(["flush", "compaction", "move"]));
  });

  test("without trivial moves even one partition is written again at each level", () => {
    const { details, events } = filled(1, { trivialMoves: false });
    expect(details.bytesMerged).toBeGreaterThan(1.5 * details.bytesFlushed);
    expect(events.move).toBeUndefined();
  });

  test("a thousand partitions make no swarm of small tables", () => {
    const { tables, tableBytes } = filled(1000).details;
    expect(tableBytes / tables).toBeGreaterThan(MEMTABLE_BYTES / 2);
  });

  test("tiering writes less than leveling", () => {
    const leveled = filled(1000).details;
    const tiered = filled(1000, { compaction: "tiered" }).details;
    expect(tiered.bytesMerged).toBeLessThan(leveled.bytesMerged);
  });
});

describe("pacing", () => {
  test("no append pays for a whole flush or compaction", () => {
    const log = new TestLog(8);
    let mostBytes = 0;
    for (let records = 0; records < RECORDS; records += 10) {
      const before = log.disk.counts.bytesWritten;
      log.append(10);
      mostBytes = Math.max(mostBytes, log.disk.counts.bytesWritten - before);
    }
    expect(log.events.compaction).toBeGreaterThan(5);
    expect(mostBytes).toBeLessThan(MEMTABLE_BYTES / 2);
  });

  test.for(["leveled", "tiered"] as const)("%s: writes alone keep the runs few", (compaction) => {
    const subject = new TestTree({ compaction, memtableBytes: 3072, tableBytes: 8192 });
    const random = new Random(1);
    let mostRuns = 0;
    for (let count = 0; count < 6000; count++) {
      subject.put(random.below(2 ** 31));
      if (count % 20 === 0) mostRuns = Math.max(mostRuns, subject.details.runs);
    }
    expect(subject.details.bytesFlushed).toBeGreaterThan(150 * 3072);
    expect(mostRuns).toBeLessThan(20);
  });

  test("many short sessions keep the runs few", () => {
    let subject = new TestTree();
    for (let session = 0; session < 50; session++) {
      subject.put(session);
      subject.close();
      subject = new TestTree({}, subject.disk);
    }
    expect(subject.details.runs).toBeLessThan(8);
    expect(subject.keys()).toHaveLength(50);
  });

  test("maintain keeps near its budget, and does nothing once it has said so", () => {
    const log = new TestLog(8);
    log.append(1900);
    let calls = 0;
    while (log.engine.maintain(4096)) calls++;
    expect(calls).toBeGreaterThan(20);
    const before = { ...log.disk.counts };
    expect(log.engine.maintain(2 ** 30)).toBe(false);
    expect(log.disk.counts).toEqual(before);
  });

  test("merges many times the size of the cache evict nothing", () => {
    const log = new TestLog(8);
    log.append(RECORDS / 2);
    expect(log.events.eviction).toBeUndefined();
    expect(log.details.bytesMerged).toBeGreaterThan(3 * 256 * 1024);
  });
});

describe("retention", () => {
  test("drops covered tables without reading or writing them", () => {
    const log = filled(1);
    const before = { ...log.disk.counts, sizeBytes: log.sizeBytes };
    log.deleteShare(0.5);
    log.drain();
    expect(log.sizeBytes).toBeLessThan(0.6 * before.sizeBytes);
    expect(log.events.deletion).toBeGreaterThan(10);
    expect(log.disk.counts.bytesRead - before.bytesRead).toBeLessThan(0.05 * before.sizeBytes);
    expect(log.disk.counts.bytesWritten - before.bytesWritten).toBeLessThan(2 * MEMTABLE_BYTES);
  });

  const tiered = { compaction: "tiered" };
  const perKey = { rangeDeletes: false };
  test.for([
    { name: "tables that hold many partitions", partitions: 100 },
    { name: "the memtable and the write-ahead log", partitions: 2, records: 300, inTables: false },
    { name: "one table", partitions: 1, records: 450 },
    { name: "tiers", partitions: 100, options: tiered },
    { name: "point tombstones", partitions: 8, options: perKey },
    { name: "point tombstones in tiers", partitions: 8, options: { ...tiered, ...perKey } },
  ])("gets space back from $name", ({ partitions, records = 10_000, inTables = true, options }) => {
    const log = new TestLog(partitions, options);
    log.append(records);
    log.drain();
    expect(log.details.tables > 0).toBe(inTables);
    log.deleteShare(0.9);
    log.drain();
    expect(log.sizeBytes).toBeLessThan(2 * 0.1 * records * VALUE_BYTES);
    log.engine.checkInvariants();
  });

  test("a tombstone that is flushed during a merge also hides what the merge had written", () => {
    const subject = new TestTree({ level0Runs: 32 });
    const { tree } = subject;
    for (let count = 0; subject.details.runs < 32; count++) subject.put((count * 7919) % 1000);
    for (let steps = 0; steps < 20; steps++) tree.maintain(1);
    const expected = subject.keys().filter((key) => key >= 500);
    subject.deleteRange(0, 500);
    tree.maintain(1024);
    expect(subject.details).toMatchObject({ bytesMerged: 0, logBytes: 0 });
    while (tree.maintain(1024));
    expect(subject.details.bytesMerged).toBeGreaterThan(0);
    expect(subject.keys()).toEqual(expected);
  });
});
