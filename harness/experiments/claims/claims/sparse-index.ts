import { formatBytes } from "../../../../results/format.ts";
import { type Chart, type Claim, stepsOf } from "../claim.ts";
import type { Trials } from "../evidence.ts";
import { LOG } from "../experiments/engines.ts";
import { BLOCK_BYTES, lookups } from "../experiments/lookups.ts";
import type { Quantity } from "../quantity.ts";
import { atMost, LOSES_LITTLE, NEXT_TO_NOTHING } from "../thresholds.ts";

/** Less than a record, so every record has an entry. */
const DENSE_BYTES = 256;
const INTERVALS = [DENSE_BYTES, BLOCK_BYTES, 64 * 1024, 2 ** 20];

const indexShare = (trials: Trials) =>
  trials.total("append", "index_bytes").over(trials.total("append", "disk_bytes"), "share");
const bytesPerLookup = (trials: Trials) =>
  trials
    .total("offset-lookup", "bytes_read")
    .over(trials.get("offset-lookup", "offset-lookup", "operations"), "bytes");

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
