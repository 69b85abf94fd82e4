import {
  CACHE_BYTES,
  GRANULARITY,
  type OptionsOf,
  type OptionTable,
  VERIFY_CHECKSUMS,
} from "../options.ts";
import { SEGMENT_BYTES } from "../shared/segments/segment.ts";

export const HASH_OPTIONS = {
  cacheBytes: CACHE_BYTES,
  segmentBytes: SEGMENT_BYTES,
  granularity: GRANULARITY,
  verifyChecksums: VERIFY_CHECKSUMS,
  table: {
    kind: "choice",
    help: "A hash table in typed arrays, or a JavaScript Map of objects",
    choices: ["typed-arrays", "map"],
    naiveLabels: { map: "JS Map" },
  },
  scan: {
    kind: "choice",
    help: "Whether a scan follows the file, or probes the table and reads for each record",
    choices: ["file", "probe"],
    naiveLabels: { probe: "probe per record" },
  },
  timeIndex: {
    kind: "switch",
    help: "Use the sorted files of times; without them a lookup by time reads its data file from the start",
    default: true,
    naiveLabel: "no time index",
  },
} as const satisfies OptionTable;

export type HashOptions = OptionsOf<typeof HASH_OPTIONS>;
