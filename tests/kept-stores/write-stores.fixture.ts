// Writes the kept stores that today's formats lack:
//
//   npx jiti tests/kept-stores/write-stores.fixture.ts [--replace]
//
// `--replace` writes today's formats again, which is right only while they are unreleased.

import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { memoryStore } from "../../harness/verify/test-store.ts";
import { readText } from "../../engines/disk/memory-disk.fixture.ts";
import { openDefinition } from "../../engines/open-definition.ts";
import { ENGINES } from "../../engines/registry.ts";
import { keptRecord, PARTITIONS, STORES_DIR, storesOf } from "./kept-stores.fixture.ts";

const BATCH_RECORDS = 4;

for (const definition of ENGINES) {
  for (const { folder, options, ending } of storesOf(definition)) {
    const target = join(STORES_DIR, folder);
    if (existsSync(target) && !process.argv.includes("--replace")) continue;
    const store = memoryStore((dir, disk) =>
      openDefinition(definition, { ...definition.tinyOptions, ...options, dir, disk }),
    );
    const engine = await store.open();
    await fill(engine);
    if (ending === "closed") await engine.close();

    // What a reader sees of an open store is what a kill leaves.
    rmSync(target, { recursive: true, force: true });
    for (const { path } of store.files()) {
      const copy = join(target, relative(store.dir, path));
      mkdirSync(dirname(copy), { recursive: true });
      writeFileSync(copy, readText(store.disk, path), "latin1");
    }
    console.log(folder);
  }
}

/** The last batch of each partition that keeps records comes after the last sync. */
async function fill(engine) {
  const lastBatches = [];
  for (const { topic, index, firstOffset, count, deleted } of PARTITIONS) {
    const partition = await engine.partition(topic, index, { startOffset: firstOffset });
    for (let first = 0; first < count; first += BATCH_RECORDS) {
      const batch = Array.from({ length: BATCH_RECORDS }, (_, at) => keptRecord(first + at));
      if (first + BATCH_RECORDS === count && deleted < count)
        lastBatches.push({ partition, batch });
      else await partition.append(batch);
    }
    await partition.deleteBefore(firstOffset + deleted);
  }
  await engine.sync();
  for (const { partition, batch } of lastBatches) await partition.append(batch);
}
