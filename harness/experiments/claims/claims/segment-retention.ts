import type { Chart, Claim } from "../claim.ts";
import type { Trials } from "../evidence.ts";
import type { WorkloadExperiment } from "../experiment.ts";
import { BTREE, HASH, LOG, LSM } from "../experiments/engines.ts";
import type { Quantity } from "../quantity.ts";
import { FASTER, NEARLY_ALL, NEXT_TO_NOTHING } from "../thresholds.ts";

const ONE_FILE = "segmented-log:roll=false";
const ENGINES = [
  LOG,
  ONE_FILE,
  HASH,
  BTREE,
  "btree:rangeDeletes=false",
  LSM,
  "lsm:rangeDeletes=false",
];

const EXPIRY: WorkloadExperiment = {
  name: "expiry",
  isCoarse: true,
  workload(setting) {
    const segments = { segmentBytes: setting.pick("4MiB", "1MiB") };
    return {
      valueBytes: 1000,
      cacheBytes: setting.pick("4MiB", "1MiB"),
      engineOptions: { [LOG]: segments, [HASH]: segments },
      phases: [
        { name: "append", produce: setting.pick(36_000, 12_000) },
        { name: "retention", retention: { keep: "40%", steps: 2 } },
      ],
    };
  },
};

const shrinkage = (trials: Trials, metric: "live_bytes" | "disk_bytes") =>
  trials.total("append", metric).minus(trials.total("retention", metric));
const written = (trials: Trials) => trials.total("retention", "bytes_written");
const time = (trials: Trials) =>
  trials
    .total("retention", "duration")
    .combine(trials.total("retention", "final_sync_time"), "ms", (work, sync) => work + sync);
const stall = (trials: Trials) => trials.get("retention", "retention", "latency_max");
const sizeAfter = (trials: Trials) => trials.total("retention", "space_amplification");

export const segmentRetention: Claim = {
  id: "segment-retention",
  title: "Segments make expiry a file deletion",
  statement: "Segments make expiry a file deletion.",
  experiment:
    "Every engine deletes the oldest part of a partition. The time includes deferred work and a sync. The naive log keeps one file, and the naive trees delete key by key.",
  reason:
    "Old records lie together, so a segment holds nothing else, and removing it touches none of them. In one file, the space comes back only when the rest is copied. " +
    "An LSM tree can drop whole tables in the same way. A B+tree can unlink whole subtrees, but it is one file too: to shrink that, it has to move the pages that survive. " +
    "The log still pays a few syncs to record what it dropped, and the file system takes time to free the blocks.",
  examine(found) {
    const [log, oneFile] = [found.of(EXPIRY, LOG), found.of(EXPIRY, ONE_FILE)];
    const deleted = shrinkage(log, "live_bytes");
    const chart = (
      title: string,
      valueTitle: string,
      read: (trials: Trials) => Quantity,
    ): Chart => ({
      kind: "bars",
      title,
      valueTitle,
      better: "lower",
      series: ENGINES.map((engine) => ({ values: [read(found.of(EXPIRY, engine))] })),
    });
    return {
      parts: [
        {
          statement: "It writes next to nothing",
          measure: "Bytes written, as a share of those deleted",
          value: written(log).over(deleted, "share"),
          threshold: NEXT_TO_NOTHING,
        },
        {
          statement: "The space comes back",
          measure: "Bytes freed, as a share of those deleted",
          value: shrinkage(log, "disk_bytes").over(deleted, "share"),
          threshold: NEARLY_ALL,
        },
        {
          statement: "It is faster than in a single file",
          measure: "The single file's time over that with segments",
          value: time(oneFile).over(time(log)),
          threshold: FASTER,
        },
      ],
      charts: [
        chart("Bytes written to delete", "bytes written", written),
        chart("Space held afterwards", "size on disk over what is retained", sizeAfter),
        chart("Time to delete", "time, with deferred work and a sync", time),
        {
          ...chart("The longest stall in a call to delete", "time of the slowest call", stall),
          caption:
            "A tree puts most of its work off, to be done in small steps. That is in the time to delete, and not here.",
        },
      ],
    };
  },
};
