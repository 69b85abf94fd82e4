import { countText, plural } from "../../../../workloads/quantity-text.ts";
import { type Claim, stepsOf } from "../claim.ts";
import { BTREE, LOG } from "../experiments/engines.ts";
import { partitionCounts, partitioned, SYNC_EVERY_RECORDS } from "../experiments/partitioned.ts";
import { FASTER } from "../thresholds.ts";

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
