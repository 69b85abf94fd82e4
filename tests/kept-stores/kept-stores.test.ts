// Stores that earlier releases wrote, which every later release must open.

import { cpSync, existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratchFolder } from "../scratch.fixture.ts";
import { PartitionModel } from "../../harness/verify/model.ts";
import { CountingDisk } from "../../engines/disk/counting-disk.ts";
import { RealDisk } from "../../engines/disk/real-disk.ts";
import { openEngine } from "../../engines/open-engine.ts";
import { ENGINES } from "../../engines/registry.ts";
import { Folder } from "../../engines/shared/store/folder.ts";
import { readIdentity, writeIdentity } from "../../engines/shared/store/store.ts";
import { keptRecord, PARTITIONS, STORES_DIR, storesOf } from "./kept-stores.fixture.ts";

const KEPT = readdirSync(STORES_DIR).filter((name) => !name.startsWith("."));

function copyOf(folder) {
  const dir = join(scratchFolder(), "store");
  cpSync(join(STORES_DIR, folder), dir, { recursive: true });
  return dir;
}

test("today's format of every engine has its kept stores; write-stores.fixture.ts makes them", () => {
  const wanted = ENGINES.flatMap(storesOf).map(({ folder }) => folder);
  expect(wanted.filter((folder) => !KEPT.includes(folder))).toEqual([]);
});

test.for(KEPT)("%s opens with every record, and takes more", async (folder) => {
  const [name, keptVersion] = folder.split(".");
  const { formatVersion } = ENGINES.find((engine) => engine.name === name);
  const dir = copyOf(folder);
  const models = PARTITIONS.map(({ count, deleted, ...spec }) => {
    const model = new PartitionModel(spec);
    model.append(Array.from({ length: count }, (_, n) => keptRecord(n)));
    model.deleteBefore(spec.firstOffset + deleted);
    return model;
  });
  for (const isFirst of [true, false]) {
    const disk = new CountingDisk(new RealDisk());
    const engine = await openEngine(name, { dir, disk });
    expect(await engine.partitions()).toHaveLength(models.length);
    const partitions = [];
    for (const model of models) {
      partitions.push(await engine.partition(model.spec.topic, model.spec.index));
      await model.assertMatches(partitions.at(-1), Infinity);
    }
    await engine.checkInvariants();
    expect(readIdentity(new Folder(disk, dir))).toEqual({ name, formatVersion });
    const isUpgraded = isFirst && Number(keptVersion) < formatVersion;
    const identityBytes = isUpgraded ? statSync(join(dir, "loglab.store")).size : 0;
    // Recovery rewrites what it adopts, so this shows that the killed store had work in its log.
    expect(disk.counts.bytesWritten > identityBytes).toBe(isFirst && folder.endsWith(".killed"));
    for (const [position, model] of models.entries()) {
      expect(await partitions[position].append([keptRecord(99)])).toBe(model.endOffset);
      model.append([keptRecord(99)]);
    }
    await engine.close();
  }
});

test.for([
  // The first ran out of space while copying the tail. The second was overwriting it.
  ["its copy", ".tmp", (tail) => tail.subarray(0, 50)],
  ["its rewrite", ".0.redo", (tail) => tail],
])("a recovery of format 1 that stopped in %s is finished", async ([, suffix, partOf]) => {
  const dir = copyOf("segmented-log.1.killed");
  const log = join(dir, "Audit.v2-7", "00000000004294967291.log");
  writeFileSync(log + suffix, partOf(readFileSync(log)));
  if (suffix !== ".tmp") writeFileSync(log, "garbled", { flag: "r+" });
  const engine = await openEngine("segmented-log", { dir });
  const partition = await engine.partition("Audit.v2", 7);
  expect(await partition.read(partition.startOffset)).toHaveLength(12);
  expect(existsSync(log + suffix)).toBe(false);
  await engine.close();
});

test.for(ENGINES)(
  "a store of $name is refused by name by the others, and by itself if newer",
  async (definition) => {
    const { name, formatVersion } = definition;
    const dir = copyOf(storesOf(definition)[0].folder);
    const refusal = (message) => ({ code: "INVALID", message: expect.stringContaining(message) });
    for (const other of ENGINES.filter((engine) => engine !== definition)) {
      await expect(openEngine(other.name, { dir })).rejects.toMatchObject(
        refusal(`a store of the ${name} engine, not of ${other.name}`),
      );
    }
    writeIdentity(new Folder(new RealDisk(), dir), { name, formatVersion: formatVersion + 1 });
    await expect(openEngine(name, { dir })).rejects.toMatchObject(
      refusal(`has ${name} format ${formatVersion + 1}`),
    );
  },
);
