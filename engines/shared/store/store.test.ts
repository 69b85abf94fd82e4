import { expect, test } from "vitest";
import { FaultyDisk } from "../../disk/faulty-disk.ts";
import { seededDisk } from "../../disk/memory-disk.fixture.ts";
import { Store } from "./store.ts";

const DIR = "/data/runs/first/store";

const open = (disk) => new Store(disk, DIR, { name: "btree", formatVersion: 1 }, () => {});

test("a store's whole path is durable, wherever an earlier process died in making it", () => {
  const disk = seededDisk();
  const kills = [];
  open(new FaultyDisk(disk, () => void kills.push(disk.afterKill())));
  expect(kills.length).toBeGreaterThan(10);
  for (const killed of kills) {
    open(killed);
    expect(killed.afterPowerCut("lose-all").stat(`${DIR}/loglab.store`)).not.toBeNull();
  }
});

test("directories above one that is in use are left alone, since they may be unreadable", () => {
  const disk = seededDisk();
  for (const path of ["/data", "/data/runs", "/data/runs/other"]) disk.makeDirectory(path);
  const touched = new Set();
  open(new FaultyDisk(disk, ({ path }) => void touched.add(path)));
  expect(touched).toContain("/data/runs");
  expect(touched).not.toContain("/data");
});

test("another process may make a directory of the path at the same moment", () => {
  const disk = seededDisk();
  const race = ({ kind, path }) => {
    if (kind === "makeDirectory") disk.makeDirectory(path);
    return undefined;
  };
  open(new FaultyDisk(disk, race));
  expect(disk.afterPowerCut("lose-all").stat(`${DIR}/loglab.store`)).not.toBeNull();
});
