// The contract's rules for `append` and `deleteBefore`.

import assert from "node:assert/strict";
import type { NewRecord } from "../../../engines/contract.ts";
import { assertFails } from "../failures.ts";
import {
  appendInBatches,
  assertHolds,
  assertOffsetForTime,
  seededBytes,
  series,
  stamped,
} from "../records.ts";
import {
  type Cases,
  checkTwice,
  finishDeferredWork,
  solePartition,
  type TestStore,
  withPartition,
} from "../test-store.ts";

export const MEBIBYTE = 2 ** 20;
export const EMPTY_BATCH = "an empty batch is INVALID, and changes nothing";
const EMPTY = new Uint8Array(0);

/** Every valid record comes back, and no other gets in. */
export const APPEND_CASES: Cases = {
  "offsets are consecutive, also across reopening": async (store) => {
    for (const first of [0, 4, 8]) {
      await withPartition(store, async (partition) => {
        assert.equal(await partition.append(series(first, 3)), first);
        assert.equal(await partition.append(series(first + 3, 1)), first + 3);
        await assertHolds(partition, 0, series(0, first + 4));
      });
    }
  },

  "null and empty keys, values and headers stay distinct": (store) => {
    const forms = [null, EMPTY, Uint8Array.of(0)];
    const headers = ["", "same", "same", "größe 🔑", "\uFEFFmark", "\0"].flatMap((key) =>
      forms.map((value) => ({ key, value })),
    );
    return checkRoundTrip(store, [
      forms.flatMap((key) => forms.map((value) => ({ timestamp: 1, key, value }))),
      [{ timestamp: 0, value: null }],
      [
        { timestamp: 2, value: null, headers: [] },
        { timestamp: 2, value: EMPTY, headers },
      ],
    ]);
  },

  "timestamps span 0 to 2^53 - 1 within one batch": (store) =>
    checkRoundTrip(store, [
      stamped([0, Number.MAX_SAFE_INTEGER, 1]),
      stamped([Number.MAX_SAFE_INTEGER, 0, 2 ** 31, 2 ** 32]),
    ]),

  "offsets pass 2^31 and 2^32, and reach 2^53 - 1": async (store) => {
    const starts = [2 ** 31 - 2, 2 ** 32 - 2, Number.MAX_SAFE_INTEGER - 4];
    for (const isFilled of [false, true]) {
      await store.session(async (engine) => {
        for (const [index, startOffset] of starts.entries()) {
          const partition = await engine.partition("events", index, { startOffset });
          if (!isFilled) {
            assert.equal(await partition.append(series(1, 3)), startOffset);
            assert.equal(await partition.append(series(4, 1)), startOffset + 3);
          }
          await assertHolds(partition, startOffset, series(1, 4));
          assert.equal(await partition.offsetForTime(4), startOffset + 3);
        }
      });
    }
  },

  "a batch may be larger than a page or segment": (store) =>
    checkRoundTrip(
      store,
      [1000, 100, 5000, 100, 70_000].map((valueBytes, index) => series(index, 1, valueBytes)),
    ),

  "a batch of 1 MiB works, as one value, one key or many records": (store) =>
    checkRoundTrip(store, [
      series(1, 1, MEBIBYTE),
      [{ timestamp: 2, key: seededBytes(2, MEBIBYTE), value: null }],
      series(3, 2048, 512),
    ]),

  [EMPTY_BATCH]: (store) => checkRefused(store, "INVALID", [[]]),

  "append neither keeps nor changes the caller's bytes": (store) => {
    const backing = seededBytes(1, 9000);
    const recordIn = (bytes: Uint8Array, valueBytes: number) => ({
      timestamp: 5,
      key: bytes.subarray(3, 10),
      value: bytes.subarray(20, 20 + valueBytes),
      headers: [{ key: "name", value: bytes.subarray(11, 19) }],
    });
    const sizes = [10, 200, 8500];
    const expected = sizes.map((valueBytes) => recordIn(backing, valueBytes));
    return checkTwice(
      store,
      async (partition) => {
        for (const valueBytes of sizes) {
          const bytes = backing.slice();
          const record = recordIn(bytes, valueBytes);
          await partition.append([record]);
          assert.ok(Buffer.compare(bytes, backing) === 0, "append changed the caller's bytes");
          bytes.fill(0xee);
          record.timestamp = 6;
          record.headers.pop();
        }
      },
      (partition) => assertHolds(partition, 0, expected),
    );
  },

  "two handles on one partition share its offsets": (store) =>
    withPartition(store, async (first, engine) => {
      const second = await solePartition(engine);
      await first.append(series(1, 2));
      assert.equal(await second.append(series(3, 2)), 2);
      await assertHolds(first, 0, series(1, 4));
    }),
};

export const RETENTION_CASES: Cases = {
  "deleteBefore sets the start exactly, even inside a batch": async (store) => {
    const records = series(1, 80, 120);
    await withPartition(store, (partition) => appendInBatches(partition, records, 8));
    for (const start of [1, 8, 9, 43, 79]) {
      await checkTwice(
        store,
        async (partition) => partition.deleteBefore(start),
        async (partition) => {
          await assertHolds(partition, start, records.slice(start));
          await assertOffsetForTime(partition, 0, start);
          await assertFails("OFFSET_OUT_OF_RANGE", () => partition.read(start - 1));
        },
      );
    }
  },

  "deleteBefore does nothing at or below the start, and is out of range past the end": (store) =>
    checkTwice(
      store,
      async (partition) => {
        await partition.append(series(0, 6));
        for (const offset of [0, 3, 3, 1, 0]) await partition.deleteBefore(offset);
        await assertFails("OFFSET_OUT_OF_RANGE", () => partition.deleteBefore(7));
      },
      (partition) => assertHolds(partition, 3, series(3, 3)),
    ),

  "an emptied partition goes on from its end, and forgets its times": async (store) => {
    await checkTwice(
      store,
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
      store,
      async (partition) => assert.equal(await partition.append(series(1, 3)), 50),
      async (partition) => {
        await assertHolds(partition, 50, series(1, 3));
        await assertOffsetForTime(partition, 2, 51);
        await assertOffsetForTime(partition, 4, null);
      },
    );
  },
};

function checkRoundTrip(store: TestStore, batches: readonly NewRecord[][]): Promise<void> {
  return checkTwice(
    store,
    async (partition) => {
      for (const batch of batches) await partition.append(batch);
    },
    (partition) => assertHolds(partition, 0, batches.flat()),
  );
}

export function checkRefused(
  store: TestStore,
  code: "INVALID" | "TOO_LARGE",
  batches: readonly unknown[],
): Promise<void> {
  return checkTwice(
    store,
    async (partition) => {
      await partition.append(series(1, 2));
      for (const batch of batches) {
        await assertFails(code, () => partition.append(batch as NewRecord[]));
      }
      await partition.append(series(3, 2));
    },
    (partition) => assertHolds(partition, 0, series(1, 4)),
  );
}
