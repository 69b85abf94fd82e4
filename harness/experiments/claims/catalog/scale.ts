// How far the log goes: in messages a second, in size, and in partitions.

import { availableParallelism } from "node:os";
import { formatBytes, formatCount } from "../../../../results/format.ts";
import { countText, plural } from "../../../../workloads/quantity-text.ts";
import {
  AN_ORDER_OF_MAGNITUDE,
  type Chart,
  type Claim,
  DOES_NOT_GROW,
  FASTER,
  MILLIONS,
  stepsOf,
} from "../claim.ts";
import type { Setting, WorkloadBenchmark } from "../benchmark.ts";
import {
  BTREE,
  LOG,
  partitionCounts,
  partitioned,
  stored,
  storeSizes,
  SYNC_EVERY_RECORDS,
} from "./shared.ts";

const [SMALL_BYTES, LARGE_BYTES] = [100, 1024];
const BATCH = 100;

const batchesOf = (setting: Setting) => setting.pick([1, 10, BATCH, 1000], [1, BATCH]);

function batching(valueBytes: number): WorkloadBenchmark {
  return {
    name: `batches of values of ${formatBytes(valueBytes)}`,
    isCoarse: true,
    wants: "processor",
    workload(setting) {
      const mostRecords = setting.pick(15e6, 10e6) / valueBytes;
      const produce = (batch: number, batches: number) => ({
        batch,
        records: batch * Math.min(batches, Math.ceil(mostRecords / batch)),
      });
      return {
        valueBytes,
        cacheBytes: "4MiB",
        phases: [
          ...batchesOf(setting).map((batch) => ({
            name: `${batch}`,
            produce: produce(batch, setting.pick(5000, 4000)),
          })),
          ...[1, BATCH].map((batch) => ({
            name: `${batch} synced`,
            sync: "batch",
            produce: produce(batch, setting.pick(100, 40)),
          })),
        ],
      };
    },
  };
}

export const millionAppends: Claim = {
  id: "million-appends",
  title: "A log takes millions of messages a second",
  statement:
    "An append-only log takes millions of messages a second, an order of magnitude above a classic broker.",
  experiment:
    "One thread appends in batches of several sizes, with and without a sync for each. The B+tree, with an entry for each message, stands for a classic broker's store.",
  reason:
    "An append costs one system call and a sync costs one trip to the device, whatever they carry. A batch shares both among its records. " +
    "The famous figures set a log that batches and does not sync against a broker that commits each message. " +
    "On equal terms, what remains is the tree's work for each record and its second copy of the data.",
  examine(found) {
    const batches = batchesOf(found);
    const [log, btree] = [
      found.of(batching(SMALL_BYTES), LOG),
      found.of(batching(SMALL_BYTES), BTREE),
    ];
    const best = log.rate("append", `${BATCH}`);
    const across = { kind: "lines", better: "higher", stepTitle: "records in a batch" } as const;
    const lines = (sizes: number[], suffix: string) => ({
      steps: stepsOf(sizes, String),
      series: (
        [
          [LOG, SMALL_BYTES],
          [LOG, LARGE_BYTES],
          [BTREE, SMALL_BYTES],
        ] as const
      ).map(([engine, bytes]) => ({
        label: `${engine}, ${formatBytes(bytes)}`,
        values: sizes.map((batch) =>
          found.of(batching(bytes), engine).rate("append", `${batch}${suffix}`),
        ),
      })),
    });
    return {
      parts: [
        {
          statement: "It takes millions a second",
          measure: `Values of ${formatBytes(SMALL_BYTES)} in batches of ${BATCH}, without syncs`,
          value: best,
          threshold: MILLIONS,
        },
        {
          statement: "That is an order of magnitude above a classic store, on equal terms",
          measure: "Its rate over the B+tree's, with the same batches",
          value: best.over(btree.rate("append", `${BATCH}`)),
          threshold: AN_ORDER_OF_MAGNITUDE,
        },
      ],
      notes: [
        { measure: "The log's rate with a final sync", value: log.durableRate(`${BATCH}`) },
        {
          measure: `What batching alone gives the log, from 1 record to ${BATCH}`,
          value: best.over(log.rate("append", "1")),
        },
        {
          measure: "On unequal terms: the log as above, over a B+tree that syncs every message",
          value: best.over(btree.rate("append", "1 synced")),
        },
      ],
      charts: [
        { ...across, title: "Appends without syncs", ...lines(batches, "") },
        { ...across, title: "Appends with a sync for each batch", ...lines([1, BATCH], " synced") },
      ],
    };
  },
};

const OPERATIONS = [
  ["append", "An append"],
  ["offset-lookup", "A lookup by offset"],
  ["time-lookup", "A lookup by time"],
  ["scan", "Scanning a record"],
  ["retention", "Expiring a record"],
] as const;

export const sizeIndependent: Claim = {
  id: "size-independent",
  title: "Cost does not grow with what is stored",
  statement: "Cost does not grow with what is stored.",
  experiment:
    "Stores of very different sizes each get the same number of appends, lookups and deletions, and a scan. On the real disk all of them are warm; on a simulated one, the largest outgrows memory.",
  reason:
    "An append touches only the end of the log, and a lookup one block after two binary searches, so the work hardly depends on the size. " +
    "Where that work lands does: a small store lies in the processor's cache, a larger one in memory, and a large one on the device. " +
    "The claim is about the work, but a reader of old data also pays for the place.",
  examine(found) {
    const sizes = storeSizes(found);
    const [smallest, largest] = [sizes[0]!, sizes.at(-1)!];
    const cost = (engine: string, size: number, operation: (typeof OPERATIONS)[number][0]) =>
      found.of(stored(size), engine).timeEach(operation);
    return {
      parts: OPERATIONS.map(([operation, name]) => ({
        statement: `${name} costs no more`,
        measure: `Its time with ${formatCount(largest)} records stored over that with ${formatCount(smallest)}`,
        value: cost(LOG, largest, operation).over(cost(LOG, smallest, operation)),
        threshold: DOES_NOT_GROW,
        // These appends end in the page cache.
        ...(operation === "append" && { only: "real" as const }),
      })),
      charts: [LOG, BTREE].map(
        (engine): Chart => ({
          kind: "lines",
          title: `Cost by size: ${engine}`,
          better: "lower",
          valueTitle: "mean time a record or lookup",
          stepTitle: "records stored",
          steps: stepsOf(sizes, formatCount),
          series: OPERATIONS.map(([operation]) => ({
            label: operation,
            values: sizes.map((size) =>
              engine === LOG || size === smallest || size === largest
                ? cost(engine, size, operation)
                : null,
            ),
          })),
        }),
      ),
    };
  },
};

const WORKERS = availableParallelism() >= 4 ? [1, 2, 4] : [1, 2];

function sharedBy(workers: number): WorkloadBenchmark {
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
