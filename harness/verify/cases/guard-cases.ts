// Guards against callers' mistakes. The harness makes none of these, so to a plug-in they are advice.

import assert from "node:assert/strict";
import type { NewRecord } from "../../../engines/contract.ts";
import { MAX_BATCH_BYTES } from "../../../engines/shared/store/arguments.ts";
import { Store } from "../../../engines/shared/store/store.ts";
import { assertFails } from "../failures.ts";
import { appendInBatches, assertHolds, assertRecords, series } from "../records.ts";
import { checkRefused, MEBIBYTE } from "./write-cases.ts";
import { type Cases, checkTwice, solePartition, withPartition } from "../test-store.ts";
import { withEveryPart } from "./read-cases.ts";

export const GUARD_CASES: Cases = {
  "a bad name or start offset is INVALID": (store) =>
    store.session(async (engine) => {
      for (const topic of ["", ".", "..", "a/b", "../a", "a b", "é", "a\n", "x".repeat(250), 7]) {
        await assertFails("INVALID", () => engine.partition(topic as string, 0));
      }
      for (const index of [-1, 0.5, 2 ** 31, Number.NaN, "0"]) {
        await assertFails("INVALID", () => engine.partition("events", index as number));
      }
      for (const startOffset of [-1, 0.5, 2 ** 53]) {
        await assertFails("INVALID", () => solePartition(engine, startOffset));
      }
      assert.deepEqual((await engine.partitions?.()) ?? [], []);
    }),

  "a second opener is LOCKED until the first closes": async (store) => {
    await withPartition(store, async (partition) => {
      await assertFails("LOCKED", () => store.open());
      await assertFails("LOCKED", () => store.open());
      await partition.append(series(1, 3));
    });
    await withPartition(store, (partition) => assertHolds(partition, 0, series(1, 3)));
  },

  "another engine's directory is INVALID, and is left alone": async (store) => {
    new Store(store.disk, store.dir, { name: "stranger", formatVersion: 1 }, () => {}).abandon();
    const files = store.files();
    await assertFails("INVALID", () => store.open());
    await assertFails("INVALID", () => store.open());
    assert.deepEqual(store.files(), files);
  },

  "a second close leaves the next opener's lock alone": async (store) => {
    const first = await store.open();
    await first.close();
    await store.session(async () => {
      await first.close();
      await assertFails("LOCKED", () => store.open());
    });
  },

  "a batch over the limit is TOO_LARGE, and changes nothing": (store) => {
    const record = { timestamp: 1, value: new Uint8Array(MEBIBYTE) };
    const batch = Array<NewRecord>(MAX_BATCH_BYTES / MEBIBYTE + 1).fill(record);
    return checkRefused(store, "TOO_LARGE", [batch]);
  },

  "one malformed record is INVALID, and changes nothing": (store) => {
    const badRecords = [
      null,
      ...[-1, 0.5, 2 ** 53, Number.NaN, "1"].map((timestamp) => ({ timestamp, value: null })),
      { timestamp: 1 },
      { timestamp: 1, value: "text" },
      { timestamp: 1, key: "text", value: null },
      { timestamp: 1, value: null, headers: [{ key: null, value: null }] },
      { timestamp: 1, value: null, headers: [{ key: "name", value: "text" }] },
    ];
    const batches = badRecords.map((record) => [...series(50, 2), record]);
    return checkRefused(store, "INVALID", [undefined, ...batches]);
  },

  "a malformed lookup or deletion is INVALID": (store) =>
    withPartition(store, async (partition) => {
      await partition.append(series(1, 5));
      await assertFails("INVALID", () => partition.read(2.5));
      await assertFails("INVALID", () => partition.read(2, { maxRecords: 0 }));
      await assertFails("INVALID", () => partition.read(2, { maxBytes: -1 }));
      await assertFails("INVALID", () => partition.offsetForTime(-1));
      await assertFails("INVALID", () => partition.offsetForTime(Number.NaN));
      await assertFails("INVALID", () => partition.deleteBefore(4.5));
      await assertHolds(partition, 0, series(1, 5));
    }),

  "options that are no object, or have an unknown key, are INVALID": (store) =>
    withPartition(store, async (partition, engine) => {
      await partition.append(series(1, 5));
      const misfits = (key: string) => [2, "2", null, [2], { [key]: 2 }] as never[];
      for (const limit of misfits("limit")) {
        await assertFails("INVALID", () => partition.read(0, limit));
      }
      for (const options of misfits("start")) {
        await assertFails("INVALID", () => engine.partition("other", 0, options));
      }
      for (const retention of partition.expire ? misfits("maxAgeMs") : []) {
        await assertFails("INVALID", () => partition.expire!(retention));
      }
      await assertHolds(partition, 0, series(1, 5));
    }),

  "a caller who writes on returned bytes harms no later read": (store) => {
    const records = withEveryPart([...series(1, 1, 9000), ...series(2, 9, 50)]);
    return checkTwice(
      store,
      (partition) => appendInBatches(partition, records, 4),
      async (partition) => {
        for (const offset of [0, 9]) {
          for (const { key, value, headers } of await partition.read(offset)) {
            for (const bytes of [key, value, headers[0]?.value]) bytes?.fill(0xee);
          }
          assertRecords(await partition.read(offset), offset, records.slice(offset));
        }
      },
    );
  },

  "old timestamps make as many files as current ones": async (store) => {
    const countAfter = async (firstTimestamp: number, index: number) => {
      const own = store.beside(`store-${index}`);
      await withPartition(own, (log) => appendInBatches(log, series(firstTimestamp, 100), 1));
      return own.files().length;
    };
    const [old, current] = [await countAfter(1, 0), await countAfter(1_800_000_000_000, 1)];
    assert.equal(old, current, `old timestamps made ${old} files, and current ones ${current}`);
  },
};
