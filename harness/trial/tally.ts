// From a phase to its result, in two steps. A tally is what was recorded and counted: plain data that
// a worker thread can send, and that can be added to another's. Only then are rates and ratios taken.

import type { EngineEvent, EngineStatistics } from "../../engines/contract.ts";
import { LatencyHistogram } from "../../results/histogram.ts";
import { EVENT_METRICS, type Metric, type Operation } from "../../results/metrics.ts";
import type {
  IoSample,
  Measurement,
  PhaseMark,
  PhaseResult,
  Source,
  Timeline,
} from "../../results/run.ts";
import type { Recorder } from "../load/recorder.ts";
import type { LoadOutcome } from "../load/run-load.ts";
import type { MeteredStore, Meters } from "./metered-store.ts";
import type { Figures } from "./testbed.ts";

export interface PhaseTally {
  name: string;
  timeSource: Exclude<Source, "counted">;
  isRepeatable: boolean;
  /** Set where `records_delivered` repeats although other counts may not, as on a server. */
  isDeliveryRepeatable?: boolean;
  /** Whether `observed` takes in the other worker threads too. */
  isProcessWide: boolean;
  marks: PhaseMark[];
  /** Workers run side by side, so the longest counts. */
  times: Record<"elapsedMs" | "deferredMs" | "deferredStepMs", number> & {
    finalSyncMs: number | null;
  };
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
  /** The sync after the last write; null if nothing was written, or a server cannot be made to sync. */
  finalSyncMs: number | null;
  before: Meters;
  /** Only of a phase that does nothing but expire records. */
  diskBytesBefore?: number | null;
  statistics: EngineStatistics | undefined;
  io: IoSample | null;
}

/** Call it as soon as the phase ends: the meters are still running. */
export function takeTally(store: MeteredStore, finished: FinishedPhase): PhaseTally {
  const { name, recorder, outcome, finalSyncMs, before, statistics, io } = finished;
  const { elapsedMs, deferredMs, clients } = outcome;
  const { lateness } = recorder;
  const after = store.readMeters();
  const idleCpuMs = after.spunMs - before.spunMs + recorder.pausedMs + recorder.polledMs;
  store.heartbeat();
  // The kernel's meters cover the whole process, so another worker's next step would show in them.
  store.meetOthers();
  recorder.digest();
  const diskBytes = store.diskBytes();
  return {
    name,
    timeSource: store.device.source,
    isRepeatable: store.isRepeatable && store.gauge.isRepeatable,
    isDeliveryRepeatable: store.server !== undefined && store.isDeliveryRepeatable,
    isProcessWide: store.gauge.isProcessWide,
    marks: outcome.marks,
    times: { elapsedMs, deferredMs, deferredStepMs: recorder.longestDeferredStepMs, finalSyncMs },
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
      consumer_lag: clients?.consumers?.maxLag,
      records_skipped: clients?.consumers?.skippedRecords || null,
      records_delivered: (clients?.subscribers ?? clients?.pollers)?.deliveredRecords,
      records_lost: clients?.pollers?.lostRecords,
      records_repeated: clients?.pollers?.repeatedRecords,
      records_reordered: clients?.pollers?.reorderedRecords,
      records_redelivered: clients?.subscribers?.redeliveredRecords || null,
      disk_bytes: diskBytes,
      bytes_freed: Math.max(
        0,
        (finished.diskBytesBefore ?? Number.NaN) - (diskBytes ?? Number.NaN),
      ),
      index_bytes: statistics?.indexBytes,
      engine_memory: statistics?.memoryBytes,
    },
    observed: {
      ...growth(before.observed, after.observed),
      // The kernel's count may miss an engine's mapped writes, and the state's writes would hide that.
      ...(store.log.workload.delivery && { bytes_written: null }),
      harness_lateness: lateness.count > 0 ? lateness.percentileMicroseconds(50) : null,
      [store.server ? "server_memory" : "peak_memory"]: store.isBaseline
        ? null
        : store.peakMemoryBytes,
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

/** Turns a tally into measurements: rates, percentiles and ratios. */
export function phaseResult(tally: PhaseTally): PhaseResult {
  const { name, timeSource, times, operations, counted, timeline, io, details } = tally;
  // A count that a clock had a say in is only as good as that clock.
  const countSource = tally.isRepeatable ? "counted" : timeSource;
  const { records_delivered, ...otherCounts } = counted;
  const observed = withMappedWrites(tally);
  const spaceAmplification = (counted.disk_bytes ?? Number.NaN) / Number(counted.live_bytes);
  return {
    name,
    elapsedMs: times.elapsedMs,
    marks: tally.marks,
    measurements: [
      ...operations.flatMap((each) => [
        ...rows(each.operation, timeSource, operationFigures(each, tally)),
        ...rows(each.operation, countSource, {
          operations: isUntimed(each) ? null : each.operations,
          operations_missed: each.missed || null,
        }),
      ]),
      ...rows(null, timeSource, {
        ...observed,
        ...timeFigures(tally),
        ...amplifications(observed, tally),
      }),
      ...rows(null, tally.isDeliveryRepeatable ? "counted" : countSource, { records_delivered }),
      ...rows(null, countSource, {
        ...otherCounts,
        ...amplifications(counted, tally),
        space_amplification: spaceAmplification,
      }),
    ],
    latencies: operations
      .filter((each) => !isUntimed(each))
      .map(({ operation, latency, service }) => ({
        operation,
        latency,
        service,
      })),
    timeline,
    io,
    details,
  };
}

function operationFigures(each: OperationTally, tally: PhaseTally): Figures {
  const { operation, completed } = each;
  const { elapsedMs, deferredStepMs, finalSyncMs } = tally.times;
  const freedBytes = tally.counted.bytes_freed ?? Number.NaN;
  const pipeMs = tally.observed.pipe_time ?? Number.NaN;
  const latency = LatencyHistogram.merge([each.latency]);
  const service = each.service && LatencyHistogram.merge([each.service]);
  const hasRate = operation !== "open" && operation !== "end-to-end";
  const writes = operation === "append" || operation === "retention";
  const rateOver = (timeMs: number) => (completed * 1000) / timeMs;
  if (isUntimed(each)) return { throughput: rateOver(elapsedMs) };
  return {
    throughput: hasRate ? rateOver(elapsedMs) : null,
    throughput_durable: writes && finalSyncMs !== null ? rateOver(elapsedMs + finalSyncMs) : null,
    freeing_rate: (1000 * freedBytes) / (elapsedMs + (finalSyncMs ?? 0)),
    stall: Number.isNaN(freedBytes)
      ? null
      : Math.max(latency.maxMicroseconds, 1000 * deferredStepMs),
    throughput_with_pipe: hasRate ? rateOver(elapsedMs + pipeMs) : null,
    sustainable_rate: operation === "append" ? tally.sustainableRate : null,
    duration: operation === "open" ? elapsedMs : null,
    latency_p50: latency.percentileMicroseconds(50),
    latency_p99: latency.percentileMicroseconds(99),
    latency_p999: latency.resolves(99.9) ? latency.percentileMicroseconds(99.9) : null,
    latency_max: latency.maxMicroseconds,
    service_p50: service?.percentileMicroseconds(50),
    service_p99: service?.percentileMicroseconds(99),
  };
}

/** A server answers no acknowledgement, so those have a rate and nothing else. */
function isUntimed({ latency }: OperationTally): boolean {
  return latency.count === 0;
}

function timeFigures({ timeSource, times, work, observed }: PhaseTally): Figures {
  // A client works while the server does, so no share of the time is its alone.
  const isClient = observed.client_cpu_time !== undefined;
  return {
    duration: times.elapsedMs,
    deferred_time: times.finalSyncMs === null ? null : times.deferredMs,
    final_sync_time: times.finalSyncMs,
    cpu_time: Math.max(0, (observed.cpu_time ?? Number.NaN) - work.idleCpuMs),
    client_cpu_time: Math.max(0, (observed.client_cpu_time ?? Number.NaN) - work.idleCpuMs),
    harness_share:
      timeSource === "simulated" || isClient ? null : Math.max(0, 1 - work.engineMs / work.busyMs),
  };
}

function amplifications(figures: Figures, { work }: PhaseTally): Figures {
  return {
    write_amplification:
      (figures.bytes_written ?? figures.server_bytes_written ?? Number.NaN) / work.appendedBytes,
    read_amplification: (figures.bytes_read ?? Number.NaN) / work.readBytes,
  };
}

/** The kernel's count of written bytes misses writes to mapped files. Its count of dirtied pages does not. */
function withMappedWrites({ observed, work }: PhaseTally): Figures {
  const { bytes_written: written, device_bytes_written: dirtied } = observed;
  if (typeof written !== "number" || written >= work.appendedBytes / 2) return observed;
  return { ...observed, bytes_written: Math.max(written, dirtied ?? 0) };
}

function rows(operation: Operation | null, source: Source, figures: Figures): Measurement[] {
  return entriesOf(figures).map(([metric, value]) => ({
    operation,
    metric,
    value: source === "counted" ? value : rounded(value),
    source,
  }));
}

/** A clock gives no more than a few true digits. */
function rounded(value: number): number {
  return Number.isInteger(value) ? value : Number(value.toPrecision(7));
}
