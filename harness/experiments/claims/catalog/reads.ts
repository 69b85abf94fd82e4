// How the log finds a record: by its sparse indexes of offsets and times, and through a mapping.

import { formatBytes } from "../../../../results/format.ts";
import { bytesText, plural, shareText } from "../../../../workloads/quantity-text.ts";
import {
  atMost,
  type Chart,
  type Claim,
  FASTER,
  LOSES_LITTLE,
  NEXT_TO_NOTHING,
  stepsOf,
} from "../claim.ts";
import type { Trials } from "../evidence.ts";
import type { WorkloadBenchmark } from "../benchmark.ts";
import { ACCESS, type Access, type MappingTask } from "../probes/mapping.ts";
import { MACHINE, probeBenchmark } from "../probes/probe.ts";
import type { Quantity } from "../quantity.ts";
import { bytesPerLookup, LOG, lookups, memoryOf, MIB, searchedBytes, UNINDEXED } from "./shared.ts";

/** Kafka's default. */
const INTERVAL_BYTES = 4096;
/** Less than a record, so every batch has an entry. */
const DENSE_BYTES = 128;
const INTERVALS = [DENSE_BYTES, INTERVAL_BYTES, 64 * 1024, MIB];
const BATCHES = [1, 10, 100];
/** Entries stand at the ends of batches, so an interval is rounded up to whole ones. */
const ABOUT_AS_MUCH = atMost(1.1);

function indexed(indexIntervalBytes: number, batch: number): WorkloadBenchmark {
  return {
    name: `index every ${bytesText(indexIntervalBytes)}, batches of ${batch}`,
    wants: "counts",
    workload: (setting) => ({
      valueBytes: 200,
      batch,
      engineOptions: { [LOG]: { indexIntervalBytes } },
      phases: [
        { name: "append", produce: setting.whole(100_000) },
        {
          name: "load the index",
          measured: false,
          lookup: {
            by: "offset",
            count: Math.ceil(2e7 / Math.max(indexIntervalBytes, INTERVAL_BYTES)),
          },
        },
        { name: "offset-lookup", lookup: { by: "offset", count: 200 } },
      ],
    }),
  };
}

const indexShare = (trials: Trials) =>
  trials.total("append", "index_bytes").over(trials.total("append", "disk_bytes"), "share");

export const sparseIndex: Claim = {
  id: "sparse-index",
  title:
    "The sparse index is at most 1% of the store, and a lookup reads one interval plus one batch",
  experiment:
    "Records are appended singly, which gives the most entries, with Kafka's interval of 4 KiB. Then single records are looked up by offset.",
  examine(found) {
    const at = (intervalBytes: number, batch = 1) => found.of(indexed(intervalBytes, batch), LOG);
    const sparse = at(INTERVAL_BYTES);
    const promised = sparse
      .total("append", "bytes_written")
      .combine(
        sparse.get("append", "append", "operations"),
        "bytes",
        (bytes, batches) => INTERVAL_BYTES + bytes / batches,
      );
    const read = (trials: Trials) => bytesPerLookup(trials, "offset");
    const byInterval = (
      title: string,
      valueTitle: string,
      value: (trials: Trials) => Quantity,
    ): Chart => ({
      kind: "lines",
      title,
      valueTitle,
      better: "lower",
      stepTitle: "bytes of log for each index entry",
      steps: stepsOf(INTERVALS, formatBytes),
      series: [{ values: INTERVALS.map((interval) => value(at(interval))) }],
    });
    return {
      parts: [
        {
          statement: "The index is at most 1% of the store",
          measure: "Both indexes' share of the store",
          value: indexShare(sparse),
          threshold: NEXT_TO_NOTHING,
          label: "N of the store",
          headline: "The log's sparse index is N of its store.",
          causes: [
            {
              words: "one entry covers a block",
              explanation:
                "The file is in the order of its offsets, so an entry need only lead to a place shortly before the record. A short scan does the rest.",
              without: "With an entry for every record",
              control: indexShare(at(DENSE_BYTES)),
            },
          ],
        },
        {
          statement: "A lookup reads one interval plus one batch",
          measure: "The bytes that a lookup reads, over an interval and a batch",
          value: read(sparse).over(promised),
          threshold: ABOUT_AS_MUCH,
          label: "reads N that",
        },
      ],
      charts: [
        byInterval("Size of the indexes", "share of the store", indexShare),
        byInterval("Bytes read to find a record", "bytes a lookup", read),
        {
          ...byInterval("Bytes read, by the size of a batch", "bytes a lookup", read),
          stepTitle: "records in a batch",
          steps: stepsOf(BATCHES, String),
          series: [{ values: BATCHES.map((batch) => read(at(INTERVAL_BYTES, batch))) }],
        },
      ],
    };
  },
};

const DISORDER = 0.3;
const KINDS = ["offset", "time"] as const;

function searched(disorder: number): WorkloadBenchmark {
  return {
    name: `lookups by offset and time${disorder > 0 ? ", in disorder" : ""}`,
    trials: 6,
    workload: (setting) => ({
      ...memoryOf(setting, 8),
      valueBytes: 200,
      batch: 20,
      timestamps: { recordsPerSecond: 1000, disorder, maxDelay: "2s" },
      phases: [
        { name: "fill", measured: false, produce: setting.stored(700_000) },
        // The first lookups also load the indexes, which would count against whichever kind came first.
        {
          name: "settle",
          measured: false,
          lookup: KINDS.map((by) => ({ by, count: setting.stored(3000) })),
        },
        ...KINDS.map((by) => lookups(by, 2000, setting)),
      ],
    }),
  };
}

export const timeIndex: Claim = {
  id: "time-index",
  title: "A lookup by time loses little against one by offset",
  experiment:
    "The log answers both kinds. The real disk's cache holds the store, and a simulated one a quarter of it.",
  examine(found) {
    const rates = (disorder: number) =>
      KINDS.map((by) => found.of(searched(disorder), LOG).rate(`${by}-lookup`));
    const gap = (disorder: number) => rates(disorder)[1]!.over(rates(disorder)[0]!);
    return {
      parts: [
        {
          statement: "It loses little",
          measure: "Lookups by time over those by offset",
          value: gap(0),
          threshold: LOSES_LITTLE,
          causes: [
            {
              words: "the running maximum is sorted",
              explanation:
                "Timestamps need not ascend, but their running maximum does. The time index holds that, so one more search in a small file gives an offset to go on from.",
              without: "Without that index, going by the bytes that each kind reads",
              control: searchedBytes(found, LOG, "offset", 2).over(
                searchedBytes(found, UNINDEXED, "time", 2),
              ),
            },
          ],
        },
      ],
      notes: [
        {
          measure: `The same with ${shareText(DISORDER)} of the timestamps out of order`,
          value: gap(DISORDER),
        },
      ],
      charts: [
        {
          kind: "bars",
          title: "Lookups by offset and by time",
          better: "higher",
          steps: ["by offset", "by time"],
          series: [
            { label: "timestamps in order", values: rates(0) },
            { label: `${shareText(DISORDER)} out of order`, values: rates(DISORDER) },
          ],
        },
      ],
    };
  },
};

const WAYS = Object.keys(ACCESS) as Access[];

const MAPPINGS = probeBenchmark({
  name: "lookups with and without mapping",
  wants: "machine",
  trials: 6,
  describe({ stored, timedMs }) {
    const task: MappingTask = { probe: "mapping", records: stored(300_000), durationMs: timedMs };
    return {
      task,
      summary: [`Warm lookups among ${plural(task.records, "record")}, in each way in turn`],
      phases: WAYS,
    };
  },
});

export const mmap: Claim = {
  id: "mmap",
  title: "Mapped indexes make lookups faster than unmapped ones that the engine does not cache",
  experiment:
    "The same warm store is searched with its indexes mapped, as Kafka has them, and with a read of the index for each lookup. Either way, our log checks the index page that it uses.",
  examine(found) {
    const rate = (way: Access) => found.of(MAPPINGS, MACHINE).rate("offset-lookup", way);
    const [mapped, unmapped] = [rate("index mapped"), rate("index read for each lookup")];
    return {
      parts: [
        {
          statement: "Lookups are faster",
          measure: "Lookups with the index mapped over those that read it",
          value: mapped.over(unmapped),
          threshold: FASTER,
          causes: [
            {
              words: "no system call for the index",
              explanation:
                "A mapped index is reached where it lies in the page cache, with no call. An engine that keeps the index in a cache of its own saves the same.",
              without: "When the unmapped index is cached, and so needs no call either",
              control: mapped.over(rate("index in the engine's cache")),
            },
            {
              when: "fails",
              words: "the records still take a read",
              explanation:
                "Mapping the index saves one system call of two. The read of the batch remains, and so do the checksums.",
              without: "When the records are mapped too",
              control: rate("index and records mapped").over(unmapped),
            },
          ],
        },
      ],
      notes: [
        {
          measure: "The index in the engine's own cache, over one that is read",
          value: rate("index in the engine's cache").over(unmapped),
        },
      ],
      charts: [
        {
          kind: "bars",
          title: "Warm lookups by offset",
          better: "higher",
          series: WAYS.map((label) => ({ label, values: [rate(label)] })),
        },
      ],
    };
  },
};
