// From the batches taken of each partition to the traffic of a workload.

import type { RecordShape } from "../../../engines/adapters/kafka-files/batch-shapes.ts";
import { LIMITS } from "../../../workloads/limits.ts";
import { bytesText, countText, plural } from "../../../workloads/quantity-text.ts";
import { NULL_SIZE, writeColumn, writeSteps } from "../../../workloads/traffic/columns.ts";
import type { PartitionTraffic, Traffic } from "../../../workloads/workload.ts";
import { bytesOf, type Taken, type TakenBatch } from "./take-batches.ts";

const NO_TIMESTAMP = -1;

const TO_MILLISECONDS = {
  seconds: (time: number) => time * 1000,
  milliseconds: (time: number) => time,
  microseconds: (time: number) => time / 1000,
  // To the microsecond, which is about all that a double holds of today's date.
  nanoseconds: (time: number) => Math.round(time / 1000) / 1000,
};

type TimeUnit = keyof typeof TO_MILLISECONDS;

/** The years 2001 to 2096 in seconds. As milliseconds they are five weeks of 1970. */
const SECONDS = { from: 1e9, to: 4e9 };
/** Each is 1973 in its own unit, and the year 5138 in the one before. */
const FEWEST_MICROSECONDS = 1e14;
const FEWEST_NANOSECONDS = 1e17;

interface Time {
  /** Since 1970. It may be negative, and have a fraction. */
  timeMs: number;
  unit: TimeUnit;
}

/** The earliest and the latest this share of the batches may be strays. */
const STRAY_SHARE = 0.01;
/** A stray lies this many times further out than all the others span. */
const STRAY_DISTANCE = 100;

/** Each list has an item for each batch. */
interface Timed {
  batches: TakenBatch[];
  /** As recorded. */
  times: (Time | null)[][];
  timestamps: number[][];
  /** Null if no record has a timestamp. */
  arrivals: number[] | null;
}

/** At least one partition must have a batch. */
export function buildTraffic(taken: readonly Taken[]): { traffic: Traffic; warnings: string[] } {
  const partitions = inCommonTime(taken);
  const batches = partitions.flatMap((partition) => partition.batches);
  const records = batches.flatMap((batch) => batch.records);
  const arrivals = Float64Array.from(partitions.flatMap((each) => each.arrivals ?? [])).sort();
  const { first, last } =
    arrivals.length > 0 ? rangeWithoutStrays(arrivals) : { first: 0, last: 0 };
  const meanGapMs = (last - first) / Math.max(1, batches.length - 1);
  const timestamps = Float64Array.from(
    partitions.flatMap((each) => each.timestamps.flat()),
    Math.floor,
  ).sort();
  const shiftMs = Math.max(0, -timestamps[0]!);
  const strays = arrivals.filter((time) => time < first || time > last).length;
  const times = partitions.flatMap((each) => each.times.flat());
  const traffic = {
    records: records.length,
    batches: batches.length,
    bytes: records.reduce((sum, record) => sum + bytesOf(record), 0),
    passMs: last - first + meanGapMs,
    passShiftMs: timestamps.at(-1)! - timestamps[0]! + Math.ceil(meanGapMs),
    notes: notesOn(taken, partitions, times, strays),
    partitions: partitions.map((partition) => columnsOf(partition, first, last, shiftMs)),
  };
  const warnings = otherUnits(times).map(
    ([count, unit]) =>
      `the timestamps of ${plural(count, "record")} are out of range for Kafka's milliseconds, ` +
      `and look like ${unit}. They are replayed as such.`,
  );
  return { traffic, warnings };
}

/** All partitions end when the first runs out of budget, so that their rates stay in proportion. */
function inCommonTime(taken: readonly Taken[]): Timed[] {
  const read = taken.map(({ batches, hasMore }) => {
    const timeOf = timeReader(batches.flatMap(({ records }) => records));
    return { batches, hasMore, times: batches.map(({ records }) => records.map(timeOf)) };
  });
  const fallbackMs = firstTimeMs(read.flatMap(({ times }) => times)) ?? 0;
  const timed = read.map(({ batches, hasMore, times }) => {
    const timestamps = timestampsOf(times, fallbackMs);
    const arrivals = firstTimeMs(times) === undefined ? null : arrivalsOf(timestamps);
    const knownUntil = hasMore && arrivals !== null ? arrivals.at(-1)! : Infinity;
    return { batches, times, timestamps, arrivals, knownUntil };
  });
  const end = Math.min(...timed.map(({ knownUntil }) => knownUntil));
  return timed.flatMap(({ batches, times, timestamps, arrivals }) => {
    const count =
      arrivals === null ? batches.length : arrivals.findLastIndex((time) => time <= end) + 1;
    if (count === 0) return [];
    return {
      batches: batches.slice(0, count),
      times: times.slice(0, count),
      timestamps: timestamps.slice(0, count),
      arrivals: arrivals?.slice(0, count) ?? null,
    };
  });
}

function columnsOf(
  partition: Timed,
  first: number,
  last: number,
  shiftMs: number,
): PartitionTraffic {
  const { batches, timestamps } = partition;
  const evenGapMs = (last - first) / Math.max(1, batches.length - 1);
  const arrivals = partition.arrivals ?? batches.map((_, index) => first + index * evenGapMs);
  const records = batches.flatMap((batch) => batch.records);
  return {
    batchRecords: writeColumn(batches.map((batch) => batch.records.length)),
    arrivalSteps: writeSteps(arrivals.map((time) => Math.min(last, Math.max(first, time)) - first)),
    timestampSteps: writeSteps(timestamps.flat().map((time) => Math.floor(time) + shiftMs)),
    keyBytes: writeColumn(records.map(({ keyBytes }) => keyBytes ?? NULL_SIZE)),
    valueBytes: writeColumn(records.map(({ valueBytes }) => valueBytes ?? NULL_SIZE)),
    headerCounts: writeColumn(records.map(({ headerCount }) => headerCount)),
    headerBytes: writeColumn(records.map(({ headerBytes }) => headerBytes)),
  };
}

/** They name no file, since a copy of the same traffic must get the same fingerprint. */
function notesOn(
  taken: readonly Taken[],
  partitions: readonly Timed[],
  times: readonly (Time | null)[],
  strays: number,
): string[] {
  const batches = partitions.flatMap((partition) => partition.batches);
  const records = batches.flatMap((batch) => batch.records);
  const missing = times.filter((time) => time === null).length;
  const limit = bytesText(LIMITS.batchBytes);
  const counts: [count: number, what: string][] = [
    [taken.length - partitions.length, "partitions left out, having no records in that time"],
    [taken.filter((each) => each.isDamaged).length, "partitions taken only as far as damage"],
    [
      batches.filter((each) => each.isCompressed).length,
      "compressed batches, replayed at their expanded size",
    ],
    [
      batches.filter((each) => each.isContinuation).length,
      `batches added by splitting those over ${limit}`,
    ],
    [taken.reduce((sum, each) => sum + each.leftOut, 0), `records left out, being over ${limit}`],
    [
      missing,
      `records without a timestamp, given ${missing < times.length ? "that of the one before" : "0"}`,
    ],
    ...otherUnits(times).map(([count, unit]): [number, string] => [
      count,
      `records stamped in ${unit}, converted to milliseconds`,
    ]),
    [
      times.filter((time) => time !== null && time.timeMs < 0).length,
      "records stamped before 1970, for which all timestamps were moved forward alike",
    ],
    [strays, "batches stamped far from all others, sent without that wait"],
  ];
  const notes = counts.flatMap(([count, what]) =>
    count === 0 ? [] : `${what}: ${countText(count)}`,
  );
  if (!taken.some(({ hasMore }) => hasMore)) return notes;
  return [
    `the source holds more: only its first ${plural(records.length, "record")} were taken`,
    ...notes,
  ];
}

function otherUnits(times: readonly (Time | null)[]): [count: number, unit: TimeUnit][] {
  const counts = new Map<TimeUnit, number>();
  for (const time of times)
    if (time !== null) counts.set(time.unit, (counts.get(time.unit) ?? 0) + 1);
  counts.delete("milliseconds");
  return [...counts].map(([unit, count]) => [count, unit]);
}

// Kafka's timestamps are milliseconds since 1970, but a producer can write any number there. An engine
// takes only whole milliseconds from 1970 on, so a replay converts the others.

/**
 * Reads the times of one partition's records, null for one that has none. Its producers may differ in
 * their units. Seconds could be a counter passing by, so they count only if all records have them.
 */
function timeReader(records: readonly RecordShape[]): (record: RecordShape) => Time | null {
  const isInSeconds = records.every(
    ({ timestamp }) =>
      timestamp === NO_TIMESTAMP || (timestamp >= SECONDS.from && timestamp < SECONDS.to),
  );
  return ({ timestamp }) => {
    if (timestamp === NO_TIMESTAMP) return null;
    const unit = isInSeconds ? "seconds" : unitOf(Math.abs(timestamp));
    return { timeMs: TO_MILLISECONDS[unit](timestamp), unit };
  };
}

function unitOf(magnitude: number): TimeUnit {
  if (magnitude >= FEWEST_NANOSECONDS) return "nanoseconds";
  return magnitude >= FEWEST_MICROSECONDS ? "microseconds" : "milliseconds";
}

// A log does not say when its batches arrived, only how their records were stamped.

/** By batch. A record without a timestamp, which no engine takes, gets that of the one before. */
function timestampsOf(times: readonly (Time | null)[][], fallbackMs: number): number[][] {
  let lastMs = firstTimeMs(times) ?? fallbackMs;
  return times.map((batch) => batch.map((time) => (lastMs = time?.timeMs ?? lastMs)));
}

function firstTimeMs(times: readonly (Time | null)[][]): number | undefined {
  const isTime = (time: Time | null) => time !== null;
  return times.find((batch) => batch.some(isTime))?.find(isTime)?.timeMs;
}

/**
 * A batch is sent once its newest record exists. Where producers' clocks disagree those times are out
 * of order, and sorting them keeps every burst and gap without letting one clock hold up the rest.
 */
function arrivalsOf(timestamps: readonly number[][]): number[] {
  return timestamps
    .map((batch) => batch.reduce((newest, time) => Math.max(newest, time)))
    .sort((left, right) => left - right);
}

/**
 * The first and last of some sorted times, strays aside. One batch stamped 1970 would otherwise
 * squeeze all the others into an instant.
 */
function rangeWithoutStrays(sorted: Float64Array): { first: number; last: number } {
  const outer = Math.min(Math.ceil(sorted.length * STRAY_SHARE), (sorted.length - 1) >> 1);
  const low = sorted[outer]!;
  const high = sorted.at(-1 - outer)!;
  const reach = high === low ? Infinity : STRAY_DISTANCE * (high - low);
  return {
    first: sorted.find((time) => time >= low - reach)!,
    last: sorted.findLast((time) => time <= high + reach)!,
  };
}
