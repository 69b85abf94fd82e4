// An engine could pass every other check by scanning, by holding everything in memory, or by never
// giving space back.

import assert from "node:assert/strict";
import type { Engine, Partition } from "../../../engines/contract.ts";
import { CountingDisk } from "../../../engines/disk/counting-disk.ts";
import { finishDeferredWork, solePartition, type TestStore, withPartition } from "../test-store.ts";
import {
  appendInBatches,
  assertHolds,
  assertOffsetForTime,
  assertRecords,
  series,
} from "../records.ts";

const VALUE_BYTES = 60;
const SMALL_RECORDS = 100;
const DATA_GROWTH = 64;
const ALLOWED_GROWTH = 4;
/** A small store may answer from what opening it read, and four times nothing is too strict. */
const FLOOR_BYTES = 1024;
const PROBED_SHARES = [0.13, 0.41, 0.67, 0.89];

/** A cache may overshoot by the page or memtable that is on its way out. */
const MEMORY_SLACK = 1.25;

/** Record n has the timestamp n. */
const LOOKUPS = {
  offset: async (partition: Partition, at: number) =>
    assertRecords(await partition.read(at, { maxRecords: 1 }), at, series(at, 1, VALUE_BYTES)),
  time: (partition: Partition, at: number) => assertOffsetForTime(partition, at, at),
};

/** With 64 times the records, the first lookup after opening may read 4 times the bytes. */
export async function checkLookupsAreIndexed(store: TestStore): Promise<void> {
  const small = await coldLookupBytes(store.beside("small"), SMALL_RECORDS);
  const large = await coldLookupBytes(store.beside("large"), SMALL_RECORDS * DATA_GROWTH);
  for (const [kind, bytes] of large) {
    assert.ok(
      bytes <= ALLOWED_GROWTH * Math.max(FLOOR_BYTES, small.get(kind)!),
      `a lookup by ${kind} reads ${small.get(kind)} bytes, and ${bytes} with ${DATA_GROWTH} times the data`,
    );
  }
}

async function coldLookupBytes(store: TestStore, count: number): Promise<Map<string, number>> {
  await withPartition(store, async (partition, engine) => {
    await appendInBatches(partition, series(0, count, VALUE_BYTES), 4);
    await finishDeferredWork(engine);
  });
  const means = new Map<string, number>();
  for (const [kind, lookUp] of Object.entries(LOOKUPS)) {
    let totalBytes = 0;
    for (const share of PROBED_SHARES) {
      const disk = new CountingDisk(store.disk);
      await withPartition(store.on(disk), async (partition) => {
        const before = disk.counts.bytesRead;
        await lookUp(partition, Math.floor(share * count));
        totalBytes += disk.counts.bytesRead - before;
      });
    }
    means.set(kind, totalBytes / PROBED_SHARES.length);
  }
  return means;
}

/** The engine was opened with `cacheBytes`. It writes, then looks up and scans, 12 times as much. */
export async function checkMemoryIsBounded(store: TestStore, cacheBytes: number): Promise<void> {
  const rounds = 24;
  const roundRecords = Math.ceil(cacheBytes / 2 / VALUE_BYTES);
  const assertWithin = async (engine: Engine, activity: string) => {
    const memoryBytes = (await engine.statistics?.())?.memoryBytes ?? 0;
    assert.ok(
      memoryBytes <= MEMORY_SLACK * cacheBytes,
      `while ${activity} it holds ${memoryBytes} bytes, and cacheBytes is ${cacheBytes}`,
    );
  };
  await withPartition(store, async (partition, engine) => {
    for (let round = 0; round < rounds; round++) {
      await appendInBatches(partition, series(round * roundRecords, roundRecords, VALUE_BYTES), 20);
      await assertWithin(engine, "appending");
    }
  });
  await store.session(async (engine) => {
    const partition = await solePartition(engine);
    for (let first = 0; first < partition.endOffset; first += roundRecords) {
      await partition.read(first, { maxRecords: roundRecords });
      for (let at = first; at < first + roundRecords; at += 97) {
        for (const lookUp of Object.values(LOOKUPS)) await lookUp(partition, at);
      }
      await assertWithin(engine, "reading");
    }
  });
}

/**
 * Writes twenty times what it retains. The store may shrink or reuse its space, but must end
 * below a third of what was written. It needs segments and memtables far smaller than 2 MB.
 */
export async function checkSpaceComesBack(store: TestStore): Promise<void> {
  const [rounds, roundRecords, valueBytes] = [40, 100, 500];
  await withPartition(store, async (partition, engine) => {
    for (let round = 0; round < rounds; round++) {
      await appendInBatches(partition, series(round * roundRecords, roundRecords, valueBytes), 10);
      await partition.deleteBefore(Math.max(0, partition.endOffset - 2 * roundRecords));
      await engine.sync();
      await finishDeferredWork(engine);
    }
    const writtenBytes = rounds * roundRecords * valueBytes;
    assert.ok(
      store.sizeBytes() < writtenBytes / 3,
      `the store takes ${store.sizeBytes()} bytes, though only a twentieth of ${writtenBytes} is retained`,
    );
    const start = (rounds - 2) * roundRecords;
    await assertHolds(partition, start, series(start, 2 * roundRecords, valueBytes));
  });
}
