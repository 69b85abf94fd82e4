import type { Claim } from "../claim.ts";
import type { WorkloadExperiment } from "../experiment.ts";
import { BTREE, LOG, LSM } from "../experiments/engines.ts";
import { MORE } from "../thresholds.ts";

const QUIET_TOPICS: WorkloadExperiment = {
  name: "quiet partitions",
  wants: "counts",
  workload: (setting) => ({
    partitions: 8,
    valueBytes: 500,
    cacheBytes: "1MiB",
    phases: [
      { name: "fill", measured: false, produce: setting.pick(48_000, 16_000) },
      { name: "retention", retention: { keep: "25%", steps: 1 } },
    ],
  }),
};

export const losesOnSpace: Claim = {
  id: "loses-on-space",
  kind: "loss",
  title: "Space held past expiry",
  statement:
    "Where partitions are small beside a segment, the log holds expired records longer than a tree.",
  experiment:
    "Most records expire in partitions that have not filled one segment of Kafka's default size.",
  reason:
    "The log frees whole segments, and never the one that it is writing to. The records cannot be read any more, but their bytes stay, which matters for data that must be erased. " +
    "Smaller segments mend it, or rolling by time, as Kafka does after a week.",
  examine(found) {
    const held = (engine: string) =>
      found.of(QUIET_TOPICS, engine).total("retention", "space_amplification");
    return {
      parts: [
        {
          statement: "The log holds more space",
          measure: "Its space amplification over the B+tree's",
          value: held(LOG).over(held(BTREE)),
          threshold: MORE,
        },
      ],
      charts: [
        {
          kind: "bars",
          title: "Space held after expiry",
          better: "lower",
          valueTitle: "size on disk over what is retained",
          series: [
            { values: [held(LOG)] },
            { label: `${LOG}, small segments`, values: [held(`${LOG}:segmentBytes=128KiB`)] },
            ...[BTREE, LSM].map((engine) => ({ values: [held(engine)] })),
          ],
        },
      ],
    };
  },
};
