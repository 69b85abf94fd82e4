import { describe, expect, test } from "vitest";
import { FaultyDisk } from "../../disk/faulty-disk.ts";
import { seededDisk } from "../../disk/memory-disk.fixture.ts";
import { openDefinition } from "../../open-definition.ts";
import { adoptingLogEngine } from "./adopt.ts";
import { DIR, fill, overwrite, withCode } from "../../shared/segments/test-store.fixture.ts";
import { ADOPT, offsetsOf, open, PLACES } from "./adopt.fixture.ts";
import {
  batch,
  brokerDisk,
  bytesOf,
  contentOf,
  FOLDER,
  pathOf,
  variedLog,
} from "./broker.fixture.ts";

describe.for(PLACES)("Kafka's partition in %s", ([, makeDisk]) => {
  test("is refused without the option, by its name, and left alone", () => {
    const disk = brokerDisk(variedLog().files, makeDisk());
    const before = contentOf(disk);
    expect(() => open(disk)).toThrow(withCode("INVALID", /events-0.*adopt=true/));
    expect(contentOf(disk)).toEqual(before);
  });

  test("is left alone if another has a format that is refused", () => {
    const first = brokerDisk({ "0.log": [batch([0]), Buffer.of(1)] }, makeDisk());
    const disk = brokerDisk({ "0.log": [batch([0]).fill(1, 16, 17)] }, first, `${DIR}/old-0`);
    const before = contentOf(disk);
    expect(() => open(disk, ADOPT)).toThrow(withCode("INVALID", /format v1/));
    expect(contentOf(disk)).toEqual(before);
  });
});

describe("a bare copy of Kafka's segments, moved into a store that crashed", () => {
  function movedIn(extraFiles = {}) {
    const disk = seededDisk();
    void openDefinition(adoptingLogEngine, { dir: DIR, disk }).partition("other", 0);
    const moved = brokerDisk({ ...variedLog().files, ...extraFiles }, disk.afterKill());
    moved.remove(pathOf("leader-epoch-checkpoint"));
    return moved.afterPowerCut("keep-all");
  }

  test.for([
    ["closed", (engine) => engine.close()],
    ["given a partition of that name", (engine) => fill(engine.partition("events", 0), 1)],
  ])("is set aside whole once the store is %s, through any crash", ([, use]) => {
    // The second file is what an interrupted adoption leaves.
    for (const disk of [movedIn(), movedIn({ "loglab.partition.tmp": [] })]) {
      const before = contentOf(disk, FOLDER);
      const crashes = [];
      const crash = ({ kind }) => {
        if (/^(stat|list|read|size|close)$/.test(kind)) return undefined;
        crashes.push(disk.afterKill(), disk.afterPowerCut("mixture"));
        return undefined;
      };
      use(openDefinition(adoptingLogEngine, { dir: DIR, disk: new FaultyDisk(disk, crash) }));
      for (const crashed of [...crashes, disk.afterPowerCut("lose-all")]) {
        open(crashed).engine.close();
        expect(contentOf(crashed, `${FOLDER}.1-stray`)).toEqual(before);
      }
    }
  });

  test("is adopted with the option", () => {
    expect(offsetsOf(open(movedIn(), ADOPT).partition)).toEqual(variedLog().offsets);
  });

  test("never replaces one that was set aside before", () => {
    const disk = brokerDisk({}, movedIn(), `${FOLDER}.1-stray`);
    open(disk);
    expect(disk.list(`${FOLDER}.1-stray`)).toEqual(["leader-epoch-checkpoint"]);
    expect(disk.list(`${FOLDER}.2-stray`)).toHaveLength(3);
  });
});

test("what cannot become a store is refused before anything changes", () => {
  const disk = brokerDisk({}, brokerDisk(variedLog().files), `${DIR}/notes-1`);
  const before = contentOf(disk);
  expect(() => open(disk, ADOPT)).toThrow(withCode("INVALID", /notes-1 is named like a partition/));
  expect(() => openDefinition(adoptingLogEngine, { dir: FOLDER, disk, ...ADOPT })).toThrow(
    withCode("INVALID", /the folder above/),
  );
  expect(contentOf(disk)).toEqual(before);
});

test.for([{ indexIntervalBytes: 0 }, { segmentBytes: 600 }, { index: false }, { roll: false }])(
  "an adopted partition takes appends, crashes and deletions with %o",
  (options) => {
    const { files, offsets } = variedLog();
    let { engine, partition, disk } = open(brokerDisk(files), { ...options, ...ADOPT });
    const check = () => {
      const retained = offsets.filter((offset) => offset >= partition.startOffset);
      expect(offsetsOf(partition)).toEqual(retained);
      expect(offsetsOf(partition, { maxRecords: 3 })).toEqual(retained);
      expect(partition.offsetForTime(1019)).toBe(retained.find((offset) => offset >= 18) ?? null);
      engine.checkInvariants();
    };
    check();
    for (const start of [0, 5, 13, 31, 38, 45]) {
      offsets.push(partition.endOffset, partition.endOffset + 1, partition.endOffset + 2);
      partition.append([1, 2, 3].map(() => ({ timestamp: 2000, value: new Uint8Array(50) })));
      partition.deleteBefore(start);
      check();
      engine.sync();
      ({ engine, partition, disk } = open(disk.afterPowerCut("mixture"), options));
      for (const name of disk.list(FOLDER).filter((each) => each.endsWith("index"))) {
        overwrite(disk, `${FOLDER}/${name}`, Uint8Array.of(1));
      }
      check();
    }
  },
);

test("damage after adoption is CORRUPT, even with the option", () => {
  const { engine, disk } = open(brokerDisk(variedLog().files), ADOPT);
  engine.close();
  disk.flipBit(pathOf("0.log"), 70, 0);
  const { partition } = open(disk, ADOPT);
  expect(partition.endOffset).toBe(33);
  expect(() => partition.read(0)).toThrow(withCode("CORRUPT"));
});

test("a segment rolls before its relative offsets pass 2^31 - 1", () => {
  const { partition, disk } = open(brokerDisk({ "0.log": [batch([2 ** 31 - 2])] }), ADOPT);
  partition.append([{ timestamp: 0, value: null }]);
  partition.append([{ timestamp: 0, value: null }]);
  expect(disk.stat(pathOf(`${2 ** 31}.log`))).not.toBeNull();
  expect(offsetsOf(partition)).toEqual([2 ** 31 - 2, 2 ** 31 - 1, 2 ** 31]);
});

test("a segment without timestamps expires with the next that has some", () => {
  const untimed = [0, 1].map((offset) => batch([offset], { timeOf: () => -1 }));
  const first = open(brokerDisk({ "0.log": untimed, "2.log": [batch([2])] }), {
    ...ADOPT,
    indexIntervalBytes: 0,
  });
  first.engine.close();
  const { partition } = open(first.disk);
  expect(partition.offsetForTime(0)).toBe(2);
  expect(partition.expire({ retentionMs: 10, now: 1012 })).toBe(0);
  expect(partition.expire({ retentionMs: 10, now: 1013 })).toBe(2);
});

test("another store's partition keeps its start", () => {
  const { engine, partition, disk } = open(undefined, { segmentBytes: 1024 });
  fill(partition, 20);
  partition.deleteBefore(8);
  engine.close();
  disk.remove(`${DIR}/loglab.store`);
  expect(open(disk, ADOPT).partition.read(8)).toHaveLength(12);
  expect(open(disk.afterKill()).partition.startOffset).toBe(8);
});

test("what follows a flipped bit is kept and reported, and the store opens beside it", () => {
  const files = {
    "0.log": [batch([0]), batch([1]), batch([2])],
    "3.log": [batch([3])],
    "4.log": [batch([4])],
    "4.index": [],
  };
  const disk = brokerDisk(files);
  const position = batch([0]).length;
  disk.flipBit(pathOf("0.log"), position + 70, 0);
  const before = ["0.log", "3.log", "4.log"].map((name) => bytesOf(disk, pathOf(name)));
  const cuts = [];
  open(disk, { ...ADOPT, onCut: (cut) => cuts.push(cut) }).engine.close();
  const kept = ["0.log", `0.log.${position}.cut`, "3.log.0.cut", "4.log.0.cut"].map((name) =>
    pathOf(name),
  );
  expect(Buffer.concat(kept.map((path) => bytesOf(disk, path)))).toEqual(Buffer.concat(before));
  expect(cuts).toMatchObject([{ partitions: [{ topic: "events", index: 0, endOffset: 1 }] }]);
  expect(cuts[0].files.toSorted()).toEqual(kept.slice(1));
  expect(offsetsOf(open(disk).partition)).toEqual([0]);
});

test("adoption on a full disk says how much room it needs, and changes no segment", () => {
  const disk = brokerDisk(variedLog().files);
  const before = contentOf(disk, FOLDER);
  disk.capacityBytes = disk.usedBytes + 50;
  expect(() => open(disk, ADOPT)).toThrow(withCode("IO", /adopting .* needs 1 MiB/));
  expect(contentOf(disk, FOLDER)).toEqual(before);
});
