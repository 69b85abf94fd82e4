import { shareText } from "../../../../workloads/quantity-text.ts";
import type { Claim } from "../claim.ts";
import { LOG } from "../experiments/engines.ts";
import { BLOCK_BYTES, lookups } from "../experiments/lookups.ts";
import { DOES_NOT_GROW } from "../thresholds.ts";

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
            values: KINDS.map((kind) =>
              trials.total(kind, "bytes_read").over(trials.get(kind, kind, "operations"), "bytes"),
            ),
          })),
        },
      ],
    };
  },
};
