// From the batches taken of each partition to the traffic of a workload.

import { bytesText, countText, plural } from "../../workloads/quantity-text.ts";
import { LIMITS } from "../../workloads/limits.ts";
import { NULL_SIZE, writeColumn, writeSteps } from "../../workloads/traffic/columns.ts";
import type { PartitionTraffic, Traffic } from "../../workloads/workload.ts";
import {
  arrivalsOf,
  firstTimestamp,
  hasTimestamp,
  rangeWithoutStrays,
  timestampsOf,
} from "./arrivals.ts";
import { bytesOf, type Taken, type TakenBatch } from "./take-batches.ts";

/** Each has an item for each batch. */
interface Timed {
  batches: TakenBatch[];
  timestamps: number[][];
  arrivals: number[];
}

/** At least one partition must have a batch. */
export function buildTraffic(taken: readonly Taken[]): Traffic {
  const partitions = inCommonTime(taken);
  const batches = partitions.flatMap((partition) => partition.batches);
  const records = batches.flatMap((batch) => batch.records);
  const arrivals = Float64Array.from(partitions.flatMap((each) => each.arrivals)).sort();
  const { first, last } = rangeWithoutStrays(arrivals);
  const meanGapMs = (last - first) / Math.max(1, batches.length - 1);
  const timestamps = Float64Array.from(partitions.flatMap((each) => each.timestamps.flat())).sort();
  const strays = arrivals.filter((time) => time < first || time > last).length;
  return {
    records: records.length,
    batches: batches.length,
    bytes: records.reduce((sum, record) => sum + bytesOf(record), 0),
    passMs: last - first + meanGapMs,
    passShiftMs: timestamps.at(-1)! - timestamps[0]! + Math.ceil(meanGapMs),
    notes: notesOn(taken, partitions, strays),
    partitions: partitions.map((partition) => columnsOf(partition, first, last)),
  };
}

/** All partitions end when the first runs out of budget, so that their rates stay in proportion. */
function inCommonTime(taken: readonly Taken[]): Timed[] {
  const fallback = firstTimestamp(taken.flatMap(({ batches }) => batches)) ?? 0;
  const timed = taken.map(({ batches, hasMore }) => {
    const timestamps = timestampsOf(batches, fallback);
    const arrivals = arrivalsOf(timestamps);
    return { batches, timestamps, arrivals, knownUntil: hasMore ? arrivals.at(-1)! : Infinity };
  });
  const end = Math.min(...timed.map(({ knownUntil }) => knownUntil));
  return timed.flatMap(({ batches, timestamps, arrivals }) => {
    const count = arrivals.findLastIndex((time) => time <= end) + 1;
    if (count === 0) return [];
    return {
      batches: batches.slice(0, count),
      timestamps: timestamps.slice(0, count),
      arrivals: arrivals.slice(0, count),
    };
  });
}

function columnsOf(partition: Timed, first: number, last: number): PartitionTraffic {
  const { batches, timestamps, arrivals } = partition;
  const records = batches.flatMap((batch) => batch.records);
  return {
    batchRecords: writeColumn(batches.map((batch) => batch.records.length)),
    arrivalSteps: writeSteps(arrivals.map((time) => Math.min(last, Math.max(first, time)) - first)),
    timestampSteps: writeSteps(timestamps.flat()),
    keyBytes: writeColumn(records.map(({ keyBytes }) => keyBytes ?? NULL_SIZE)),
    valueBytes: writeColumn(records.map(({ valueBytes }) => valueBytes ?? NULL_SIZE)),
    headerCounts: writeColumn(records.map(({ headerCount }) => headerCount)),
    headerBytes: writeColumn(records.map(({ headerBytes }) => headerBytes)),
  };
}

/** They name no file, since a copy of the same traffic must get the same fingerprint. */
function notesOn(taken: readonly Taken[], partitions: readonly Timed[], strays: number): string[] {
  const batches = partitions.flatMap((partition) => partition.batches);
  const records = batches.flatMap((batch) => batch.records);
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
      records.filter((each) => !hasTimestamp(each)).length,
      "records without a timestamp, given that of the one before",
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
