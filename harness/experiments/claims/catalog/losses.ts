// Where the log is said to do worse than a tree.

import { countText, plural } from "../../../../workloads/quantity-text.ts";
import { type Claim, FASTER, MORE, rateBars } from "../claim.ts";
import type { WorkloadBenchmark } from "../benchmark.ts";
import type { Evidence } from "../evidence.ts";
import type { Quantity } from "../quantity.ts";
import { BTREE, LOG, lookups, LSM, memoryOf, MIB } from "./shared.ts";

const PARTITIONS = [1, 100];
const SYNC_EVERY_RECORDS = 1000;

function synced(partitions: number): WorkloadBenchmark {
  return {
    name: `synced appends to ${plural(partitions, "partition")}`,
    trials: 4,
    workload: (setting) => ({
      ...memoryOf(setting),
      partitions,
      valueBytes: 100,
      batch: 10,
      phases: [
        { name: "create", measured: false, produce: partitions * 10 },
        {
          name: "append",
          duration: `${setting.stored(setting.isSimulated ? 20_000 : 800)}ms`,
          produce: true,
          sync: `${SYNC_EVERY_RECORDS} records`,
        },
      ],
    }),
  };
}

export function syncedRate(found: Evidence, partitions: number, engine: string): Quantity {
  return found.of(synced(partitions), engine).durableRate();
}

export const losesOnSyncs: Claim = {
  id: "loses-on-syncs",
  kind: "loss",
  title: "With many partitions and frequent syncs, a B+tree appends faster than the log",
  experiment: `Appends go round 100 partitions, with a sync every ${countText(SYNC_EVERY_RECORDS)} records.`,
  examine(found) {
    const lead = (partitions: number) =>
      syncedRate(found, partitions, BTREE).over(syncedRate(found, partitions, LOG));
    return {
      parts: [
        {
          statement: "The B+tree is faster",
          measure: "Its appends over the log's",
          value: lead(100),
          threshold: FASTER,
          causes: [
            {
              words: "a sync for each partition",
              explanation:
                "A tree puts all partitions into one redo log, so one sync covers them. The log has a file for each, and syncs every one that has grown. Kafka avoids that by trusting its replicas.",
              without: "With one partition",
              control: lead(1),
            },
          ],
        },
      ],
      charts: [
        {
          kind: "bars",
          title: "Synced appends, by partitions",
          better: "higher",
          steps: PARTITIONS.map((count) => plural(count, "partition")),
          series: [LOG, BTREE].map((engine) => ({
            values: PARTITIONS.map((count) => syncedRate(found, count, engine)),
          })),
        },
      ],
    };
  },
};

/** The pool grows with the store, since the claim is about a tree that fits it. */
const WARM: WorkloadBenchmark = {
  name: "warm lookups",
  wants: "machine",
  workload: (setting) => ({
    valueBytes: 100,
    cacheBytes: setting.stored(32 * MIB),
    phases: [
      { name: "fill", measured: false, produce: setting.stored(150_000) },
      { name: "settle", measured: false, lookup: { by: "offset", count: setting.stored(20_000) } },
      lookups("offset", 20_000, setting),
    ],
  }),
};

const UNCHECKED = `${LOG}:mmap=true:verifyChecksums=false`;

export const losesOnLookups: Claim = {
  id: "loses-on-lookups",
  kind: "loss",
  title: "A B+tree that fits its cache finds a single record faster than the log",
  experiment:
    "Records that came in batches of 100 are looked up by offset, in a store that fits the B+tree's pool.",
  examine(found) {
    const rate = (engine: string) => found.of(WARM, engine).rate("offset-lookup");
    return {
      parts: [
        {
          statement: "The B+tree is faster",
          measure: "Its lookups over the log's",
          value: rate(BTREE).over(rate(LOG)),
          threshold: FASTER,
          causes: [
            {
              words: "the log reads and checks a whole batch",
              explanation:
                "The tree walks a few pages that it has already checked. The log reads the record's whole batch from the page cache, and checks all of it, every time.",
              without: "When the log's batches are mapped and not checked",
              control: rate(BTREE).over(rate(UNCHECKED)),
            },
          ],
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
    ...memoryOf(setting),
    // However large the store, each partition stays far below a segment.
    partitions: Math.ceil(8 * setting.scale),
    valueBytes: 1000,
    phases: [
      { name: "fill", measured: false, produce: setting.stored(256_000) },
      { name: "retention", retention: { keep: "25%", steps: 1 } },
    ],
  }),
};

export const losesOnSpace: Claim = {
  id: "loses-on-space",
  kind: "loss",
  title:
    "Where partitions are small beside a segment, the log holds expired records longer than a B+tree",
  experiment:
    "Three quarters of the records expire, in partitions that have not filled one segment of Kafka's default size.",
  examine(found) {
    const held = (engine: string) =>
      found.of(QUIET_TOPICS, engine).total("retention", "space_amplification");
    const small = held(`${LOG}:segmentBytes=1MiB`);
    return {
      parts: [
        {
          statement: "The log holds more space",
          measure: "Its size on disk over the B+tree's",
          value: held(LOG).over(held(BTREE)),
          threshold: MORE,
          label: "N the space",
          causes: [
            {
              words: "only whole segments go",
              explanation:
                "The log frees whole segments, and never the one that it is writing to. The records cannot be read any more, but their bytes stay, which matters for data that must be erased.",
              without: "With small segments",
              control: small.over(held(BTREE)),
            },
          ],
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
            { label: `${LOG}, small segments`, values: [small] },
            ...[BTREE, LSM].map((engine) => ({ values: [held(engine)] })),
          ],
        },
      ],
    };
  },
};
