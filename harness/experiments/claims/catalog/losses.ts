// Where the log is said to do worse than a tree.

import { countText, plural } from "../../../../workloads/quantity-text.ts";
import { type Claim, FASTER, MORE, rateBars, stepsOf } from "../claim.ts";
import type { WorkloadBenchmark } from "../benchmark.ts";
import {
  BTREE,
  LOG,
  LSM,
  partitionCounts,
  partitioned,
  settling,
  SYNC_EVERY_RECORDS,
} from "./shared.ts";

export const losesOnSyncs: Claim = {
  id: "loses-on-syncs",
  kind: "loss",
  title: "Many partitions that must be synced",
  statement: "With many partitions and frequent syncs, a tree appends faster than the log.",
  experiment: `Appends go round the partitions, with a sync every ${countText(SYNC_EVERY_RECORDS)} records.`,
  reason:
    "A tree puts all partitions into one redo log, so one sync covers them. The log has a file for each, and syncs every one that has grown.",
  examine(found) {
    const counts = partitionCounts(found);
    const most = counts.at(-1)!;
    const at = (partitions: number, engine: string) => found.of(partitioned(partitions), engine);
    const rate = (partitions: number, engine: string) =>
      at(partitions, engine).rate("append", "synced");
    return {
      parts: [
        {
          statement: "The B+tree is faster",
          measure: `Its appends over the log's, with ${plural(most, "partition")}`,
          value: rate(most, BTREE).over(rate(most, LOG)),
          threshold: FASTER,
        },
      ],
      notes: [
        {
          measure: "The log's syncs over the B+tree's",
          value: at(most, LOG)
            .total("synced", "sync_calls")
            .over(at(most, BTREE).total("synced", "sync_calls")),
        },
      ],
      charts: [
        {
          kind: "lines",
          title: "Synced appends by partitions",
          better: "higher",
          stepTitle: "partitions",
          steps: stepsOf(counts, countText),
          series: [LOG, BTREE].map((engine) => ({
            values: counts.map((count) => rate(count, engine)),
          })),
        },
      ],
    };
  },
};

const WARM: WorkloadBenchmark = {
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
      charts: [rateBars("Warm lookups by offset", [LOG, BTREE, "lmdb"].map(rate))],
    };
  },
};

const QUIET_TOPICS: WorkloadBenchmark = {
  name: "quiet partitions",
  wants: "counts",
  workload: (setting) => ({
    partitions: 8,
    valueBytes: 500,
    cacheBytes: "1MiB",
    phases: [
      { name: "fill", measured: false, produce: setting.pick(48_000, 16_000) },
      { name: "retention", retention: { keep: "25%", steps: 1 } },
    ],
  }),
};

export const losesOnSpace: Claim = {
  id: "loses-on-space",
  kind: "loss",
  title: "Space held past expiry",
  statement:
    "Where partitions are small beside a segment, the log holds expired records longer than a tree.",
  experiment:
    "Most records expire in partitions that have not filled one segment of Kafka's default size.",
  reason:
    "The log frees whole segments, and never the one that it is writing to. The records cannot be read any more, but their bytes stay, which matters for data that must be erased. " +
    "Smaller segments mend it, or rolling by time, as Kafka does after a week.",
  examine(found) {
    const held = (engine: string) =>
      found.of(QUIET_TOPICS, engine).total("retention", "space_amplification");
    return {
      parts: [
        {
          statement: "The log holds more space",
          measure: "Its space amplification over the B+tree's",
          value: held(LOG).over(held(BTREE)),
          threshold: MORE,
        },
      ],
      charts: [
        {
          kind: "bars",
          title: "Space held after expiry",
          better: "lower",
          valueTitle: "size on disk over what is retained",
          series: [
            { values: [held(LOG)] },
            { label: `${LOG}, small segments`, values: [held(`${LOG}:segmentBytes=128KiB`)] },
            ...[BTREE, LSM].map((engine) => ({ values: [held(engine)] })),
          ],
        },
      ],
    };
  },
};
