// The contract's rules for `deleteBefore`.

import assert from "node:assert/strict";
import { type Cases, checkTwice, finishDeferredWork, withPartition } from "./contract-case.ts";
import { assertFails } from "../failures.ts";
import { appendInBatches, assertHolds, assertOffsetForTime, series } from "../records.ts";
import type { Site } from "../site.ts";

export const RETENTION_CASES: Cases = {
  "deleteBefore sets the start exactly, even inside a batch": async (site) => {
    const records = series(1, 80, 120);
    await withPartition(site, (partition) => appendInBatches(partition, records, 8));
    for (const start of [1, 8, 9, 43, 79]) {
      await checkTwice(
        site,
        async (partition) => partition.deleteBefore(start),
        async (partition) => {
          await assertHolds(partition, start, records.slice(start));
          await assertOffsetForTime(partition, 0, start);
          await assertFails("OFFSET_OUT_OF_RANGE", () => partition.read(start - 1));
        },
      );
    }
  },

  "deleteBefore does nothing at or below the start, and is out of range past the end": (site) =>
    checkTwice(
      site,
      async (partition) => {
        await partition.append(series(0, 6));
        for (const offset of [0, 3, 3, 1, 0]) await partition.deleteBefore(offset);
        await assertFails("OFFSET_OUT_OF_RANGE", () => partition.deleteBefore(7));
      },
      (partition) => assertHolds(partition, 3, series(3, 3)),
    ),

  "an emptied partition goes on from its end, and forgets its times": async (site) => {
    await checkTwice(
      site,
      async (partition, engine) => {
        await appendInBatches(partition, series(1000, 50, 200), 5);
        await partition.deleteBefore(50);
        await finishDeferredWork(engine);
      },
      async (partition) => {
        await assertHolds(partition, 50, []);
        await assertOffsetForTime(partition, 0, null);
      },
    );
    await checkTwice(
      site,
      async (partition) => assert.equal(await partition.append(series(1, 3)), 50),
      async (partition) => {
        await assertHolds(partition, 50, series(1, 3));
        await assertOffsetForTime(partition, 2, 51);
        await assertOffsetForTime(partition, 4, null);
      },
    );
  },
};

/**
 * Writes twenty times what it retains. The store may shrink or reuse its space, but must end
 * below a third of what was written. It needs segments and memtables far smaller than 2 MB.
 */
export async function checkSpaceComesBack(site: Site): Promise<void> {
  const [rounds, roundRecords, valueBytes] = [40, 100, 500];
  await withPartition(site, async (partition, engine) => {
    for (let round = 0; round < rounds; round++) {
      await appendInBatches(partition, series(round * roundRecords, roundRecords, valueBytes), 10);
      await partition.deleteBefore(Math.max(0, partition.endOffset - 2 * roundRecords));
      await engine.sync();
      await finishDeferredWork(engine);
    }
    const writtenBytes = rounds * roundRecords * valueBytes;
    assert.ok(
      site.sizeBytes() < writtenBytes / 3,
      `the store takes ${site.sizeBytes()} bytes, though only a twentieth of ${writtenBytes} is retained`,
    );
    const start = (rounds - 2) * roundRecords;
    await assertHolds(partition, start, series(start, 2 * roundRecords, valueBytes));
  });
}
