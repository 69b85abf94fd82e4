import { describe, expect, test } from "vitest";
import { Random } from "../../workloads/random.ts";
import { btreeEngine } from "../btree/definition.ts";
import { FaultyDisk } from "../disk/faulty-disk.ts";
import { codeOf, seededDisk } from "../disk/memory-disk.fixture.ts";
import { INSPECTORS } from "./inspectors.ts";
import { lsmEngine } from "../lsm/definition.ts";
import { Folder } from "../shared/store/folder.ts";
import {
  closedSample,
  DIR,
  inspect,
  openTiny,
  readEverything,
  rewrite,
  sampleStore,
} from "../shared/ordered/sample-store.fixture.ts";

const SOAK = Number(process.env.LOGLAB_SOAK ?? 1);
const VARIANTS = [{}, { granularity: "batch" }, { rangeDeletes: false }];

function dataFiles(disk) {
  return disk.list(DIR).filter((name) => !name.startsWith("loglab."));
}

function liveRecords({ factsOf }, index) {
  return factsOf("record")
    .filter(({ partition, isDeleted }) => partition === `events-${index}` && !isDeleted)
    .map(({ offset, timestamp, key, value, headers }) => ({
      offset,
      timestamp,
      key,
      value,
      headers,
    }))
    .sort((left, right) => left.offset - right.offset);
}

function boundsOf(engine) {
  return engine.partitions().map((name) => {
    const { startOffset, endOffset } = engine.partition(name.topic, name.index);
    return { ...name, startOffset, endOffset };
  });
}

describe.for([btreeEngine, lsmEngine])("inspecting $name", (definition) => {
  test.for(VARIANTS)("shows every record once, killed or closed, with %o", (options) => {
    const { disk, engine, records } = sampleStore(definition, options);
    const bounds = boundsOf(engine);
    const killed = disk.afterKill();
    engine.close();
    expect(inspect(definition, killed, "units").factsOf("frame")).not.toEqual([]);
    for (const found of [killed, disk].map((state) => inspect(definition, state, "records"))) {
      expect(found.damage).toEqual([]);
      expect(found.factsOf("partition")).toMatchObject(bounds);
      for (const { index, startOffset } of bounds) {
        expect(liveRecords(found, index)).toEqual(records[index].slice(startOffset));
      }
    }
    expect(inspect(definition, disk).notes).toEqual([]);
  });

  test("each detail adds to the one before, and items of a kind have the same facts", () => {
    const { disk } = sampleStore(definition);
    let before = [];
    for (const detail of ["summary", "units", "entries", "records"]) {
      const { items } = inspect(definition, disk, detail);
      const kinds = new Set(before.map(({ kind }) => kind));
      expect(items.filter(({ kind }) => kinds.has(kind))).toEqual(before);
      expect(items.length).toBeGreaterThan(before.length);
      before = items;
    }
    const shapes = new Set(before.map(({ kind, facts }) => `${kind} ${Object.keys(facts).join()}`));
    expect(shapes.size).toBe(new Set(before.map(({ kind }) => kind)).size);
  });

  test("one partition can be shown alone", () => {
    const { disk } = sampleStore(definition);
    const all = inspect(definition, disk, "records");
    const one = inspect(definition, disk, "records", { topic: "events", index: 1 });
    expect(one.factsOf("partition")).toEqual([all.factsOf("partition")[1]]);
    expect(one.factsOf("record")).toEqual(
      all.factsOf("record").filter(({ partition }) => partition === "events-1"),
    );
    expect(one.items.length).toBeLessThan(all.items.length / 2);
    expect(
      inspect(definition, disk, "records", { topic: "other", index: 1 }).factsOf("entry"),
    ).toEqual([]);
  });

  test("only reads", () => {
    const kinds = new Set();
    const watched = new FaultyDisk(
      sampleStore(definition).disk,
      ({ kind }) => void kinds.add(kind),
    );
    inspect(definition, watched, "records");
    INSPECTORS.get(definition.name).storedOptions(new Folder(watched, DIR));
    expect(kinds).toEqual(new Set(["list", "stat", "open", "size", "read", "close"]));
  });

  test("no crash leaves damage, and the partitions are those that recovery finds", () => {
    const disk = seededDisk();
    const random = new Random(2);
    const states = [];
    const crashNowAndThen = ({ kind }) => {
      const changesDisk = ["write", "sync", "create", "rename", "remove"].includes(kind);
      if (!changesDisk || disk.stat(`${DIR}/loglab.store`) === null) return undefined;
      if (states.length < 12 || random.below(10) < SOAK) {
        states.push(disk.afterKill(), disk.afterPowerCut("mixture"));
      }
      return undefined;
    };
    sampleStore(definition, {}, 60, new FaultyDisk(disk, crashNowAndThen)).engine.close();
    const notes = states.flatMap((state) => {
      const found = inspect(definition, state);
      expect(found.damage).toEqual([]);
      expect(found.factsOf("partition")).toMatchObject(
        boundsOf(openTiny(definition, state).engine),
      );
      return found.notes;
    });
    expect(notes).toContainEqual(expect.stringContaining("torn write"));
  });

  test("a flipped bit that the engine meets is damage, in that file, at or before that byte", () => {
    const { disk } = closedSample(definition, {}, 30);
    const random = new Random(3);
    for (const name of dataFiles(disk)) {
      const file = `${DIR}/${name}`;
      const { sizeBytes } = disk.stat(file);
      let met = 0;
      for (let flips = SOAK * (6 + (sizeBytes >> 8)); flips > 0; flips--) {
        const [flipped, position] = [disk.afterKill(), random.below(sizeBytes)];
        flipped.flipBit(file, position, random.below(8));
        const { damage } = inspect(definition, flipped);
        const code = codeOf(() => {
          const { engine } = openTiny(definition, flipped);
          readEverything(engine);
          engine.checkInvariants();
        });
        expect(damage.map((one) => one.file)).toEqual(code === "CORRUPT" ? [file] : []);
        if (code !== "CORRUPT") continue;
        met++;
        expect(position - damage[0].position).toSatisfy((gap) => gap >= 0 && gap < 1024);
      }
      expect(met).toBeGreaterThan(0);
    }
  });

  test("a file that is missing or cut short is damage", () => {
    const { disk } = closedSample(definition);
    for (const name of dataFiles(disk)) {
      const [without, short] = [disk.afterKill(), disk.afterKill()];
      without.remove(`${DIR}/${name}`);
      rewrite(short, name, (bytes) => bytes.subarray(0, -1));
      for (const state of [without, short]) {
        expect(inspect(definition, state, "records").damage[0].file).toBe(`${DIR}/${name}`);
      }
    }
  });

  test("goes on after damage", () => {
    const { disk } = closedSample(definition);
    const { items, factsOf } = inspect(definition, disk, "records");
    let file = `${DIR}/tree.pages`;
    const units = items.flatMap(({ kind, facts }) => {
      if (kind === "table") file = `${DIR}/${String(facts.number).padStart(8, "0")}.table`;
      return kind === "block" || (kind === "page" && facts.type === "leaf")
        ? [{ file, position: facts.position }]
        : [];
    });
    const damaged = [units[3], units[4], units.at(-2)];
    for (const unit of damaged) disk.flipBit(unit.file, unit.position + 9, 0);
    const found = inspect(definition, disk, "records");
    expect(found.damage).toMatchObject(damaged);
    expect(found.factsOf("record").length).toBeGreaterThan(factsOf("record").length - 20);
  });

  test("the log is read even if the file that says where it begins is damaged", () => {
    const { disk } = sampleStore(definition, {}, 4);
    disk.flipBit(`${DIR}/${definition === btreeEngine ? "tree.checkpoint" : "manifest"}`, 5, 0);
    const found = inspect(definition, disk, "records");
    expect(found.damage).toHaveLength(1);
    expect(found.factsOf("partition")).toHaveLength(3);
  });

  test.for(["record", "batch"])("the stored options tell a granularity of %s", (granularity) => {
    for (const { disk } of [
      sampleStore(definition, { granularity }, 4),
      closedSample(definition, { granularity }),
    ]) {
      const stored = INSPECTORS.get(definition.name).storedOptions(new Folder(disk, DIR));
      expect(stored).toEqual({
        granularity,
        ...(definition === btreeEngine && { pageBytes: 256 }),
      });
    }
  });
});

test("a B+tree's pages add up to its file, and agree with its statistics", () => {
  const { disk } = closedSample(btreeEngine);
  const [root, ...rest] = inspect(btreeEngine, disk).factsOf("pages");
  const { details } = openTiny(btreeEngine, disk).engine.statistics();
  expect(root).toMatchObject({ type: "branch", depth: 0, pageCount: 1 });
  expect(rest.slice(-3)).toMatchObject([
    {
      type: "leaf",
      depth: details.height - 1,
      pageCount: details.leaves,
      fillShare: details.leafFill,
    },
    { type: "overflow", pageCount: details.overflowPages },
    { type: "free", pageCount: details.freePages },
  ]);
  const pageCount = rest.reduce((total, pages) => total + pages.pageCount, 1);
  expect(pageCount * 256).toBe(disk.stat(`${DIR}/tree.pages`).sizeBytes);
});

test("an LSM tree's parts add up to its tables, and agree with its statistics", () => {
  const { disk } = closedSample(lsmEngine);
  const { factsOf } = inspect(lsmEngine, disk, "units");
  const { details } = openTiny(lsmEngine, disk).engine.statistics();
  const sizeOf = (...kinds) =>
    kinds.flatMap(factsOf).reduce((total, facts) => total + facts.sizeBytes, 0);
  expect(factsOf("table")).toHaveLength(details.tables);
  for (const kinds of [["level"], ["table"], ["block", "index", "filter"]]) {
    expect(sizeOf(...kinds)).toBe(details.tableBytes);
  }
  for (const filter of factsOf("filter")) expect(filter.falsePositiveShare).toBeLessThan(0.05);
});
