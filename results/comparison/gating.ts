// Which metrics are gated and at what limit, with notes on those that are not.

import type { Metric } from "../metrics.ts";
import type { RunPhase, Trial } from "../run.ts";
import type { Change, Limits } from "./comparison.ts";
import { ROLES } from "./metric-roles.ts";
import { type Reading, readingKey, type Readings, WHOLE_TRIAL } from "./readings.ts";

export const DEFAULT_LIMIT = 0.05;
export const MEDIAN_LIMIT = 0.1;
export const INSTRUCTIONS_LIMIT = 0.02;
const LEAST_SHARE = 0.02;
/** For trials that take turns. The median is steady, and the others catch the stalls that it cannot see. */
const PAIRED_LIMITS: Partial<Record<Metric, number>> = {
  latency_p50: MEDIAN_LIMIT,
  throughput: 0.25,
  latency_p99: 0.4,
};
/** Of a whole trial. */
const MEMORY_LIMITS: Partial<Record<Metric, number>> = {
  peak_memory: 0.25,
  server_memory: 0.25,
  memory_growth: 0.25,
};
/** With fewer, the 99th percentile is one of the ten slowest calls. */
const SAMPLES_FOR_A_GATED_P99 = 1000;

const SIZED_IN_RECORDS =
  "Counts are exact in a workload that is sized in records, with no rate, duration or sync interval, from an engine that uses options.disk or reports its own.";

/** One engine and workload, on both sides. */
export interface ComparedWorkload {
  workload: string;
  engine: string | null;
  phases: readonly RunPhase[];
  base: Readings;
  head: Readings;
  /** How its trials' timings relate. Only `paired` ones took turns, trial by trial. */
  timings: "paired" | "apart" | "same-trials" | "not-comparable";
  /** Two versions of one engine owe the same counts, which two designs do not. */
  isOneEngine: boolean;
  /** Whether all the pairs that the budget allows have run. */
  isBudgetSpent?: boolean;
  /** The sides that lack the calls for an `encoded` workload. */
  decoded?: readonly string[];
}

export function decodedSides(base: readonly Trial[], head: readonly Trial[]): string[] {
  const isDecoded = (trial: Trial) =>
    trial.status === "ok" && trial.phases.some(({ marks }) => marks.includes("decoded"));
  return Object.entries({ base, head }).flatMap(([side, trials]) =>
    trials.some(isDecoded) ? side : [],
  );
}

export interface Sides {
  base: Reading | undefined;
  head: Reading | undefined;
}

/** Takes two designs. Two files are taken for versions of one engine, and so are two programs. */
export function areOneEngine(base: string, head: string): boolean {
  const isProgram = (design: string) => design.startsWith("exec:");
  const isFile = (design: string) => !isProgram(design) && /[./]/.test(design);
  return base === head || [base, head].every(isProgram) || [base, head].every(isFile);
}

export function sidesOf({ base, head }: ComparedWorkload): Sides[] {
  const keys = new Set([...base.keys(), ...head.keys()]);
  return Array.from(keys, (key) => ({
    base: base.get(key) ?? neverHappened(head.get(key)!, base),
    head: head.get(key) ?? neverHappened(base.get(key)!, head),
  }));
}

export function isExact({ base, head }: Sides): boolean {
  return [base, head].every((side) => side?.doubt === null || side?.isObserved);
}

type Subject = Pick<Reading, "phase" | "operation" | "metric">;

/** By which a limit can mean it, the most particular first. */
export function namesOf({ phase, operation, metric }: Subject): string[] {
  return [`${phase}.${metric}`, ...(operation ? [`${operation}.${metric}`] : []), metric];
}

function namedLimit(subject: Subject, { named }: Limits): number | null | undefined {
  return named[namesOf(subject).find((name) => named[name] !== undefined) ?? ""];
}

/** Whether a metric may be gated in any phase, so that it is worth the time to count it. */
export function isWanted(metric: Metric, { named, only }: Limits): boolean {
  const isOfIt = (name: string) => `.${name}`.endsWith(`.${metric}`);
  if (only !== undefined) return only.some(isOfIt);
  return named[metric] !== null || isNamedWithLimit(metric, { named, general: null });
}

export function isNamedWithLimit(metric: Metric, { named }: Limits): boolean {
  return Object.entries(named).some(
    ([name, limit]) => limit !== null && `.${name}`.endsWith(`.${metric}`),
  );
}

export function isMemory(metric: Metric): boolean {
  return metric in MEMORY_LIMITS;
}

/** Whether more trials might never settle it, so that it must not hold up a pass. */
export function canOnlyAlarm(sides: Sides, compared: ComparedWorkload, limits: Limits): boolean {
  const reading = (sides.base ?? sides.head)!;
  const { phase, operation, metric } = reading;
  if (isExact(sides)) return reading.isObserved ?? false;
  if (isMemory(metric)) return true;
  if (operation === null || isOpeningAlone(reading, compared)) return false;
  const samples = compared.base.get(readingKey({ phase, operation, metric: "operations" }))?.value;
  if (samples === 1) return true;
  if (compared.timings !== "paired" || namedLimit(reading, limits) !== undefined) return false;
  // Retention is a few calls that remove and sync files, which takes what the disk likes.
  return (
    operation === "retention" || (metric === "latency_p99" && samples! < SAMPLES_FOR_A_GATED_P99)
  );
}

/** Null if it is only shown. */
export function limitOf(sides: Sides, compared: ComparedWorkload, limits: Limits): number | null {
  const { base, head } = sides;
  const reading = (base ?? head)!;
  const { metric, operation, phase } = reading;
  if (limits.only && !namesOf(reading).some((name) => limits.only!.includes(name))) return null;
  const named = namedLimit(reading, limits);
  if (named !== undefined) return named;
  const general = limits.general ?? DEFAULT_LIMIT;
  if (metric === "instructions") {
    return isExact(sides) && isWeighty(reading, compared) ? INSTRUCTIONS_LIMIT : null;
  }
  if (ROLES[reading.metric].kind === "cost") {
    // A count that the head has lost cannot be allowed to pass unseen.
    const isOwed = compared.isOneEngine && base?.doubt === null;
    if (!isExact(sides) && !isOwed) return null;
    // One sync among hundreds is under any percentage, and can cost more than all the writes.
    return reading.metric === "sync_calls" ? 0 : general;
  }
  if (compared.timings === "paired" && !isExact(sides)) {
    // That leaves the counts alone, for which one pair is enough.
    if (limits.named.throughput === null || operation === "open" || !base || !head) return null;
    if (phase === WHOLE_TRIAL) return MEMORY_LIMITS[metric] ?? null;
    const usual = PAIRED_LIMITS[metric];
    if (usual === undefined) return null;
    return metric === "latency_p99" ? Math.max(usual, general) : (limits.general ?? usual);
  }
  const canBeJudged = isExact(sides) || compared.timings !== "not-comparable";
  return canBeJudged && (metric === "throughput" || isOpeningAlone(reading, compared))
    ? general
    : null;
}

/** In a phase with next to none of the instructions, a few calls that run once would pass for a regression. */
function isWeighty({ metric, value }: Reading, { base }: ComparedWorkload): boolean {
  const all = [...base.values()].filter((other) => other.metric === metric);
  return value >= LEAST_SHARE * all.reduce((total, other) => total + other.value, 0);
}

/** In a run that only opens stores, the time that takes stands for a throughput. */
function isOpeningAlone({ operation, metric }: Reading, { base }: ComparedWorkload): boolean {
  if (operation !== "open" || metric !== "duration") return false;
  return [...base.values()].every((other) => other.operation === "open" || !other.operation);
}

/** A run has no row for an event until it first occurs. */
function neverHappened(other: Reading, own: Readings): Reading | undefined {
  const { better, kind } = ROLES[other.metric];
  if (kind !== "event" || better !== "lower") return undefined;
  const sibling = [...own.values()].find(
    ({ phase, metric }) => phase === other.phase && metric === "live_bytes",
  );
  if (sibling === undefined) return undefined;
  const { phase, operation, metric } = other;
  const values = new Map(Array.from(sibling.values.keys(), (trial) => [trial, 0]));
  return { phase, operation, metric, values, value: 0, doubt: sibling.doubt };
}

/** Says what was left ungated or undecided, and why, so that no pass covers less than it seems to. */
export function notesOn(
  workloads: readonly ComparedWorkload[],
  changes: readonly Change[],
  limits: Limits,
): string[] {
  const notes = workloads.flatMap((compared) => [
    ...notesOnCounts(compared),
    ...notesOnFixedRates(compared, changes),
    ...notesOnDecoding(compared),
  ]);
  const absent = Object.entries(limits.named).flatMap(([name, limit]) =>
    limit === null || changes.some((change) => namesOf(change).includes(name)) ? [] : name,
  );
  if (absent.length > 0 && changes.length > 0) {
    notes.push(
      `Neither side has ${absent.join(" or ")}, so --fail-over had nothing to gate there.`,
    );
  }
  const lostSyncs = changes.some(
    ({ metric, verdict, base, head }) =>
      metric === "sync_calls" && verdict === "regressed" && head! < base!,
  );
  if (lostSyncs) {
    notes.push(
      'The head makes fewer syncs. If one was needed, a power cut now loses data: check that with "loglab verify", and then accept the change.',
    );
  }
  if (changes.length > 0 && changes.every(({ limit }) => limit === null)) {
    notes.push("Nothing could be gated.");
  }
  return [...new Set(notes)];
}

function notesOnDecoding({ workload, engine, decoded = [] }: ComparedWorkload): string[] {
  if (decoded.length === 0) return [];
  const subject = [workload, engine].filter(Boolean).join(", ");
  return [
    `${subject}: encoded batches were decoded for ${decoded.join(" and ")}, within the engine's time, and its readers got records.`,
  ];
}

function notesOnFixedRates(
  { workload, phases }: ComparedWorkload,
  changes: readonly Change[],
): string[] {
  const gated = changes.filter((change) => change.workload === workload && change.limit !== null);
  const isGated = (name: string, metrics: RegExp) =>
    gated.some(({ phase, metric }) => phase === name && metrics.test(metric));
  const blind = phases
    .filter(({ load }) => load === "fixed-rate")
    .map(({ name }) => name)
    .filter((name) => isGated(name, /^throughput/) && !isGated(name, /^(latency|service)_/));
  if (blind.length === 0) return [];
  return [
    `${workload}: the rate of ${blind.join(", ")} is fixed, so a slower engine keeps its throughput until it falls behind. Gate a latency too, as with --fail-over latency_p50=20%.`,
  ];
}

function notesOnCounts(compared: ComparedWorkload): string[] {
  const costs = sidesOf(compared).filter(
    ({ base, head }) => ROLES[(base ?? head)!.metric].kind === "cost",
  );
  const varied = costs.flatMap(({ base, head }) =>
    [base, head].flatMap((reading) =>
      reading?.doubt === "varied" && !reading.isObserved ? reading.metric : [],
    ),
  );
  const inexact = costs.filter(
    (sides) =>
      (sides.base ?? sides.head)!.metric === "bytes_written" &&
      !isExact(sides) &&
      sides.base?.doubt !== "varied" &&
      sides.head?.doubt !== "varied",
  );
  const subject = [compared.workload, compared.engine].filter(Boolean).join(", ");
  const phases = inexact.map(({ base, head }) => (base ?? head)!.phase).join(", ");
  return [
    varied.length > 0 &&
      `${subject}: ${[...new Set(varied)].join(", ")} varied from trial to trial, so they are not held to be exact. The engine may read a clock or draw random numbers.`,
    inexact.length > 0 &&
      `${subject}: the counts of ${phases} are not exact on both sides. ${SIZED_IN_RECORDS}`,
  ].filter((note) => note !== false);
}
