import { describe, expect, test } from "vitest";
import { btreeEngine } from "../../btree/definition.ts";
import { CountingDisk } from "../../disk/counting-disk.ts";
import { codeOf, seededDisk } from "../../disk/memory-disk.fixture.ts";
import { INSPECTORS } from "../../inspect/inspectors.ts";
import { SHOWN_ENTRIES } from "../../inspect/inspection.ts";
import { lsmEngine } from "../../lsm/definition.ts";
import {
  chosenIn,
  closedSample,
  DIR,
  inspect,
  openTiny,
  readEverything,
  sampleStore,
  stepsOf,
} from "./sample-store.fixture.ts";

const ONE = { maxRecords: 1 };

function stepsOfEveryRead(definition, { store, engine }) {
  const partition = engine.partition("events", 1);
  const { startOffset, endOffset } = partition;
  return Array.from({ length: endOffset - startOffset }, (_, index) => ({
    offset: startOffset + index,
    steps: stepsOf(definition, { store, engine }, () => partition.read(startOffset + index, ONE)),
  }));
}

const structuresOf = (steps) => steps.map(({ structure }) => structure).join(" ");

describe.for([btreeEngine, lsmEngine])("the steps of $name", (definition) => {
  test.for(["record", "batch"])(
    "end on the offset, and fit a slide, with a key per %s",
    (granularity) => {
      const { disk } = closedSample(definition, { granularity });
      for (const { offset, steps } of stepsOfEveryRead(
        definition,
        openTiny(definition, disk, { granularity }),
      )) {
        const last = steps.findLast(({ structure }) => structure !== "overflow-pages");
        expect(chosenIn(last).label).toBe(`offset ${offset}`);
        expect(steps.length).toBeLessThanOrEqual(6);
        expect(Math.max(...steps.map(({ entries }) => entries.shown.length))).toBeLessThanOrEqual(
          SHOWN_ENTRIES,
        );
      }
    },
  );

  test("go through the time index to the records", () => {
    const { disk, records } = closedSample(definition);
    const { store, engine } = openTiny(definition, disk);
    const partition = engine.partition("events", 2);
    const { offset, timestamp } = records[2].findLast(({ headers }) => headers.length > 0);
    const steps = stepsOf(definition, { store, engine }, () => partition.offsetForTime(timestamp));
    const turn = steps.findIndex(({ structure }) => structure === "time-index");
    expect(chosenIn(steps[turn - 1]).detail).toBe(`→ offset ${offset - 2}`);
    expect(steps[turn].facts.offset).toBe(offset - 2);
    expect(steps.at(-1).facts).toEqual({ offset, recordsScanned: 3 });
    expect(steps.at(-1).entries.shown.map(({ role }) => role)).toEqual([
      "passed",
      "passed",
      "chosen",
    ]);
    expect(
      stepsOf(definition, { store, engine }, () => partition.offsetForTime(9999)),
    ).toMatchObject([{ outcome: "No batch reaches time 9,999" }]);
  });

  test("stay few in a long scan, and cost no read", () => {
    const disk = seededDisk();
    const { engine } = openTiny(definition, disk);
    const timestamps = [900, ...Array(300).fill(10), 500];
    for (const timestamp of timestamps)
      engine.partition("events", 0).append([{ timestamp, value: null }]);
    engine.partition("events", 0).deleteBefore(1);
    engine.close();
    const steps = [];
    const [plain, explained] = [null, (step) => steps.push(step)].map((onStep) => {
      const counting = new CountingDisk(disk.afterKill());
      const again = openTiny(definition, counting);
      if (onStep) INSPECTORS.get(definition.name).watch(again.store, again.engine, onStep);
      expect(again.engine.partition("events", 0).offsetForTime(400)).toBe(301);
      return counting.counts;
    });
    expect(explained).toEqual(plain);
    expect(steps.length).toBeLessThanOrEqual(8);
    expect(steps.at(-1).facts.recordsScanned).toBe(301);
  });
});

test("a B+tree's steps lead from page to page, and on to a large value", () => {
  const { disk, records } = closedSample(btreeEngine);
  const [{ rootPage }] = inspect(btreeEngine, disk).factsOf("checkpoint");
  for (const { offset, steps } of stepsOfEveryRead(btreeEngine, openTiny(btreeEngine, disk))) {
    const overflow = records[1][offset].value.length === 400 ? " overflow-pages" : "";
    expect(structuresOf(steps)).toBe(`branch-page branch-page leaf-page${overflow}`);
    const pages = steps.slice(0, 3).map(({ facts }) => facts.page);
    expect(pages).toEqual([rootPage, steps[0].facts.child, steps[1].facts.child]);
  }
});

test("an LSM tree's steps give each filter's answer, and the false positives that cost a block", () => {
  const options = { bloomBitsPerKey: 1, level0Runs: 8, memtableBytes: 3000, tableBytes: 65536 };
  const verdicts = new Set();
  const sample = sampleStore(lsmEngine, options);
  const reads = stepsOfEveryRead(lsmEngine, sample);
  expect(structuresOf(reads.at(-1).steps)).toBe("levels memtable");
  for (const { steps } of reads.filter((read) => read.steps.length > 2)) {
    const [levels, filters] = steps;
    expect(structuresOf(steps)).toBe("levels filter block-index block");
    expect(levels.facts.tablesRead).toBe(1 + filters.facts.falsePositives);
    expect(chosenIn(filters).label).toBe(`table ${steps.at(-1).facts.table}`);
    for (const { detail } of filters.entries.shown) verdicts.add(detail);
  }
  expect(verdicts).toEqual(new Set(["yes", "no", "false positive", "not asked"]));
});

describe.for([btreeEngine, lsmEngine])("$name with verifyChecksums=false", (definition) => {
  const UNCHECKED = { verifyChecksums: false };

  /** A closed store in which one bit of the value of one record is wrong. */
  function flippedStore(valueBytes, offset = 20) {
    const disk = seededDisk();
    const { store, engine } = openTiny(definition, disk, UNCHECKED);
    for (let timestamp = 0; timestamp < 40; timestamp++) {
      const value = new Uint8Array(valueBytes).fill(timestamp === offset ? 0xaa : 1);
      engine.partition("events", 0).append([{ timestamp, value }]);
    }
    engine.close();
    expect(inspect(definition, disk).damage).toEqual([]);
    for (const name of disk.list(DIR)) {
      const position = store.folder.readAll(name).indexOf(Buffer.alloc(valueBytes, 0xaa));
      if (position >= 0) disk.flipBit(`${DIR}/${name}`, position, 0);
    }
    return disk;
  }

  test.for([20, 200, 2000])(
    "returns a damaged value of %i bytes, which is otherwise CORRUPT",
    (valueBytes) => {
      const disk = flippedStore(valueBytes);
      expect(codeOf(() => readEverything(openTiny(definition, disk.afterKill()).engine))).toBe(
        "CORRUPT",
      );
      const { engine } = openTiny(definition, disk, UNCHECKED);
      expect(readEverything(engine)[0][20].value[0]).toBe(0xab);
      expect(engine.partition("events", 0).read(20, ONE)[0].value[0]).toBe(0xab);
      expect(codeOf(() => engine.checkInvariants())).toBe("CORRUPT");
    },
  );

  test("never gives damage a new checksum", () => {
    const disk = flippedStore(20, 32);
    const rewriteAround = () => {
      // The first round's close flushes a tombstone, which the second's maintain acts on.
      for (let round = 0; round < 2; round++) {
        const { engine } = openTiny(definition, disk, UNCHECKED);
        engine.partition("events", 0).read(32, ONE);
        engine.partition("events", 0).deleteBefore(32);
        engine.maintain(Infinity);
        engine.close();
      }
    };
    expect(codeOf(rewriteAround)).toBe("CORRUPT");
  });

  test("still checks what it reads on opening", () => {
    expect(codeOf(() => openTiny(definition, flippedStore(20, 39), UNCHECKED))).toBe("CORRUPT");
  });
});
