import { crc32 } from "node:zlib";
import { describe, expect, test } from "vitest";
import { FaultyDisk } from "../../disk/faulty-disk.ts";
import { DELETE_HORIZON } from "../../shared/records/kafka-batch.ts";
import { adoptingLogEngine } from "./adopt.ts";
import {
  DIR,
  fill,
  openStore,
  overwrite,
  withCode,
} from "../../shared/segments/test-store.fixture.ts";
import {
  batch,
  brokerDisk,
  contentOf,
  FOLDER,
  offsetEntry,
  pathOf,
  timeEntry,
  valueAt,
  variedLog,
  view,
} from "./broker.fixture.ts";
import { readAll } from "./cases.fixture.ts";
import { findKafkaPartitions } from "./layout.ts";
import { PartitionView } from "./partition-view.ts";

const open = (files) => view(brokerDisk(files));
const offsetsOf = (partition, limit) => readAll(partition, limit).map(({ offset }) => offset);
const timesOf = (partition) => readAll(partition).map(({ timestamp }) => timestamp);

test("reads skip gaps and control records, whatever the limits", () => {
  const { files, offsets } = variedLog();
  const partition = open(files);
  expect([partition.startOffset, partition.endOffset]).toEqual([0, 33]);
  for (const limit of [{}, { maxRecords: 1 }, { maxBytes: 0 }, { maxBytes: 50 }]) {
    const values = readAll(partition, limit).map(({ value }) => Buffer.from(value).toString());
    expect(values).toEqual(offsets.map(valueAt));
  }
  expect(partition.read(0, { maxBytes: 3 * valueAt(2).length })).toHaveLength(3);
  for (let offset = 33; offset >= 0; offset--) {
    const [first] = partition.read(offset, { maxRecords: 1 });
    expect(first?.offset).toBe(offsets.find((each) => each >= offset));
  }
  expect([1005, 1017, 1018, 1033].map((time) => partition.offsetForTime(time))).toEqual([
    8,
    17,
    18,
    null,
  ]);
});

test("it opens nothing for writing, checks its arguments, and lets go on close", () => {
  const disk = brokerDisk(variedLog().files);
  const kinds = new Set();
  const partition = view(new FaultyDisk(disk, ({ kind }) => void kinds.add(kind)));
  readAll(partition);
  expect(() => partition.read(34)).toThrow(withCode("OFFSET_OUT_OF_RANGE"));
  expect(() => partition.read(0.5)).toThrow(withCode("INVALID"));
  expect(() => partition.read(0, { maxRecords: 0 })).toThrow(withCode("INVALID"));
  expect(() => partition.offsetForTime(-1)).toThrow(withCode("INVALID"));
  partition.close();
  partition.close();
  expect(() => partition.read(0)).toThrow(withCode("CLOSED"));
  expect(kinds).toEqual(new Set(["stat", "list", "open", "size", "read", "close"]));
  expect(disk.openHandles).toBe(0);
});

test("a folder that is no partition is refused with what it is", () => {
  const disk = brokerDisk(variedLog().files);
  const opening = (dir) => () => new PartitionView(dir, disk, null);
  expect(opening(DIR)).toThrow(withCode("INVALID", /such as \/store\/events-0/));
  expect(opening("/")).toThrow(withCode("INVALID", /holds no <offset>\.log/));
  expect(opening("/none")).toThrow(withCode("INVALID", /there is no folder/));
  expect(opening(undefined)).toThrow(withCode("INVALID"));
});

test("timestamps may be absent, count from a delete horizon, or be in nanoseconds", () => {
  const partition = open({
    "0.log": [batch([0], { timeOf: () => -1 })],
    "1.log": [
      batch([1, 2], { flags: DELETE_HORIZON, baseTime: 9e12 }),
      batch([3], { timeOf: () => 2e18 }),
    ],
  });
  expect(timesOf(partition)).toEqual([-1, 1001, 1002, 2e18]);
  expect([0, 5000].map((time) => partition.offsetForTime(time))).toEqual([1, 3]);
});

test("a timestamp beyond 2^53 keeps its digits, and does not spoil its neighbours'", () => {
  const times = [
    1_700_000_000_000_000_001n,
    -1n,
    1_700_000_000_123n,
    -(2n ** 63n) + 2n ** 62n + 1n,
  ];
  const partition = open({ "0.log": [batch([0, 1, 2, 3], { timeOf: (offset) => times[offset] })] });
  expect(timesOf(partition)).toEqual(times.map(Number));
  expect(readAll(partition).map(({ exactTimestamp }) => exactTimestamp)).toEqual([
    String(times[0]),
    undefined,
    undefined,
    String(times[3]),
  ]);
});

test("an index of first offsets, as Kafka wrote until 1.1, is used without a warning", () => {
  const batches = [batch([0, 1, 2]), batch([3, 4, 5])];
  const steps = [];
  const disk = brokerDisk({ "0.log": batches, "0.index": [offsetEntry(3, batches[0].length)] });
  const partition = view(disk, (step) => steps.push(step));
  expect(partition.read(4)[0].offset).toBe(4);
  expect([partition.warnings, steps[1].file]).toEqual([[], pathOf("0.index")]);
  expect(steps[1].entries.shown).toMatchObject([{ role: "chosen" }]);
});

test("time entries that are true of their own batches do not hide a later time before them", () => {
  const times = [100, 500, 200, 300];
  const partition = open({
    "0.log": times.map((time, offset) => batch([offset], { timeOf: () => time })),
    "0.index": [],
    "0.timeindex": [timeEntry(100, 0), timeEntry(200, 2), timeEntry(300, 3)],
    "4.log": [batch([4])],
  });
  expect([250, 400, 501].map((time) => partition.offsetForTime(time))).toEqual([1, 1, 4]);
  expect(partition.warnings[0]).toMatch(/0\.timeindex does not match/);
});

describe("the end of the last segment", () => {
  const good = batch([0, 1]);

  test("damage that intact batches follow is not the end", () => {
    const disk = brokerDisk({ "0.log": [good, batch([2, 3]), batch([4, 5])] });
    disk.flipBit(pathOf("0.log"), good.length + 70, 0);
    const partition = view(disk);
    expect(partition.endOffset).toBe(6);
    expect(() => partition.read(2)).toThrow(withCode("CORRUPT"));
    expect(partition.read(4)).toHaveLength(2);
  });

  test("a batch cut at any byte ends the log, with a warning", () => {
    const next = batch([2, 3]);
    for (let length = 1; length < next.length; length++) {
      const partition = open({ "0.log": [good, next.subarray(0, length)] });
      expect([partition.endOffset, offsetsOf(partition), partition.warnings[0]]).toEqual([
        2,
        [0, 1],
        expect.stringContaining(`byte ${good.length}`),
      ]);
    }
  });

  test("so do the zeros of a preallocated file", () => {
    const { endOffset, warnings } = open({ "0.log": [good, Buffer.alloc(100_000)] });
    expect([endOffset, warnings]).toEqual([2, [expect.stringMatching(/preallocated/)]]);
  });
});

test("no flipped bit in an earlier segment passes for a gap", () => {
  const batches = [batch([16, 17]), batch([18, 19]), batch([20, 21])];
  const disk = brokerDisk({ "16.log": batches, "22.log": [batch([22])] });
  const start = batches[0].length;
  const isLeaderEpoch = (at) => at >= 12 && at < 16;
  for (let at = 0; at < 61; at++) {
    for (let bit = 0; bit < 8 && !isLeaderEpoch(at); bit++) {
      disk.flipBit(pathOf("16.log"), start + at, bit);
      expect(() => view(disk).read(19, { maxRecords: 1 }), `${at}.${bit}`).toThrow(
        withCode("CORRUPT"),
      );
      disk.flipBit(pathOf("16.log"), start + at, bit);
    }
  }
});

describe("what cannot be read is refused by name", () => {
  function oldMessage(magic) {
    const bytes = Buffer.alloc(26 + 8 * magic, 0xff).fill(0, 0, 18);
    bytes.writeInt32BE(bytes.length - 12, 8);
    bytes[16] = magic;
    bytes.writeUInt32BE(crc32(bytes.subarray(16)), 12);
    return bytes;
  }

  test.for([0, 1])("message format v%i, wherever it lies", (magic) => {
    const [old, good] = [oldMessage(magic), batch([0])];
    const later = { "5.log": [batch([5])] };
    const refusal = withCode("INVALID", new RegExp(`message format v${magic}`));
    expect(() => open({ "0.log": [old] })).toThrow(refusal);
    expect(() => open({ "0.log": [good, old] })).toThrow(refusal);
    expect(() => open({ "0.log": [old], ...later })).toThrow(refusal);
    expect(() => open({ "0.log": [good, old], ...later }).read(0)).toThrow(refusal);
  });

  test("a batch that expands past the limit, while its neighbours stay readable", () => {
    const bomb = batch([0], { codec: "snappy", compress: () => Buffer.from("8180802000", "hex") });
    const partition = open({ "0.log": [bomb, batch([1])] });
    expect(() => partition.read(0)).toThrow(withCode("TOO_LARGE", /snappy.*expands past.*64 MiB/));
    expect(partition.read(1)).toHaveLength(1);
  });
});

describe("a broker's leftovers", () => {
  const old = { "0.log": [batch([0, 1])], "2.log": [batch([2, 3])], "4.log": [batch([4])] };
  const compacted = [batch([1], { base: 0 }), batch([3], { base: 2 })];

  test.for([
    ["deleted segments", { "2.log": old["2.log"], "0.log.deleted": old["0.log"] }, [2, 3]],
    ["a cleaner at work", { ...old, "0.log.cleaned": compacted }, [0, 1, 2, 3, 4]],
    ["a swap begun", { ...old, "0.log.swap": compacted, "0.index.cleaned": [] }, [0, 1, 2, 3, 4]],
    ["a swap that is ready", { ...old, "0.log.swap": compacted }, [1, 3, 4]],
    ["a swap nearly done", { "0.log.swap": compacted, "4.log": old["4.log"] }, [1, 3, 4]],
  ])("%s are read, and adopted, as Kafka would on starting", ([, files, offsets]) => {
    const disk = brokerDisk(files);
    const before = Object.values(contentOf(disk, FOLDER));
    expect(offsetsOf(view(disk))).toEqual(offsets);
    expect(offsetsOf(openStore(adoptingLogEngine, { adopt: true }, disk).partition)).toEqual(
      offsets,
    );
    expect(offsetsOf(view(disk))).toEqual(offsets);
    // Adoption renames what it does not use, and deletes none of it.
    expect(Object.values(contentOf(disk, FOLDER))).toEqual(expect.arrayContaining(before));
  });

  test("the checkpoint of start offsets hides what was deleted on request", () => {
    const disk = brokerDisk(old);
    overwrite(
      disk,
      `${DIR}/log-start-offset-checkpoint`,
      Buffer.from("0\n2\nevents 1 4\nevents 0 3\n"),
    );
    for (const partition of [
      view(disk),
      openStore(adoptingLogEngine, { adopt: true }, disk).partition,
    ]) {
      expect([offsetsOf(partition), partition.offsetForTime(0)]).toEqual([[3, 4], 3]);
    }
  });

  test("only live partitions are found, in order", () => {
    let disk = brokerDisk(old);
    for (const name of ["events-10", "events-2", "events-1.0a1b-delete", "events-3.0a1b-future"]) {
      disk = brokerDisk(old, disk, `${DIR}/${name}`);
    }
    disk = brokerDisk({}, disk, `${DIR}/empty-0`);
    expect(findKafkaPartitions(DIR, disk).map(({ index }) => index)).toEqual([0, 2, 10]);
    const path = `${DIR}/events-1.0a1b-delete`;
    expect(findKafkaPartitions(path, disk)).toEqual([{ topic: "events", index: 1, path }]);
    expect(findKafkaPartitions("/", disk)).toEqual([]);
    expect(findKafkaPartitions("/none", disk)).toEqual([]);
  });
});

test("a partition stays as it was opened while its writer appends and deletes", () => {
  const { engine, partition, disk } = openStore(adoptingLogEngine, { segmentBytes: 1024 });
  fill(partition, 30);
  partition.deleteBefore(8);
  engine.sync();
  const opened = view(disk);
  fill(partition, 30);
  partition.deleteBefore(50);
  expect(offsetsOf(opened)).toEqual(Array.from({ length: 22 }, (_, index) => 8 + index));
  expect(opened.offsetForTime(20)).toBe(20);
});
