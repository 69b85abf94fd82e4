import { describe, expect, test } from "vitest";
import {
  batch,
  brokerDisk,
  bytesOf,
  contentOf,
  FOLDER,
  offsetEntry,
  pathOf,
  timeEntry,
  variedLog,
} from "../adapters/kafka-files/broker.fixture.ts";
import { inspectKafka } from "./kafka-files.ts";
import { INSPECTORS } from "./inspectors.ts";
import {
  DIR,
  fill,
  openStore,
  overwrite,
  withCode,
} from "../shared/segments/test-store.fixture.ts";
import { Folder } from "../shared/store/folder.ts";
import { adoptingLogEngine } from "../adapters/kafka-files/adopt.ts";

const OPTIONS = { segmentBytes: 900, indexIntervalBytes: 200 };
const scope = (detail = "summary", partition = null) => ({ detail, partition });

const ours = (disk, ...rest) => [
  ...INSPECTORS.get(adoptingLogEngine.name).inspect(new Folder(disk, DIR), scope(...rest)),
];
const kafkas = (disk, ...rest) => [...inspectKafka(DIR, scope(...rest), disk, () => {})];
const factsOf = (seen, kind) => seen.filter((each) => each.kind === kind).map(({ facts }) => facts);
const damageIn = (seen) =>
  seen.filter(({ type }) => type === "damage").map(({ file, position }) => [file, position]);
const notesIn = (seen) => seen.filter(({ type }) => type === "note").map(({ text }) => text);

/** Two segments of five batches of 170 bytes. */
function closedStore() {
  const { engine, partition, disk } = openStore(adoptingLogEngine, OPTIONS);
  fill(partition, 10);
  engine.close();
  return disk;
}

describe.for([
  ["our store", ours],
  ["Kafka's folder", kafkas],
])("%s", ([, inspect]) => {
  test("shows more at each detail, and changes nothing", () => {
    const disk = closedStore();
    const before = contentOf(disk);
    const kinds = (detail) => [
      ...new Set(inspect(disk, detail).map(({ kind, type }) => kind ?? type)),
    ];
    expect(kinds("summary")).toEqual(["partition", "segment"]);
    expect(kinds("units")).toEqual(["partition", "segment", "batch"]);
    expect(kinds("entries").slice(3)).toEqual(["offset-entry", "time-entry"]);
    const seen = inspect(disk, "records");
    expect(factsOf(seen, "partition")).toMatchObject([
      { endOffset: 10, recordCount: 10, sizeBytes: 1700 },
    ]);
    expect(factsOf(seen, "offset-entry")[2]).toEqual({ entry: 0, offset: 7, position: 340 });
    expect(factsOf(seen, "record")[7]).toMatchObject({
      offset: 7,
      value: new Uint8Array(100).fill(7),
    });
    expect(inspect(disk, "summary", { topic: "events", index: 1 })).toEqual([]);
    expect(contentOf(disk)).toEqual(before);
  });

  test("finds a flipped bit at any byte of a batch, and goes on after it", () => {
    const disk = closedStore();
    for (let at = 170; at < 340; at++) {
      const isLeaderEpoch = at >= 182 && at < 186;
      disk.flipBit(pathOf("0.log"), at, 2);
      const seen = inspect(disk);
      expect(damageIn(seen), `byte ${at}`).toEqual(isLeaderEpoch ? [] : [[pathOf("0.log"), 170]]);
      expect(factsOf(seen, "partition")[0].recordCount).toBe(isLeaderEpoch ? 10 : 9);
      disk.flipBit(pathOf("0.log"), at, 2);
    }
  });

  test.for([
    ["0.index", 8],
    ["0.timeindex", 12],
  ])("finds a flipped bit in any entry of %s", ([name, entryBytes]) => {
    const disk = closedStore();
    for (let at = 0; at < 2 * entryBytes; at++) {
      disk.flipBit(pathOf(name), at, 6);
      expect(damageIn(inspect(disk))).toEqual([[pathOf(name), at - (at % entryBytes)]]);
      disk.flipBit(pathOf(name), at, 6);
    }
  });
});

test("a torn write is a note above the durable point, and damage below it or in Kafka's folder", () => {
  const { partition, disk } = openStore(adoptingLogEngine, OPTIONS, closedStore());
  fill(partition, 2);
  const cut = (name) => overwrite(disk, pathOf(name), bytesOf(disk, pathOf(name)).subarray(0, -9));
  cut("10.log");
  expect(damageIn(ours(disk))).toEqual([]);
  expect(notesIn(ours(disk))).toContainEqual(
    expect.stringMatching(/10\.log ends in 161 bytes from byte 170/),
  );
  expect(factsOf(ours(disk), "partition")[0].endOffset).toBe(11);
  expect(damageIn(kafkas(disk))).toEqual([[pathOf("10.log"), 170]]);
  cut("5.log");
  expect(damageIn(ours(disk))).toContainEqual([pathOf("5.log"), 680]);
});

test.for(["0.log", "0.index", "5.timeindex", "loglab.partition", "../loglab.partitions"])(
  "a closed store without %s is damaged",
  (name) => {
    const disk = closedStore();
    const path = new Folder(disk, "/").pathOf(pathOf(name));
    disk.remove(path);
    expect(damageIn(ours(disk))).toContainEqual([path, 0]);
  },
);

test("a broker's leftovers are notes, and its batches pass before and after adoption", () => {
  const { files, offsets } = variedLog();
  files["15.log"].push(Buffer.alloc(500));
  const disk = brokerDisk(
    files,
    brokerDisk({ ...files, "0.log.deleted": [] }),
    `${FOLDER}.0a-delete`,
  );
  expect(notesIn(kafkas(disk)).join()).toMatch(
    /index is missing.*preallocated.*deleted.*0a-delete/,
  );
  const before = kafkas(disk, "records");
  openStore(adoptingLogEngine, { adopt: true, indexIntervalBytes: 0 }, disk).engine.close();
  for (const seen of [before, ours(disk, "records")]) {
    expect(damageIn(seen)).toEqual([]);
    expect(factsOf(seen, "record").map(({ offset }) => offset)).toEqual(offsets);
  }
});

test("an old format is refused, not called damage", () => {
  const disk = brokerDisk({ "0.log": [batch([0]).fill(1, 16, 17)] });
  expect(() => kafkas(disk)).toThrow(withCode("INVALID", /format v1/));
});

test("an offset entry may name its batch's first offset or its last, and no other", () => {
  const batches = [batch([0, 1, 2]), batch([3, 4, 5]), batch([6, 7, 8])];
  const isSound = (offset) => {
    const disk = brokerDisk({
      "0.log": batches,
      "0.index": [offsetEntry(offset, batches[0].length)],
    });
    return damageIn(kafkas(disk)).length === 0;
  };
  // With 8, the entry stands for two batches that were appended together.
  expect([2, 3, 4, 5, 6, 7, 8, 9].filter(isSound)).toEqual([3, 5, 8]);
});

test("Kafka rebuilds a time index only along with a missing offset index", () => {
  const last = { "1.log": [] };
  const notesOn = (files) =>
    notesIn(kafkas(brokerDisk({ "0.log": [batch([0])], ...files, ...last })));
  expect(notesOn({})).toEqual([
    expect.stringMatching(/0\.index is missing; Kafka would build it again/),
    expect.stringMatching(/0\.timeindex is missing; Kafka would build it again/),
  ]);
  expect(notesOn({ "0.index": [] })).toEqual([
    expect.stringMatching(/0\.timeindex is missing.*clean stop.*an empty one/),
  ]);
  expect(notesOn({ "0.index": [], "0.timeindex": [] })).toEqual([
    expect.stringMatching(/0\.timeindex is empty/),
  ]);
});

test("timestamps are shown and checked as they are, beyond 2^53 and before 1970", () => {
  const times = [-5n, -1n, 1_700_000_000_000_000_001n];
  const inspected = (indexed) => {
    const log = [batch([0, 1, 2], { timeOf: (offset) => times[offset] })];
    return kafkas(brokerDisk({ "0.log": log, "0.timeindex": [timeEntry(indexed, 2)] }), "records");
  };
  const seen = inspected(times[2]);
  expect(factsOf(seen, "record").map(({ timestamp }) => timestamp)).toEqual([-5, null, times[2]]);
  expect(factsOf(seen, "time-entry")[0].timestamp).toBe(times[2]);
  for (const kind of ["segment", "batch"])
    expect(factsOf(seen, kind)[0].maxTimestamp).toBe(times[2]);
  expect(damageIn(seen)).toEqual([]);
  expect(damageIn(inspected(times[2] + 1n))).toEqual([[pathOf("0.timeindex"), 0]]);
});
