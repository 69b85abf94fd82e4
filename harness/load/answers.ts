// Every answer of an engine is held against what the workload says it must be.

import type { Header, ReadLimit, StoredRecord } from "../../engines/contract.ts";
import type { RecordSource } from "../../workloads/operations/record-source.ts";
import type { TrackedPartition } from "./tracked-log.ts";

export class WrongAnswer extends Error {
  override readonly name = "WrongAnswer";

  constructor({ topic, index }: TrackedPartition, problem: string) {
    super(`wrong answer from ${topic}-${index}: ${problem}`);
  }
}

export function checkOffsets(partition: TrackedPartition): void {
  const { startOffset, endOffset } = partition.handle;
  if (startOffset !== partition.startOffset || endOffset !== partition.endOffset) {
    throw new WrongAnswer(
      partition,
      `it holds offsets ${startOffset} to ${endOffset}, not ${partition.startOffset} to ${partition.endOffset}`,
    );
  }
}

/**
 * The check that is cheap enough to run while timing: the length of the run, and each record's
 * offset, timestamp, sizes and a stamp of three bytes, which also touches the value as a consumer
 * would. Returns the bytes read.
 */
export function checkRun(
  source: RecordSource,
  partition: TrackedPartition,
  offset: number,
  limit: Required<ReadLimit>,
  records: readonly StoredRecord[],
): number {
  const bytes = checkRunLength(source, partition, offset, limit, records.length);
  const templates = source.templatesOf(partition.number);
  let slot = source.slotOf(partition.number, offset);
  for (let index = 0; index < records.length; index++) {
    const record = records[index]!;
    const expected = templates[slot]!;
    const isRight =
      record.offset === offset + index &&
      record.timestamp === source.clockAt(partition.number, offset + index) - expected.delayMs &&
      hasStampOf(record.value, expected.value) &&
      hasStampOf(record.key, expected.key) &&
      (expected.headers === undefined || record.headers.length === expected.headers.length);
    if (!isRight) throw wrongRecord(partition, offset + index);
    if (++slot === templates.length) slot = 0;
  }
  return bytes;
}

/** For records that `checkRun` has passed. */
export function checkEveryByte(
  source: RecordSource,
  partition: TrackedPartition,
  records: readonly StoredRecord[],
): void {
  for (const { offset, key, value, headers } of records) {
    const expected = source.templateAt(partition.number, offset);
    const isRight =
      isSame(value, expected.value) &&
      isSame(key, expected.key) &&
      headers.length === (expected.headers?.length ?? 0) &&
      headers.every((header, index) => isSameHeader(header, expected.headers![index]!));
    if (!isRight) throw wrongRecord(partition, offset);
  }
}

export function checkTimeLookup(
  source: RecordSource,
  partition: TrackedPartition,
  timestamp: number,
  answer: unknown,
): void {
  const { number, startOffset, endOffset } = partition;
  const expected = source.offsetForTime(number, timestamp, startOffset, endOffset);
  if (answer !== expected) {
    throw new WrongAnswer(partition, `time ${timestamp} gave ${String(answer)}, not ${expected}`);
  }
}

/** An engine that returned less than fits would do less work for each call than the others. */
function checkRunLength(
  source: RecordSource,
  partition: TrackedPartition,
  offset: number,
  { maxRecords, maxBytes }: Required<ReadLimit>,
  count: number,
): number {
  const most = Math.min(maxRecords, partition.endOffset - offset);
  const bytes = source.bytesBetween(partition.number, offset, offset + count);
  const fits = count === 1 || (count > 1 && count <= most && bytes <= maxBytes);
  const isLongest =
    count === most || source.bytesBetween(partition.number, offset, offset + count + 1) > maxBytes;
  if (!fits || !isLongest) {
    throw new WrongAnswer(
      partition,
      `a read at offset ${offset} gave ${count} records, which is not the longest run that fits`,
    );
  }
  return bytes;
}

function isSame(found: Uint8Array | null, expected: Uint8Array | null): boolean {
  if (found === null || expected === null) return found === expected;
  return Buffer.compare(found, expected) === 0;
}

function isSameHeader(found: Header, expected: Header): boolean {
  return found.key === expected.key && isSame(found.value, expected.value);
}

function hasStampOf(found: Uint8Array | null, expected: Uint8Array | null): boolean {
  if (expected === null) return found === null;
  const length = expected.length;
  if (found === null || found.length !== length) return false;
  if (length < 2) return length === 0 || found[0] === expected[0];
  return (
    found[0] === expected[0] &&
    found[1] === expected[1] &&
    found[length - 1] === expected[length - 1]
  );
}

function wrongRecord(partition: TrackedPartition, offset: number): WrongAnswer {
  return new WrongAnswer(partition, `the record at offset ${offset} is not the one appended`);
}
