// The vocabulary of `measurements.csv`.

/** The phase that the harness adds to the end of every trial. */
export const REOPEN_PHASE = "reopen";

export const OPERATIONS = [
  "append",
  "offset-lookup",
  "time-lookup",
  "scan",
  "acknowledge",
  "retention",
  "sync",
  "open",
  "end-to-end",
  "call",
] as const;

export type Operation = (typeof OPERATIONS)[number];

/** Each metric's unit. `unitOf` turns `/s` into records, lookups, syncs or calls a second. */
const UNITS = {
  // Of one operation.
  throughput: "/s",
  throughput_durable: "/s",
  throughput_with_pipe: "/s",
  sustainable_rate: "/s",
  latency_p50: "us",
  latency_p99: "us",
  latency_p999: "us",
  latency_max: "us",
  service_p50: "us",
  service_p99: "us",
  operations: "count",
  operations_missed: "count",
  // Of a whole phase.
  duration: "ms",
  deferred_time: "ms",
  final_sync_time: "ms",
  cpu_time: "ms",
  client_cpu_time: "ms",
  server_cpu_time: "ms",
  server_memory: "bytes",
  server_bytes_written: "bytes",
  pipe_time: "ms",
  device_time: "ms",
  throttled_time: "ms",
  unavailable_time: "ms",
  bandwidth: "bytes/s",
  records_acknowledged: "records",
  records_lost: "records",
  harness_share: "ratio",
  harness_lateness: "us",
  consumer_lag: "records",
  records_skipped: "records",
  records_delivered: "records",
  records_redelivered: "records",
  records_repeated: "records",
  records_reordered: "records",
  bytes_written: "bytes",
  bytes_read: "bytes",
  device_bytes_read: "bytes",
  device_bytes_written: "bytes",
  device_reads: "count",
  device_writes: "count",
  seeks: "count",
  write_calls: "count",
  read_calls: "count",
  sync_calls: "count",
  open_calls: "count",
  files_created: "count",
  files_removed: "count",
  write_amplification: "ratio",
  read_amplification: "ratio",
  space_amplification: "ratio",
  live_bytes: "bytes",
  live_bytes_before: "bytes",
  disk_bytes: "bytes",
  index_bytes: "bytes",
  engine_memory: "bytes",
  peak_memory: "bytes",
  rolls: "count",
  deletions: "count",
  splits: "count",
  evictions: "count",
  checkpoints: "count",
  flushes: "count",
  compactions: "count",
  moves: "count",
} as const;

export type Metric = keyof typeof UNITS;

/** What a number is of. */
export interface Quantity {
  /** Null for a figure of the whole phase. */
  operation: Operation | null;
  metric: Metric;
}

export const METRIC_NAMES = Object.keys(UNITS) as [Metric, ...Metric[]];

export function unitOf(metric: Metric, operation: Operation | null): string {
  if (UNITS[metric] !== "/s") return UNITS[metric];
  if (operation === "offset-lookup" || operation === "time-lookup") return "lookups/s";
  return operation === "sync" || operation === "call" ? `${operation}s/s` : "records/s";
}

/** The metrics that are read off a histogram, and so are merged and never averaged. */
export const PERCENTILES: Partial<
  Record<Metric, { kind: "latency" | "service"; percent: number }>
> = {
  latency_p50: { kind: "latency", percent: 50 },
  latency_p99: { kind: "latency", percent: 99 },
  latency_p999: { kind: "latency", percent: 99.9 },
  latency_max: { kind: "latency", percent: 100 },
  service_p50: { kind: "service", percent: 50 },
  service_p99: { kind: "service", percent: 99 },
};
