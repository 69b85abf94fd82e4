import { formatCount } from "../../../../results/format.ts";
import { type Chart, type Claim, stepsOf } from "../claim.ts";
import { BTREE, LOG } from "../experiments/engines.ts";
import { stored, storeSizes } from "../experiments/stored.ts";
import { DOES_NOT_GROW } from "../thresholds.ts";

const OPERATIONS = [
  ["append", "An append"],
  ["offset-lookup", "A lookup by offset"],
  ["time-lookup", "A lookup by time"],
  ["scan", "Scanning a record"],
  ["retention", "Expiring a record"],
] as const;

export const sizeIndependent: Claim = {
  id: "size-independent",
  title: "Cost does not grow with what is stored",
  statement: "Cost does not grow with what is stored.",
  experiment:
    "Stores of very different sizes each get the same number of appends, lookups and deletions, and a scan. On the real disk all of them are warm; on a simulated one, the largest outgrows memory.",
  reason:
    "An append touches only the end of the log, and a lookup one block after two binary searches, so the work hardly depends on the size. " +
    "Where that work lands does: a small store lies in the processor's cache, a larger one in memory, and a large one on the device. " +
    "The claim is about the work, but a reader of old data also pays for the place.",
  examine(found) {
    const sizes = storeSizes(found);
    const [smallest, largest] = [sizes[0]!, sizes.at(-1)!];
    const cost = (engine: string, size: number, operation: (typeof OPERATIONS)[number][0]) =>
      found.of(stored(size), engine).timeEach(operation);
    return {
      parts: OPERATIONS.map(([operation, name]) => ({
        statement: `${name} costs no more`,
        measure: `Its time with ${formatCount(largest)} records stored over that with ${formatCount(smallest)}`,
        value: cost(LOG, largest, operation).over(cost(LOG, smallest, operation)),
        threshold: DOES_NOT_GROW,
        // These appends end in the page cache.
        ...(operation === "append" && { only: "real" as const }),
      })),
      charts: [LOG, BTREE].map(
        (engine): Chart => ({
          kind: "lines",
          title: `Cost by size: ${engine}`,
          better: "lower",
          valueTitle: "mean time a record or lookup",
          stepTitle: "records stored",
          steps: stepsOf(sizes, formatCount),
          series: OPERATIONS.map(([operation]) => ({
            label: operation,
            values: sizes.map((size) =>
              engine === LOG || size === smallest || size === largest
                ? cost(engine, size, operation)
                : null,
            ),
          })),
        }),
      ),
    };
  },
};
