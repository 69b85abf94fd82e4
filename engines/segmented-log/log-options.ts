import { CACHE_BYTES, type OptionsOf, type OptionTable, VERIFY_CHECKSUMS } from "../options.ts";
import { SEGMENT_BYTES } from "../shared/segments/segment.ts";

const MAX_INT32 = 2 ** 31 - 1;

/** The defaults are Kafka's. */
export const LOG_OPTIONS = {
  cacheBytes: CACHE_BYTES,
  segmentBytes: SEGMENT_BYTES,
  indexIntervalBytes: {
    kind: "bytes",
    help: "A batch is indexed once more than this much has been appended since the last entry",
    default: 4096,
    minimum: 0,
    maximum: MAX_INT32,
  },
  segmentIndexBytes: {
    kind: "bytes",
    help: "A segment rolls when one of its indexes reaches this size",
    default: 10 * 2 ** 20,
    minimum: 12,
    maximum: MAX_INT32,
  },
  indexAccess: {
    kind: "choice",
    help: "Keep index pages in the engine's cache, or get them for each lookup: by a read, or from a mapped file as Kafka does",
    choices: ["cache", "read", "mmap"],
  },
  segmentMs: {
    kind: "milliseconds",
    help: "A segment rolls when a batch's timestamp is more than this after its first batch's",
    default: 7 * 24 * 60 * 60 * 1000,
    minimum: 1,
    maximum: Number.MAX_SAFE_INTEGER,
  },
  leaderEpoch: {
    kind: "count",
    help: "The leader epoch that is written into every batch",
    default: 0,
    minimum: 0,
    maximum: MAX_INT32,
  },
  verifyChecksums: VERIFY_CHECKSUMS,
  index: {
    kind: "switch",
    help: "Keep the sparse indexes; without them a lookup reads its segment from the start",
    default: true,
    naiveLabel: "no index",
  },
  roll: {
    kind: "switch",
    help: "Split a partition into segments; in one file, retention has to copy what it keeps",
    default: true,
    naiveLabel: "one segment",
  },
} as const satisfies OptionTable;

export type LogOptions = OptionsOf<typeof LOG_OPTIONS>;
