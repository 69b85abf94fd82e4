// Making records for checks, and comparing what comes back.

import assert from "node:assert/strict";
import { inspect } from "node:util";
import type {
  Header,
  NewRecord,
  Partition,
  PartitionName,
  StoredRecord,
} from "../../engines/contract.ts";
import { Random } from "../../workloads/random.ts";

/** Bytes that no other seed gives, and that no compression shrinks. */
export function seededBytes(seed: number, length: number): Uint8Array {
  const bytes = new Uint8Array(length);
  new Random(seed).fill(bytes);
  return bytes;
}

/** One record for each timestamp, with a value that follows from it. */
export function stamped(timestamps: readonly number[], valueBytes = 20): NewRecord[] {
  return timestamps.map((timestamp) => ({ timestamp, value: seededBytes(timestamp, valueBytes) }));
}

/** `count` records whose timestamps count up from `first`. */
export function series(first: number, count: number, valueBytes = 20): NewRecord[] {
  return stamped(
    Array.from({ length: count }, (_, index) => first + index),
    valueBytes,
  );
}

export interface PartitionSpec extends PartitionName {
  firstOffset: number;
}

/** Two share a topic, and two cross the offsets where 32 bits run out. */
export const PARTITIONS: readonly PartitionSpec[] = [
  { topic: "orders", index: 0, firstOffset: 0 },
  { topic: "orders", index: 1, firstOffset: 2 ** 32 - 9 },
  { topic: "audit.v2", index: 300, firstOffset: 2 ** 31 - 9 },
];

const HEADER_KEYS = ["", "trace", "größe", "🔑"];

/** Seeded batches of every shape: null and empty parts, a few large values, disordered times. */
export class RecordSource {
  readonly #random: Random;
  readonly #largeBytes: number;
  #now = 1_700_000_000_000;

  /** About one value in thirty has up to `largeBytes`. */
  constructor(random: Random, largeBytes: number) {
    this.#random = random;
    this.#largeBytes = largeBytes;
  }

  batch(): NewRecord[] {
    const length = 1 + this.#random.below(this.#random.below(8) === 0 ? 24 : 5);
    return Array.from({ length }, () => this.#record());
  }

  #record(): NewRecord {
    const random = this.#random;
    const value = this.#bytes(random.below(30) === 0 ? this.#largeBytes : 160);
    const record: NewRecord = { timestamp: this.#timestamp(), value };
    if (random.below(2) === 0) record.key = this.#bytes(24);
    if (random.below(4) === 0) {
      record.headers = Array.from({ length: random.below(4) }, () => this.#header());
    }
    return record;
  }

  #header(): Header {
    return { key: HEADER_KEYS[this.#random.below(HEADER_KEYS.length)]!, value: this.#bytes(12) };
  }

  #timestamp(): number {
    const random = this.#random;
    const draw = random.below(400);
    if (draw === 0) this.#now += 2 ** 32;
    this.#now += random.below(4) * random.below(20);
    if (draw < 8) return random.below(this.#now);
    if (draw < 16) return this.#now + random.below(2000);
    return draw < 100 ? this.#now - random.below(500) : this.#now;
  }

  #bytes(maxLength: number): Uint8Array | null {
    const draw = this.#random.below(12);
    if (draw === 0) return null;
    const bytes = new Uint8Array(draw === 1 ? 0 : this.#random.below(maxLength + 1));
    // Zeros are what a torn file is filled with, so they must not pass for its end.
    if (draw !== 2) this.#random.fill(bytes);
    return bytes;
  }
}

export async function appendInBatches(
  partition: Partition,
  records: readonly NewRecord[],
  batchRecords: number,
): Promise<void> {
  for (let first = 0; first < records.length; first += batchRecords) {
    await partition.append(records.slice(first, first + batchRecords));
  }
}

/** What `maxBytes` counts. */
export function payloadBytes({ key, value, headers = [] }: NewRecord): number {
  let bytes = (key?.length ?? 0) + (value?.length ?? 0);
  for (const header of headers) {
    bytes += Buffer.byteLength(header.key) + (header.value?.length ?? 0);
  }
  return bytes;
}

export function assertRecords(
  actual: readonly StoredRecord[],
  firstOffset: number,
  expected: readonly NewRecord[],
): void {
  assert.equal(
    actual.length,
    expected.length,
    `got ${actual.length} records from offset ${firstOffset}, not ${expected.length}`,
  );
  for (const [index, record] of actual.entries()) {
    const offset = firstOffset + index;
    if (record.offset === offset && isSame(record, expected[index]!)) continue;
    assert.fail(`offset ${offset} holds ${show(record)}, not ${show(expected[index]!)}`);
  }
}

/** The partition holds exactly these records. */
export async function assertHolds(
  partition: Partition,
  startOffset: number,
  expected: readonly NewRecord[],
): Promise<void> {
  assertBounds(partition, startOffset, startOffset + expected.length);
  const records: StoredRecord[] = [];
  while (records.length < expected.length) {
    const run = await partition.read(startOffset + records.length);
    assert.ok(run.length > 0, `a read at offset ${startOffset + records.length} gave nothing`);
    for (const record of run) records.push(record);
  }
  assertRecords(records, startOffset, expected);
}

export function assertBounds(partition: Partition, startOffset: number, endOffset: number): void {
  if (partition.startOffset === startOffset && partition.endOffset === endOffset) return;
  assert.fail(
    `the partition runs from ${partition.startOffset} to ${partition.endOffset}, not from ${startOffset} to ${endOffset}`,
  );
}

export async function assertOffsetForTime(
  partition: Partition,
  timestamp: number,
  expected: number | null,
): Promise<void> {
  const actual = await partition.offsetForTime(timestamp);
  if (actual !== expected) {
    assert.fail(`offsetForTime(${timestamp}) gave ${actual}, not ${expected}`);
  }
}

function isSame(actual: StoredRecord, { timestamp, key, value, headers = [] }: NewRecord): boolean {
  return (
    actual.timestamp === timestamp &&
    hasSameBytes(actual.key, key ?? null) &&
    hasSameBytes(actual.value, value) &&
    actual.headers.length === headers.length &&
    headers.every((header, index) => {
      const other = actual.headers[index]!;
      return other.key === header.key && hasSameBytes(other.value, header.value);
    })
  );
}

function hasSameBytes(actual: Uint8Array | null, expected: Uint8Array | null): boolean {
  if (expected === null) return actual === null;
  return actual instanceof Uint8Array && Buffer.compare(actual, expected) === 0;
}

function show(record: NewRecord & { offset?: number }): string {
  // Named one by one, since a record that decodes lazily has getters in place of fields.
  const { offset, timestamp, key, value, headers } = record;
  const fields = { ...(offset === undefined ? {} : { offset }), timestamp, key, value, headers };
  return inspect(fields, { maxArrayLength: 6, depth: 3, breakLength: Infinity, compact: true });
}
