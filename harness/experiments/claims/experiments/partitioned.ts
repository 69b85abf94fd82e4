import { plural } from "../../../../workloads/quantity-text.ts";
import type { Setting, WorkloadExperiment } from "../experiment.ts";

export const SYNC_EVERY_RECORDS = 10_000;
const BATCH = 10;

export function partitionCounts(setting: Setting): number[] {
  return setting.pick([1, 30, 1000], [1, 100]);
}

/** The first phase makes every partition, so that the others do not pay for that. */
export function partitioned(partitions: number): WorkloadExperiment {
  return {
    name: plural(partitions, "partition"),
    isCoarse: true,
    workload: (setting) => ({
      partitions,
      valueBytes: 100,
      cacheBytes: setting.pick("8MiB", "2MiB"),
      batch: BATCH,
      phases: [
        { name: "create", measured: false, produce: { records: partitions * BATCH } },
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
