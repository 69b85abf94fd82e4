import type { Claim } from "../claim.ts";
import { APPENDS, DESIGNS } from "../experiments/designs.ts";
import { BTREE, HASH, LOG, LSM, PEERS } from "../experiments/engines.ts";
import { AN_ORDER_OF_MAGNITUDE, FASTER, NEARLY_ALL } from "../thresholds.ts";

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
        {
          kind: "bars",
          title: "Lookups by offset",
          better: "higher",
          series: all.map((each) => ({ values: [each.rate("offset-lookup")] })),
        },
      ],
    };
  },
};
