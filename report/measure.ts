// One number of a phase: how it is read from the trials, named and written.

import {
  formatBandwidth,
  formatBytes,
  formatCount,
  formatMicroseconds,
  formatMilliseconds,
  formatRatio,
  formatShare,
} from "../results/format.ts";
import {
  type Metric,
  type Operation,
  PERCENTILES,
  type Quantity,
  unitOf,
} from "../results/metrics.ts";
import type { Combined, PhaseSummary } from "../results/phase-summary.ts";
import type { Estimate } from "../results/statistics.ts";
import type { ValueAxis } from "./charts/scales.ts";
import { capitalized } from "./prose.ts";

export interface Measure extends Quantity {
  summary: PhaseSummary;
}

/** What a chart needs of a number. */
export interface Plotted extends Estimate {
  source: string;
}

export const UNSUPPORTED = "unsupported";

/** An append's rate is the cache's if it is this far above the durable one; a read's, if it misses less. */
const CACHE_GAIN = 1.2;
const CACHE_MISS_SHARE = 0.1;

const NAMES: Partial<Record<Metric, string>> = {
  throughput_durable: "durable throughput",
  throughput_with_pipe: "throughput with the pipe",
  freeing_rate: "space freed a second",
  stall: "longest stall",
  bytes_freed: "space freed",
  latency_p50: "median latency",
  latency_p99: "p99 latency",
  latency_p999: "p99.9 latency",
  latency_max: "worst latency",
  service_p50: "median service time",
  service_p99: "p99 service time",
  cpu_time: "CPU time",
  client_cpu_time: "client's CPU time",
  server_cpu_time: "server's CPU time",
  server_memory: "server's peak memory",
  server_bytes_written: "server's bytes written",
  index_bytes: "index size",
  disk_bytes: "size on disk",
};

export function read({ summary, operation, metric }: Measure, engine: string): Combined | null {
  return summary.read(engine, operation, metric);
}

/** What stands where `read` gives nothing. */
export function absence({ summary, operation, metric }: Measure, engine: string): string {
  if (summary.whyUnsupported(engine) !== null) return UNSUPPORTED;
  const cannotSync = summary.workload.servers?.[engine]?.limits.sync !== undefined;
  if (cannotSync && metric === "throughput_durable") return UNSUPPORTED;
  const kind = PERCENTILES[metric]?.kind;
  const hasSamples = kind && operation && summary.latency(engine, operation, kind);
  return hasSamples ? "too few samples" : "no data";
}

/** The time that a suite's phase is about: of a call, of an open, or else of the whole process. */
export function timeOf(summary: PhaseSummary): Measure {
  return { summary, operation: summary.operations[0] ?? null, metric: "duration" };
}

/** A suite's time, and the number that stands beside it. */
export function suiteMeasures(summary: PhaseSummary): (Measure & { name: string })[] {
  const whole = { summary, operation: null, metric: "duration", name: "whole process" } as const;
  const time = timeOf(summary);
  if (time.operation === null) return [whole];
  if (time.operation === "open") return [{ ...time, name: "open" }, whole];
  return [
    { ...time, name: "time a call" },
    { ...time, metric: "throughput", name: "calls/s" },
  ];
}

/** Whether a flat-out rate is one that the device did not carry, and only the page cache allows. */
export function isCacheRate({ summary, operation, metric }: Measure, engine: string): boolean {
  if (metric !== "throughput" || summary.phase.load !== "flat-out") return false;
  const value = (of: Operation | null, name: Metric) =>
    summary.estimate(engine, of, name)?.value ?? Number.NaN;
  if (operation === "append")
    return value(operation, metric) > CACHE_GAIN * value(operation, "throughput_durable");
  const isRead = operation === "scan" || operation?.endsWith("lookup") === true;
  return isRead && value(null, "device_bytes_read") < CACHE_MISS_SHARE * value(null, "bytes_read");
}

export function hasData(measure: Measure): boolean {
  return measure.summary.engines.some((engine) => read(measure, engine) !== null);
}

export function metricName(metric: Metric): string {
  return NAMES[metric] ?? metric.replaceAll("_", " ");
}

/** "Append latency", or "catch-up: append latency" where the phase has another name. */
export function titled({ phase }: PhaseSummary, operation: Operation | null, what: string): string {
  const subject = operation === null ? what : `${operation} ${what}`;
  return phase.name === operation ? capitalized(subject) : `${phase.name}: ${subject}`;
}

/** Such as "records/s". Null where `formatValue` writes the unit itself. */
export function rateUnit({ operation, metric }: Quantity): string | null {
  const unit = unitOf(metric, operation);
  if (!unit.endsWith("/s") || unit === "bytes/s") return null;
  return operation === "retention" ? `deleted ${unit}` : unit;
}

export function formatValue({ operation, metric }: Quantity, value: number): string {
  if (metric === "harness_share") return formatShare(value);
  switch (unitOf(metric, operation)) {
    case "us":
      return formatMicroseconds(value);
    case "ms":
      return formatMilliseconds(value);
    case "bytes":
      return formatBytes(value);
    case "bytes/s":
      return formatBandwidth(value);
    case "ratio":
      return formatRatio(value);
    default:
      return formatCount(value);
  }
}

export function formatWithUnit(quantity: Quantity, value: number): string {
  return [formatValue(quantity, value), rateUnit(quantity)].filter(Boolean).join(" ");
}

export function axisOf(quantity: Quantity, title: string): ValueAxis {
  return {
    title,
    base: unitOf(quantity.metric, quantity.operation) === "bytes" ? 1024 : 1000,
    format: (value) => formatValue(quantity, value),
    formatWithUnit: (value) => formatWithUnit(quantity, value),
  };
}

/** Null where the trials agree exactly, or are too few to give an interval. */
export function formatInterval(
  { interval }: Estimate,
  format: (value: number) => string,
): string | null {
  if (interval === null) return null;
  const [low, high] = [format(interval.low), format(interval.high)];
  return low === high ? null : `${low} to ${high}`;
}
