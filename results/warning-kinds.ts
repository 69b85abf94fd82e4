// Each kind of warning, in words. warnings.ts decides when one applies.

import { SAMPLES_FOR_P99 } from "./histogram.ts";
import type { PhaseMark } from "./run.ts";

interface Wording {
  /** For a caption. It is not stored. */
  brief: string;
  message: string;
  advice: string;
}

export const WARNINGS = {
  saturated: {
    brief: "could not keep up with the rate",
    message:
      "The engine could not keep up with the rate, so its latency is mostly time in the queue and grows with the length of the run.",
    advice: "Read its throughput as its limit, or lower the rate to compare latencies.",
  },
  "backlog-not-drained": {
    brief: "the backlog was not drained",
    message: "The backlog had not drained at the deadline. The numbers cover the time until then.",
    advice: "Give the phase a longer duration, or lower the producers' rate.",
  },
  "cut-short": {
    brief: "time ran out, so the work was unequal",
    message: "Time ran out before the phase's work was done, so the engines did unequal work.",
    advice: "Shorten the workload with --set records=N instead, or allow more time.",
  },
  "disk-budget": {
    brief: "stopped early for lack of disk space",
    message: "Producers were stopped early, because the disk was about to fill.",
    advice: "Shorten the run with --duration, add retention, or choose a larger --data-dir.",
  },
  "records-skipped": {
    brief: "records were deleted before they were read",
    message:
      "Retention deleted records before a group had read them, so their end-to-end latency is only a lower bound.",
    advice: "Keep more, or raise the consumers' fetchBytes.",
  },
  "unequal-stores": {
    brief: "the engines held different amounts of data",
    message:
      "The engines began this phase with different amounts of data, because time ended an earlier one.",
    advice: "To compare on equal stores, size the earlier phases in records and run them flat out.",
  },
  "cold-unconfirmed": {
    brief: "the cache may not have been cold",
    message:
      "The kernel did not confirm that the files left its cache, so these numbers may be warm ones.",
    advice: "Run on Linux, on a real file system, with the optional package koffi installed.",
  },
  "little-io": {
    brief: "almost no I/O",
    message:
      "Nearly all operations needed no I/O, as when the engine's own cache answers, so the simulated time is mostly the fixed 1 µs of each operation.",
    advice:
      "Read it as “costs the device nothing”, and time it on the real disk or with more data.",
  },
  "unused-cache": {
    brief: "much of cacheBytes lay unused",
    message:
      "The engine missed the page cache while most of its cacheBytes lay unused, which a real kernel would have taken for that cache.",
    advice: "Lower this engine's cacheBytes, as in :cacheBytes=1MiB; its page cache gets the rest.",
  },
  "few-samples": {
    brief: "too few samples for p99",
    message: `Some kind of operation ran fewer than ${SAMPLES_FOR_P99} times over all trials, so its p99 is just its slowest.`,
    advice: "Make the phase larger, or raise --repeat.",
  },
  noisy: {
    brief: "noisy trials",
    message: "Throughput varied widely from trial to trial.",
    advice: "Stop other programs, make the phase larger, or raise --repeat.",
  },
  "harness-bound": {
    brief: "held back by the harness",
    message:
      "Over a third of the time went to the harness making and checking operations, so the engine is faster than shown.",
    advice: "Add --engine null to see the harness's ceiling; latencies leave the harness out.",
  },
  "fits-in-cache": {
    brief: "the data fits in the engine's cache",
    message:
      "The data is smaller than the engines' cache, so a tree may answer from memory and not yet have written its pages or tables.",
    advice: "For costs that hold in a large store, make the data several times cacheBytes.",
  },
  "single-trial": {
    brief: "one trial, so no interval",
    message: "One trial gives no interval, so no winner can be named.",
    advice: "Use --repeat 5 or more.",
  },
  "mixed-machines": {
    brief: "timed on different machines",
    message: "The shards ran on different machines, so a line's bends may be a machine's doing.",
    advice:
      "Compare engines within a point, which shared a machine; across points, use their ratios.",
  },
  "memory-file-system": {
    brief: "the files were in memory, not on a disk",
    message: "The data directory is in memory, so syncs cost nothing and no read is cold.",
    advice: "Point --data-dir at a real disk.",
  },
  "partial-sync": {
    brief: "syncs may not have been full ones",
    message:
      "On macOS this file system may refuse a full sync, and Node then falls back to one that leaves data in the drive's cache.",
    advice: "Do not quote the durable rates, or point --data-dir at a local APFS volume.",
  },
  "software-checksums": {
    brief: "checksums in JavaScript",
    message:
      "Checksums were computed in JavaScript, which slows every engine, and some more than others.",
    advice: "Install the optional package @node-rs/crc32.",
  },
  "no-native-calls": {
    brief: "no cold caches or mapped files",
    message: "Without koffi, no cache can be made cold, and mmap=true cannot run.",
    advice: "Install the optional package koffi.",
  },
} satisfies Record<PhaseMark, unknown> & Record<string, Wording>;

export const NOISY_SUITE = {
  message: "The time varied widely from trial to trial.",
  advice: "Stop other programs, or raise --repeat.",
};

export type WarningKind = keyof typeof WARNINGS;
