import { formatBytes } from "../../../../results/format.ts";
import { type Claim, stepsOf } from "../claim.ts";
import type { Setting, WorkloadExperiment } from "../experiment.ts";
import { BTREE, LOG } from "../experiments/engines.ts";
import { AN_ORDER_OF_MAGNITUDE, MILLIONS } from "../thresholds.ts";

const [SMALL_BYTES, LARGE_BYTES] = [100, 1024];
const BATCH = 100;

const batchesOf = (setting: Setting) => setting.pick([1, 10, BATCH, 1000], [1, BATCH]);

function batching(valueBytes: number): WorkloadExperiment {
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
