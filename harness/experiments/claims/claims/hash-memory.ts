import { formatBytes, formatCount } from "../../../../results/format.ts";
import { type Claim, stepsOf } from "../claim.ts";
import type { WorkloadExperiment } from "../experiment.ts";
import { HASH, LOG } from "../experiments/engines.ts";
import { stored, storeSizes } from "../experiments/stored.ts";
import { AN_ORDER_OF_MAGNITUDE, atMost } from "../thresholds.ts";

const PER_BATCH = "hash-index:granularity=batch";
const MEMORY_BYTES = 64 * 2 ** 30;
const RECORDS_PER_SECOND = 1e6;
/** Kafka's default retention. */
const WEEK_MS = 7 * 86_400_000;

const GROWING: WorkloadExperiment = {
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
