// What answers.ts does for records, for the batches that `fetch` gives. They are walked with a cursor, as
// a consumer would walk them, and no record becomes an object.

import type { StoredRecord } from "../../engines/contract.ts";
import { EngineError } from "../../engines/errors.ts";
import { BATCH_HEADER_BYTES, BatchHeader } from "../../engines/shared/records/kafka-batch.ts";
import { RecordCursor } from "../../engines/shared/records/record-cursor.ts";
import type { RecordSource } from "../../workloads/operations/record-source.ts";
import type { Template } from "../../workloads/operations/template.ts";
import { checkEveryByte, sentBefore, WrongAnswer, wrongRecord } from "./answers.ts";
import type { TrackedPartition } from "./tracked-log.ts";

const cursor = new RecordCursor();
const header = new BatchHeader();

/**
 * The check that is cheap enough to run while timing: each record's offset, timestamp, sizes and stamp,
 * from `offset` on. Returns the offset after the last record that it walked.
 */
export function checkFetched(
  source: RecordSource,
  partition: TrackedPartition,
  offset: number,
  { maxRecords, maxBytes }: { maxRecords: number; maxBytes: number },
  batches: unknown,
): number {
  const refuse = (problem: string) =>
    new WrongAnswer(partition, `a fetch at offset ${offset} ${problem}`);
  if (!(batches instanceof Uint8Array) || batches.length < BATCH_HEADER_BYTES) {
    throw refuse("gave no batch");
  }
  header.parseExtent(batches, 0);
  if (header.lastOffset < offset) throw refuse("began with a batch that ends before it");
  if (batches.length > Math.max(maxBytes, header.sizeBytes)) {
    throw refuse(`gave ${batches.length} bytes, where ${maxBytes} were allowed`);
  }
  let end: number;
  try {
    cursor.reset(batches, offset);
    end = walk(source, partition, offset, offset + maxRecords);
  } catch (error) {
    throw error instanceof EngineError ? refuse(`gave bad bytes: ${error.message}`) : error;
  }
  if (end === offset) throw refuse("gave no record");
  if (end > sentBefore(partition)) throw refuse("gave records that were never sent");
  return end;
}

/** The untimed check, for batches that `checkFetched` has passed. */
export function checkEveryFetchedByte(
  source: RecordSource,
  partition: TrackedPartition,
  offset: number,
  batches: Uint8Array,
): void {
  for (let start = 0; start < batches.length; start += header.sizeBytes) {
    header.parseExtent(batches, start);
    if (header.parseChecked(batches, start)) continue;
    throw new WrongAnswer(partition, `the batch at offset ${header.baseOffset} has a bad checksum`);
  }
  const records: StoredRecord[] = [];
  for (cursor.reset(batches, offset); cursor.next(); ) records.push(cursor.toRecord());
  checkEveryByte(source, partition, records);
}

function walk(source: RecordSource, partition: TrackedPartition, from: number, to: number): number {
  const { number } = partition;
  const { shapes, delaysMs } = expectationsOf(source.templatesOf(number));
  let slot = source.slotOf(number, from);
  let offset = from;
  for (; offset < to && cursor.next(); offset++) {
    const { bytes, keyLength, valueLength } = cursor;
    const at = slot * SHAPE_FIELDS;
    const isRight =
      cursor.offset === offset &&
      cursor.timestamp === source.clockAt(number, offset) - delaysMs[slot]! &&
      keyLength === shapes[at] &&
      stampOf(bytes, cursor.keyStart, keyLength) === shapes[at + 1] &&
      valueLength === shapes[at + 2] &&
      stampOf(bytes, cursor.valueStart, valueLength) === shapes[at + 3] &&
      cursor.headerCount === shapes[at + 4];
    if (!isRight) throw wrongRecord(partition, offset);
    if (++slot === delaysMs.length) slot = 0;
  }
  return offset;
}

/** A ring's templates as plain numbers. Following each to its value would cost more than the walk. */
interface Expectations {
  /** For each slot: the key's length and stamp, the value's, and the count of headers. */
  shapes: Int32Array;
  delaysMs: Float64Array;
}

const SHAPE_FIELDS = 5;
const expectations = new WeakMap<readonly Template[], Expectations>();

function expectationsOf(ring: readonly Template[]): Expectations {
  let known = expectations.get(ring);
  if (known === undefined) {
    const shapeOf = (bytes: Uint8Array | null) =>
      bytes === null ? [-1, 0] : [bytes.length, stampOf(bytes, 0, bytes.length)];
    known = {
      shapes: new Int32Array(ring.length * SHAPE_FIELDS),
      delaysMs: Float64Array.from(ring, ({ delayMs }) => delayMs),
    };
    for (const [slot, { key, value, headers = [] }] of ring.entries()) {
      known.shapes.set([...shapeOf(key), ...shapeOf(value), headers.length], slot * SHAPE_FIELDS);
    }
    expectations.set(ring, known);
  }
  return known;
}

/** The first two bytes and the last. */
function stampOf(bytes: Uint8Array, start: number, length: number): number {
  if (length < 2) return length === 1 ? bytes[start]! : 0;
  return bytes[start]! | (bytes[start + 1]! << 8) | (bytes[start + length - 1]! << 16);
}
