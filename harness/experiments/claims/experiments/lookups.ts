import { bytesText, shareText } from "../../../../workloads/quantity-text.ts";
import type { WorkloadExperiment } from "../experiment.ts";
import { LOG } from "./engines.ts";
import { settling, smallPageCache } from "./designs.ts";

/** Kafka's default. */
export const BLOCK_BYTES = 4096;

/** A wide interval makes a lookup slow, so fewer of them fill the time. */
const MOST_SCANNED_BYTES = 64 * 2 ** 20;

/** Records are appended singly, so that the interval and not the batch decides what a lookup reads. */
export function lookups(indexIntervalBytes: number, disorder = 0): WorkloadExperiment {
  return {
    name: `index every ${bytesText(indexIntervalBytes)}, ${shareText(disorder)} disorder`,
    pageCacheBytes: smallPageCache,
    workload(setting) {
      const usual = setting.isSimulated ? 500 : setting.pick(8000, 3000);
      const count = Math.min(usual, Math.ceil(MOST_SCANNED_BYTES / indexIntervalBytes));
      return {
        valueBytes: 500,
        cacheBytes: setting.pick("4MiB", "1MiB"),
        timestamps: { recordsPerSecond: 1000, disorder, maxDelay: "2s" },
        engineOptions: { [LOG]: { indexIntervalBytes } },
        phases: [
          {
            name: "append",
            produce: {
              records: setting.isSimulated
                ? setting.pick(70_000, 30_000)
                : setting.pick(40_000, 10_000),
              batch: 1,
            },
          },
          ...settling(setting, { count: Math.ceil(count / 2) }),
          { name: "offset-lookup", lookup: { by: "offset", count } },
          { name: "time-lookup", lookup: { by: "time", count } },
        ],
      };
    },
  };
}
