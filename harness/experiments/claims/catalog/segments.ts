// Why the log is cut into segments, and how large they should be.

import { formatBytes } from "../../../../results/format.ts";
import {
  AN_ORDER_OF_MAGNITUDE,
  atLeast,
  type Claim,
  costBars,
  FASTER,
  NEARLY_ALL,
  NEXT_TO_NOTHING,
} from "../claim.ts";
import type { Trials } from "../evidence.ts";
import type { WorkloadBenchmark } from "../benchmark.ts";
import type { Quantity } from "../quantity.ts";
import { BTREE, HASH, LOG, LSM } from "./shared.ts";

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

const EXPIRY: WorkloadBenchmark = {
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
const held = (trials: Trials) => trials.total("retention", "space_amplification");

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
    const all = ENGINES.map((engine) => found.of(EXPIRY, engine));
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
        costBars("Bytes written to delete", "bytes written", all.map(written)),
        costBars("Space held afterwards", "size on disk over what is retained", all.map(held)),
        costBars("Time to delete", "time, with deferred work and a sync", all.map(time)),
        {
          ...costBars(
            "The longest stall in a call to delete",
            "time of the slowest call",
            all.map(stall),
          ),
          caption:
            "A tree puts most of its work off, to be done in small steps. That is in the time to delete, and not here.",
        },
      ],
    };
  },
};

const VALUE_BYTES = 16 * 1024;
const [PER_MESSAGE, MODERATE, HUGE] = [VALUE_BYTES, 2 ** 20, 2 ** 30];
const SIZES = [PER_MESSAGE, 128 * 1024, MODERATE, HUGE];
const NAMES = new Map([
  [PER_MESSAGE, "a file per message"],
  [HUGE, "one huge file"],
]);

function segmentsOf(segmentBytes: number): WorkloadBenchmark {
  return {
    name: `segments of ${formatBytes(segmentBytes)}`,
    isCoarse: true,
    workload: (setting) => ({
      valueBytes: VALUE_BYTES,
      cacheBytes: "1MiB",
      engineOptions: { [LOG]: { segmentBytes } },
      phases: [
        { name: "append", produce: { records: setting.pick(800, 400), batch: 1 } },
        { name: "retention", retention: { keep: "30%", steps: 1 } },
      ],
    }),
  };
}

export const segmentSize: Claim = {
  id: "segment-size",
  title: "Segments must be neither huge nor tiny",
  statement: "One huge file and a file per message are both unmanageable.",
  experiment:
    "The log takes the same records with segments from one message to more than all of them. Then most of the records expire, and the store is reopened.",
  reason:
    "Every file has to be created, synced, listed and removed, whatever it holds. So tiny segments multiply those fixed costs. " +
    "And a segment can go only when its last record has expired, so a huge one holds on to everything. Anything in between is fine, which is why the setting seldom needs care.",
  examine(found) {
    const at = (segmentBytes: number) => found.of(segmentsOf(segmentBytes), LOG);
    const moderate = formatBytes(MODERATE);
    const labels = SIZES.map((size) => NAMES.get(size) ?? `segments of ${formatBytes(size)}`);
    const chart = (title: string, valueTitle: string, read: (trials: Trials) => Quantity) =>
      costBars(title, valueTitle, SIZES.map(at).map(read), labels);
    return {
      parts: [
        {
          statement: "A file per message cripples appends",
          measure: `Durable appends with segments of ${moderate} over those with a file per message`,
          value: at(MODERATE).durableRate().over(at(PER_MESSAGE).durableRate()),
          threshold: AN_ORDER_OF_MAGNITUDE,
        },
        {
          statement: "One huge file does not give space back",
          measure: `Its space amplification after expiry over that with segments of ${moderate}`,
          value: held(at(HUGE)).over(held(at(MODERATE))),
          threshold: atLeast(2),
        },
      ],
      charts: [
        chart("Files created", "files", (trials) => trials.total("append", "files_created")),
        chart("Space held past expiry", "size on disk over what is retained", held),
        { ...chart("Durable appends", "", (trials) => trials.durableRate()), better: "higher" },
        {
          ...chart("Time to reopen, after expiry", "time", (trials) =>
            trials.get("reopen", "open", "duration"),
          ),
          only: "real",
        },
      ],
    };
  },
};
