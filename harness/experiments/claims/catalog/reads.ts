// How the log finds a record: by its sparse indexes of offsets and times, and through a mapping.

import { formatBytes } from "../../../../results/format.ts";
import type { Operation } from "../../../../results/metrics.ts";
import { bytesText, shareText } from "../../../../workloads/quantity-text.ts";
import {
  atMost,
  type Chart,
  type Claim,
  DOES_NOT_GROW,
  FASTER,
  LOSES_LITTLE,
  NEXT_TO_NOTHING,
  stepsOf,
} from "../claim.ts";
import type { Trials } from "../evidence.ts";
import type { WorkloadBenchmark } from "../benchmark.ts";
import type { Quantity } from "../quantity.ts";
import { BTREE, DESIGNS, LOG, settling, smallPageCache } from "./shared.ts";

/** Kafka's default. */
const BLOCK_BYTES = 4096;

/** A wide interval makes a lookup slow, so fewer of them fill the time. */
const MOST_SCANNED_BYTES = 64 * 2 ** 20;

/** Records are appended singly, so that the interval and not the batch decides what a lookup reads. */
export function lookups(indexIntervalBytes: number, disorder = 0): WorkloadBenchmark {
  return {
    name: `index every ${bytesText(indexIntervalBytes)}, ${shareText(disorder)} disorder`,
    pageCacheBytes: smallPageCache,
    workload(setting) {
      const usual = setting.isSimulated ? 500 : setting.pick(8000, 3000);
      const count = Math.min(usual, Math.ceil(MOST_SCANNED_BYTES / indexIntervalBytes));
      return {
        valueBytes: 500,
        cacheBytes: setting.pick("4MiB", "1MiB"),
        timestamps: { recordsPerSecond: 1000, disorder, maxDelay: "2s" },
        engineOptions: { [LOG]: { indexIntervalBytes } },
        phases: [
          {
            name: "append",
            produce: {
              records: setting.isSimulated
                ? setting.pick(70_000, 30_000)
                : setting.pick(40_000, 10_000),
              batch: 1,
            },
          },
          ...settling(setting, { count: Math.ceil(count / 2) }),
          { name: "offset-lookup", lookup: { by: "offset", count } },
          { name: "time-lookup", lookup: { by: "time", count } },
        ],
      };
    },
  };
}

/** Less than a record, so every record has an entry. */
const DENSE_BYTES = 256;
const INTERVALS = [DENSE_BYTES, BLOCK_BYTES, 64 * 1024, 2 ** 20];

const indexShare = (trials: Trials) =>
  trials.total("append", "index_bytes").over(trials.total("append", "disk_bytes"), "share");
const bytesPerLookup = (trials: Trials, kind: Operation = "offset-lookup") =>
  trials.total(kind, "bytes_read").over(trials.get(kind, kind, "operations"), "bytes");

export const sparseIndex: Claim = {
  id: "sparse-index",
  title: "A sparse index is enough",
  statement: "Ordered offsets make one 8-byte entry per block enough.",
  experiment:
    "The log is written with an index entry for every record, for every block as in Kafka, and more sparsely still. Then single records are looked up by offset.",
  reason:
    "The file is in the order of its offsets, so an entry need only lead to a place shortly before the record, and a short scan does the rest. " +
    "A device and the page cache deliver a whole block in any case, so entries closer than that save next to no I/O. " +
    "Far beyond a block, the scan becomes the cost: soon on a fast device, and late on one that first has to seek.",
  examine(found) {
    const at = (intervalBytes: number) => found.of(lookups(intervalBytes), LOG);
    const [dense, sparse] = [at(DENSE_BYTES), at(BLOCK_BYTES)];
    const chart = (
      title: string,
      valueTitle: string,
      read: (trials: Trials) => Quantity,
    ): Chart => ({
      kind: "lines",
      title,
      valueTitle,
      better: "lower",
      stepTitle: "bytes of log for each index entry",
      steps: stepsOf(INTERVALS, formatBytes),
      series: [{ values: INTERVALS.map((interval) => read(at(interval))) }],
    });
    return {
      parts: [
        {
          statement: "The index is tiny",
          measure: `With an entry every ${formatBytes(BLOCK_BYTES)}, both indexes' share of the store`,
          value: indexShare(sparse),
          threshold: NEXT_TO_NOTHING,
        },
        {
          statement: "A lookup reads about a block",
          measure: "Bytes read for each lookup",
          value: bytesPerLookup(sparse),
          threshold: atMost(2 * BLOCK_BYTES),
        },
        {
          statement: "It loses little to an entry per record",
          measure: "Its lookups over those of the dense index",
          value: sparse.rate("offset-lookup").over(dense.rate("offset-lookup")),
          threshold: LOSES_LITTLE,
        },
      ],
      charts: [
        chart("Size of the indexes", "share of the store", indexShare),
        chart("Bytes read to find a record", "bytes a lookup", bytesPerLookup),
        chart("Time to find a record", "mean time a lookup", (trials) =>
          trials.timeEach("offset-lookup"),
        ),
      ],
    };
  },
};

const DISORDER = 0.3;
const KINDS = ["offset-lookup", "time-lookup"] as const;

export const timeIndex: Claim = {
  id: "time-index",
  title: "Lookup by time works the same way",
  statement: "Lookup by time works the same way.",
  experiment:
    "The log answers lookups by offset and by time, once with timestamps in order and once with some of them set in the past, as producers' clocks do.",
  reason:
    "Timestamps need not ascend, but their running maximum does. The time index holds that maximum, so it can be searched like the other, and gives an offset to go on from. " +
    "That adds one search in a small file. A late record never raises the maximum, so disorder leaves the index sorted and the scan short.",
  examine(found) {
    const cases = [
      { label: "timestamps in order", trials: found.of(lookups(BLOCK_BYTES), LOG) },
      {
        label: `${shareText(DISORDER)} out of order`,
        trials: found.of(lookups(BLOCK_BYTES, DISORDER), LOG),
      },
    ];
    const bars = {
      kind: "bars",
      better: "lower",
      steps: ["by offset", "by time"] as string[],
    } as const;
    return {
      parts: cases.map(({ label, trials }) => ({
        statement: `It costs about as much as by offset, with ${label}`,
        measure: "The time of a lookup by time over one by offset",
        value: trials.timeEach("time-lookup").over(trials.timeEach("offset-lookup")),
        threshold: DOES_NOT_GROW,
      })),
      charts: [
        {
          ...bars,
          title: "Time to find a record",
          valueTitle: "mean time a lookup",
          series: cases.map(({ label, trials }) => ({
            label,
            values: KINDS.map((kind) => trials.timeEach(kind)),
          })),
        },
        {
          ...bars,
          title: "Bytes read to find a record",
          valueTitle: "bytes a lookup",
          series: cases.map(({ label, trials }) => ({
            label,
            values: KINDS.map((kind) => bytesPerLookup(trials, kind)),
          })),
        },
      ],
    };
  },
};

const READS = { "offset-lookup": "Lookups by offset", scan: "Scans" };

export const mmap: Claim = {
  id: "mmap",
  title: "Mapping files into memory speeds up access",
  statement: "Mapping files into memory speeds up access.",
  experiment:
    "The same warm files are read through system calls and through a mapping, with checksums on in both.",
  reason:
    "A mapped read saves a system call and a copy, and pays a page fault the first time that it touches a page. " +
    "That counts for small reads. A scan makes few calls and must copy its records out in any case, so that they outlive the mapping. " +
    "Kafka maps only its indexes.",
  examine(found) {
    const rate = (design: string, isMapped: boolean, operation: keyof typeof READS) =>
      found.of(DESIGNS, isMapped ? `${design}:mmap=true` : design).rate(operation);
    const reads = Object.entries(READS) as [keyof typeof READS, string][];
    return {
      parts: reads.map(([operation, name]) => ({
        statement: `${name} are faster`,
        measure: "The log's rate when mapped over that when not",
        value: rate(LOG, true, operation).over(rate(LOG, false, operation)),
        threshold: FASTER,
        only: "real",
      })),
      charts: reads.map(
        ([operation, name]): Chart => ({
          kind: "bars",
          title: `${name}, plain and mapped`,
          better: "higher",
          only: "real",
          steps: ["plain", "mapped"],
          series: [LOG, BTREE].map((design) => ({
            values: [rate(design, false, operation), rate(design, true, operation)],
          })),
        }),
      ),
    };
  },
};
