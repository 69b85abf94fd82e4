// The vocabulary of `measurements.csv`.

import type { EngineEvent } from "../engines/contract.ts";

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

/** Each metric's unit and meaning. `unitOf` turns `/s` into records, lookups, syncs or calls a second. */
export const METRICS = {
  // Of one operation.
  throughput: ["/s", "Records, lookups, syncs or calls a second. For retention, records deleted"],
  throughput_durable: ["/s", "The throughput with a final sync"],
  throughput_with_pipe: ["/s", "The throughput of a program, with the pipe's time put back"],
  sustainable_rate: ["/s", "The highest rate that the engine sustained in a search"],
  freeing_rate: ["bytes/s", "The space that retention gave back, over its time with a final sync"],
  stall: ["us", "The longest that retention held the engine, in a call or a step of deferred work"],
  latency_p50: ["us", "The median latency. Do not average the trials' percentiles"],
  latency_p99: ["us", "The 99th percentile of latency"],
  latency_p999: ["us", "The 99.9th percentile of latency"],
  latency_max: ["us", "The longest latency"],
  service_p50: ["us", "At a fixed rate, the median without the wait in the queue"],
  service_p99: ["us", "The 99th percentile without that wait"],
  operations: ["count", "Operations that ran"],
  operations_missed: ["count", "Operations that came due and never ran"],
  // Of a whole phase.
  duration: ["ms", "The time of a phase, an opening or a call"],
  deferred_time: ["ms", "The part of a phase after its last operation"],
  final_sync_time: ["ms", "The time of the sync after a phase"],
  cpu_time: ["ms", "The process's processor time, less the harness's waiting"],
  client_cpu_time: ["ms", "The processor time of a server's client"],
  server_cpu_time: ["ms", "The processor time of a private server"],
  server_memory: ["bytes", "The resident memory of a private server"],
  server_bytes_written: ["bytes", "Bytes that a private server wrote to its files"],
  pipe_time: ["ms", "The part of a program's calls that was not its own work"],
  device_time: ["ms", "How long a simulated device was busy"],
  throttled_time: ["ms", "How long a writer waited for a simulated device"],
  unavailable_time: ["ms", "How long some partition of a cluster could acknowledge nothing"],
  bandwidth: ["bytes/s", "Bytes a second in a probe of the device or of memory"],
  records_acknowledged: ["records", "Records that a cluster acknowledged"],
  records_lost: ["records", "Acknowledged records that are gone"],
  harness_share: ["ratio", "The share of busy time spent outside the engine"],
  harness_lateness: ["us", "How late the harness itself was with calls that were due"],
  consumer_lag: ["records", "The most records that one group had yet to read"],
  records_skipped: ["records", "Records deleted before a group read them"],
  records_delivered: ["records", "Records that reached a group, summed over the groups"],
  records_redelivered: ["records", "Deliveries that were made again"],
  records_repeated: ["records", "Records that a server delivered more than once"],
  records_reordered: ["records", "Records that a server delivered out of order"],
  bytes_written: ["bytes", "Bytes written to the store's files"],
  bytes_read: ["bytes", "Bytes read from the store's files"],
  device_bytes_read: ["bytes", "Bytes read from the device"],
  device_bytes_written: ["bytes", "Bytes sent to the device, or made dirty in the page cache"],
  device_reads: ["count", "Read requests to a simulated device"],
  device_writes: ["count", "Write requests to a simulated device"],
  seeks: ["count", "Requests that did not go on where the last ended, or just after it on a track"],
  write_calls: ["count", "Calls that write"],
  read_calls: ["count", "Calls that read"],
  sync_calls: ["count", "Syncs of files and directories"],
  open_calls: ["count", "Files opened"],
  files_created: ["count", "Files created"],
  files_removed: ["count", "Files removed"],
  write_amplification: ["ratio", "Bytes written, divided by the key and value bytes appended"],
  read_amplification: ["ratio", "Bytes read, divided by the key and value bytes returned"],
  space_amplification: ["ratio", "Bytes on disk, divided by the key and value bytes retained"],
  live_bytes: ["bytes", "Key and value bytes retained at the end of a phase"],
  live_bytes_before: ["bytes", "Key and value bytes retained at the start of a phase"],
  disk_bytes: ["bytes", "The size of the store's files"],
  bytes_freed: ["bytes", "What the files shrank by, in a phase that only expires records"],
  index_bytes: ["bytes", "Bytes that serve only to find records, on disk or in memory"],
  engine_memory: ["bytes", "Caches and tables in memory, by the engine's own count"],
  peak_memory: ["bytes", "The process's largest resident set, with Node and the harness"],
  memory_growth: [
    "ratio",
    "In a comparison, the memory held after a trial over that before the first",
  ],
  instructions: ["count", "In a comparison, the processor's instructions in a short pass"],
  rolls: ["count", "Segments that were ended"],
  deletions: ["count", "Files or subtrees dropped whole"],
  splits: ["count", "Pages split"],
  evictions: ["count", "Pages or blocks that left a full cache"],
  checkpoints: ["count", "Checkpoints made"],
  flushes: ["count", "Memtables written out"],
  compactions: ["count", "Merges of tables"],
  moves: ["count", "Tables that went down a level unchanged"],
} as const;

export type Metric = keyof typeof METRICS;

/** What a number is of. */
export interface Quantity {
  /** Null for a figure of the whole phase. */
  operation: Operation | null;
  metric: Metric;
}

export const METRIC_NAMES = Object.keys(METRICS) as [Metric, ...Metric[]];

export function unitOf(metric: Metric, operation: Operation | null): string {
  if (METRICS[metric][0] !== "/s") return METRICS[metric][0];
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

/** The metric that counts an event, which is named by its plural. */
export const EVENT_METRICS: Record<EngineEvent, Metric> = {
  roll: "rolls",
  deletion: "deletions",
  split: "splits",
  eviction: "evictions",
  checkpoint: "checkpoints",
  flush: "flushes",
  compaction: "compactions",
  move: "moves",
};
