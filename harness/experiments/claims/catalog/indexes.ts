// What an index with an entry for every record costs and buys: the B+tree and the hash table.

import { formatBytes, formatCount } from "../../../../results/format.ts";
import { plural } from "../../../../workloads/quantity-text.ts";
import {
  AN_ORDER_OF_MAGNITUDE,
  atLeast,
  atMost,
  type Chart,
  type Claim,
  FASTER,
  LOSES_LITTLE,
  MORE,
  NEARLY_ALL,
  rateBars,
  stepsOf,
} from "../claim.ts";
import type { Trials } from "../evidence.ts";
import type { WorkloadBenchmark } from "../benchmark.ts";
import type { Quantity } from "../quantity.ts";
import { APPENDS, BTREE, DESIGNS, HASH, LOG, LSM, PEERS, stored, storeSizes } from "./shared.ts";

const UNINDEXED = "segmented-log:index=false";
const DENSE = { "a hash index": HASH, "a B+tree": BTREE, "an LSM tree": LSM };

export const indexTradeoff: Claim = {
  id: "index-tradeoff",
  title: "Indexes buy reads with writes",
  statement:
    "A log without an index writes at nearly disk speed and searches badly; indexes buy reads with writes.",
  experiment:
    "Each design appends the same records and then looks single ones up by offset. A plain file that is only written stands for the disk's speed. " +
    "The price is asked of the three indexes that have an entry for every record; the sparse one has a claim of its own.",
  reason:
    "Without an index, an append is one write and a lookup reads half of the file. A hash table adds only work in memory to each append. " +
    "A tree writes every record at least twice, to its log and to its pages or tables. Where the device is the limit, bytes written decide; " +
    "where it is fast, encoding and checksums take their share from every design, the unindexed log too. " +
    "In a store this small, the few syncs that create it show as well, and the plain file has none of those.",
  examine(found) {
    const [file, bare] = [found.of(APPENDS, "raw-file"), found.of(DESIGNS, UNINDEXED)];
    const ours = [UNINDEXED, LOG, HASH, BTREE, LSM].map((engine) => found.of(DESIGNS, engine));
    const all = [...ours, ...PEERS.map((engine) => found.of(DESIGNS, engine))];
    return {
      parts: [
        {
          statement: "Without an index it writes at nearly disk speed",
          measure: "Its durable appends over the plain file's",
          value: bare.durableRate().over(file.durableRate()),
          threshold: NEARLY_ALL,
        },
        {
          statement: "Without an index it searches badly",
          measure: "Lookups with the sparse index over those without",
          value: found.of(DESIGNS, LOG).rate("offset-lookup").over(bare.rate("offset-lookup")),
          threshold: AN_ORDER_OF_MAGNITUDE,
        },
        ...Object.entries(DENSE).map(([name, engine]) => ({
          statement: `Writes pay for ${name}`,
          measure: `Durable appends without an index over those of ${engine}`,
          value: bare.durableRate().over(found.of(DESIGNS, engine).durableRate()),
          threshold: FASTER,
        })),
      ],
      charts: [
        {
          kind: "scatter",
          title: "Writes against reads",
          caption: "The best place is the top right.",
          steps: ["durable appends", "reads by offset"],
          series: ours.map((each) => ({
            values: [each.durableRate(), each.rate("offset-lookup")],
          })),
        },
        {
          kind: "bars",
          title: "Appends",
          better: "higher",
          caption: "The durable rate includes a final sync.",
          steps: ["durable", "unsynced"],
          series: [file, ...all].map((each) => ({
            values: [each.durableRate(), each.rate("append")],
          })),
        },
        rateBars(
          "Lookups by offset",
          all.map((each) => each.rate("offset-lookup")),
        ),
      ],
    };
  },
};

const EVEN_SPLITS = "btree:splits=even";
const MANY_PARTITIONS = 256;

function spreadOver(partitions: number): WorkloadBenchmark {
  return {
    name: `writes to ${plural(partitions, "partition")}`,
    wants: "counts",
    workload: (setting) => ({
      partitions,
      valueBytes: 500,
      cacheBytes: setting.pick("4MiB", "2MiB"),
      phases: [{ name: "append", produce: { records: setting.pick(80_000, 24_000), batch: 10 } }],
    }),
  };
}

const amplification = (trials: Trials) => trials.total("append", "write_amplification");
const perMegabyte = (trials: Trials, metric: "seeks" | "splits") =>
  trials
    .total("append", metric)
    .combine(trials.total("append", "live_bytes"), "count", (count, live) => (1e6 * count) / live);

export const btreeWriteCost: Claim = {
  id: "btree-write-cost",
  title: "A B+tree pays for every write",
  statement: "A B+tree pays for writes with random I/O and page splits.",
  experiment:
    "The B+tree and the log take the same appends, spread over more and more partitions, with one sync at the end. The naive tree splits every page in the middle.",
  reason:
    "A tree writes a record to its redo log and again to a page, and moves between the two files at every checkpoint. " +
    "But a log's keys only ascend, so a tree that knows this splits at the right edge, leaves its pages full, and writes them in long runs. " +
    "The textbook's half-empty pages belong to the naive form. The log has seeks of its own: every partition is a file, somewhere else on the disk.",
  examine(found) {
    const counts = found.pick([1, 16, MANY_PARTITIONS], [1, MANY_PARTITIONS]);
    const at = (partitions: number, engine: string) => found.of(spreadOver(partitions), engine);
    const seeks = (partitions: number) => ({
      statement: `It seeks more than the log, with ${plural(partitions, "partition")}`,
      measure: "Its seeks over the log's",
      value: at(partitions, BTREE)
        .total("append", "seeks")
        .over(at(partitions, LOG).total("append", "seeks")),
      threshold: MORE,
      only: "simulated" as const,
    });
    const chart = (
      title: string,
      valueTitle: string,
      read: (trials: Trials) => Quantity,
      engines = [LOG, BTREE, EVEN_SPLITS],
    ): Chart => ({
      kind: "lines",
      title,
      valueTitle,
      better: "lower",
      stepTitle: "partitions",
      steps: stepsOf(counts, String),
      series: engines.map((engine) => ({ values: counts.map((count) => read(at(count, engine))) })),
    });
    return {
      parts: [
        {
          statement: "It writes more bytes than the log",
          measure: "Its write amplification over the log's, with 1 partition",
          value: amplification(at(1, BTREE)).over(amplification(at(1, LOG))),
          threshold: MORE,
        },
        {
          statement: "Its pages split all the time",
          measure: "Splits for each MB appended",
          value: perMegabyte(at(1, BTREE), "splits"),
          threshold: atLeast(10),
        },
        seeks(1),
        seeks(MANY_PARTITIONS),
      ],
      notes: [
        {
          measure: "The naive tree's write amplification over the tuned one's",
          value: amplification(at(1, EVEN_SPLITS)).over(amplification(at(1, BTREE))),
        },
      ],
      charts: [
        chart("Bytes written for each byte appended", "write amplification", amplification),
        chart(
          "Page splits",
          "splits for each MB appended",
          (trials) => perMegabyte(trials, "splits"),
          [BTREE, EVEN_SPLITS],
        ),
        {
          ...chart("Seeks", "seeks for each MB appended", (trials) => perMegabyte(trials, "seeks")),
          only: "simulated",
        },
      ],
    };
  },
};

const PER_BATCH = "hash-index:granularity=batch";
const MEMORY_BYTES = 64 * 2 ** 30;
const RECORDS_PER_SECOND = 1e6;
/** Kafka's default retention. */
const WEEK_MS = 7 * 86_400_000;

const GROWING: WorkloadBenchmark = {
  name: "a growing store",
  wants: "counts",
  workload: (setting) => ({
    valueBytes: 100,
    phases: storeSizes(setting).map((size, index, sizes) => ({
      name: String(size),
      produce: size - (sizes[index - 1] ?? 0),
    })),
  }),
};

export const hashMemory: Claim = {
  id: "hash-memory",
  title: "A hash entry per message exhausts memory",
  statement: "A hash entry per message exhausts memory.",
  experiment:
    "The index is weighed as the store grows, and a clean reopening is timed at each size. The time to fill memory is projected from the largest.",
  reason:
    "A hash table cannot find a record that it has no entry for, so it grows with the records, however small they are. " +
    "It lives in memory, so every start reads all the data to fill it again. A sparse index grows with the bytes, far more slowly, and stays on disk. " +
    "One entry for each batch saves most of the memory, but not the reading.",
  examine(found) {
    const sizes = storeSizes(found);
    const largest = sizes.at(-1)!;
    const perRecord = (engine: string, size: number) =>
      found
        .of(GROWING, engine)
        .total(String(size), "index_bytes")
        .map("bytes", (bytes) => bytes / size);
    const reopening = (engine: string, size: number) =>
      found.of(stored(size), engine).get("reopen", "open", "duration");
    const timeToFill = (engine: string) =>
      found
        .of(GROWING, engine)
        .total(String(largest), "engine_memory")
        .map("ms", (bytes) => (1000 * MEMORY_BYTES) / ((bytes / largest) * RECORDS_PER_SECOND))
        .projected();
    const across = {
      kind: "lines",
      better: "lower",
      stepTitle: "records stored",
      steps: stepsOf(sizes, formatCount),
    } as const;
    return {
      parts: [
        {
          statement: "Its index dwarfs a sparse one",
          measure: "Its index bytes a record over the log's",
          value: perRecord(HASH, largest).over(perRecord(LOG, largest)),
          threshold: AN_ORDER_OF_MAGNITUDE,
        },
        {
          statement: "Memory is full before a week's retention",
          measure: `The time to fill ${formatBytes(MEMORY_BYTES)} at ${formatCount(RECORDS_PER_SECOND)} records a second`,
          value: timeToFill(HASH),
          threshold: atMost(WEEK_MS),
        },
        {
          statement: "Filling it again makes a restart slow",
          measure: `Its time to reopen ${formatCount(largest)} records over the log's`,
          value: reopening(HASH, largest).over(reopening(LOG, largest)),
          threshold: AN_ORDER_OF_MAGNITUDE,
        },
      ],
      notes: [
        {
          measure: "The time to fill that memory with an entry for each batch",
          value: timeToFill(PER_BATCH),
        },
      ],
      charts: [
        {
          ...across,
          title: "Index size for each record",
          valueTitle: "index a record",
          caption: "A table doubles as it fills, so its size a record goes up and down.",
          series: [
            ...[LOG, HASH, "hash-index:table=map"].map((engine) => ({
              values: sizes.map((size) => perRecord(engine, size)),
            })),
            {
              label: "hash-index, an entry per batch",
              values: sizes.map((size) => perRecord(PER_BATCH, size)),
            },
          ],
        },
        {
          ...across,
          title: "Time to reopen",
          valueTitle: "time",
          series: [LOG, HASH].map((engine) => ({
            values: sizes.map((size) => reopening(engine, size)),
          })),
        },
      ],
    };
  },
};

const ALONE = "hash-index:scan=probe:timeIndex=false";

export const hashRanges: Claim = {
  id: "hash-ranges",
  title: "A hash index answers equality, not ranges",
  statement: "A hash index answers equality, not ranges.",
  experiment:
    "The hash table has to answer alone: a scan probes it for every record, and a lookup by time has no sorted file. Beside it stand the tuned form, which has both, and the log.",
  reason:
    "Hashing scatters keys on purpose, so it cannot say which key comes next, or which is the first after a time. " +
    "A log's offsets are consecutive, so a scan can at least guess each key, at a probe and a read apiece. For a time it can only read from the start, so that gap widens as the store grows. " +
    "The tuned form escapes by following the file and keeping a sorted index of times: by becoming a log.",
  examine(found) {
    const [alone, log] = [found.of(DESIGNS, ALONE), found.of(DESIGNS, LOG)];
    const all = [log, found.of(DESIGNS, HASH), alone];
    return {
      parts: [
        {
          statement: "It answers equality well",
          measure: "Its lookups by offset over the log's",
          value: alone.rate("offset-lookup").over(log.rate("offset-lookup")),
          threshold: LOSES_LITTLE,
        },
        {
          statement: "It cannot find a time",
          measure: "The log's lookups by time over those of the hash alone",
          value: log.rate("time-lookup").over(alone.rate("time-lookup")),
          threshold: AN_ORDER_OF_MAGNITUDE,
        },
        {
          statement: "It scans slowly",
          measure: "The log's scan over that of the hash alone",
          value: log.rate("scan").over(alone.rate("scan")),
          threshold: FASTER,
        },
      ],
      charts: [
        {
          kind: "bars",
          title: "Lookups by offset and by time",
          better: "higher",
          steps: ["by offset", "by time"],
          series: all.map((each) => ({
            values: [each.rate("offset-lookup"), each.rate("time-lookup")],
          })),
        },
        rateBars(
          "A scan from the start",
          all.map((each) => each.rate("scan")),
        ),
      ],
    };
  },
};
