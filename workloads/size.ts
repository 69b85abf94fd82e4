// How large a workload is: the data that it will hold, and the time that `--duration` scales it to.

import { InputError } from "./input-error.ts";
import { LIMITS } from "./limits.ts";
import { bytesText, countText, timeText } from "./quantity-text.ts";
import { meanSize } from "./random.ts";
import type { Phase, Retention, Workload } from "./workload.ts";

interface Volume {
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

/** Infinity where only time bounds a flat-out producer. */
export function plannedRecords({ produce, durationMs }: Phase): number {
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

interface Scaled {
  workload: Workload;
  /** A line for each change. */
  scaled: string[];
}

export function checkDuration(durationMs: number | null): void {
  if (durationMs !== null && !(durationMs >= 1 && durationMs <= LIMITS.timeMs)) {
    throw new InputError(`--duration must be from 1 ms to ${timeText(LIMITS.timeMs)}.`);
  }
}

/** Multiplies what a workload stores. The caches, the segments and the lookups stay as they are. */
export function multiplyStores(original: Workload, factor: number): Scaled {
  if (factor === 1) return { workload: original, scaled: [] };
  const workload = structuredClone(original);
  const times = (amount: number) => Math.max(1, Math.round(amount * factor));
  for (const phase of workload.phases) {
    const { produce, retention } = phase;
    if (produce !== null) {
      produce.records &&= times(produce.records);
      phase.durationMs &&= times(phase.durationMs);
    }
    if (retention === null) continue;
    retention.bytes &&= times(retention.bytes);
    retention.ageMs &&= times(retention.ageMs);
  }
  return { workload, scaled: [`stores ${factor}× as large`] };
}

/** Whether no clock has a say in what it does. */
export function isSizedByCounts({ phases }: Workload): boolean {
  return phases.every(
    ({ durationMs, minDurationMs, produce, lookups, sync }) =>
      durationMs === null &&
      minDurationMs === undefined &&
      sync.kind !== "interval" &&
      [...(produce ? [produce] : []), ...lookups].every(({ rate }) => rate === "max"),
  );
}

/** Shrinks all the counts of a workload by one factor, if it appends more than so many records. */
export function withAtMostRecords(original: Workload, records: number): Workload {
  const workload = structuredClone(original);
  const planned = workload.phases.reduce((total, phase) => total + plannedRecords(phase), 0);
  for (const phase of workload.phases) scalePhase(phase, Math.min(1, records / planned));
  const { payload } = workload;
  if (payload.kind === "random") payload.poolSize = Math.min(payload.poolSize ?? records, records);
  return workload;
}

/** Makes a whole workload take about a given time, and keeps its proportions. */
export function scaleWorkload(original: Workload, durationMs: number): Scaled {
  const workload = structuredClone(original);
  const totalMs = workload.phases.reduce((sum, phase) => sum + nominalMs(phase), 0);
  const scaled =
    totalMs === 0
      ? capPhases(workload.phases, durationMs)
      : workload.phases.flatMap((phase) => scalePhase(phase, durationMs / totalMs));
  return { workload, scaled };
}

/** How long a phase is planned to take, or 0 if only the engine's speed decides that. */
function nominalMs({ produce, lookups, durationMs }: Phase): number {
  const clients = produce ? [{ count: produce.records, rate: produce.rate }, ...lookups] : lookups;
  const pacedMs = clients.flatMap(({ count, rate }) =>
    count !== null && typeof rate === "number" ? [(count / rate) * 1000] : [],
  );
  if (durationMs === null) return Math.max(0, ...pacedMs);
  const endsByCount = pacedMs.length > 0 && clients.every(({ count }) => count !== null);
  return endsByCount ? Math.min(durationMs, Math.max(...pacedMs)) : durationMs;
}

function capPhases(phases: Phase[], durationMs: number): string[] {
  const measured = phases.filter((phase) => phase.measured);
  const shareMs = Math.max(1, Math.round(durationMs / measured.length));
  for (const phase of measured) phase.durationMs = shareMs;
  return measured.map(({ name }) => `${name}: stops after at most ${timeText(shareMs)}`);
}

function scalePhase(phase: Phase, factor: number): string[] {
  const lines: string[] = [];
  const scale = (label: string, value: number, by: number, show = countText): number => {
    const result = by === 1 ? value : Math.max(1, Math.round(value * by));
    if (result !== value) lines.push(`${phase.name}: ${label} ${show(value)} → ${show(result)}`);
    return result;
  };
  // A count at a fixed rate is a time, and follows it both ways. Other amounts never grow.
  const shrink = Math.min(1, factor);
  const factorAt = (rate: number | string): number => (typeof rate === "number" ? factor : shrink);

  const { produce, retention } = phase;
  if (phase.durationMs !== null) {
    const label = phase.untilDrained === null ? "duration" : "deadline";
    phase.durationMs = scale(label, phase.durationMs, factor, timeText);
  }
  if (produce !== null && produce.records !== null) {
    produce.records = scale("records", produce.records, factorAt(produce.rate));
  }
  for (const lookups of phase.lookups) {
    if (lookups.count === null) continue;
    lookups.count = scale(`${lookups.by} lookups`, lookups.count, factorAt(lookups.rate));
  }
  for (const { name, rewind } of phase.consume) {
    if (rewind !== null) rewind.times = scale(`rewinds of ${name}`, rewind.times, shrink);
  }
  if (retention !== null) {
    retention.ageMs &&= scale("retention age", retention.ageMs, shrink, timeText);
    retention.bytes &&= scale("retention size", retention.bytes, shrink, bytesText);
    if (produce !== null) {
      const label = "records between retention checks";
      retention.everyRecords = scale(label, retention.everyRecords, shrink);
    }
  }
  return lines;
}
