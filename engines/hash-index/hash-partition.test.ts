import { expect, onTestFinished, test, vi } from "vitest";
import { DIR, fill, openStore, withCode } from "../shared/segments/test-store.fixture.ts";
import { hashIndexEngine } from "./definition.ts";
import { MapTable } from "./offset-table.ts";
import { TypedTable } from "./typed-table.ts";

const FIRST = `${DIR}/events-0/00000000000000000000.data`;

const open = (options, disk) => openStore(hashIndexEngine, options, disk);

function spyOn(...target) {
  const spy = vi.spyOn(...target);
  onTestFinished(() => spy.mockRestore());
  return spy;
}

test("a lookup is one probe and one small read", () => {
  const { partition, cost } = open();
  fill(partition, 100, 100);
  const probe = spyOn(TypedTable.prototype, "probe");
  const { reads, bytesRead } = cost(() => partition.read(5055, { maxRecords: 1 }));
  expect([probe.mock.calls.length, reads]).toEqual([1, 1]);
  expect(bytesRead).toBeLessThan(1200);
});

test.for([
  ["file", 1],
  ["probe", 500],
])("with scan=%s, 500 records take %i reads", ([scan, reads]) => {
  const { partition, cost } = open({ scan });
  fill(partition, 10, 100);
  expect(cost(() => partition.read(255, { maxRecords: 500 })).reads).toBe(reads);
});

test("without the time index, a lookup by time reads up to its answer", () => {
  const [indexed, alone] = [true, false].map((timeIndex) => {
    const { partition, cost } = open({ timeIndex });
    fill(partition, 100, 100);
    const [{ timestamp }] = partition.read(9000, { maxRecords: 1 });
    let offset;
    const { bytesRead } = cost(() => (offset = partition.offsetForTime(timestamp)));
    return { offset, bytesRead };
  });
  expect(alone.offset).toBe(indexed.offset);
  expect(alone.bytesRead).toBeGreaterThan(20 * indexed.bytesRead);
});

test("the table counts as index, grows with the records and shrinks with retention", () => {
  const { partition, engine } = open();
  fill(partition, 100, 100);
  const { indexBytes, memoryBytes, details } = engine.statistics();
  expect(details.indexFileBytes).toBe(100 * 12);
  expect(indexBytes - details.indexFileBytes).toBe(16 * 2 ** 14);
  expect(memoryBytes).toBeGreaterThanOrEqual(16 * 2 ** 14);
  partition.deleteBefore(9900);
  expect(engine.statistics().indexBytes - details.indexFileBytes).toBe(16 * 2 ** 8);
});

test("an entry per batch needs a table a fraction of the size", () => {
  const { partition, engine } = open({ granularity: "batch" });
  fill(partition, 100, 100);
  const { indexBytes, details } = engine.statistics();
  expect(indexBytes - details.indexFileBytes).toBe(16 * 2 ** 8);
});

test("files written with one granularity open with the other", () => {
  let disk;
  for (const granularity of ["batch", "record", "batch"]) {
    const store = open({ granularity }, disk);
    fill(store.partition, 2, 2500);
    store.partition.deleteBefore(store.partition.startOffset + 77);
    store.engine.checkInvariants();
    for (let offset = 300; offset < store.partition.endOffset; offset += 211) {
      expect(store.partition.read(offset, { maxRecords: 1 })[0].timestamp).toBe(offset);
    }
    store.engine.close();
    disk = store.disk;
  }
});

test("a batch whose first blocks are intact is dropped whole if its last is torn", () => {
  const { partition, disk } = open();
  fill(partition, 2, 50);
  const killed = disk.afterKill();
  const file = killed.open(FIRST, "write");
  file.truncate(file.size() - 1);
  file.close();
  expect(open({}, killed).partition.endOffset).toBe(50);
});

test("a full Map refuses a batch, and takes it after retention", () => {
  const { partition } = open({ table: "map" });
  fill(partition, 5);
  const size = spyOn(Map.prototype, "size", "get").mockReturnValue(2 ** 24);
  let refusal;
  try {
    fill(partition, 1);
  } catch (error) {
    refusal = error;
  }
  size.mockRestore();
  expect(refusal).toEqual(withCode("TOO_LARGE", /table=typed-arrays/));
  partition.deleteBefore(2);
  fill(partition, 1);
  expect(partition.read(2).map((record) => record.timestamp)).toEqual([2, 3, 4, 5]);
});

test("a huge batch that is refused does not grow the table", () => {
  const { partition, engine } = open();
  const before = engine.statistics().memoryBytes;
  expect(() => partition.append(Array.from({ length: 2 ** 17 }))).toThrow(withCode("INVALID"));
  expect(engine.statistics().memoryBytes).toBe(before);
});

test("verifyChecksums=false skips the check on reads, but not on opening", () => {
  const flipped = (verifyChecksums) => {
    const store = open({ verifyChecksums });
    fill(store.partition, 1, 2);
    store.engine.close();
    const reopened = open({ verifyChecksums }, store.disk);
    store.disk.flipBit(FIRST, 40, 0);
    return reopened;
  };
  const [checked, unchecked] = [flipped(true), flipped(false)];
  for (const maxRecords of [1, 2]) {
    expect(() => checked.partition.read(0, { maxRecords })).toThrow(withCode("CORRUPT"));
    expect(unchecked.partition.read(0, { maxRecords })[0].value).toContain(1);
  }
  unchecked.engine.close();
  expect(() => open({ verifyChecksums: false }, unchecked.disk)).toThrow(withCode("CORRUPT"));
});

test("checkInvariants finds an entry that is missing, and one too many", () => {
  const lacking = open();
  spyOn(TypedTable.prototype, "insert").mockImplementationOnce(() => {});
  fill(lacking.partition, 3);
  expect(() => lacking.engine.checkInvariants()).toThrow(withCode("CORRUPT", /from offset 0/));

  const leaking = open({ table: "map" });
  fill(leaking.partition, 3);
  spyOn(MapTable.prototype, "remove").mockImplementationOnce(() => {});
  leaking.partition.deleteBefore(2);
  expect(() => leaking.engine.checkInvariants()).toThrow(withCode("CORRUPT", /has 2 entries/));
});
