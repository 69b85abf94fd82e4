import type { Claim } from "../claim.ts";
import type { WorkloadExperiment } from "../experiment.ts";
import { settling, smallPageCache } from "../experiments/designs.ts";
import { BTREE, LSM } from "../experiments/engines.ts";
import { FASTER, LOSES_LITTLE } from "../thresholds.ts";

const PARTITIONS = 8;
const VALUE_BYTES = 400;

const STEADY: WorkloadExperiment = {
  name: "steady state",
  isCoarse: true,
  pageCacheBytes: smallPageCache,
  workload(setting) {
    const records = setting.isSimulated
      ? setting.pick(64_000, 32_000)
      : setting.pick(48_000, 16_000);
    return {
      partitions: PARTITIONS,
      valueBytes: VALUE_BYTES,
      cacheBytes: setting.pick("4MiB", "1MiB"),
      records,
      phases: [
        { name: "fill", measured: false, produce: true },
        {
          name: "append",
          produce: true,
          retention: { bytes: (records * VALUE_BYTES) / PARTITIONS, everyRecords: records / 4 },
        },
        ...settling(setting, { count: setting.pick(3000, 1500) }),
        {
          name: "offset-lookup",
          lookup: { by: "offset", count: setting.isSimulated ? 500 : setting.pick(8000, 3000) },
        },
        { name: "scan", consume: { from: "start" } },
      ],
    };
  },
};

export const lsmTradeoff: Claim = {
  id: "lsm-tradeoff",
  title: "An LSM tree speeds up writes and loses little on reads",
  statement: "An LSM tree speeds up writes and loses little on reads.",
  experiment:
    "Both trees are filled to several times their cache, and then take as much again while retention deletes the oldest. The time includes compaction and checkpoints. Then both are read.",
  reason:
    "An LSM tree turns random writes into sequential ones, and pays by writing the data again in each merge. That is a good bargain for random keys. " +
    "A log's keys ascend within each partition, so a B+tree has few random writes to be saved from, while the merges remain. " +
    "On reads, filters and key ranges spare the LSM tree most of its tables.",
  examine(found) {
    const [lsm, btree] = [found.of(STEADY, LSM), found.of(STEADY, BTREE)];
    const all = [btree, lsm, found.of(STEADY, "sqlite"), found.of(STEADY, "leveldb")];
    return {
      parts: [
        {
          statement: "It writes faster than a B+tree",
          measure: "Its durable appends over the B+tree's",
          value: lsm.durableRate().over(btree.durableRate()),
          threshold: FASTER,
        },
        {
          statement: "It loses little on lookups",
          measure: "Its lookups over the B+tree's",
          value: lsm.rate("offset-lookup").over(btree.rate("offset-lookup")),
          threshold: LOSES_LITTLE,
        },
        {
          statement: "It loses little on scans",
          measure: "Its scan over the B+tree's",
          value: lsm.rate("scan").over(btree.rate("scan")),
          threshold: LOSES_LITTLE,
        },
      ],
      notes: [
        {
          measure: "Its write amplification over the B+tree's",
          value: lsm
            .total("append", "write_amplification")
            .over(btree.total("append", "write_amplification")),
        },
      ],
      charts: [
        {
          kind: "bars",
          title: "Appends under retention",
          better: "higher",
          caption: "With a final sync.",
          series: all.map((each) => ({ values: [each.durableRate()] })),
        },
        {
          kind: "bars",
          title: "Lookups by offset",
          better: "higher",
          series: all.map((each) => ({ values: [each.rate("offset-lookup")] })),
        },
        {
          kind: "bars",
          title: "A scan from the start",
          better: "higher",
          series: all.map((each) => ({ values: [each.rate("scan")] })),
        },
      ],
    };
  },
};
