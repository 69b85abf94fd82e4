import { availableParallelism } from "node:os";
import { countText, plural } from "../../../../workloads/quantity-text.ts";
import { type Claim, stepsOf } from "../claim.ts";
import type { WorkloadExperiment } from "../experiment.ts";
import { LOG } from "../experiments/engines.ts";
import { partitionCounts, partitioned, SYNC_EVERY_RECORDS } from "../experiments/partitioned.ts";
import { DOES_NOT_GROW, FASTER } from "../thresholds.ts";

const WORKERS = availableParallelism() >= 4 ? [1, 2, 4] : [1, 2];

function sharedBy(workers: number): WorkloadExperiment {
  return {
    name: plural(workers, "worker"),
    wants: "processor",
    workload: (setting) => ({
      workers,
      partitions: 8,
      cacheBytes: "8MiB",
      valueBytes: 100,
      phases: [{ name: "append", produce: setting.pick(400_000, 120_000) }],
    }),
  };
}

export const partitionsScale: Claim = {
  id: "partitions-scale",
  title: "Partitions do not disturb each other and add concurrency",
  statement: "Partitions do not disturb each other and add concurrency.",
  experiment: `The same appends are spread over more and more partitions, without syncs and with one every ${countText(SYNC_EVERY_RECORDS)} records. Then several threads share the partitions, each with an engine of its own.`,
  reason:
    "Partitions share no file and no lock, so threads can work on them side by side, as far as the machine has cores. " +
    "But they share the device. Each is a file of its own, so a sync of the store is a sync of each, and one sequential stream becomes many short ones. " +
    "Kafka avoids that by hardly ever syncing, and trusts its replicas instead.",
  examine(found) {
    const counts = partitionCounts(found);
    const most = counts.at(-1)!;
    const over = (partitions: number) => found.of(partitioned(partitions), LOG);
    const rateOf = (workers: number) => found.of(sharedBy(workers), LOG).rate("append");
    const growth = (phase: string) => ({
      measure: `The time of an append with ${plural(most, "partition")} over that with 1`,
      value: over(most).timeEach("append", phase).over(over(1).timeEach("append", phase)),
      threshold: DOES_NOT_GROW,
    });
    return {
      parts: [
        {
          statement: "They do not disturb each other without syncs",
          ...growth("append"),
          only: "real",
        },
        { statement: "They do not disturb each other with syncs", ...growth("synced") },
        {
          statement: "They add concurrency",
          measure: "Appends with 2 workers over those with 1",
          value: rateOf(2).over(rateOf(1)),
          threshold: FASTER,
        },
      ],
      charts: [
        {
          kind: "lines",
          title: "Appends by partitions",
          better: "higher",
          stepTitle: "partitions",
          steps: stepsOf(counts, countText),
          series: [
            { label: "without syncs", values: counts.map((count) => over(count).rate("append")) },
            {
              label: "with syncs",
              values: counts.map((count) => over(count).rate("append", "synced")),
            },
          ],
        },
        {
          kind: "lines",
          title: "Appends by workers",
          better: "higher",
          stepTitle: "worker threads",
          steps: stepsOf(WORKERS, String),
          series: [{ values: WORKERS.map(rateOf) }],
        },
      ],
    };
  },
};
