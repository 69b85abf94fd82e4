import type { Setting, WorkloadExperiment } from "../experiment.ts";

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
export const DESIGNS: WorkloadExperiment = {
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
export const APPENDS: WorkloadExperiment = {
  name: "appends alone",
  pageCacheBytes: smallPageCache,
  workload: (setting) => ({ ...appending(setting), phases: [{ name: "append", produce: true }] }),
};
