import { describe, expect, test } from "vitest";
import { open as openAdopting } from "../adapters/kafka-files/adopt.fixture.ts";
import {
  batch,
  brokerDisk,
  bytesOf,
  contentOf,
  pathOf,
  valueAt,
  variedLog,
} from "../adapters/kafka-files/broker.fixture.ts";
import {
  expectedOf,
  filesOf,
  HAS_CASES,
  pathOfCase,
  plain,
  readAll,
} from "../adapters/kafka-files/cases.fixture.ts";
import { FaultyDisk } from "../disk/faulty-disk.ts";
import { seededDisk } from "../disk/memory-disk.fixture.ts";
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

test("a roll in the middle of a call leaves the files that a call for each batch would", () => {
  const options = { segmentBytes: 1000, indexIntervalBytes: 200 };
  const [together, apart] = [open(options), open(options)];
  together.partition.appendEncoded(stored(0, 20));
  for (const at of range(0, 20)) apart.partition.appendEncoded(stored(at, at + 1));
  expect(together.engine.statistics().details.segments).toBeGreaterThan(2);
  for (const { engine } of [together, apart]) engine.close();
  expect(contentOf(together.disk)).toEqual(contentOf(apart.disk));
});

test("a write that fails in the middle of a call shows none of it, and recovery keeps whole batches", () => {
  const options = { segmentBytes: 700, indexIntervalBytes: 0 };
  const recoveredEnds = new Set();
  for (let failing = 0; failing < 10; failing++) {
    const disk = seededDisk();
    let writesLeft = Infinity;
    const plan = ({ kind }) =>
      kind === "write" && writesLeft-- === 0 ? { code: "ENOSPC", maxBytes: 7 } : undefined;
    const { engine, partition } = open(options, new FaultyDisk(disk, plan));
    partition.appendEncoded(stored(0, 1));
    engine.sync();
    writesLeft = failing;
    expect(() => partition.appendEncoded(stored(1, 9))).toThrow(withCode("IO", /ENOSPC/));
    expect(() => partition.appendEncoded(stored(1, 2))).toThrow(withCode("IO", /reopened/));
    expect(offsetsIn(partition.fetch(0, Infinity))).toEqual(range(0, 5));
    expect([partition.read(0).length, partition.offsetForTime(1005)]).toEqual([5, null]);
    const recovered = open(options, disk.afterKill()).partition;
    expect(fetchAll(recovered)).toEqual(stored(0, recovered.endOffset / 5));
    recoveredEnds.add(recovered.endOffset);
  }
  expect(recoveredEnds.size).toBeGreaterThan(4);
});

test.for([0, Infinity])(
  "a fetch of %d bytes finds damage, and its bytes outlast others",
  (maxBytes) => {
    const { partition, disk } = open();
    partition.appendEncoded(stored(0, 3));
    const kept = partition.fetch(10, maxBytes);
    const position = stored(0, 1).length;
    disk.flipBit(pathOf("0.log"), position + 100, 0);
    const damage = expect.objectContaining({ code: "CORRUPT", position });
    expect(() => partition.fetch(5, maxBytes)).toThrow(damage);
    partition.fetch(0, 0);
    expect(Buffer.from(kept)).toEqual(stored(2, 3));
  },
);

test("adopted batches are fetched as they lie, from the first that reaches the offset", () => {
  const { partition, disk } = openAdopting(brokerDisk(variedLog().files), { adopt: true });
  expect(Buffer.from(partition.fetch(0, Infinity))).toEqual(bytesOf(disk, pathOf("0.log")));
  expect(offsetsIn(partition.fetch(7, 0))).toEqual([8, 9]);
  expect(offsetsIn(partition.fetch(10, Infinity))).toEqual([15, 16, 18, 19, 30, 31]);
});

describe.runIf(HAS_CASES)("what Kafka's own producer classes wrote", () => {
  test.for(["plain", "gzip", "snappy", "lz4", "zstd"])("%s gives the same files again", (name) => {
    const { options, records, logStartOffset } = expectedOf(name);
    const files = filesOf(pathOfCase(name, "events-0"));
    const logs = Object.keys(files).filter((file) => file.endsWith(".log"));
    const sent = Buffer.from(logs.map((file) => files[file]).join(""), "hex");
    const { engine, partition, disk } = open({ ...options, leaderEpoch: sent.readInt32BE(12) });
    expect(partition.appendEncoded(sent)).toBe(logStartOffset);
    expect(plain(readAll(partition))).toEqual(plain(records));
    engine.close();
    expect(contentOf(disk)["events-0"]).toMatchObject(files);
  });
});
