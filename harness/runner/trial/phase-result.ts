// Turns what was recorded and counted in a phase into its measurements.

import type { EngineEvent, EngineStatistics } from "../../../engines/contract.ts";
import type { DiskCounts } from "../../../engines/disk/counting-disk.ts";
import type { Metric, Operation } from "../../../results/metrics.ts";
import type { Measurement, PhaseResult, Source } from "../../../results/run.ts";
import type { OperationTotals, Recorder } from "../load/recorder.ts";
import type { LoadOutcome } from "../load/run-load.ts";
import type { Bench, Meters } from "./bench.ts";
import { sizeOnDisk } from "./kernel.ts";

const DISK_METRICS: Record<keyof DiskCounts, Metric> = {
  bytesWritten: "bytes_written",
  bytesRead: "bytes_read",
  writes: "write_calls",
  reads: "read_calls",
  syncs: "sync_calls",
  opens: "open_calls",
  filesCreated: "files_created",
  filesRemoved: "files_removed",
};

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

/** A figure that does not exist is left out, and never written as 0 or NaN. */
type Figures = Partial<Record<Metric, number | null | undefined>>;

export interface FinishedPhase {
  name: string;
  recorder: Recorder;
  outcome: LoadOutcome;
  /** The sync after the last write; null if nothing was written. */
  finalSyncMs: number | null;
  before: Meters;
  statistics: EngineStatistics | undefined;
}

/** Call it as soon as the phase ends: the meters are still running. */
export function phaseResult(bench: Bench, finished: FinishedPhase): PhaseResult {
  const { name, recorder, outcome, before, statistics } = finished;
  const after = bench.readMeters();
  const timed = timedFigures(finished, after);
  bench.heartbeat();
  const peakMemory = bench.contender.isBaseline ? null : bench.peakMemoryBytes;
  recorder.digest();
  const timeline = recorder.timeline.build(outcome.elapsedMs);
  const countSource = bench.isRepeatable ? "counted" : "measured";
  const totals = [...recorder.totals];
  return {
    name,
    elapsedMs: outcome.elapsedMs,
    marks: outcome.marks,
    measurements: [
      ...totals.flatMap(([operation, ofOperation]) => [
        ...rows(operation, "measured", operationFigures(operation, ofOperation, finished)),
        ...rows(operation, countSource, {
          operations: ofOperation.operations,
          operations_missed: ofOperation.missed || null,
        }),
      ]),
      ...rows(null, "measured", { ...timed, peak_memory: peakMemory }),
      ...rows(null, countSource, {
        ...workFigures(before, after),
        ...storeFigures(bench, statistics),
        live_bytes_before: before.liveBytes,
        consumer_lag: outcome.cast?.consumers?.maxLag,
        records_skipped: outcome.cast?.consumers?.skippedRecords || null,
      }),
    ],
    latencies: totals.map(([operation, { latency, service }]) => ({
      operation,
      latency: latency.store(),
      service: service.count === 0 ? null : service.store(),
    })),
    timeline,
    details: { ...statistics?.details },
  };
}

function operationFigures(
  operation: Operation,
  { completed, latency, service }: OperationTotals,
  { outcome, finalSyncMs }: FinishedPhase,
): Figures {
  const hasRate = operation !== "open" && operation !== "end-to-end";
  const writes = operation === "append" || operation === "retention";
  const rateOver = (timeMs: number) => (completed * 1000) / timeMs;
  return {
    throughput: hasRate ? rateOver(outcome.elapsedMs) : null,
    throughput_durable: writes ? rateOver(outcome.elapsedMs + (finalSyncMs ?? 0)) : null,
    duration: operation === "open" ? outcome.elapsedMs : null,
    latency_p50: latency.percentileMicroseconds(50),
    latency_p99: latency.percentileMicroseconds(99),
    latency_p999: latency.resolves(99.9) ? latency.percentileMicroseconds(99.9) : null,
    latency_max: latency.maxMicroseconds,
    service_p50: service.count === 0 ? null : service.percentileMicroseconds(50),
    service_p99: service.count === 0 ? null : service.percentileMicroseconds(99),
  };
}

function timedFigures(finished: FinishedPhase, after: Meters): Figures {
  const { recorder, outcome, finalSyncMs, before } = finished;
  const busyMs = outcome.elapsedMs - recorder.waitedMs;
  return {
    duration: outcome.elapsedMs,
    deferred_time: finalSyncMs === null ? null : outcome.deferredMs,
    final_sync_time: finalSyncMs,
    cpu_time: Math.max(0, after.cpuMs - before.cpuMs - recorder.pausedMs),
    harness_share: Math.max(0, 1 - recorder.engineMs / busyMs),
    device_bytes_read:
      after.deviceBytesRead === null ? null : after.deviceBytesRead - (before.deviceBytesRead ?? 0),
  };
}

function workFigures(before: Meters, after: Meters): Figures {
  const figures: Figures = {};
  for (const [count, metric] of Object.entries(DISK_METRICS) as [keyof DiskCounts, Metric][]) {
    figures[metric] = after.disk[count] - before.disk[count];
  }
  for (const [event, count] of Object.entries(after.events) as [EngineEvent, number][]) {
    figures[EVENT_METRICS[event]] = count - (before.events[event] ?? 0);
  }
  figures.write_amplification =
    figures.bytes_written! / (after.appendedBytes - before.appendedBytes);
  figures.read_amplification = figures.bytes_read! / (after.readBytes - before.readBytes);
  return figures;
}

function storeFigures(bench: Bench, statistics: EngineStatistics | undefined): Figures {
  const diskBytes = sizeOnDisk(bench.dir);
  return {
    live_bytes: bench.log.liveBytes,
    disk_bytes: diskBytes,
    space_amplification: diskBytes / bench.log.liveBytes,
    index_bytes: statistics?.indexBytes,
    engine_memory: statistics?.memoryBytes,
  };
}

function rows(operation: Operation | null, source: Source, figures: Figures): Measurement[] {
  return (Object.entries(figures) as [Metric, number | null | undefined][]).flatMap(
    ([metric, value]) =>
      typeof value === "number" && Number.isFinite(value)
        ? { operation, metric, value: source === "measured" ? rounded(value) : value, source }
        : [],
  );
}

/** A clock gives no more than a few true digits. */
function rounded(value: number): number {
  return Number.isInteger(value) ? value : Number(value.toPrecision(7));
}
