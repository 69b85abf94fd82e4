import { describe, expect, test } from "vitest";
import { batch, valueAt } from "../adapters/kafka-files/broker.fixture.ts";
import { readAll } from "../adapters/kafka-files/cases.fixture.ts";
import { INSPECTORS } from "../inspect/inspectors.ts";
import { CODECS } from "../shared/records/kafka-codecs.ts";
import { RecordCursor } from "../shared/records/record-cursor.ts";
import { DIR, fill, openStore, withCode } from "../shared/segments/test-store.fixture.ts";
import { Folder } from "../shared/store/folder.ts";
import { segmentedLogEngine } from "./definition.ts";

const open = (options, disk) => openStore(segmentedLogEngine, options, disk);
const range = (from, to) => Array.from({ length: to - from }, (_, index) => from + index);

/** Batches of five records, as the log will hold them. */
const stored = (from, to, codec = "none") =>
  Buffer.concat(range(from, to).map((at) => batch(range(5 * at, 5 * at + 5), { codec })));

function offsetsIn(bytes, fromOffset = 0) {
  const offsets = [];
  for (const cursor = new RecordCursor(bytes, fromOffset); cursor.next(); ) {
    offsets.push(cursor.offset);
  }
  return offsets;
}

function fetchAll(partition) {
  const parts = [];
  for (let offset = partition.startOffset; offset < partition.endOffset; ) {
    parts.push(partition.fetch(offset, 1000));
    offset = offsetsIn(parts.at(-1)).at(-1) + 1;
  }
  return Buffer.concat(parts);
}

describe.for(CODECS)("batches compressed with %s", (codec) => {
  test.for(["open", "closed", "killed"])("serve every call in a store that was %s", (state) => {
    const options = { segmentBytes: 1000, indexIntervalBytes: 200 };
    const first = open(options);
    expect(first.partition.appendEncoded(stored(0, 1, codec))).toBe(0);
    expect(first.partition.appendEncoded(stored(1, 20, codec))).toBe(5);
    if (state === "closed") first.engine.close();
    const { engine, partition, disk } =
      state === "open" ? first : open(options, first.disk.afterKill());
    expect(engine.statistics().details.segments).toBeGreaterThan(2);
    expect(fetchAll(partition)).toEqual(stored(0, 20, codec));
    partition.deleteBefore(42);
    const values = readAll(partition, { maxRecords: 3 }).map(({ value }) => Buffer.from(value));
    expect(values.map(String)).toEqual(range(42, 100).map(valueAt));
    expect([0, 1057, 1100].map((time) => partition.offsetForTime(time))).toEqual([42, 57, null]);
    engine.checkInvariants();
    engine.close();
    const scope = { detail: "records", partition: null };
    const seen = [...INSPECTORS.get("segmented-log").inspect(new Folder(disk, DIR), scope)];
    expect(seen.filter(({ type }) => type !== "item")).toEqual([]);
  });
});

test("a fetch gives one batch, and more only within its limit", () => {
  const { partition } = open();
  fill(partition, 4, 2);
  const { length } = partition.fetch(0, 0);
  const limits = [0, 2 * length - 1, 2 * length, Infinity];
  expect(limits.map((maxBytes) => offsetsIn(partition.fetch(3, maxBytes)))).toEqual([
    range(2, 4),
    range(2, 4),
    range(2, 6),
    range(2, 8),
  ]);
  expect(partition.fetch(8, 100)).toHaveLength(0);
});

test("a fetch refuses what a read refuses", () => {
  const { partition, engine } = open();
  fill(partition, 4);
  partition.deleteBefore(1);
  expect(() => partition.fetch(0, 1)).toThrow(withCode("OFFSET_OUT_OF_RANGE"));
  expect(() => partition.fetch(5, 1)).toThrow(withCode("OFFSET_OUT_OF_RANGE"));
  expect(() => partition.fetch(1)).toThrow(withCode("INVALID", /maxBytes/));
  engine.close();
  expect(() => partition.fetch(1, 1)).toThrow(withCode("CLOSED"));
  expect(() => partition.appendEncoded(stored(0, 1))).toThrow(withCode("CLOSED"));
});

test("one malformed batch keeps the others out, and the store stays usable", () => {
  const { partition, cost } = open();
  const refuse = () => partition.appendEncoded(stored(0, 3).with(-1, 9));
  expect(cost(() => expect(refuse).toThrow(withCode("INVALID", /checksum/))).writes).toBe(0);
  expect(partition.appendEncoded(stored(0, 3))).toBe(0);
});
