import { formatCount } from "../../../../results/format.ts";
import type { Setting, WorkloadExperiment } from "../experiment.ts";
import { settling, smallPageCache } from "./designs.ts";

/** From one size to a hundred times that. */
export function storeSizes(setting: Setting): number[] {
  return setting.pick([6000, 60_000, 600_000], [2000, 200_000]);
}

/** The same work on stores of different sizes. It deletes as many records as it appends. */
export function stored(records: number): WorkloadExperiment {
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
