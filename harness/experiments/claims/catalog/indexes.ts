// What an index with an entry for every record costs and buys: the B+tree and the hash table.

import { formatBytes, formatCount } from "../../../../results/format.ts";
import { plural } from "../../../../workloads/quantity-text.ts";
import {
  atMost,
  type Chart,
  type Claim,
  DOES_NOT_GROW,
  FASTER,
  GROWS,
  MORE,
  NEARLY_ALL,
  type Part,
  rateBars,
  stepsOf,
} from "../claim.ts";
import type { Evidence, Trials } from "../evidence.ts";
import type { Setting, WorkloadBenchmark } from "../benchmark.ts";
import { Quantity } from "../quantity.ts";
import {
  APPENDED_VALUE_BYTES,
  APPENDS,
  appends,
  BTREE,
  growingSizes,
  HASH,
  keyed,
  LOG,
  lookupSlope,
  lookupTime,
  LSM,
  memoryOf,
  perBatch,
  searchedBytes,
  searchedSizes,
  searchSlope,
  sizeText,
  spreadOver,
  UNINDEXED,
  withoutSeeks,
} from "./shared.ts";

const RAW = "raw-file";
/** A B+tree writes about this many times the log's bytes. */
const TREE_WRITES = 2.2;
const PADDED_APPENDS = appends("appends of padded values", {
  valueBytes: Math.round(TREE_WRITES * APPENDED_VALUE_BYTES),
});
const ENCODED_APPENDS = appends("encoded appends", { encoded: true });

function coldLookupChart(found: Evidence, engines: string[]): Chart {
  const sizes = growingSizes(found);
  return {
    kind: "lines",
    title: "A cold lookup, by the size of the store",
    better: "lower",
    valueTitle: "median time",
    stepTitle: "stored",
    steps: stepsOf(sizes, sizeText),
    series: engines.map((engine) => ({
      values: sizes.map((_, step) => lookupTime(found, engine, "cold", step)),
    })),
  };
}

function searchChart(found: Evidence, by: "offset" | "time", engines: string[]): Chart {
  const sizes = searchedSizes(found);
  return {
    kind: "lines",
    title: `Bytes read to find a record by ${by}`,
    better: "lower",
    valueTitle: "bytes a lookup",
    stepTitle: "stored",
    steps: stepsOf(sizes, sizeText),
    series: engines.map((engine) => ({
      values: sizes.map((_, step) => searchedBytes(found, engine, by, step)),
    })),
  };
}

export const indexTradeoff: Claim = {
  id: "index-tradeoff",
  title:
    "With no index, appends are at nearly disk speed and lookups grow with the data; a tree makes lookups flat and appends slower",
  experiment:
    "Each design appends the same records, and the time includes a final sync. A plain file that is only written stands for the disk's speed. " +
    "Then single records are looked up in a store as it grows.",
  examine(found) {
    const rate = (engine: string, benchmark = APPENDS) => found.of(benchmark, engine).durableRate();
    return {
      parts: [
        {
          statement: "With no index, appends are at nearly disk speed",
          measure: "Its durable appends over the plain file's",
          value: rate(UNINDEXED).over(rate(RAW)),
          threshold: NEARLY_ALL,
          label: "appends at N of the disk",
          causes: [
            {
              when: "fails",
              words: "encoding takes longer than writing",
              explanation:
                "On a fast disk, putting each record into a batch costs as much as storing it. A broker is spared that, since producers send batches.",
              without: "With batches that come encoded",
              control: rate(UNINDEXED, ENCODED_APPENDS).over(rate(RAW)),
            },
          ],
        },
        {
          statement: "With no index, lookups grow with the data",
          measure: "The growth of the bytes that a lookup reads",
          value: searchSlope(found, UNINDEXED, "offset"),
          threshold: GROWS,
          label: "its lookups N",
          causes: [
            {
              words: "a search reads half the file",
              explanation:
                "With no index, a lookup can only walk from batch to batch, from the start.",
              without: "With the sparse index",
              control: searchSlope(found, LOG, "offset"),
            },
          ],
        },
        {
          statement: "A tree makes lookups flat",
          measure: "The growth of the time of the B+tree's median cold lookup",
          value: lookupSlope(found, BTREE),
          threshold: DOES_NOT_GROW,
          label: "a tree's N",
        },
        {
          statement: "A tree makes appends slower",
          measure: "Durable appends with no index over the B+tree's",
          value: rate(UNINDEXED).over(rate(BTREE)),
          threshold: FASTER,
          label: "a tree appends N slower",
          headline: "A plain log appends N as fast as a B+tree.",
          causes: [
            {
              words: "the tree writes over twice the bytes",
              explanation:
                "A tree writes each record to its redo log and again to a page, and both must be checksummed and stored.",
              without: "When the log's values are padded until it writes as much as the tree",
              control: rate(UNINDEXED, PADDED_APPENDS).over(rate(BTREE)),
            },
            {
              words: "the tree writes twice the bytes, and seeks between its two files",
              explanation:
                "A tree writes each record to its redo log and again to a page. The head goes back and forth between the two, and waits for each checkpoint.",
              without: "With the log padded, on a disk without seeks",
              control: rate(UNINDEXED, withoutSeeks(PADDED_APPENDS)).over(
                rate(BTREE, withoutSeeks(APPENDS)),
              ),
            },
          ],
        },
      ],
      notes: [
        {
          measure: "Durable appends with no index over the hash index's",
          value: rate(UNINDEXED).over(rate(HASH)),
        },
        {
          measure: "The same over a B+tree with a key for each batch",
          value: rate(UNINDEXED).over(rate(perBatch(BTREE))),
        },
      ],
      charts: [
        {
          kind: "bars",
          title: "Durable appends",
          better: "higher",
          series: [
            RAW,
            UNINDEXED,
            HASH,
            BTREE,
            perBatch(BTREE),
            ...(found.isSimulated ? [LSM, perBatch(LSM)] : []),
          ].map((engine) => ({
            label: engine.includes("granularity")
              ? engine.replace(/:.*/, ", a key per batch")
              : undefined,
            values: [rate(engine)],
          })),
        },
        searchChart(found, "offset", [UNINDEXED, LOG]),
        coldLookupChart(found, [LOG, BTREE]),
      ],
    };
  },
};

const PARTITIONS = [1, 100];

export const btreeWriteCost: Claim = {
  id: "btree-write-cost",
  title: "Holding a log, a B+tree writes more bytes than the log and seeks more",
  experiment:
    "The B+tree, with its default pool, and the log take the same appends to 1 partition and to 100, with one sync at the end. " +
    "The page cache has 64 MiB, so the log writes 100 files in short runs. With more memory for each partition, it seeks less.",
  examine(found) {
    const at = (partitions: number, engine: string) => found.of(spreadOver(partitions), engine);
    const excess = (partitions: number, metric: "bytes_written" | "disk_bytes" | "seeks") =>
      at(partitions, BTREE)
        .total("append", metric)
        .over(at(partitions, LOG).total("append", metric));
    const perMegabyte = (trials: Trials, metric: "seeks" | "splits") =>
      trials
        .total("append", metric)
        .combine(
          trials.total("append", "live_bytes"),
          "count",
          (count, live) => (1e6 * count) / live,
        );
    const bytes = (partitions: number): Part => ({
      statement: `It writes more bytes, with ${plural(partitions, "partition")}`,
      measure: "Its bytes written over the log's",
      value: excess(partitions, "bytes_written"),
      threshold: MORE,
      label: partitions === 1 ? "N the bytes" : `N with ${partitions} partitions`,
      ...(partitions === 1 && { headline: "A B+tree writes N as many bytes as the log." }),
      causes: [
        {
          words: "every record is written twice",
          explanation:
            "The copy in the redo log is thrown away once the page is safe. In a log, the first copy is the one that stays.",
          without: "Counting only the bytes that stay on the disk",
          control: excess(partitions, "disk_bytes"),
        },
      ],
    });
    const seeks = (partitions: number): Part => ({
      statement: `It seeks more, with ${plural(partitions, "partition")}`,
      measure: "Its seeks over the log's",
      value: excess(partitions, "seeks"),
      threshold: MORE,
      label: partitions === 1 ? "N the seeks" : `N with ${partitions} partitions`,
      only: "simulated",
    });
    const chart = (
      title: string,
      valueTitle: string,
      read: (trials: Trials) => Quantity,
    ): Chart => ({
      kind: "bars",
      title,
      valueTitle,
      better: "lower",
      steps: PARTITIONS.map((count) => plural(count, "partition")),
      series: [LOG, BTREE, perBatch(BTREE)].map((engine) => ({
        label: engine.replace(/:.*/, ", a key per batch"),
        values: PARTITIONS.map((count) => read(at(count, engine))),
      })),
    });
    return {
      parts: [
        ...PARTITIONS.map(bytes),
        seeks(1),
        {
          ...seeks(100),
          causes: [
            {
              when: "fails",
              words: "the log has a file for each partition",
              explanation:
                "A log's keys only ascend, so the tree writes its pages in long runs, into one file. The log must visit a file for each partition, and the more often the smaller its page cache is.",
              without: "With one partition",
              control: excess(1, "seeks"),
            },
          ],
        },
      ],
      notes: [
        {
          measure: "Its seeks for each MB with random keys, over those with a log's",
          value: perMegabyte(found.of(keyed("random"), BTREE), "seeks").over(
            perMegabyte(at(1, BTREE), "seeks"),
          ),
          only: "simulated",
        },
        {
          measure: "Its page splits for each MB appended",
          value: perMegabyte(at(1, BTREE), "splits"),
        },
        ...PARTITIONS.map((count) => ({
          measure: `The log's durable appends over its own, with ${plural(count, "partition")}`,
          value: at(count, LOG).durableRate().over(at(count, BTREE).durableRate()),
          only: "simulated" as const,
        })),
      ],
      charts: [
        chart("Bytes written for each byte appended", "write amplification", (trials) =>
          trials.total("append", "write_amplification"),
        ),
        {
          ...chart("Seeks", "seeks for each MB appended", (trials) => perMegabyte(trials, "seeks")),
          only: "simulated",
        },
      ],
    };
  },
};

const MEMORY_BYTES = 64 * 2 ** 30;
const RECORDS_PER_SECOND = 1e6;
/** Kafka's default retention. */
const WEEK_MS = 7 * 86_400_000;

/** A table doubles as it fills, so each is four times the last, and finds it as full. */
const tableSizes = ({ whole }: Setting) => [80_000, 320_000, 1_280_000].map(whole);

function holding(step: number): WorkloadBenchmark {
  return {
    name: `${["a small", "a middling", "a large"][step]} table`,
    wants: "counts",
    workload: (setting) => ({
      valueBytes: 100,
      // Next to nothing, so that each index holds in memory only what it must.
      cacheBytes: "16KiB",
      phases: [{ name: "append", produce: tableSizes(setting)[step] }],
    }),
  };
}

export const hashMemory: Claim = {
  id: "hash-memory",
  title: "A hash index's memory grows with the records, and fills within a week's retention",
  experiment:
    "The index is weighed in stores of three sizes, and each is reopened. The time to fill memory is projected from the largest. " +
    "The log's memory is a cache of its index, which stops growing only at cacheBytes.",
  examine(found) {
    const sizes = tableSizes(found);
    const memory = (engine: string, step: number) =>
      found.of(holding(step), engine).total("append", "engine_memory");
    const reopening = (engine: string, step: number) =>
      found.of(holding(step), engine).get("reopen", "open", "duration");
    const timeToFill = (engine: string) =>
      memory(engine, 2)
        .map("ms", (bytes) => (1000 * MEMORY_BYTES) / ((bytes / sizes[2]!) * RECORDS_PER_SECOND))
        .projected();
    const across = (title: string, valueTitle: string, read: typeof memory): Chart => ({
      kind: "lines",
      title,
      valueTitle,
      better: "lower",
      stepTitle: "records stored",
      steps: stepsOf(sizes, formatCount),
      series: [LOG, HASH].map((engine) => ({ values: sizes.map((_, step) => read(engine, step)) })),
    });
    return {
      parts: [
        {
          statement: "Its memory grows with the records",
          measure: "The growth of its memory",
          value: Quantity.slope(sizes, (_, step) => memory(HASH, step)),
          threshold: GROWS,
          label: "memory N",
          causes: [
            {
              words: "every record has an entry in memory",
              explanation:
                "A hash table cannot find a record that it has no entry for, however small the record is. A sparse index has few entries, and leaves them on the disk.",
              without: "With the log's sparse index",
              control: Quantity.slope(sizes, (_, step) => memory(LOG, step)),
            },
          ],
        },
        {
          statement: "Memory is full within a week's retention",
          measure: `The time to fill ${formatBytes(MEMORY_BYTES)} at ${formatCount(RECORDS_PER_SECOND)} records a second`,
          value: timeToFill(HASH),
          threshold: atMost(WEEK_MS),
          label: "full in N",
          headline: `A hash index would fill ${formatBytes(MEMORY_BYTES)} of memory in N, at a million records a second.`,
        },
      ],
      notes: [
        {
          measure: "The time to fill that memory with an entry for each batch of 100",
          value: timeToFill(perBatch(HASH)),
        },
        {
          measure: "The growth of its time to reopen",
          value: Quantity.slope(sizes, (_, step) => reopening(HASH, step)),
          only: "simulated",
        },
      ],
      charts: [
        across("Memory", "size", memory),
        { ...across("Time to reopen", "time", reopening), only: "simulated" },
      ],
    };
  },
};

const ALONE = `${HASH}:timeIndex=false`;
const PROBING = `${HASH}:scan=probe`;

const SCANS: WorkloadBenchmark = {
  name: "scans",
  wants: "simulation",
  workload: (setting) => ({
    ...memoryOf(setting, 1024),
    valueBytes: 200,
    phases: [
      { name: "fill", measured: false, produce: setting.stored(300_000) },
      { name: "scan", consume: true },
    ],
  }),
};

export const hashRanges: Claim = {
  id: "hash-ranges",
  title:
    "A hash index finds an offset in flat time, but alone its lookups by time grow with the data",
  experiment:
    "Records are looked up in a store as it grows. For a time, the hash table has to answer alone, without the sorted file that our engine adds to it.",
  examine(found) {
    const scan = (engine: string) => found.of(SCANS, engine).rate("scan");
    return {
      parts: [
        {
          statement: "Equality is flat",
          measure: "The growth of the time of its median cold lookup by offset",
          value: lookupSlope(found, HASH),
          threshold: DOES_NOT_GROW,
          label: "by offset N",
        },
        {
          statement: "A lookup by time grows with the data",
          measure: "The growth of the bytes that it reads",
          value: searchSlope(found, ALONE, "time"),
          threshold: GROWS,
          label: "by time N",
          causes: [
            {
              words: "a hash knows no order",
              explanation:
                "Hashing scatters keys on purpose, so it cannot say which is the first after a time. It can only read from the start.",
              without: "With a sorted file of times beside the table",
              control: searchSlope(found, HASH, "time"),
            },
          ],
        },
      ],
      notes: [
        {
          measure: "A warm scan that follows the file, over one that probes for each record",
          value: scan(HASH).over(scan(PROBING)),
        },
      ],
      charts: [
        searchChart(found, "time", [ALONE, HASH]),
        coldLookupChart(found, [HASH]),
        rateBars("A warm scan", [HASH, PROBING].map(scan)),
      ],
    };
  },
};
