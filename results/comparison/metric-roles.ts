// What a change in each metric means.

import type { Metric } from "../metrics.ts";

interface Role {
  /** Null for a figure of the workload, which is neither good nor bad. */
  better: "higher" | "lower" | null;
  /**
   * A `cost` is gated wherever it is exact. An `event` explains a change in the costs, and a
   * `timing` comes from a clock; gating.ts says which of those are gated unless they are named.
   */
  kind: "cost" | "event" | "timing";
}

const RATE: Role = { better: "higher", kind: "timing" };
const TIME: Role = { better: "lower", kind: "timing" };
const COST: Role = { better: "lower", kind: "cost" };
const EVENT: Role = { better: "lower", kind: "event" };
const NEUTRAL: Role = { better: null, kind: "event" };

export const ROLES: Record<Metric, Role> = {
  throughput: RATE,
  throughput_durable: RATE,
  throughput_with_pipe: RATE,
  sustainable_rate: RATE,
  bandwidth: RATE,
  freeing_rate: RATE,
  stall: TIME,
  latency_p50: TIME,
  latency_p99: TIME,
  latency_p999: TIME,
  latency_max: TIME,
  service_p50: TIME,
  service_p99: TIME,
  duration: TIME,
  deferred_time: TIME,
  final_sync_time: TIME,
  cpu_time: TIME,
  client_cpu_time: TIME,
  server_cpu_time: TIME,
  pipe_time: TIME,
  throttled_time: TIME,
  unavailable_time: TIME,
  peak_memory: TIME,
  server_memory: TIME,
  memory_growth: TIME,
  instructions: COST,
  harness_lateness: { better: null, kind: "timing" },
  harness_share: { better: null, kind: "timing" },
  bytes_written: COST,
  bytes_read: COST,
  write_calls: COST,
  read_calls: COST,
  sync_calls: COST,
  open_calls: COST,
  files_created: COST,
  write_amplification: COST,
  read_amplification: COST,
  space_amplification: COST,
  disk_bytes: COST,
  index_bytes: COST,
  engine_memory: COST,
  device_time: COST,
  device_bytes_read: COST,
  device_bytes_written: COST,
  server_bytes_written: COST,
  device_reads: COST,
  device_writes: COST,
  seeks: COST,
  records_lost: COST,
  operations_missed: EVENT,
  consumer_lag: EVENT,
  records_skipped: EVENT,
  files_removed: EVENT,
  rolls: EVENT,
  deletions: EVENT,
  splits: EVENT,
  evictions: EVENT,
  checkpoints: EVENT,
  flushes: EVENT,
  compactions: EVENT,
  moves: EVENT,
  records_acknowledged: { better: "higher", kind: "event" },
  bytes_freed: { better: "higher", kind: "event" },
  records_redelivered: EVENT,
  records_repeated: EVENT,
  records_reordered: EVENT,
  records_delivered: NEUTRAL,
  operations: NEUTRAL,
  live_bytes: NEUTRAL,
  live_bytes_before: NEUTRAL,
};
