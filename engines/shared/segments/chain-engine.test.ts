import { describe, expect, test } from "vitest";
import { FaultyDisk } from "../../disk/faulty-disk.ts";
import { seededDisk } from "../../disk/memory-disk.fixture.ts";
import { hashIndexEngine } from "../../hash-index/definition.ts";
import { openDefinition } from "../../open-definition.ts";
import { segmentedLogEngine } from "../../segmented-log/definition.ts";
import { Folder } from "../store/folder.ts";
import { SIDE_FILE, withChecksum } from "./side-file.ts";
import { DIR, fill, openStore, overwrite, withCode } from "./test-store.fixture.ts";

const FOLDER = `${DIR}/events-0`;
const SMALL = { segmentBytes: 2048 };

describe.for([segmentedLogEngine, hashIndexEngine])("$name", (definition) => {
  const open = (options, disk) => openStore(definition, options, disk);

  test("appending, rolling and further partitions sync nothing", () => {
    const { engine, partition, cost } = open(SMALL);
    expect(cost(() => fill(partition, 100)).syncs).toBe(0);
    expect(engine.statistics().details.segments).toBeGreaterThan(5);
    expect(cost(() => engine.partition("other", 0)).syncs).toBe(0);
  });

  test("an append is one write, and a sync one sync for each partition that grew", () => {
    const { engine, partition, cost } = open();
    const others = [engine.partition("events", 1), engine.partition("events", 2)];
    engine.sync();
    expect(cost(() => fill(partition, 500)).writes).toBe(500);
    fill(others[0], 1);
    expect(cost(() => engine.sync())).toMatchObject({ syncs: 2, writes: 2 });
    expect(cost(() => engine.sync()).syncs).toBe(0);
  });

  test("a new partition's first sync covers its data, side file and names, and replaces nothing", () => {
    const { engine, partition, cost } = open();
    fill(partition, 1);
    engine.sync();
    for (let index = 1; index <= 10; index++) fill(engine.partition("events", index), 1);
    // The store's directory and its catalog take three syncs and one file for all of them.
    expect(cost(() => engine.sync())).toMatchObject({ syncs: 10 * 3 + 3, filesCreated: 1 });
  });

  test("deleteBefore touches the disk only to drop segments, and then syncs no data", () => {
    const { partition, cost, disk } = open(SMALL);
    fill(partition, 100);
    expect(cost(() => partition.deleteBefore(3))).toMatchObject({ syncs: 0, writes: 0 });
    expect(cost(() => partition.deleteBefore(99)).syncs).toBe(1);
    expect(disk.list(FOLDER).filter((name) => /\.(log|data)$/.test(name))).toHaveLength(1);
  });

  test("ten times the segments cost ten times the work, to roll and sync and to drop", () => {
    const workFor = (segmentCount) => {
      const { engine, partition, counts } = open({ segmentBytes: 1 });
      for (let count = 0; count < segmentCount; count++) {
        fill(partition, 1);
        engine.sync();
      }
      for (let offset = 1; offset <= segmentCount; offset++) {
        partition.deleteBefore(offset);
        engine.sync();
      }
      return counts.bytesWritten;
    };
    expect(workFor(400) / workFor(40)).toBeLessThan(11);
  });

  test("a time lookup is not misled by the timestamps of dropped segments", () => {
    const { partition } = open({ segmentBytes: 1 });
    for (const timestamp of [900, 10, 950, 20, 30]) partition.append([{ timestamp, value: null }]);
    partition.deleteBefore(1);
    expect([11, 951].map((time) => partition.chain.indexOfTime(time))).toEqual([1, 3]);
    partition.deleteBefore(3);
    expect([11, 21].map((time) => partition.chain.indexOfTime(time))).toEqual([0, 1]);
  });

  test.for(["closed", "killed"])("a segment copied below the start of a %s log stays", (ending) => {
    const { engine, partition, disk } = open(SMALL);
    fill(partition, 100);
    const path = `${FOLDER}/${disk.list(FOLDER).find((name) => /\.(log|data)$/.test(name))}`;
    partition.deleteBefore(90);
    engine.sync();
    if (ending === "closed") engine.close();
    const after = disk.afterKill();
    overwrite(after, path, Uint8Array.of(1));
    open(SMALL, after).engine.close();
    expect(open(SMALL, after).partition.startOffset).toBe(90);
    expect(after.stat(path).sizeBytes).toBe(1);
  });

  test("segments behind a damaged one are kept and reported", () => {
    const { engine, partition, disk } = open(SMALL);
    engine.sync();
    fill(partition, 100);
    const killed = disk.afterKill();
    const names = killed.list(FOLDER).filter((name) => /\.(log|data)$/.test(name));
    killed.flipBit(`${FOLDER}/${names[1]}`, 30, 0);
    const cuts = [];
    open({ ...SMALL, onCut: (cut) => cuts.push(cut) }, killed);
    expect(cuts).toMatchObject([{ partitions: [{ endOffset: Number.parseInt(names[1], 10) }] }]);
    const kept = names.slice(1).map((name) => `${FOLDER}/${name}.0.cut`);
    expect(cuts[0].files).toEqual(expect.arrayContaining(kept));
  });

  test("after a kill, an index whose segment is not there is kept, since it may not be ours", () => {
    const { engine, partition, disk } = open();
    fill(partition, 3);
    engine.sync();
    const killed = disk.afterKill();
    const folder = new Folder(killed, FOLDER);
    const name = `00000000000000005000${definition === hashIndexEngine ? ".times" : ".index"}`;
    const bytes = Buffer.from("another program's index");
    folder.replace(name, bytes);
    const cuts = [];
    open({ onCut: (cut) => cuts.push(cut) }, killed);
    expect(cuts).toMatchObject([{ files: [`${FOLDER}/${name}.0.cut`] }]);
    expect(folder.readAll(`${name}.0.cut`)).toEqual(bytes);
  });

  test("the records of a partition whose side file was torn are set aside and reported", () => {
    const { partition, disk } = open();
    fill(partition, 3);
    const killed = disk.afterKill();
    killed.flipBit(`${FOLDER}/${SIDE_FILE}`, 0, 0);
    const cuts = [];
    open({ onCut: (cut) => cuts.push(cut) }, killed);
    expect(cuts).toMatchObject([{ message: expect.stringContaining(`${FOLDER}.1-stray`) }]);
    expect(cuts[0].sizeBytes).toBeGreaterThan(300);
  });

  test("a session that only reads writes nothing", () => {
    const first = open(SMALL);
    fill(first.partition, 100);
    first.engine.close();
    const { engine, partition, counts } = open(SMALL, first.disk);
    expect(partition.read(partition.offsetForTime(40))).toHaveLength(60);
    engine.close();
    expect(counts).toMatchObject({ writes: 0, filesCreated: 0 });
  });

  test("topics that differ only in case stay apart where the file system ignores case", () => {
    const disk = seededDisk({ ignoresCase: true });
    const { engine, partition } = open({}, disk);
    fill(partition, 1);
    fill(engine.partition("Events", 0), 2);
    fill(engine.partition("EVENTS", 0), 3);
    engine.close();
    const reopened = open({}, disk).engine;
    const ends = ["events", "Events", "EVENTS"].map(
      (name) => reopened.partition(name, 0).endOffset,
    );
    expect(ends).toEqual([1, 2, 3]);
  });

  test("a partition's whole directory cannot vanish unnoticed", () => {
    const { engine, disk } = open();
    engine.sync();
    for (const name of disk.list(FOLDER)) disk.remove(`${FOLDER}/${name}`);
    expect(() => open({}, disk.afterKill())).toThrow(withCode("CORRUPT", /events-0.*missing/));
  });

  test.for(["closed", "killed"])("a stranger's partition in a %s store is left alone", (ending) => {
    const { engine, disk } = open();
    if (ending === "closed") engine.close();
    const after = disk.afterKill();
    const names = [
      "00000000000000000000.log",
      ...(ending === "killed" ? ["partition.metadata"] : []),
    ];
    after.makeDirectory(`${DIR}/foreign-0`);
    for (const name of names) overwrite(after, `${DIR}/foreign-0/${name}`, Uint8Array.of(1));
    expect(() => open({}, after)).toThrow(withCode("INVALID", /foreign-0 is not a partition/));
    expect(after.list(`${DIR}/foreign-0`)).toEqual(names);
  });

  test("a power cut at any call of recovery spares what was synced past the durable point", () => {
    const first = open();
    fill(first.partition, 5);
    first.engine.close();
    const second = open({}, first.disk);
    fill(second.partition, 20);
    second.engine.sync();
    const killed = second.disk.afterKill();
    killed.remove(`${DIR}/loglab.synced`);
    const cuts = [];
    const cutBeforeEachCall = () => {
      for (let count = 0; count < 5; count++) cuts.push(killed.afterPowerCut("mixture"));
      return undefined;
    };
    openDefinition(definition, { dir: DIR, disk: new FaultyDisk(killed, cutBeforeEachCall) });
    expect(cuts.length).toBeGreaterThan(100);
    for (const disk of cuts) expect(open({}, disk).partition.read(0)).toHaveLength(25);
  });

  test("a side file with any byte changed and its checksum mended gives a typed error or works", () => {
    const first = open(SMALL);
    fill(first.partition, 10, 3);
    first.engine.close();
    const content = new Folder(first.disk, FOLDER).readAll(SIDE_FILE).subarray(4);
    const outcomes = new Set();
    for (let at = 0; at < content.length; at++) {
      const disk = first.disk.afterKill();
      const changed = content.map((byte, index) => (index === at ? byte ^ 0x11 : byte));
      overwrite(disk, `${FOLDER}/${SIDE_FILE}`, withChecksum(changed));
      try {
        const { engine, partition } = open(SMALL, disk);
        partition.read(partition.startOffset);
        engine.checkInvariants();
        outcomes.add("works");
      } catch (error) {
        outcomes.add(error.code ?? error);
      }
    }
    expect(outcomes).toEqual(new Set(["works", "CORRUPT"]));
  });

  test("checkInvariants finds a maximum timestamp that the side file has wrong", () => {
    const first = open(SMALL);
    fill(first.partition, 30);
    first.engine.close();
    const content = new Folder(first.disk, FOLDER).readAll(SIDE_FILE).subarray(4);
    // The last byte of the sixth number, after the topic.
    content[1 + "events".length + 6 * 7 - 1] += 1;
    overwrite(first.disk, `${FOLDER}/${SIDE_FILE}`, withChecksum(content));
    const { engine } = open(SMALL, first.disk);
    expect(() => engine.checkInvariants()).toThrow(withCode("CORRUPT", /its summary says/));
  });
});
