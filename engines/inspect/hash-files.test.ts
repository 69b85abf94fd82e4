import { expect, test } from "vitest";
import { DIR, fill, openStore, overwrite } from "../shared/segments/test-store.fixture.ts";
import { hashIndexEngine } from "../hash-index/definition.ts";
import { DATA, inspectAll, readFile, SIDE, TIMES } from "../hash-index/store.fixture.ts";

/** Of a block with one of `fill`'s records. */
const BLOCK_BYTES = 127;

const ofType = (observations, wanted) => observations.filter(({ type }) => type === wanted);
const factsOf = (observations, wanted) =>
  observations.filter(({ kind }) => kind === wanted).map(({ facts }) => facts);

function closedStore(batchCount, batchSize, options = {}) {
  const { engine, partition, disk } = openStore(hashIndexEngine, options);
  fill(partition, batchCount, batchSize);
  engine.close();
  return disk;
}

test("each detail adds its own items", () => {
  const disk = closedStore(4, 15, { segmentBytes: 4096 });
  const kinds = (detail) => [...new Set(inspectAll(disk, detail).map(({ kind }) => kind))].join();
  expect(kinds("summary")).toBe("partition,data-file");
  expect(kinds("units")).toBe("partition,data-file,batch,block");
  expect(kinds("entries")).toBe("partition,data-file,batch,block,time-entry");

  const all = inspectAll(disk, "records");
  expect(factsOf(all, "partition")).toMatchObject([
    { startOffset: 0, endOffset: 60, fileCount: 2 },
  ]);
  expect(factsOf(all, "record").map(({ offset, value }) => offset - value[0])).toEqual(
    Array(60).fill(0),
  );
  expect(factsOf(all, "time-entry").map(({ offset }) => offset)).toEqual([0, 15, 30, 45]);
});

test("a flipped bit anywhere is damage in that file, at or before the bit", () => {
  const disk = closedStore(3, 1);
  for (const path of [DATA, TIMES, SIDE, `${DIR}/loglab.partitions`]) {
    for (let position = 0; position < disk.stat(path).sizeBytes; position++) {
      disk.flipBit(path, position, position % 8);
      const unitBytes = { [DATA]: BLOCK_BYTES, [TIMES]: 12 }[path] ?? Infinity;
      expect(ofType(inspectAll(disk), "damage")).toMatchObject([
        { file: path, position: position - (position % unitBytes) },
      ]);
      disk.flipBit(path, position, position % 8);
    }
  }
});

test("it goes on after a block whose length is lost", () => {
  const disk = closedStore(6, 1);
  for (const block of [1, 4]) disk.flipBit(DATA, block * BLOCK_BYTES + 5, 0);
  const all = inspectAll(disk, "records");
  expect(ofType(all, "damage").map(({ position }) => position / BLOCK_BYTES)).toEqual([1, 4]);
  expect(factsOf(all, "record").map(({ offset }) => offset)).toEqual([0, 2, 3, 5]);
});

test("a file that is short or missing is damage", () => {
  const disk = closedStore(3, 1);
  overwrite(disk, DATA, readFile(disk, DATA).subarray(0, BLOCK_BYTES));
  expect(ofType(inspectAll(disk), "damage")).toMatchObject([{ file: DATA, position: BLOCK_BYTES }]);
  disk.remove(DATA);
  expect(ofType(inspectAll(disk), "damage")).toMatchObject([{ problem: "the file is missing" }]);
});

test("after any power cut it sees no damage, and the end that recovery finds", () => {
  const { engine, partition, disk } = openStore(hashIndexEngine, { segmentBytes: 2000 });
  fill(partition, 5, 3);
  engine.sync();
  fill(partition, 12, 3);
  partition.deleteBefore(16);
  const notes = [];
  for (let round = 0; round < 40; round++) {
    const cut = disk.afterPowerCut("mixture");
    const all = inspectAll(cut);
    const { startOffset, endOffset } = openStore(hashIndexEngine, {}, cut).partition;
    expect(ofType(all, "damage")).toEqual([]);
    expect(factsOf(all, "partition")).toMatchObject([{ startOffset, endOffset }]);
    notes.push(...ofType(all, "note").map(({ text }) => text));
  }
  expect(notes.join()).toMatch(/torn/);
});

test("one partition can be chosen, even if its folder has a shortened name", () => {
  const { engine, disk } = openStore(hashIndexEngine);
  const long = { topic: "t".repeat(249), index: 1_000_000 };
  engine.partition(long.topic, long.index);
  engine.close();
  for (const name of [long, { topic: "events", index: 0 }]) {
    expect(factsOf(inspectAll(disk, "summary", name), "partition")).toMatchObject([name]);
  }
});
