import type { Claim } from "../claim.ts";
import { DESIGNS } from "../experiments/designs.ts";
import { HASH, LOG } from "../experiments/engines.ts";
import { AN_ORDER_OF_MAGNITUDE, FASTER, LOSES_LITTLE } from "../thresholds.ts";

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
        {
          kind: "bars",
          title: "A scan from the start",
          better: "higher",
          series: all.map((each) => ({ values: [each.rate("scan")] })),
        },
      ],
    };
  },
};
