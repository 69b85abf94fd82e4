// The contract's rules for lookups by offset and by time.

import type { NewRecord, ReadLimit } from "../../../engines/contract.ts";
import {
  type Cases,
  checkTwice,
  finishDeferredWork,
  type TestStore,
  withPartition,
} from "../test-store.ts";
import { assertFails } from "../failures.ts";
import {
  appendInBatches,
  assertHolds,
  assertOffsetForTime,
  assertRecords,
  seededBytes,
  series,
  stamped,
} from "../records.ts";

export const READ_CASES: Cases = {
  "a read starts at exactly its offset, and gives none at the end": (store) => {
    const records = series(1, 60, 90);
    return checkTwice(
      store,
      (partition) => appendInBatches(partition, records, 7),
      async (partition) => {
        for (let offset = 0; offset <= records.length; offset++) {
          for (const maxRecords of [1, 9, 1000]) {
            const expected = records.slice(offset, offset + maxRecords);
            assertRecords(await partition.read(offset, { maxRecords }), offset, expected);
          }
        }
      },
    );
  },

  "maxBytes counts key, value and header bytes, and yields at least one record": (store) => {
    // 4 + 10 + (2 + 4) bytes each, since "é" takes two; then two records that take none.
    const headers = [{ key: "é", value: seededBytes(3, 4) }];
    const records = [
      ...series(1, 6, 10).map((record) => ({ ...record, key: seededBytes(2, 4), headers })),
      ...series(7, 2, 0),
    ];
    const counts: [ReadLimit, number][] = [
      [{ maxBytes: 0 }, 1],
      [{ maxBytes: 39 }, 1],
      [{ maxBytes: 40 }, 2],
      [{ maxBytes: 99 }, 4],
      [{ maxBytes: 100, maxRecords: 3 }, 3],
      [{ maxBytes: 100, maxRecords: 7 }, 5],
      [{ maxBytes: 120 }, 8],
    ];
    return checkTwice(
      store,
      (partition) => appendInBatches(partition, records, 3),
      async (partition) => {
        for (const [limit, count] of counts) {
          assertRecords(await partition.read(0, limit), 0, records.slice(0, count));
        }
      },
    );
  },

  "a read gives 1 MiB by default": (store) =>
    withPartition(store, async (partition) => {
      const records = [...series(1, 16, 2 ** 16), ...series(17, 2, 1)];
      await appendInBatches(partition, records, 5);
      assertRecords(await partition.read(0), 0, records.slice(0, 16));
      assertRecords(await partition.read(0, { maxRecords: 18 }), 0, records.slice(0, 16));
      assertRecords(await partition.read(0, { maxBytes: 2 ** 21 }), 0, records);
    }),

  "a read outside the partition is OFFSET_OUT_OF_RANGE": (store) =>
    withPartition(store, async (partition) => {
      await assertFails("OFFSET_OUT_OF_RANGE", () => partition.read(1));
      await partition.append(series(1, 5));
      await partition.deleteBefore(2);
      await assertFails("OFFSET_OUT_OF_RANGE", () => partition.read(1));
      await assertFails("OFFSET_OUT_OF_RANGE", () => partition.read(6));
      await assertHolds(partition, 2, series(3, 3));
    }),

  "records stay valid through later reads, writes, deletion and close": async (store) => {
    const records = withEveryPart([...series(1, 30, 100), ...series(31, 2, 9000)]);
    const engine = await store.open();
    const partition = await engine.partition("events", 0);
    await appendInBatches(partition, records, 4);
    // Nothing looks into these until the end, so that a lazy decoder gets no early chance.
    const run = await partition.read(0);
    const single = await partition.read(9, { maxRecords: 1 });
    await appendInBatches(partition, series(100, 300, 150), 10);
    await partition.read(32);
    await partition.deleteBefore(partition.endOffset);
    await finishDeferredWork(engine);
    await appendInBatches(partition, series(500, 50, 150), 10);
    await engine.close();
    assertRecords(run, 0, records);
    assertRecords(single, 9, records.slice(9, 10));
  },

  "a time lookup in an empty partition gives null": (store) =>
    checkTimes(store, [], 0, [[0, null]]),

  "a time lookup looks inside a batch": (store) =>
    checkTimes(store, [[10, 20, 30], [40]], 0, [
      [5, 0],
      [20, 1],
      [25, 2],
      [35, 3],
      [41, null],
    ]),

  "a time lookup finds the lowest offset among disordered and distant times": (store) =>
    checkTimes(store, [[100], [50], [300], [200], [100 + 2 ** 32]], 0, [
      [50, 0],
      [101, 2],
      [200, 2],
      [301, 4],
    ]),

  "a time lookup finds the first of equal times, from 0 to 2^53 - 1": (store) =>
    checkTimes(store, [[0], [0, 7], [7], [7, Number.MAX_SAFE_INTEGER], [9]], 0, [
      [0, 0],
      [7, 2],
      [8, 5],
      [Number.MAX_SAFE_INTEGER, 5],
    ]),

  "a time lookup starts no lower than the start offset": (store) =>
    checkTimes(store, [[10, 20, 30, 40]], 2, [[0, 2]]),

  "a deleted record's time no longer counts": (store) =>
    checkTimes(store, [[900], [10], [500]], 1, [
      [400, 2],
      [600, null],
    ]),
};

export function withEveryPart(records: NewRecord[]): NewRecord[] {
  return records.map((record, index) => ({
    ...record,
    key: seededBytes(index, 8),
    headers: [{ key: "name", value: seededBytes(index, 5) }],
  }));
}

/** Runs with small records, which share a page or segment, and with large ones, which do not. */
async function checkTimes(
  store: TestStore,
  batches: readonly number[][],
  startOffset: number,
  answers: readonly [target: number, offset: number | null][],
): Promise<void> {
  for (const valueBytes of [10, 5000]) {
    await checkTwice(
      store.beside(`values-of-${valueBytes}`),
      async (partition) => {
        for (const timestamps of batches) await partition.append(stamped(timestamps, valueBytes));
        await partition.deleteBefore(startOffset);
      },
      async (partition) => {
        for (const [target, offset] of answers) {
          await assertOffsetForTime(partition, target, offset);
        }
      },
    );
  }
}
