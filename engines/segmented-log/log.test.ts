import { expect, test } from "vitest";
import { DIR, fill, openStore, withCode } from "../shared/segments/test-store.fixture.ts";
import { segmentedLogEngine } from "./definition.ts";

const FIRST = `${DIR}/events-0/00000000000000000000`;
const ONE = { maxRecords: 1 };

const open = (options, disk) => openStore(segmentedLogEngine, options, disk);

function reopened(options, batchCount, batchSize) {
  const { engine, partition, disk } = open(options);
  fill(partition, batchCount, batchSize);
  engine.close();
  return open(options, disk);
}

test("a clean open reads no log", () => {
  const { counts, partition } = reopened({}, 100, 100);
  expect(partition.endOffset).toBe(10_000);
  expect(counts.bytesRead).toBeLessThan(200);
});

test("a warm lookup among large batches reads one batch in one call", () => {
  const { partition, cost, engine } = reopened({}, 100, 100);
  const batchBytes = engine.statistics().details.dataBytes / 100;
  partition.offsetForTime(150);
  const oneBatch = { reads: 1, bytesRead: batchBytes };
  expect(cost(() => partition.read(5050, ONE))).toMatchObject(oneBatch);
  expect(cost(() => expect(partition.offsetForTime(7070)).toBe(7070))).toMatchObject(oneBatch);
});

test("a time lookup reads one interval, however long the maximum stood still", () => {
  const { partition, cost } = open();
  const append = (timestamp) => partition.append([{ timestamp, value: new Uint8Array(100) }]);
  for (const timestamp of [500, ...Array(3000).fill(1), 600, ...Array(100).fill(1)]) {
    append(timestamp);
  }
  const { bytesRead } = cost(() => expect(partition.offsetForTime(550)).toBe(3001));
  expect(bytesRead).toBeLessThan(3 * 4096);
});

test.for([1, 30, 250])("a consumer that takes %i records at a time reads no byte twice", (step) => {
  const { partition, cost, engine } = open({ segmentBytes: 100_000 });
  fill(partition, 40, 100);
  const { dataBytes, indexFileBytes } = engine.statistics().details;
  partition.read(0, { maxRecords: 2 });
  const { bytesRead } = cost(() => {
    for (let offset = 2; offset < 4000; offset += step) {
      expect(partition.read(offset, { maxRecords: step })[0].timestamp).toBe(offset);
    }
  });
  expect(bytesRead).toBeLessThanOrEqual(dataBytes + indexFileBytes);
});

test("consumers at the tail each read just the new batch", () => {
  const { partition, cost } = open();
  fill(partition, 10);
  partition.read(0);
  for (let offset = 10; offset < 100; offset++) {
    const { bytesWritten } = cost(() => fill(partition, 1));
    for (let group = 0; group < 3; group++) {
      expect(cost(() => partition.read(offset))).toMatchObject({
        reads: 1,
        bytesRead: bytesWritten,
      });
    }
  }
});

test("an index far larger than the cache is checked once, then read a page at a time", () => {
  const options = { cacheBytes: 8192, indexIntervalBytes: 0 };
  const { partition, cost, engine } = reopened(options, 10_000, 1);
  expect(engine.statistics().indexBytes).toBeGreaterThan(20 * options.cacheBytes);
  partition.read(1, ONE);
  for (let offset = 100; offset < 10_000; offset += 997) {
    expect(cost(() => partition.read(offset, ONE)).bytesRead).toBeLessThan(4096);
    expect(engine.statistics().memoryBytes).toBeLessThanOrEqual(options.cacheBytes);
  }
});

test("index entries of many partitions stay within the cache, and all reach their files", () => {
  const options = { cacheBytes: 4096, indexIntervalBytes: 0 };
  const { engine, disk } = open(options);
  for (let index = 0; index < 100; index++) fill(engine.partition("events", index), 20);
  expect(engine.statistics().memoryBytes).toBeLessThanOrEqual(options.cacheBytes);
  engine.close();
  const after = open(options, disk);
  expect(after.cost(() => after.engine.checkInvariants()).writes).toBe(0);
  expect(after.engine.statistics().indexBytes).toBe(100 * 19 * (8 + 12));
});

test("an index that is damaged after its check is rebuilt, and only once", () => {
  const options = { indexIntervalBytes: 0 };
  const { engine, partition, disk, cost } = reopened(options, 1000, 1);
  expect(partition.offsetForTime(5)).toBe(5);
  disk.flipBit(`${FIRST}.timeindex`, 12 * 700 + 11, 6);
  expect(cost(() => expect(partition.offsetForTime(701)).toBe(701)).writes).toBeGreaterThan(0);
  engine.close();
  const after = open(options, disk);
  expect(after.cost(() => after.partition.offsetForTime(701)).writes).toBe(0);
});

test("a base offset has no checksum, yet a wrong one is CORRUPT", () => {
  const { partition, disk, engine } = reopened({}, 3, 2);
  const position = engine.statistics().details.dataBytes / 3;
  disk.flipBit(`${FIRST}.log`, position + 7, 0);
  const damage = expect.objectContaining({ code: "CORRUPT", file: `${FIRST}.log`, position });
  expect(() => partition.read(3, ONE)).toThrow(damage);
  expect(() => engine.checkInvariants()).toThrow(withCode("CORRUPT", /should start at offset 2/));
});

test("the index can be switched off and on between sessions", () => {
  let disk;
  for (const index of [true, false, true]) {
    const store = open({ index, indexIntervalBytes: 200 }, disk);
    fill(store.partition, 20);
    for (let time = 0; time < store.partition.endOffset; time++) {
      expect(store.partition.offsetForTime(time)).toBe(time);
    }
    store.engine.close();
    disk = store.disk;
  }
});

test("without an index there are no index files", () => {
  const { disk } = reopened({ index: false, segmentBytes: 2048 }, 50, 1);
  expect(disk.list(`${DIR}/events-0`).filter((name) => name.endsWith("index"))).toEqual([]);
});

test("in one segment, retention copies what it keeps once half is dead", () => {
  const { partition, cost, engine } = open({ roll: false, segmentBytes: 2048 });
  fill(partition, 100);
  const { dataBytes } = engine.statistics().details;
  expect(cost(() => partition.deleteBefore(49)).bytesWritten).toBe(0);
  expect(cost(() => partition.deleteBefore(60)).bytesWritten).toBeGreaterThan(0.4 * dataBytes);
  expect(engine.statistics().details).toMatchObject({ segments: 1, dataBytes: 0.4 * dataBytes });
});

test("verifyChecksums=false hands out what a check would refuse, but recovery still checks", () => {
  const { engine, partition, disk } = open();
  fill(partition, 3);
  const log = disk.open(`${FIRST}.log`, "write");
  log.write(Uint8Array.of(9), 0, 1, log.size() - 2);
  log.close();
  expect(open({ verifyChecksums: false }, disk.afterKill()).partition.endOffset).toBe(2);
  expect(() => partition.read(2, ONE)).toThrow(withCode("CORRUPT"));
  engine.close();
  const unchecked = open({ verifyChecksums: false }, disk).partition;
  expect([unchecked.read(2, ONE)[0].value.at(-1), unchecked.read(0)[2].value.at(-1)]).toEqual([
    9, 9,
  ]);
});

test("with indexAccess=read, every lookup reads its page of the index", () => {
  const { partition, cost } = open({ indexAccess: "read", indexIntervalBytes: 0 });
  fill(partition, 1000);
  partition.fetch(500, 0);
  expect(cost(() => partition.fetch(500, 0)).reads).toBe(2);
});

test("a consumer at the end gets a batch in one read, even one that is larger than the mean", () => {
  const { partition, cost } = open();
  fill(partition, 10, 100);
  partition.read(0);
  partition.append(Array(100).fill({ timestamp: 0, value: new Uint8Array(150) }));
  expect(cost(() => expect(partition.read(1000)).toHaveLength(100)).reads).toBe(1);
});
