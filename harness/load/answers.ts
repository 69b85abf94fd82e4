// Every answer of an engine is held against what the workload says it must be.

import { isServer } from "../../engines/adapters/servers/server-engine.ts";
import type {
  Engine,
  Header,
  PartitionName,
  ReadLimit,
  StoredRecord,
} from "../../engines/contract.ts";
import type { RecordSource } from "../../workloads/operations/record-source.ts";
import { recordBytes, type Template } from "../../workloads/operations/template.ts";
import type { TrackedPartition } from "./tracked-log.ts";

export class WrongAnswer extends Error {
  override readonly name = "WrongAnswer";

  constructor({ topic, index }: PartitionName, problem: string) {
    super(`wrong answer from ${topic}-${index}: ${problem}`);
  }
}

export function checkOffsets(partition: TrackedPartition): void {
  const { startOffset, endOffset } = partition.handle;
  const endsRight = endOffset >= partition.endOffset && endOffset <= sentBefore(partition);
  if (startOffset !== partition.startOffset || !endsRight) {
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
 *
 * The run must go on to `owedBefore` if that fits: the end of what was acknowledged when the read began.
 */
export function checkRun(
  source: RecordSource,
  partition: TrackedPartition,
  offset: number,
  limit: Required<ReadLimit>,
  records: readonly StoredRecord[],
  owedBefore = partition.endOffset,
): number {
  const bytes = checkRunLength(source, partition, offset, limit, records.length, owedBefore);
  const templates = source.templatesOf(partition.number);
  let slot = source.slotOf(partition.number, offset);
  for (let index = 0; index < records.length; index++) {
    const record = records[index]!;
    const clockMs = source.clockAt(partition.number, offset + index);
    const isRight =
      record.offset === offset + index && looksLike(record, templates[slot]!, clockMs);
    if (!isRight) throw wrongRecord(partition, offset + index);
    if (++slot === templates.length) slot = 0;
  }
  return bytes;
}

/** The same check for records that a server delivers, in any order. Returns their bytes. */
export function checkRecords(
  source: RecordSource,
  partition: TrackedPartition,
  records: readonly StoredRecord[],
): number {
  const { number } = partition;
  let bytes = 0;
  for (const record of records) {
    const { offset } = record;
    if (!Number.isInteger(offset) || offset < 0 || offset >= sentBefore(partition)) {
      throw new WrongAnswer(partition, `a record came with offset ${offset}, which was never sent`);
    }
    const expected = source.templateAt(number, offset);
    if (!looksLike(record, expected, source.clockAt(number, offset))) {
      throw wrongRecord(partition, offset);
    }
    bytes += recordBytes(expected);
  }
  return bytes;
}

/** For records that `checkRun` or `checkRecords` has passed. */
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

/**
 * The last two are the partition's bounds when the lookup began. Deletions and appends that overlapped
 * it may or may not have counted.
 */
export function checkTimeLookup(
  source: RecordSource,
  partition: TrackedPartition,
  timestamp: number,
  answer: unknown,
  startAtCall = partition.startOffset,
  endAtCall = partition.endOffset,
): void {
  const { number, startOffset } = partition;
  const expected = source.offsetForTime(number, timestamp, startOffset, sentBefore(partition));
  if (answer === expected || (answer === null && expected! >= endAtCall)) return;
  const wasThere = typeof answer === "number" && answer >= startAtCall && answer < startOffset;
  if (wasThere && source.timestampAt(number, answer) >= timestamp) return;
  throw new WrongAnswer(partition, `time ${timestamp} gave ${String(answer)}, not ${expected}`);
}

/** How far a read must go, if that fits its limits. A server may stop after one record. */
export function owedByRead(engine: Engine, partition: TrackedPartition, offset: number): number {
  return isServer(engine) ? offset + 1 : partition.endOffset;
}

/** The offset that the next append must get. */
export function sentBefore({ endOffset, pendingRecords }: TrackedPartition): number {
  return endOffset + pendingRecords;
}

/** An engine that returned less than fits would do less work for each call than the others. */
function checkRunLength(
  source: RecordSource,
  partition: TrackedPartition,
  offset: number,
  { maxRecords, maxBytes }: Required<ReadLimit>,
  count: number,
  owedBefore: number,
): number {
  const most = Math.min(maxRecords, sentBefore(partition) - offset);
  const bytes = source.bytesBetween(partition.number, offset, offset + count);
  const fits = count === 1 || (count > 1 && count <= most && bytes <= maxBytes);
  const isLongest =
    count >= Math.min(maxRecords, owedBefore - offset) ||
    source.bytesBetween(partition.number, offset, offset + count + 1) > maxBytes;
  if (!fits || !isLongest) {
    throw new WrongAnswer(
      partition,
      `a read at offset ${offset} gave ${count} records, which is not the longest run that fits`,
    );
  }
  return bytes;
}

function looksLike(record: StoredRecord, expected: Template, clockMs: number): boolean {
  return (
    record.timestamp === clockMs - expected.delayMs &&
    hasStampOf(record.value, expected.value) &&
    hasStampOf(record.key, expected.key) &&
    (expected.headers === undefined || record.headers.length === expected.headers.length)
  );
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

export function wrongRecord(partition: TrackedPartition, offset: number): WrongAnswer {
  return new WrongAnswer(partition, `the record at offset ${offset} is not the one appended`);
}
