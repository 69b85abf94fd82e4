import { expect, test } from "vitest";
import { btreeEngine } from "../../btree/definition.ts";
import { seededDisk } from "../../disk/memory-disk.fixture.ts";
import { hexExamples } from "../../format-page.fixture.ts";
import { lsmEngine } from "../../lsm/definition.ts";
import { Folder } from "../store/folder.ts";
import { DIR, openTiny } from "./sample-store.fixture.ts";

const text = (letters) => Buffer.from(letters);
const FIRST_BATCH = [
  { timestamp: 1000, key: text("k"), value: text("hi") },
  { timestamp: 990, value: null, headers: [{ key: "h", value: text("x") }] },
];

function hexOf(disk, name, start = 0, end = Infinity) {
  return new Folder(disk, DIR).readAll(name).subarray(start, end).toString("hex");
}

function withFirstBatch(definition, options) {
  const disk = seededDisk();
  const { engine } = openTiny(definition, disk, options);
  const partition = engine.partition("events", 0, { startOffset: 40 });
  partition.append(FIRST_BATCH);
  return { disk, engine, partition, log: hexOf(disk, "00000001.wal") };
}

test("the B+tree's page shows its bytes", () => {
  const { disk, engine, partition, log } = withFirstBatch(btreeEngine, { pageBytes: 256 });
  const valueOf = (length) => Buffer.alloc(length, "z");
  partition.append([200, 95].map((length) => ({ timestamp: 995, value: valueOf(length) })));
  engine.close();
  expect(disk.list(DIR)).toEqual([
    "loglab.store",
    "loglab.synced",
    "tree.checkpoint",
    "tree.pages",
  ]);
  const pages = Array.from(
    { length: disk.stat(`${DIR}/tree.pages`).sizeBytes / 256 },
    (_, page) => [`page ${page}`, hexOf(disk, "tree.pages", 256 * page, 256 * (page + 1))],
  );
  expect(hexExamples("btree")).toEqual({
    "00000001.wal": log,
    "loglab.synced": hexOf(disk, "loglab.synced"),
    "tree.checkpoint": hexOf(disk, "tree.checkpoint"),
    ...Object.fromEntries(pages),
  });
});

test("the LSM tree's page shows its bytes", () => {
  const options = { level0Runs: 4, blockBytes: 96 };
  const { disk, engine, log } = withFirstBatch(lsmEngine, options);
  engine.close();
  expect(disk.list(DIR)).toEqual(["00000001.table", "loglab.store", "loglab.synced", "manifest"]);
  expect(log).toBe(hexExamples("btree")["00000001.wal"]);
  expect(hexExamples("lsm")).toEqual({
    "00000001.table": hexOf(disk, "00000001.table"),
    manifest: hexOf(disk, "manifest"),
  });
});
