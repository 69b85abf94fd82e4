// What was recorded and counted in a phase, before any rate or ratio is taken: plain data that a
// worker thread can send, and that can be added to another worker's.

import type { EngineEvent, EngineStatistics } from "../../../engines/contract.ts";
import type { Metric, Operation } from "../../../results/metrics.ts";
import type { IoSample, PhaseMark, PhaseResult, Source, Timeline } from "../../../results/run.ts";
import type { Recorder } from "../../load/recorder.ts";
import type { LoadOutcome } from "../../load/run-load.ts";
import type { Bench, Meters } from "./bench.ts";
import type { Figures } from "./gauges.ts";
import { sizeOnDisk } from "./kernel.ts";

const EVENT_METRICS: Record<EngineEvent, Metric> = {
  roll: "rolls",
  deletion: "deletions",
  split: "splits",
  eviction: "evictions",
  checkpoint: "checkpoints",
  flush: "flushes",
  compaction: "compactions",
  move: "moves",
};

export interface PhaseTally {
  name: string;
  timeSource: Exclude<Source, "counted">;
  isRepeatable: boolean;
  /** Whether `observed` takes in the other worker threads too. */
  isProcessWide: boolean;
  marks: PhaseMark[];
  /** Workers run side by side, so the longest counts. */
  times: { elapsedMs: number; deferredMs: number; finalSyncMs: number | null };
  /** These add up over workers. `idleCpuMs` went to waiting and to the harness's own pauses. */
  work: Record<"appendedBytes" | "readBytes" | "engineMs" | "busyMs" | "idleCpuMs", number>;
  operations: OperationTally[];
  counted: Figures;
  observed: Figures;
  sustainableRate: number | null;
  timeline: Timeline;
  io: IoSample | null;
  details: Record<string, number>;
}

export type OperationTally = PhaseResult["latencies"][number] & {
  operation: Operation;
  /** Records or lookups. */
  completed: number;
  operations: number;
  missed: number;
};

interface FinishedPhase {
  name: string;
  recorder: Recorder;
  outcome: LoadOutcome;
  /** The sync after the last write; null if nothing was written. */
  finalSyncMs: number | null;
  before: Meters;
  statistics: EngineStatistics | undefined;
  io: IoSample | null;
}

/** Call it as soon as the phase ends: the meters are still running. */
export function takeTally(bench: Bench, finished: FinishedPhase): PhaseTally {
  const { name, recorder, outcome, finalSyncMs, before, statistics, io } = finished;
  const { elapsedMs, deferredMs, cast } = outcome;
  const after = bench.readMeters();
  const idleCpuMs = after.spunMs - before.spunMs + recorder.pausedMs;
  bench.heartbeat();
  // The kernel's meters cover the whole process, so another worker's next step would show in them.
  bench.meetOthers();
  recorder.digest();
  return {
    name,
    timeSource: bench.device.source,
    isRepeatable: bench.isRepeatable && bench.gauge.isRepeatable,
    isProcessWide: bench.gauge.isProcessWide,
    marks: outcome.marks,
    times: { elapsedMs, deferredMs, finalSyncMs },
    work: {
      appendedBytes: after.appendedBytes - before.appendedBytes,
      readBytes: after.readBytes - before.readBytes,
      engineMs: recorder.engineMs,
      busyMs: elapsedMs - recorder.waitedMs,
      idleCpuMs,
    },
    operations: Array.from(recorder.totals, ([operation, totals]) => ({
      operation,
      completed: totals.completed,
      operations: totals.operations,
      missed: totals.missed,
      latency: totals.latency.store(),
      service: totals.service.count === 0 ? null : totals.service.store(),
    })),
    counted: {
      ...growth(before.counted, after.counted),
      ...growth(eventFigures(before), eventFigures(after)),
      live_bytes_before: before.liveBytes,
      live_bytes: after.liveBytes,
      consumer_lag: cast?.consumers?.maxLag,
      records_skipped: cast?.consumers?.skippedRecords || null,
      records_delivered: cast?.subscribers?.deliveredRecords,
      records_redelivered: cast?.subscribers?.redeliveredRecords || null,
      disk_bytes: sizeOnDisk(bench.dir, { isExact: bench.gauge.isRepeatable }),
      index_bytes: statistics?.indexBytes,
      engine_memory: statistics?.memoryBytes,
    },
    observed: {
      ...growth(before.observed, after.observed),
      // The kernel's count may miss an engine's mapped writes, and the state's writes would hide that.
      ...(bench.log.workload.delivery && { bytes_written: null }),
      peak_memory: bench.contender.isBaseline ? null : bench.peakMemoryBytes,
    },
    sustainableRate: null,
    timeline: recorder.timeline.build(elapsedMs),
    io,
    details: { ...statistics?.details },
  };
}

export function entriesOf(figures: Figures): [Metric, number][] {
  return (Object.entries(figures) as [Metric, unknown][]).filter(
    (entry): entry is [Metric, number] => Number.isFinite(entry[1]),
  );
}

function growth(before: Figures, after: Figures): Figures {
  return Object.fromEntries(
    entriesOf(after).map(([metric, total]) => [metric, Math.max(0, total - (before[metric] ?? 0))]),
  );
}

function eventFigures({ events }: Meters): Figures {
  const counts = Object.entries(events) as [EngineEvent, number][];
  // A plug-in may emit what we have no metric for.
  const known = counts.filter(([event]) => Object.hasOwn(EVENT_METRICS, event));
  return Object.fromEntries(known.map(([event, count]) => [EVENT_METRICS[event], count]));
}
