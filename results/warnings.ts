// Doubts about a run's numbers, as data: each has a kind, a scope and advice.

import { SAMPLES_FOR_P99 } from "./histogram.ts";
import { type Metric, type Operation, REOPEN_PHASE } from "./metrics.ts";
import { type PhaseSummary, suiteOf, summarize, valueIn } from "./phase-summary.ts";
import type { PhaseMark, Run, RunWorkload, Warning } from "./run.ts";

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
  "records-repeated": {
    brief: "some records came twice",
    message:
      "The server delivered some records more than once. At-least-once delivery allows that, and only the first counts in a rate.",
    advice: "See records_repeated in measurements.csv, and the server's log for the cause.",
  },
  "records-reordered": {
    brief: "some records came out of order",
    message: "A consumer got some records of a partition after later ones. None was lost.",
    advice: "See records_reordered in measurements.csv, and the server's log for the cause.",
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
  "server-not-cold": {
    brief: "a server's caches stayed warm",
    message:
      "The phase asks for a cold cache, but a running server keeps its caches, so these are warm numbers.",
    advice: "For reads from the disk, make the data larger than the server's memory.",
  },
  "little-io": {
    brief: "almost no I/O",
    message:
      "Nearly all operations needed no I/O, as when the engine's own cache answers, so the simulated time is mostly the fixed 1 µs of each operation.",
    advice:
      "Read it as “costs the device nothing”, and time it on the real disk or with more data.",
  },
  decoded: {
    brief: "batches were decoded into records",
    message:
      "The engine has no appendEncoded and fetch, so each batch was decoded for it within its time, and its readers got records.",
    advice:
      "Add :granularity=batch to an engine that has that option, or give a plug-in both calls.",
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
  "harness-late": {
    brief: "the harness was late",
    message:
      "The harness made calls so long after they were due that its own delay is over a third of the median latency.",
    advice:
      "Stop other programs, or read service_p50, which counts from each call. The delay is harness_lateness.",
  },
  "client-bound": {
    brief: "held back by the client",
    message:
      "loglab's client kept most of a core busy, so it was the limit, and the server may be faster than shown.",
    advice:
      "Read the rate as a lower bound, and compare the servers' CPU time. Larger batches spare the client.",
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

const NOISY_SUITE = {
  message: "The time varied widely from trial to trial.",
  advice: "Stop other programs, or raise --repeat.",
};

export type WarningKind = keyof typeof WARNINGS;

/** An interval whose top is this far above its middle hides most differences that matter. */
const NOISY_RATIO = 1.3;
const HARNESS_BOUND_SHARE = 1 / 3;
/** The client has one thread. */
const CLIENT_BOUND_CORES = 0.8;

const MACHINE_KINDS: WarningKind[] = [
  "memory-file-system",
  "partial-sync",
  "software-checksums",
  "no-native-calls",
];

const WORKLOAD_DOUBTS = [
  ["fits-in-cache", fitsInCache],
  ["unused-cache", leavesCacheUnused],
] as const;

/** A warning about the whole run. */
export function runWarning(kind: WarningKind): Warning {
  const { message, advice } = WARNINGS[kind];
  return { kind, message, advice, workload: null, phase: null, engines: [] };
}

/** A doubt about what was asked for, such as a setting that has no effect. */
export function inputWarning(message: string): Warning {
  return { kind: "input", message, advice: "", workload: null, phase: null, engines: [] };
}

/** In a few words, without a full stop. A kind that a later release wrote keeps its message. */
export function briefly({ kind, message }: Warning): string {
  const isKnown = Object.hasOwn(WARNINGS, kind);
  return isKnown ? WARNINGS[kind as WarningKind].brief : message.replace(/\.$/, "");
}

/** The run with its warnings made anew, but for those about its input and its machine. */
export function withTrialWarnings(run: Run): Run {
  const ofMachine = MACHINE_KINDS.filter((kind) => run.warnings.some((each) => each.kind === kind));
  const ofInput = run.warnings.filter(({ kind }) => kind === "input");
  return { ...run, warnings: [...ofInput, ...ofMachine.map(runWarning), ...trialWarnings(run)] };
}

/** The warnings that follow from the trials themselves. */
export function trialWarnings(run: Run): Warning[] {
  const isSingle = ({ repeat, device }: RunWorkload) => repeat === 1 && device.simulation === null;
  const single = run.workloads.filter(isSingle);
  const isMixed = run.workloads.some((each) => each.device.simulation === null && !isSingle(each));
  const places = isMixed ? single.map(({ name }) => name) : single.slice(0, 1).map(() => null);
  const warnings = places.map((workload): Warning => ({ ...runWarning("single-trial"), workload }));
  if (hasMixedMachines(run)) warnings.push(runWarning("mixed-machines"));
  const summaries = summarize(run);
  for (const workload of run.workloads) {
    const own = summaries.filter((summary) => summary.workload === workload);
    for (const [kind, applies] of WORKLOAD_DOUBTS) {
      const engines = run.engines.map(({ id }) => id).filter((id) => applies(own, id));
      if (engines.length > 0)
        warnings.push({ ...runWarning(kind), workload: workload.name, engines });
    }
  }
  for (const summary of summaries) {
    const enginesByKind = new Map<WarningKind, string[]>();
    for (const { id, isBaseline } of run.engines) {
      for (const kind of doubts(summary, id, isBaseline)) {
        enginesByKind.set(kind, [...(enginesByKind.get(kind) ?? []), id]);
      }
    }
    // Reopening is not the user's phase, and the findings say when it cannot be compared.
    if (summary.phase.name !== REOPEN_PHASE && summary.storesDiffer("live_bytes_before")) {
      enginesByKind.set("unequal-stores", []);
    }
    for (const [kind, engines] of enginesByKind) {
      const scope = { workload: summary.workload.name, phase: summary.phase.name, engines };
      const wording = kind === "noisy" && suiteOf(summary.workload) ? NOISY_SUITE : {};
      warnings.push({ ...runWarning(kind), ...wording, ...scope });
    }
  }
  return warnings;
}

function hasMixedMachines({ sweep, workloads }: Run): boolean {
  const kinds = sweep?.shards.map(({ machine: { cpu, cores, fileSystem, node } }) =>
    [cpu, cores, fileSystem, node].join(),
  );
  return new Set(kinds).size > 1 && workloads.some(({ device }) => device.simulation === null);
}

function doubts(summary: PhaseSummary, engine: string, isBaseline: boolean): WarningKind[] {
  const kinds: WarningKind[] = summary.marks(engine);
  if (isBaseline || !summary.engines.includes(engine)) return kinds;
  if (suiteOf(summary.workload) !== null) {
    const varies = summary.operations.some((one) => isNoisy(summary, engine, one, "duration"));
    return varies ? [...kinds, "noisy"] : kinds;
  }
  // Reopening happens once a trial, and no percentile of it is shown.
  const operations = summary.operations.filter((operation) => operation !== "open");
  // Retention takes few calls by its nature, and is judged by the longest.
  const sampled = operations.filter((operation) => operation !== "retention");
  if (sampled.some((operation) => sampleCount(summary, engine, operation) < SAMPLES_FOR_P99)) {
    kinds.push("few-samples");
  }
  const total = (metric: Metric) => summary.estimate(engine, null, metric)?.value ?? Number.NaN;
  if (total("client_cpu_time") > CLIENT_BOUND_CORES * total("duration")) kinds.push("client-bound");
  const inAnyTrial = (metric: Metric) =>
    summary.results(engine).some((result) => valueIn(result, null, metric));
  if (inAnyTrial("records_repeated")) kinds.push("records-repeated");
  if (inAnyTrial("records_reordered")) kinds.push("records-reordered");
  const medianLatency = summary.estimate(engine, "append", "latency_p50")?.value ?? Number.NaN;
  if (total("harness_lateness") > HARNESS_BOUND_SHARE * medianLatency) kinds.push("harness-late");
  if (summary.phase.load === "fixed-rate") return kinds;
  if (operations.some((operation) => isNoisy(summary, engine, operation))) kinds.push("noisy");
  const harnessShare = summary.estimate(engine, null, "harness_share")?.value ?? 0;
  if (summary.phase.load === "flat-out" && harnessShare > HARNESS_BOUND_SHARE) {
    kinds.push("harness-bound");
  }
  return kinds;
}

/** Whether no phase ended with more key and value bytes than the engine's cache takes. */
function fitsInCache(summaries: PhaseSummary[], engine: string): boolean {
  return largest(summaries, engine, "live_bytes") < cacheBytesOf(summaries, engine);
}

/** Whether a simulated page cache would have been a quarter larger with what the engine left unused. */
function leavesCacheUnused(summaries: PhaseSummary[], engine: string): boolean {
  const pageCacheBytes = summaries[0]?.workload.device.simulation?.pageCacheBytes[engine];
  if (pageCacheBytes === undefined) return false;
  const cacheBytes = cacheBytesOf(summaries, engine);
  const unusedBytes = cacheBytes - largest(summaries, engine, "engine_memory");
  const hasMissed = summaries.some(
    (summary) =>
      summary.phase.name !== REOPEN_PHASE && largest([summary], engine, "device_bytes_read") > 0,
  );
  const outgrowsCache = largest(summaries, engine, "disk_bytes") > pageCacheBytes;
  return hasMissed && outgrowsCache && unusedBytes > Math.max(cacheBytes / 2, pageCacheBytes / 4);
}

/** NaN, which compares false with everything, where there is no data. */
function largest(summaries: PhaseSummary[], engine: string, metric: Metric): number {
  const values = summaries.flatMap(
    (summary) => summary.estimate(engine, null, metric)?.value ?? [],
  );
  return values.length === 0 ? Number.NaN : Math.max(...values);
}

function cacheBytesOf(summaries: PhaseSummary[], engine: string): number {
  const workload = summaries[0]?.workload;
  return Number(workload?.engineOptions[engine]?.cacheBytes) * Number(workload?.workers);
}

function sampleCount(summary: PhaseSummary, engine: string, operation: Operation): number {
  return summary
    .results(engine)
    .flatMap((result) => result.latencies)
    .filter((entry) => entry.operation === operation)
    .reduce((total, entry) => total + entry.latency.count, 0);
}

function isNoisy(
  summary: PhaseSummary,
  engine: string,
  operation: Operation,
  metric: Metric = "throughput",
): boolean {
  const found = summary.estimate(engine, operation, metric);
  if (found === null || found.interval === null) return false;
  return found.interval.high > NOISY_RATIO * found.value;
}
