import { expect, test } from "vitest";
import { codeOf, readText, seededDisk, writeText } from "../../disk/memory-disk.fixture.ts";
import { Folder } from "./folder.ts";
import { checkIdentity, writeIdentity } from "./store.ts";

const BTREE = { name: "btree", formatVersion: 2 };

function storeDisk() {
  const disk = seededDisk();
  writeIdentity(new Folder(disk, "/"), BTREE);
  return disk.afterPowerCut("lose-all");
}

const check = (disk, identity = BTREE) => checkIdentity(new Folder(disk, "/"), identity);

test("an identity is one durable line, which later releases accept", () => {
  expect(readText(storeDisk(), "/loglab.store")).toMatch(/^loglab btree 2 [0-9a-f]{8}\n$/);
  expect(check(storeDisk())).toEqual(BTREE);
  expect(check(storeDisk(), { ...BTREE, formatVersion: 3 })).toEqual(BTREE);
});

test("another engine and a newer format are refused by name", () => {
  expect(() => check(storeDisk(), { ...BTREE, name: "lsm" })).toThrow(/btree engine, not of lsm/);
  expect(() => check(storeDisk(), { ...BTREE, formatVersion: 1 })).toThrow(/format 2.*upgrade/);
});

test("any flipped bit is CORRUPT, and never another engine or format", () => {
  const codes = new Set();
  for (let bit = 0; bit < 8 * storeDisk().stat("/loglab.store").sizeBytes; bit++) {
    const disk = storeDisk();
    disk.flipBit("/loglab.store", bit >> 3, bit & 7);
    codes.add(codeOf(() => check(disk)));
  }
  expect([...codes]).toEqual(["CORRUPT"]);
});

test("a folder counts as empty with only leftovers and hidden files in it", () => {
  const disk = seededDisk();
  for (const name of ["loglab.store.tmp", "lost+found", ".DS_Store"])
    writeText(disk, `/${name}`, "");
  expect(check(disk)).toBeNull();
  writeText(disk, "/thesis.tex", "");
  expect(() => check(disk)).toThrow(/not a loglab store.*thesis\.tex/);
});
