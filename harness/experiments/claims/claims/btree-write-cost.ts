import { plural } from "../../../../workloads/quantity-text.ts";
import { type Chart, type Claim, stepsOf } from "../claim.ts";
import type { Trials } from "../evidence.ts";
import type { WorkloadExperiment } from "../experiment.ts";
import { BTREE, EVEN_SPLITS, LOG } from "../experiments/engines.ts";
import type { Quantity } from "../quantity.ts";
import { atLeast, MORE } from "../thresholds.ts";

const MANY = 256;

function spreadOver(partitions: number): WorkloadExperiment {
  return {
    name: `writes to ${plural(partitions, "partition")}`,
    wants: "counts",
    workload: (setting) => ({
      partitions,
      valueBytes: 500,
      cacheBytes: setting.pick("4MiB", "2MiB"),
      phases: [{ name: "append", produce: { records: setting.pick(80_000, 24_000), batch: 10 } }],
    }),
  };
}

const bytes = (trials: Trials) => trials.total("append", "write_amplification");
const perMegabyte = (trials: Trials, metric: "seeks" | "splits") =>
  trials
    .total("append", metric)
    .combine(trials.total("append", "live_bytes"), "count", (count, live) => (1e6 * count) / live);

export const btreeWriteCost: Claim = {
  id: "btree-write-cost",
  title: "A B+tree pays for every write",
  statement: "A B+tree pays for writes with random I/O and page splits.",
  experiment:
    "The B+tree and the log take the same appends, spread over more and more partitions, with one sync at the end. The naive tree splits every page in the middle.",
  reason:
    "A tree writes a record to its redo log and again to a page, and moves between the two files at every checkpoint. " +
    "But a log's keys only ascend, so a tree that knows this splits at the right edge, leaves its pages full, and writes them in long runs. " +
    "The textbook's half-empty pages belong to the naive form. The log has seeks of its own: every partition is a file, somewhere else on the disk.",
  examine(found) {
    const counts = found.pick([1, 16, MANY], [1, MANY]);
    const at = (partitions: number, engine: string) => found.of(spreadOver(partitions), engine);
    const seeks = (partitions: number) => ({
      statement: `It seeks more than the log, with ${plural(partitions, "partition")}`,
      measure: "Its seeks over the log's",
      value: at(partitions, BTREE)
        .total("append", "seeks")
        .over(at(partitions, LOG).total("append", "seeks")),
      threshold: MORE,
      only: "simulated" as const,
    });
    const chart = (
      title: string,
      valueTitle: string,
      read: (trials: Trials) => Quantity,
      engines = [LOG, BTREE, EVEN_SPLITS],
    ): Chart => ({
      kind: "lines",
      title,
      valueTitle,
      better: "lower",
      stepTitle: "partitions",
      steps: stepsOf(counts, String),
      series: engines.map((engine) => ({ values: counts.map((count) => read(at(count, engine))) })),
    });
    return {
      parts: [
        {
          statement: "It writes more bytes than the log",
          measure: "Its write amplification over the log's, with 1 partition",
          value: bytes(at(1, BTREE)).over(bytes(at(1, LOG))),
          threshold: MORE,
        },
        {
          statement: "Its pages split all the time",
          measure: "Splits for each MB appended",
          value: perMegabyte(at(1, BTREE), "splits"),
          threshold: atLeast(10),
        },
        seeks(1),
        seeks(MANY),
      ],
      notes: [
        {
          measure: "The naive tree's write amplification over the tuned one's",
          value: bytes(at(1, EVEN_SPLITS)).over(bytes(at(1, BTREE))),
        },
      ],
      charts: [
        chart("Bytes written for each byte appended", "write amplification", bytes),
        chart(
          "Page splits",
          "splits for each MB appended",
          (trials) => perMegabyte(trials, "splits"),
          [BTREE, EVEN_SPLITS],
        ),
        {
          ...chart("Seeks", "seeks for each MB appended", (trials) => perMegabyte(trials, "seeks")),
          only: "simulated",
        },
      ],
    };
  },
};
