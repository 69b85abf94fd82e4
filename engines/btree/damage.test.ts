import { describe, expect, test } from "vitest";
import { FaultyDisk } from "../disk/faulty-disk.ts";
import { seededDisk } from "../disk/memory-disk.fixture.ts";
import { Folder } from "../shared/store/folder.ts";
import { childNumber, Page, pointAt } from "./page.ts";
import { CHECKPOINT_FILE, readCheckpoint, writeCheckpoint } from "./checkpoint.ts";
import { DIR, openLog, PAGES_PATH } from "./log.fixture.ts";

const PAGE_BYTES = 512;

/** A closed store whose root has some leaves, and the means to forge its files. */
function closedStore() {
  const log = openLog({ pageBytes: PAGE_BYTES });
  log.fill(4, { batch: 10 });
  log.engine.close();
  const folder = new Folder(log.disk, DIR);
  const file = folder.file("tree.pages", "write");
  const checkpoint = readCheckpoint(folder);
  const read = (number, level) => {
    const page = new Page(PAGE_BYTES);
    file.read(page.bytes, 0, PAGE_BYTES, number * PAGE_BYTES);
    page.number = number;
    expect(page.unseal(level)).toBeNull();
    return page;
  };
  const root = read(checkpoint.rootNumber, 1);
  return {
    folder,
    file,
    checkpoint,
    root,
    leaf: (index) => read(childNumber(root, index), 0),
    write(page, number = page.number) {
      page.seal();
      file.write(page.bytes, 0, PAGE_BYTES, number * PAGE_BYTES);
    },
    open: () => openLog({}, log.disk),
  };
}

function corruption(problem, details = {}) {
  const message = expect.stringContaining(problem);
  return expect.objectContaining({ code: "CORRUPT", message, ...details });
}

test("a store keeps its own page size", () => {
  expect(closedStore().open().details().pageBytes).toBe(PAGE_BYTES);
});

test("a sound page in the wrong place is damage", () => {
  const store = closedStore();
  const number = store.leaf(4).number;
  store.write(store.leaf(3), number);
  expect(() => store.open().partition().read(0)).toThrow(
    corruption("checksum", { file: PAGES_PATH, position: number * PAGE_BYTES }),
  );
});

test.each([CHECKPOINT_FILE, "tree.pages"])("a store without %s is not taken for new", (name) => {
  const store = closedStore();
  store.folder.remove(name);
  expect(store.open).toThrow(corruption("missing", { file: `${DIR}/${name}` }));
});

test("no power cut leaves a checkpoint without the name of its page file", () => {
  const disk = seededDisk();
  const states = [];
  const cutBeforeNamesAreSynced = ({ kind }) => {
    if (kind !== "syncDirectory" || disk.stat(PAGES_PATH) === null) return undefined;
    for (let cut = 0; cut < 30; cut++) states.push(disk.afterPowerCut("mixture"));
    return undefined;
  };
  const log = openLog({}, new FaultyDisk(disk, cutBeforeNamesAreSynced));
  log.fill(1, { batch: 1 });
  log.engine.close();
  const endOffsets = states.map(
    (state) => openLog({ cacheBytes: 4096 }, state).partition().endOffset,
  );
  expect(new Set(endOffsets)).toEqual(new Set([0, 1]));
});

test("a page file that was cut short is damage", () => {
  const store = closedStore();
  store.file.truncate(store.file.size() - 1);
  expect(store.open).toThrow(corruption("ends early"));
});

describe("checkInvariants finds forgeries with good checksums", () => {
  const forgeries = {
    "the keys are out of order"(store) {
      const leaf = store.leaf(3);
      leaf.bytes[leaf.keyStart(1) + leaf.keyLength(1) - 1] -= 1;
      store.write(leaf);
    },
    "a key lies outside the separators"(store) {
      const leaf = store.leaf(3);
      leaf.bytes[leaf.keyStart(0) + leaf.keyLength(0) - 1] -= 1;
      store.write(leaf);
    },
    "a page of level 1 stands at level 0"(store) {
      const leaf = store.leaf(3);
      leaf.level = 1;
      store.write(leaf);
    },
    "not as its parent describes it"(store) {
      const leaf = store.leaf(3);
      leaf.remove(0, 1);
      store.write(leaf);
    },
    "two owners"(store) {
      pointAt(store.root, 4, store.leaf(3));
      store.write(store.root);
    },
    "neither in the tree nor free"(store) {
      store.root.remove(3, 4);
      store.write(store.root);
    },
    "holds a page that is free"(store) {
      const freeExtents = [{ first: store.leaf(3).number, count: 1 }];
      writeCheckpoint(store.folder, { ...store.checkpoint, freeExtents });
    },
  };

  test.each(Object.keys(forgeries))("%s", (problem) => {
    const store = closedStore();
    forgeries[problem](store);
    const { engine } = store.open();
    expect(() => engine.checkInvariants()).toThrow(corruption(problem));
  });
});
