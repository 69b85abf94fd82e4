// The contract's rules for what goes in: every valid record comes back, and no other gets in.

import assert from "node:assert/strict";
import type { NewRecord } from "../../../engines/contract.ts";
import { type Cases, checkTwice, solePartition, withPartition } from "./contract-case.ts";
import { assertFails } from "../failures.ts";
import { assertHolds, seededBytes, series, stamped } from "../records.ts";
import type { Site } from "../site.ts";

export const MEBIBYTE = 2 ** 20;
const EMPTY = new Uint8Array(0);

export const APPEND_CASES: Cases = {
  "offsets are consecutive, also across reopening": async (site) => {
    for (const first of [0, 4, 8]) {
      await withPartition(site, async (partition) => {
        assert.equal(await partition.append(series(first, 3)), first);
        assert.equal(await partition.append(series(first + 3, 1)), first + 3);
        await assertHolds(partition, 0, series(0, first + 4));
      });
    }
  },

  "null and empty keys, values and headers stay distinct": (site) => {
    const forms = [null, EMPTY, Uint8Array.of(0)];
    const headers = ["", "same", "same", "größe 🔑", "\uFEFFmark", "\0"].flatMap((key) =>
      forms.map((value) => ({ key, value })),
    );
    return checkRoundTrip(site, [
      forms.flatMap((key) => forms.map((value) => ({ timestamp: 1, key, value }))),
      [{ timestamp: 0, value: null }],
      [
        { timestamp: 2, value: null, headers: [] },
        { timestamp: 2, value: EMPTY, headers },
      ],
    ]);
  },

  "timestamps span 0 to 2^53 - 1 within one batch": (site) =>
    checkRoundTrip(site, [
      stamped([0, Number.MAX_SAFE_INTEGER, 1]),
      stamped([Number.MAX_SAFE_INTEGER, 0, 2 ** 31, 2 ** 32]),
    ]),

  "offsets pass 2^31 and 2^32, and reach 2^53 - 1": async (site) => {
    const starts = [2 ** 31 - 2, 2 ** 32 - 2, Number.MAX_SAFE_INTEGER - 4];
    for (const isFilled of [false, true]) {
      await site.session(async (engine) => {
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

  "a batch may be larger than a page or segment": (site) =>
    checkRoundTrip(
      site,
      [1000, 100, 5000, 100, 70_000].map((valueBytes, index) => series(index, 1, valueBytes)),
    ),

  "a batch of 1 MiB works, as one value, one key or many records": (site) =>
    checkRoundTrip(site, [
      series(1, 1, MEBIBYTE),
      [{ timestamp: 2, key: seededBytes(2, MEBIBYTE), value: null }],
      series(3, 2048, 512),
    ]),

  "an empty batch is INVALID, and changes nothing": (site) => checkRefused(site, "INVALID", [[]]),

  "append neither keeps nor changes the caller's bytes": (site) => {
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
      site,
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

  "two handles on one partition share its offsets": (site) =>
    withPartition(site, async (first, engine) => {
      const second = await solePartition(engine);
      await first.append(series(1, 2));
      assert.equal(await second.append(series(3, 2)), 2);
      await assertHolds(first, 0, series(1, 4));
    }),
};

function checkRoundTrip(site: Site, batches: readonly NewRecord[][]): Promise<void> {
  return checkTwice(
    site,
    async (partition) => {
      for (const batch of batches) await partition.append(batch);
    },
    (partition) => assertHolds(partition, 0, batches.flat()),
  );
}

export function checkRefused(
  site: Site,
  code: "INVALID" | "TOO_LARGE",
  batches: readonly unknown[],
): Promise<void> {
  return checkTwice(
    site,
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
