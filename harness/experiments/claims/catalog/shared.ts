// The engines, as `--engine` takes them, and the benchmarks that claims of several subjects share.

import { formatCount } from "../../../../results/format.ts";
import { plural } from "../../../../workloads/quantity-text.ts";
import type { Setting, WorkloadBenchmark } from "../benchmark.ts";

export const LOG = "segmented-log";
export const HASH = "hash-index";
export const BTREE = "btree";
export const LSM = "lsm";

/** Each joins in where it is installed, on the real disk. */
export const PEERS = ["lmdb", "sqlite", "rocksdb", "leveldb"];

const MEBIBYTE = 2 ** 20;

/** A simulation needs a store of some size to have seeks, even when it is quick. */
function recordsFor(setting: Setting): number {
  return setting.isSimulated ? setting.pick(200_000, 80_000) : setting.pick(120_000, 30_000);
}

/** Well below the data, so that reads reach a simulated device. */
export function smallPageCache(setting: Setting): number {
  return setting.pick(16, 6) * MEBIBYTE;
}

function appending(setting: Setting) {
  return {
    valueBytes: 200,
    cacheBytes: setting.pick("4MiB", "1MiB"),
    records: recordsFor(setting),
    batch: 100,
  };
}

/**
 * The first lookups in a store also pay for loading its index and for the last of the compiler's work.
 * That would count against whichever kind is timed first. A virtual clock sees neither.
 */
export function settling(
  { isSimulated }: Setting,
  bound: { count: number } | { duration: string },
) {
  const lookup = ["offset", "time"].map((by) => ({ by, ...("count" in bound && bound) }));
  return isSimulated
    ? []
    : [{ name: "settle", measured: false, lookup, ...("duration" in bound && bound) }];
}

/** Lookups are bounded by time, since a naive form is thousands of times slower than the rest. */
export const DESIGNS: WorkloadBenchmark = {
  name: "four operations",
  pageCacheBytes: smallPageCache,
  workload(setting) {
    const duration = setting.isSimulated
      ? setting.pick("10s", "3s")
      : setting.pick("120ms", "40ms");
    return {
      ...appending(setting),
      phases: [
        { name: "append", produce: true },
        ...settling(setting, { duration }),
        { name: "offset-lookup", lookup: "offset", duration },
        { name: "time-lookup", lookup: "time", duration },
        { name: "scan", consume: { from: "start" } },
      ],
    };
  },
};

/** The first phase of `DESIGNS`, for the baseline that cannot read. */
export const APPENDS: WorkloadBenchmark = {
  name: "appends alone",
  pageCacheBytes: smallPageCache,
  workload: (setting) => ({ ...appending(setting), phases: [{ name: "append", produce: true }] }),
};

/** From one size to a hundred times that. */
export function storeSizes(setting: Setting): number[] {
  return setting.pick([6000, 60_000, 600_000], [2000, 200_000]);
}

/** The same work on stores of different sizes. It deletes as many records as it appends. */
export function stored(records: number): WorkloadBenchmark {
  return {
    name: `${formatCount(records)} records stored`,
    pageCacheBytes: smallPageCache,
    workload(setting) {
      const count = setting.isSimulated ? 300 : setting.pick(6000, 2000);
      const changed = setting.pick(5000, 1500);
      const scanned = setting.pick(120_000, 40_000);
      const segments = { segmentBytes: setting.pick("512KiB", "128KiB") };
      return {
        valueBytes: 100,
        cacheBytes: setting.pick("4MiB", "1MiB"),
        engineOptions: { "segmented-log": segments, "hash-index": segments },
        phases: [
          { name: "fill", measured: false, produce: { records } },
          ...settling(setting, { count: Math.ceil(count / 2) }),
          { name: "offset-lookup", lookup: { by: "offset", count } },
          { name: "time-lookup", lookup: { by: "time", count } },
          { name: "scan", consume: { groups: Math.ceil(scanned / records) } },
          { name: "append", produce: { records: changed, batch: 1 } },
          { name: "retention", retention: { keep: records / (records + changed), steps: 1 } },
        ],
      };
    },
  };
}

export const SYNC_EVERY_RECORDS = 10_000;
const PARTITIONED_BATCH = 10;

export function partitionCounts(setting: Setting): number[] {
  return setting.pick([1, 30, 1000], [1, 100]);
}

/** The first phase makes every partition, so that the others do not pay for that. */
export function partitioned(partitions: number): WorkloadBenchmark {
  return {
    name: plural(partitions, "partition"),
    isCoarse: true,
    workload: (setting) => ({
      partitions,
      valueBytes: 100,
      cacheBytes: setting.pick("8MiB", "2MiB"),
      batch: PARTITIONED_BATCH,
      phases: [
        { name: "create", measured: false, produce: { records: partitions * PARTITIONED_BATCH } },
        { name: "append", produce: { records: setting.pick(100_000, 30_000) } },
        {
          name: "synced",
          produce: { records: SYNC_EVERY_RECORDS },
          sync: `${SYNC_EVERY_RECORDS} records`,
        },
      ],
    }),
  };
}
