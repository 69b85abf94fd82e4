// The metrics that are worth following from commit to commit, and their names. Other tools follow a
// benchmark by its name, so a name must not depend on what else a run held.

import { engineLabel } from "../format.ts";
import type { Metric } from "../metrics.ts";
import { type Reading, readingsOf, suiteOf } from "../phase-summary.ts";
import type { Run, RunWorkload } from "../run.ts";

const RATES: Metric[] = ["throughput", "sustainable_rate", "bandwidth", "throughput_durable"];

const COSTS: Metric[] = [
  "duration",
  "unavailable_time",
  "records_lost",
  "write_amplification",
  "latency_p99",
  "latency_p50",
  "read_amplification",
  "space_amplification",
  "consumer_lag",
  "peak_memory",
];

/** These grow with the work done, so where time ends a phase a faster engine would look worse. */
const TOTALS: Metric[] = [
  "instructions",
  "device_time",
  "seeks",
  "sync_calls",
  "bytes_written",
  "bytes_read",
  "write_calls",
  "read_calls",
  "index_bytes",
  "engine_memory",
];

/** Those that most people look for come first. */
export const FOLLOWED_METRICS: readonly Metric[] = [...RATES, ...COSTS, ...TOTALS];

export function followedReadings(run: Run): Reading[] {
  return readingsOf(run).filter(isFollowed);
}

function isFollowed({ workload, operation, metric, isFixedWork }: Reading): boolean {
  if (TOTALS.includes(metric)) return isFixedWork;
  // Any other duration repeats a throughput, and an open's one latency repeats its duration.
  if (metric === "duration") return operation === "open" || suiteOf(workload)?.suite === "startup";
  if (operation === "open" && metric.startsWith("latency")) return false;
  return FOLLOWED_METRICS.includes(metric);
}

/** Such as `append on simulated hdd, batch=100`. */
export function workloadLabel({ baseName, device, parameters }: RunWorkload): string {
  const place = device.simulation === null ? "" : ` on simulated ${device.name}`;
  const point = Object.entries(parameters)
    .filter(([name]) => name !== "device")
    .map(([name, value]) => `${name}=${value}`);
  return [baseName + place, ...point].join(", ");
}

/** Most phases are named after their one operation, which then needs no second mention. */
export function phaseLabel({ phase, operation }: Pick<Reading, "phase" | "operation">): string {
  return operation === null || operation === phase ? phase : `${phase} / ${operation}`;
}

export function benchmarkName(reading: Reading): string {
  const { workload, engine } = reading;
  return [workloadLabel(workload), engineLabel(engine), phaseLabel(reading)].join(" / ");
}
