// From the batches taken of each partition to the traffic of a workload.

import { bytesText, countText, plural } from "../../../workloads/quantity-text.ts";
import { LIMITS } from "../../../workloads/limits.ts";
import { NULL_SIZE, writeColumn, writeSteps } from "../../../workloads/traffic/columns.ts";
import type { PartitionTraffic, Traffic } from "../../../workloads/workload.ts";
import { arrivalsOf, firstTimeMs, rangeWithoutStrays, timestampsOf } from "./arrivals.ts";
import { bytesOf, type Taken, type TakenBatch } from "./take-batches.ts";
import { type Time, timeReader, type TimeUnit } from "./timestamps.ts";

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
