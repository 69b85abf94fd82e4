import type { Claim } from "../claim.ts";
import type { WorkloadExperiment } from "../experiment.ts";
import { settling } from "../experiments/designs.ts";
import { BTREE, LOG } from "../experiments/engines.ts";
import { FASTER } from "../thresholds.ts";

const WARM: WorkloadExperiment = {
  name: "warm lookups",
  isCoarse: true,
  wants: "processor",
  workload: (setting) => ({
    valueBytes: 100,
    cacheBytes: "32MiB",
    phases: [
      { name: "fill", measured: false, produce: setting.pick(100_000, 30_000) },
      ...settling(setting, { count: setting.pick(4000, 2000) }),
      { name: "offset-lookup", lookup: { by: "offset", count: setting.pick(20_000, 5000) } },
    ],
  }),
};

export const losesOnLookups: Claim = {
  id: "loses-on-lookups",
  kind: "loss",
  title: "Single records from a warm store",
  statement: "A B+tree that fits its cache finds a single record faster than the log.",
  experiment: "Records are looked up by offset in a store that is meant to fit the engines' cache.",
  reason:
    "The tree walks a few pages that it has already checked, straight to the record. The log reads the record's whole batch from the page cache, and checks all of it, every time.",
  examine(found) {
    const rate = (engine: string) => found.of(WARM, engine).rate("offset-lookup");
    return {
      parts: [
        {
          statement: "The B+tree is faster",
          measure: "Its lookups over the log's",
          value: rate(BTREE).over(rate(LOG)),
          threshold: FASTER,
        },
      ],
      charts: [
        {
          kind: "bars",
          title: "Warm lookups by offset",
          better: "higher",
          series: [LOG, BTREE, "lmdb"].map((engine) => ({ values: [rate(engine)] })),
        },
      ],
    };
  },
};
