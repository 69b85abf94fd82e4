// Turns a phase's tally into its measurements: rates, percentiles and ratios.

import { LatencyHistogram } from "../../../results/histogram.ts";
import type { Operation } from "../../../results/metrics.ts";
import type { Measurement, PhaseResult, Source } from "../../../results/run.ts";
import type { Figures } from "./gauges.ts";
import { OPERATION_MS } from "./operation-cost.ts";
import { entriesOf, type OperationTally, type PhaseTally } from "./tally.ts";

export function phaseResult(tally: PhaseTally): PhaseResult {
  const { name, timeSource, times, operations, counted, timeline, io, details } = tally;
  // A count that a clock had a say in is only as good as that clock.
  const countSource = tally.isRepeatable ? "counted" : timeSource;
  const observed = withMappedWrites(tally);
  const spaceAmplification = Number(counted.disk_bytes) / Number(counted.live_bytes);
  return {
    name,
    elapsedMs: times.elapsedMs,
    marks: [...tally.marks, ...(hasLittleIo(tally) ? (["little-io"] as const) : [])],
    measurements: [
      ...operations.flatMap((each) => [
        ...rows(each.operation, timeSource, operationFigures(each, tally)),
        ...rows(each.operation, countSource, {
          operations: each.operations,
          operations_missed: each.missed || null,
        }),
      ]),
      ...rows(null, timeSource, {
        ...observed,
        ...timeFigures(tally),
        ...amplifications(observed, tally),
      }),
      ...rows(null, countSource, {
        ...counted,
        ...amplifications(counted, tally),
        space_amplification: spaceAmplification,
      }),
    ],
    latencies: operations.map(({ operation, latency, service }) => ({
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
  const { elapsedMs, finalSyncMs } = tally.times;
  const pipeMs = tally.observed.pipe_time ?? Number.NaN;
  const latency = LatencyHistogram.merge([each.latency]);
  const service = each.service && LatencyHistogram.merge([each.service]);
  const hasRate = operation !== "open" && operation !== "end-to-end";
  const writes = operation === "append" || operation === "retention";
  const rateOver = (timeMs: number) => (completed * 1000) / timeMs;
  return {
    throughput: hasRate ? rateOver(elapsedMs) : null,
    throughput_durable: writes ? rateOver(elapsedMs + (finalSyncMs ?? 0)) : null,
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

function timeFigures({ timeSource, times, work, observed }: PhaseTally): Figures {
  return {
    duration: times.elapsedMs,
    deferred_time: times.finalSyncMs === null ? null : times.deferredMs,
    final_sync_time: times.finalSyncMs,
    cpu_time: Math.max(0, (observed.cpu_time ?? Number.NaN) - work.idleCpuMs),
    harness_share: timeSource === "simulated" ? null : Math.max(0, 1 - work.engineMs / work.busyMs),
  };
}

function amplifications(figures: Figures, { work }: PhaseTally): Figures {
  return {
    write_amplification: (figures.bytes_written ?? Number.NaN) / work.appendedBytes,
    read_amplification: (figures.bytes_read ?? Number.NaN) / work.readBytes,
  };
}

/** The kernel's count of written bytes misses writes to mapped files. Its count of dirtied pages does not. */
function withMappedWrites({ observed, work }: PhaseTally): Figures {
  const { bytes_written: written, device_bytes_written: dirtied } = observed;
  if (typeof written !== "number" || written >= work.appendedBytes / 2) return observed;
  return { ...observed, bytes_written: Math.max(written, dirtied ?? 0) };
}

function hasLittleIo({ timeSource, operations, work }: PhaseTally): boolean {
  if (timeSource !== "simulated") return false;
  const calls = operations.filter(({ operation }) => operation !== "end-to-end");
  return calls.reduce((sum, each) => sum + each.operations, 0) * OPERATION_MS > work.engineMs / 2;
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
