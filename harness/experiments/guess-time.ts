// How long a trial takes, before any has run. The costs are those of an average engine on a small
// virtual machine, and may be off by a factor of two or three.

import { batchRecords } from "../../workloads/batching.ts";
import { meanSize } from "../../workloads/distributions.ts";
import type { Phase, Workload } from "../../workloads/workload.ts";
import type { PlannedWorkload } from "./plan.ts";

const COST_MS = {
  process: 300,
  rehearsal: 600,
  partition: 1,
  batch: 0.008,
  record: 0.0006,
  byte: 0.000_004,
  sync: 0.5,
  lookup: 0.01,
  coldLookup: 0.1,
  acknowledgement: 0.006,
  /** A queue's state of one record, for one group. */
  entry: 0.001,
};
/** Reading a record back costs this share of appending it. */
const READ_SHARE = 0.4;

export function guessTrialMs({ resolved: workload, device }: PlannedWorkload): number {
  const isReal = device.simulation === null;
  const recordMs = COST_MS.record + COST_MS.byte * meanSize(workload.valueBytes);
  let totalMs = COST_MS.process + (isReal ? COST_MS.rehearsal : 0);
  let stored = 0;
  for (const phase of workload.phases) {
    const records = recordsOf(phase, recordMs);
    stored += records;
    const passes = phase.consume.reduce(
      (sum, each) => sum + each.groups * (each.rewind?.times ?? 1),
      0,
    );
    const workMs =
      records * recordMs +
      passes * stored * recordMs * READ_SHARE +
      passes * stored * deliveryMs(workload, phase, isReal) +
      callsMs(workload, phase, records, isReal);
    totalMs += isReal ? Math.max(workMs, scheduledMs(phase, records)) : workMs;
  }
  const checkMs = stored * recordMs * READ_SHARE;
  return totalMs + checkMs + workload.topics * workload.partitions * COST_MS.partition;
}

function recordsOf({ produce, durationMs }: Phase, recordMs: number): number {
  if (produce === null) return 0;
  const perMs = typeof produce.rate === "number" ? produce.rate / 1000 : 1 / recordMs;
  return Math.min(produce.records ?? Infinity, (durationMs ?? Infinity) * perMs);
}

function callsMs(workload: Workload, phase: Phase, records: number, isReal: boolean): number {
  const batches = phase.produce === null ? 0 : records / batchRecords(workload, phase.produce);
  const syncMs = isReal && phase.sync.kind === "batch" ? COST_MS.sync : 0;
  const lookups = phase.lookups.reduce((sum, { count }) => sum + (count ?? 0), 0);
  const lookupMs = isReal && phase.cache === "cold" ? COST_MS.coldLookup : COST_MS.lookup;
  return Math.min(
    batches * (COST_MS.batch + syncMs) + lookups * lookupMs,
    phase.durationMs ?? Infinity,
  );
}

/** For each record that a group gets. */
function deliveryMs({ delivery }: Workload, phase: Phase, isReal: boolean): number {
  if (delivery === undefined) return 0;
  const syncMs = isReal && phase.sync.kind === "batch" ? COST_MS.sync : 0;
  const entryMs = delivery.kind === "queue" ? COST_MS.entry : 0;
  return entryMs + (COST_MS.acknowledgement + syncMs) / delivery.acknowledgeEvery;
}

function scheduledMs({ produce, durationMs, untilDrained }: Phase, records: number): number {
  if (untilDrained !== null) return 0;
  return typeof produce?.rate === "number" ? (records * 1000) / produce.rate : (durationMs ?? 0);
}
