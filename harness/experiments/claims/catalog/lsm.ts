// The LSM tree: against the B+tree, and as a log with more to do.

import { plural } from "../../../../workloads/quantity-text.ts";
import { type Chart, type Claim, FASTER, LOSES_LITTLE, NEXT_TO_NOTHING } from "../claim.ts";
import type { Trials } from "../evidence.ts";
import type { WorkloadBenchmark } from "../benchmark.ts";
import type { Quantity } from "../quantity.ts";
import { BTREE, keyed, LOG, LSM, memoryOf, perBatch } from "./shared.ts";

const ORDERS = ["random", "ascending"] as const;

const ON_PEERS: WorkloadBenchmark = {
  name: "a log in real databases",
  wants: "machine",
  workload: (setting) => ({
    valueBytes: 500,
    // LMDB syncs every append, so both get large ones.
    batch: 1000,
    phases: [{ name: "append", produce: setting.stored(320_000) }],
  }),
};

export const lsmTradeoff: Claim = {
  id: "lsm-tradeoff",
  title: "With random keys, an LSM tree writes faster than a B+tree and loses little on reads",
  experiment:
    "Both trees, as stores of any keys, take five times their cache. The time includes compaction, checkpoints and a sync. Then single keys are read.",
  examine(found) {
    const write = (trials: Trials) => trials.durableRate();
    const read = (trials: Trials) => trials.rate("offset-lookup");
    const gain = (order: (typeof ORDERS)[number], rateOf: typeof write) =>
      rateOf(found.of(keyed(order), LSM)).over(rateOf(found.of(keyed(order), BTREE)));
    const chart = (title: string, rateOf: typeof write): Chart => ({
      kind: "bars",
      title,
      better: "higher",
      steps: ORDERS.map((order) => `${order} keys`),
      series: [BTREE, LSM].map((engine) => ({
        values: ORDERS.map((order) => rateOf(found.of(keyed(order), engine))),
      })),
    });
    return {
      parts: [
        {
          statement: "It writes faster",
          measure: "Its durable writes over the B+tree's",
          value: gain("random", write),
          threshold: FASTER,
          label: "writes N",
          headline:
            "An LSM tree writes N as fast as a B+tree, but that is with random keys, which a log does not have.",
          causes: [
            {
              words: "a random key costs a B+tree a whole page",
              explanation:
                "For each random key, a B+tree reads a page and writes it again. An LSM tree sorts many keys in memory, and writes them together. A log's keys are sorted already.",
              without: "With ascending keys",
              control: gain("ascending", write),
            },
          ],
        },
        {
          statement: "It loses little on reads",
          measure: "Its reads over the B+tree's",
          value: gain("random", read),
          threshold: LOSES_LITTLE,
          label: "reads N",
        },
      ],
      notes: [
        {
          measure: "Its durable writes over the B+tree's, with ascending keys as in a log",
          value: gain("ascending", write),
        },
        {
          measure: "RocksDB's durable appends over LMDB's, with a log's keys",
          value: write(found.of(ON_PEERS, "rocksdb")).over(write(found.of(ON_PEERS, "lmdb"))),
        },
      ],
      charts: [chart("Durable writes", write), chart("Reads of single keys", read)],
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
      ...memoryOf(setting),
      partitions,
      valueBytes: 400,
      ...(!hasTimes && { timestamps: { recordsPerSecond: 1e12 } }),
      phases: [{ name: "append", produce: setting.stored(500_000) }],
    }),
  };
}

const amplification = (trials: Trials) => trials.total("append", "write_amplification");
const mergedShare = (trials: Trials): Quantity =>
  trials
    .detail("append", "bytesMerged", "bytes")
    .over(trials.total("append", "live_bytes"), "share");

export const logIsLsm: Claim = {
  id: "log-is-lsm",
  title: "With ordered keys, an LSM tree's tables of records need next to no merging",
  experiment:
    "The LSM tree holds one partition whose records all have one time, so that it has no keys but theirs. " +
    "Then its costs are taken away one by one. The last step is arithmetic: what it wrote, less its tables.",
  examine(found) {
    const [shared, own] = [keysOf(SHARED_BY), keysOf(1)];
    const batched = found.of(own, perBatch(LSM));
    const withoutTables = batched
      .total("append", "bytes_written")
      .minus(batched.detail("append", "bytesFlushed", "bytes"))
      .minus(batched.detail("append", "bytesMerged", "bytes"))
      .over(batched.total("append", "live_bytes"));
    const steps = {
      [`lsm, ${SHARED_BY} partitions`]: amplification(found.of(shared, "lsm:trivialMoves=false")),
      "move tables that do not overlap": amplification(found.of(shared, LSM)),
      "one partition to a tree": amplification(found.of(own, LSM)),
      "one entry to a batch": amplification(batched),
      "keep only the write-ahead log": withoutTables,
      [LOG]: amplification(found.of(own, LOG)),
    };
    return {
      parts: [
        {
          statement: "Next to nothing is merged",
          measure: "Bytes merged, as a share of those appended",
          value: mergedShare(found.of(keysOf(1, false), LSM)),
          threshold: NEXT_TO_NOTHING,
          label: "N merged",
          causes: [
            {
              words: "no two tables overlap",
              explanation:
                "Merging restores order among tables that overlap. With ordered keys none do, and a table is only a second copy of the write-ahead log. Keep that log, add a sparse index, and it is a segment.",
              without: "With random keys",
              control: mergedShare(found.of(keyed("random"), LSM)),
            },
          ],
        },
      ],
      notes: [
        {
          measure: "The share merged when the time index shares the tree",
          value: mergedShare(found.of(own, LSM)),
        },
        {
          measure: "The stripped tree's bytes written over the log's",
          value: withoutTables.over(amplification(found.of(own, LOG))),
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
