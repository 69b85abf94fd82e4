// What the kept stores hold. Released stores cannot be written again, so this must never change.

import { fileURLToPath } from "node:url";

export const STORES_DIR = fileURLToPath(new URL("./stores", import.meta.url));

export const PARTITIONS = [
  { topic: "orders", index: 0, firstOffset: 0, count: 48, deleted: 13 },
  { topic: "Audit.v2", index: 7, firstOffset: 2 ** 32 - 5, count: 12, deleted: 0 },
  { topic: "emptied", index: 1, firstOffset: 100, count: 4, deleted: 4 },
];

/** The nth record of a partition: disordered times, null and empty parts, and one large value. */
export function keptRecord(n: number) {
  const bytes = (length: number) => Uint8Array.from({ length }, (_, at) => 31 * n + 7 * at);
  return {
    timestamp: 1_700_000_000_000 + 10 * n - (n % 5 === 3 ? 45 : 0),
    key: [null, bytes(0), bytes(6)][n % 3],
    value: n % 11 === 5 ? null : bytes(n === 20 ? 1500 : (n * 17) % 90),
    headers:
      n % 4 === 1
        ? [
            { key: "größe", value: bytes(3) },
            { key: "", value: null },
          ]
        : [],
  };
}

/** The stores that today's format of an engine must have, such as `lsm.1.batch.killed`. */
export function storesOf({ name, formatVersion, options }) {
  const granularities = options.granularity?.choices ?? [null];
  return granularities.flatMap((granularity) =>
    ["closed", "killed"].map((ending) => ({
      folder: [name, formatVersion, granularity ?? [], ending].flat().join("."),
      options: granularity === null ? {} : { granularity },
      ending,
    })),
  );
}
