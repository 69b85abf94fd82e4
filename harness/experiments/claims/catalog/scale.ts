// How far the log goes: in messages a second, in size, and in partitions.

import { formatBytes } from "../../../../results/format.ts";
import { countText, plural } from "../../../../workloads/quantity-text.ts";
import {
  type Claim,
  DOES_NOT_DISTURB,
  DOES_NOT_GROW,
  FASTER,
  MILLIONS,
  rateBars,
  stepsOf,
} from "../claim.ts";
import type { WorkloadBenchmark } from "../benchmark.ts";
import { Quantity } from "../quantity.ts";
import { syncedRate } from "./losses.ts";
import { KAFKA, served } from "./servers.ts";
import {
  growingSizes,
  growingStore,
  LOG,
  lookupSlope,
  lookupTime,
  memoryOf,
  searchSlope,
  sizeText,
  spreadOver,
  UNINDEXED,
  withFigures,
} from "./shared.ts";

const BATCH = 100;
const BATCHES = [1, 10, BATCH];

const MESSAGES: WorkloadBenchmark = {
  name: "small messages",
  workload: (setting) => ({
    ...memoryOf(setting),
    valueBytes: 100,
    phases: [
      { name: `${BATCH}`, produce: { records: setting.stored(3_000_000), batch: BATCH } },
      { name: "1", produce: { records: setting.stored(250_000), batch: 1 } },
    ],
  }),
};

const ON_A_FASTER_DISK: WorkloadBenchmark = {
  ...MESSAGES,
  name: "small messages, at four times the bandwidth",
  wants: "simulation",
  changeDevice: withFigures(({ figures }) => ({
    writeBytesPerSecond: 4 * figures.writeBytesPerSecond.value,
  })),
};

function batching(valueBytes: number): WorkloadBenchmark {
  return {
    name: `batches of values of ${formatBytes(valueBytes)}`,
    wants: "machine",
    workload: ({ timedMs }) => ({
      valueBytes,
      phases: BATCHES.flatMap((batch) => [
        { name: `${batch}`, duration: `${timedMs}ms`, produce: { batch } },
        ...(valueBytes === 100
          ? [
              {
                name: `${batch} synced`,
                duration: `${timedMs}ms`,
                sync: "batch",
                produce: { batch },
              },
            ]
          : []),
      ]),
    }),
  };
}

export const millionAppends: Claim = {
  id: "million-appends",
  title: "The log takes millions of messages a second",
  experiment: `One thread appends values of 100 bytes in batches of ${BATCH}, without syncs, as Kafka does by default.`,
  examine(found) {
    const log = found.of(MESSAGES, LOG);
    const line = (label: string, valueBytes: number, suffix = "") => ({
      label,
      values: BATCHES.map((batch) =>
        found.of(batching(valueBytes), LOG).rate("append", `${batch}${suffix}`),
      ),
    });
    return {
      parts: [
        {
          statement: "It takes millions a second",
          measure: "Its appends, which end in the page cache while that has room",
          value: log.rate("append", `${BATCH}`),
          threshold: MILLIONS,
          label: found.isSimulated ? "N" : "N into the page cache",
          causes: [
            {
              words: "a batch shares one write",
              explanation:
                "An append costs one system call, whatever it carries, and a batch shares that among its records.",
              without: "With one message in a batch",
              control: log.rate("append", "1"),
            },
            {
              when: "fails",
              words: "the disk's bandwidth",
              explanation:
                "Once the page cache has filled, no design can take bytes faster than the device does.",
              without: "On a disk with four times the bandwidth",
              control: found.of(ON_A_FASTER_DISK, LOG).rate("append", `${BATCH}`),
            },
          ],
        },
      ],
      notes: [
        { measure: "The same with a final sync", value: log.durableRate(`${BATCH}`) },
        {
          measure: "Real Kafka, over a network and beside its client",
          value: found.of(served("never"), KAFKA).rate("append", "batches"),
        },
      ],
      charts: [
        {
          kind: "lines",
          title: "Appends, by batch, value and sync",
          better: "higher",
          stepTitle: "records in a batch",
          steps: stepsOf(BATCHES, String),
          series: [
            line("100 B", 100),
            line("1 KiB", 1024),
            line("100 B, each batch synced", 100, " synced"),
          ],
        },
        {
          ...rateBars("Appends without syncs", []),
          only: "simulated",
          series: [1, BATCH].map((batch) => ({
            label: `batches of ${batch}`,
            values: [log.rate("append", `${batch}`)],
          })),
        },
      ],
    };
  },
};

export const sizeIndependent: Claim = {
  id: "size-independent",
  title: "The log's appends and cold lookups do not grow with the store",
  experiment:
    "One store grows sixteenfold. At three sizes it is evicted from the cache and searched, then read into the cache and searched again, and then takes single appends.",
  examine(found) {
    const sizes = growingSizes(found);
    const append = (step: number) =>
      growingStore(found, LOG)
        .durableRate(`append ${step}`)
        .map("us", (rate) => 1e6 / rate);
    const lookup = (cache: "cold" | "warm") => (step: number) =>
      lookupTime(found, LOG, cache, step);
    const lines = {
      "cold lookup": lookup("cold"),
      "warm lookup": lookup("warm"),
      "durable append": append,
    };
    return {
      parts: [
        {
          statement: "Appends do not grow",
          measure: "The growth of the time of a durable append",
          value: Quantity.slope(sizes, (_, step) => append(step)),
          threshold: DOES_NOT_GROW,
          label: "appends N",
        },
        {
          statement: "Cold lookups do not grow",
          measure: "The growth of the time of the median cold lookup",
          value: lookupSlope(found, LOG),
          threshold: DOES_NOT_GROW,
          label: "cold lookups N",
          causes: [
            {
              words: "the index leads to one block",
              explanation:
                "A lookup reads one block after two binary searches, however many blocks there are. What a larger store changes is whether that block is in the cache.",
              without: "Without the index, going by the bytes read",
              control: searchSlope(found, UNINDEXED, "offset"),
            },
          ],
        },
      ],
      notes: [
        {
          measure: "The growth of a warm lookup, while the cache holds the store",
          value: lookupSlope(found, LOG, "warm"),
          only: "real",
        },
        {
          measure:
            "The step where the cache ends: a warm lookup in the largest store over one in the smallest",
          value: lookup("warm")(2).over(lookup("warm")(0)),
          only: "simulated",
        },
      ],
      charts: [
        {
          kind: "lines",
          title: "The log's costs, by the size of the store",
          better: "lower",
          valueTitle: "time",
          stepTitle: "stored",
          steps: stepsOf(sizes, sizeText),
          series: Object.entries(lines).map(([label, at]) => ({
            label,
            values: sizes.map((_, step) => at(step)),
          })),
        },
      ],
    };
  },
};

const MANY = 100;
/** Each worker keeps a second core busy, with Node's collector and the kernel's write-back. */
const CORES_FOR_TWO_WORKERS = 4;

/** A simulated broker has a small server's memory, and writes three times what may be dirty in it. */
function sustained(partitions: number): WorkloadBenchmark {
  return {
    name: `sustained writes to ${plural(partitions, "partition")}`,
    workload: (setting) => ({
      ...memoryOf(setting, 4096),
      partitions,
      valueBytes: 1000,
      batch: 16,
      phases: [
        { name: "create", measured: false, produce: partitions * 16 },
        { name: "append", produce: setting.stored(setting.isSimulated ? 2_500_000 : 600_000) },
      ],
    }),
  };
}

function sharedBy(workers: number): WorkloadBenchmark {
  return {
    name: plural(workers, "worker"),
    wants: "machine",
    workload: (setting) => ({
      workers,
      partitions: 8,
      valueBytes: 100,
      batch: 10,
      phases: [{ name: "append", produce: setting.stored(1_600_000) }],
    }),
  };
}

export const partitionsScale: Claim = {
  id: "partitions-scale",
  title: `Sustained, unsynced writes are not disturbed by going from 1 to ${MANY} partitions, and more workers are faster where there are cores for them`,
  experiment:
    "The same appends go to 1 partition and to 100, without syncs. Then threads share the partitions, each with an engine of its own.",
  examine(found) {
    const slowdown = (benchmarkOf: typeof sustained, partitions = MANY) =>
      found
        .of(benchmarkOf(partitions), LOG)
        .timeEach("append")
        .over(found.of(benchmarkOf(1), LOG).timeEach("append"));
    const rateOf = (workers: number) => found.of(sharedBy(workers), LOG).rate("append");
    const hasCores = found.cores >= CORES_FOR_TWO_WORKERS;
    const workers = {
      measure: "Appends with 2 workers over those with 1",
      value: rateOf(2).over(rateOf(1)),
    };
    return {
      parts: [
        {
          statement: "Partitions do not disturb sustained writes",
          measure: `The time of an append with ${MANY} partitions over that with 1`,
          value: slowdown(sustained),
          threshold: DOES_NOT_DISTURB,
          label: "N the time",
          causes: [
            {
              words: "no partition is synced",
              explanation:
                "Each partition is a file, so a sync of the store is a sync of each. Kafka hardly ever syncs, and trusts its replicas instead.",
              without: "With frequent syncs",
              control: syncedRate(found, 1, LOG).over(syncedRate(found, MANY, LOG)),
            },
            {
              words: "the page cache gathers long runs",
              explanation:
                "Each partition is a file somewhere else on the disk. But the page cache gathers megabytes for each before it writes them, so the seeks between are few.",
              without: "With a small page cache, which cannot",
              control: slowdown(spreadOver),
              only: "simulated",
            },
          ],
        },
        {
          ...workers,
          statement: "More workers are faster",
          threshold: FASTER,
          label: "two workers N",
          unless: !hasCores && `two workers need ${CORES_FOR_TWO_WORKERS} cores.`,
        },
      ],
      notes: [
        ...(hasCores ? [] : [workers]),
        {
          measure: `The time with ${countText(1000)} partitions and a small page cache`,
          value: slowdown(spreadOver, 1000),
          only: "simulated",
        },
        {
          measure: `The time with ${MANY} partitions when each is synced often`,
          value: syncedRate(found, 1, LOG).over(syncedRate(found, MANY, LOG)),
        },
      ],
      charts: [
        {
          kind: "bars",
          title: "Sustained appends, by partitions",
          better: "higher",
          steps: ["unsynced", "with a final sync"],
          series: [1, MANY].map((count) => {
            const trials = found.of(sustained(count), LOG);
            return {
              label: plural(count, "partition"),
              values: [trials.rate("append"), trials.durableRate()],
            };
          }),
        },
      ],
    };
  },
};
