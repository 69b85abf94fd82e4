import { meanSize } from "./distributions.ts";
import type { Phase, Retention, Workload } from "./workload.ts";

export interface Volume {
  /** The most records that the store holds at once. */
  peakRecords: number;
  /** Their keys and values, without any engine's overhead. */
  peakBytes: number;
  /** Some phase writes as much as the engine can take in its time, and is counted as nothing. */
  isOpenEnded: boolean;
}

export function estimateVolume(workload: Workload): Volume {
  const recordBytes = meanSize(workload.valueBytes) + (workload.keys?.bytes ?? 0);
  let received = 0;
  let held = 0;
  let peak = 0;
  let isOpenEnded = false;
  for (const phase of workload.phases) {
    const planned = plannedRecords(phase);
    const produced = planned === Infinity ? 0 : planned;
    isOpenEnded ||= planned === Infinity;
    received += produced;

    const { retention } = phase;
    if (retention === null) {
      held += produced;
    } else {
      // Records pile up until the first check, and again between checks.
      const unchecked = Math.min(produced, retention.everyRecords);
      const kept = keptRecords(workload, retention, received, recordBytes);
      peak = Math.max(peak, held + unchecked);
      held = Math.min(held + produced, kept + unchecked);
    }
    peak = Math.max(peak, held);
  }
  const peakRecords = Math.ceil(peak);
  return { peakRecords, peakBytes: Math.ceil(peakRecords * recordBytes), isOpenEnded };
}

function plannedRecords({ produce, durationMs }: Phase): number {
  if (produce === null) return 0;
  const { records, rate } = produce;
  const due = typeof rate === "number" && durationMs !== null ? (rate * durationMs) / 1000 : null;
  return Math.min(records ?? Infinity, due ?? Infinity);
}

function keptRecords(
  { topics, partitions, timestamps }: Workload,
  { ageMs, bytes, keep }: Retention,
  received: number,
  recordBytes: number,
): number {
  return Math.min(
    ageMs === null ? Infinity : (ageMs / 1000) * timestamps.recordsPerSecond,
    bytes === null ? Infinity : (bytes * topics * partitions) / recordBytes,
    keep === null ? Infinity : keep * received,
  );
}
