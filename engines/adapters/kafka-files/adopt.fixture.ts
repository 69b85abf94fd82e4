import { seededDisk } from "../../disk/memory-disk.fixture.ts";
import { openDefinition } from "../../open-definition.ts";
import { adoptingLogEngine } from "./adopt.ts";
import { DIR, openStore } from "../../shared/segments/test-store.fixture.ts";
import { readAll } from "./cases.fixture.ts";

export const ADOPT = { adopt: true };

export const open = (disk, options = {}) => openStore(adoptingLogEngine, options, disk);
export const offsetsOf = (partition, limit) =>
  readAll(partition, limit).map(({ offset }) => offset);

function closedStore() {
  const disk = seededDisk();
  void openDefinition(adoptingLogEngine, { dir: DIR, disk }).close();
  return disk;
}

export const PLACES = [
  ["a broker's folder", seededDisk],
  ["a store", closedStore],
];
