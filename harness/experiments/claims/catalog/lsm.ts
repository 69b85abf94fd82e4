// The LSM tree: against the B+tree, and as a log with more to do.

import { plural } from "../../../../workloads/quantity-text.ts";
import { atMost, type Claim, FASTER, LOSES_LITTLE, NEXT_TO_NOTHING, rateBars } from "../claim.ts";
import type { Trials } from "../evidence.ts";
import type { WorkloadBenchmark } from "../benchmark.ts";
import { BTREE, LOG, LSM, settling, smallPageCache } from "./shared.ts";

const PARTITIONS = 8;
const VALUE_BYTES = 400;

const STEADY: WorkloadBenchmark = {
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
        rateBars(
          "Lookups by offset",
          all.map((each) => each.rate("offset-lookup")),
        ),
        rateBars(
          "A scan from the start",
          all.map((each) => each.rate("scan")),
        ),
      ],
    };
  },
};

const SHARED_BY = 8;

/** A clock that stands still gives the time index nothing to hold. */
function keysOf(partitions: number, hasTimes = true): WorkloadBenchmark {
  return {
    name: `merges of ${plural(partitions, "partition")}${hasTimes ? "" : ", all at one time"}`,
    wants: "counts",
    workload: (setting) => ({
      partitions,
      valueBytes: 100,
      ...(!hasTimes && { timestamps: { recordsPerSecond: 1e12 } }),
      cacheBytes: setting.pick("2MiB", "512KiB"),
      phases: [{ name: "append", produce: setting.pick(300_000, 60_000) }],
    }),
  };
}

const amplification = (trials: Trials) => trials.total("append", "write_amplification");
const mergedShare = (trials: Trials) =>
  trials
    .detail("append", "bytesMerged", "bytes")
    .over(trials.total("append", "live_bytes"), "share");

export const logIsLsm: Claim = {
  id: "log-is-lsm",
  title: "The log is an LSM tree with nothing left to merge",
  statement: "The log is an LSM tree with nothing left to merge.",
  experiment:
    "The LSM tree's costs are taken away one by one, and the bytes that it writes are counted. The last step is arithmetic: what it wrote, less its tables.",
  reason:
    "Merging restores order among tables that overlap. Give each partition a tree of its own, and keys arrive in order: no two tables overlap, and a compaction only renames them. " +
    "What is still merged is the time index, which shares the tree and has keys of its own. " +
    "A table is then just a second copy of a stretch of the write-ahead log. Keep that log, put a sparse index beside it, and it is a segment.",
  examine(found) {
    const [shared, own] = [keysOf(SHARED_BY), keysOf(1)];
    const [alone, batched, log] = [
      found.of(own, LSM),
      found.of(own, "lsm:granularity=batch"),
      found.of(own, LOG),
    ];
    const withoutTables = batched
      .total("append", "bytes_written")
      .minus(batched.detail("append", "bytesFlushed", "bytes"))
      .minus(batched.detail("append", "bytesMerged", "bytes"))
      .over(batched.total("append", "live_bytes"));
    const steps = {
      [`lsm, ${SHARED_BY} partitions`]: amplification(found.of(shared, "lsm:trivialMoves=false")),
      "move tables that do not overlap": amplification(found.of(shared, LSM)),
      "one partition to a tree": amplification(alone),
      "one entry to a batch": amplification(batched),
      "keep only the write-ahead log": withoutTables,
      [LOG]: amplification(log),
    };
    return {
      parts: [
        {
          statement: "With one partition, nothing is left to merge",
          measure: "Bytes merged, as a share of those appended to one partition",
          value: mergedShare(alone),
          threshold: NEXT_TO_NOTHING,
        },
        {
          statement: "What remains writes as little as the log",
          measure: "The stripped tree's write amplification over the log's",
          value: withoutTables.over(amplification(log)),
          threshold: atMost(1.1),
        },
      ],
      notes: [
        {
          measure: "The share merged when the time index has nothing to hold",
          value: mergedShare(found.of(keysOf(1, false), LSM)),
        },
      ],
      charts: [
        {
          kind: "bars",
          title: "From an LSM tree to a log, one cost at a time",
          better: "lower",
          valueTitle: "bytes written for each byte appended",
          caption: "Each step keeps those above it.",
          series: Object.entries(steps).map(([label, value]) => ({ label, values: [value] })),
        },
      ],
    };
  },
};
