// Appending and fetching encoded batches, for the engines that have those calls.

import assert from "node:assert/strict";
import { gzipSync } from "node:zlib";
import type { NewRecord, Partition, StoredRecord } from "../../engines/contract.ts";
import { crc32c } from "../../engines/shared/records/crc32c.ts";
import {
  ATTRIBUTES_AT,
  BATCH_HEADER_BYTES,
  BatchHeader,
  CHECKSUM_AT,
  LEADER_EPOCH_AT,
  LENGTH_AT,
} from "../../engines/shared/records/kafka-batch.ts";
import { encodeBatch } from "../../engines/shared/records/produced-batches.ts";
import { RecordCursor } from "../../engines/shared/records/record-cursor.ts";
import type { Random } from "../../workloads/random.ts";
import { assertRecords } from "./records.ts";

const ENCODINGS = ["one batch", "one gzip batch", "two batches"] as const;
const GZIP = 1;

/** How records go to `appendEncoded`. Without one, or without that call, they go to `append`. */
export type Encoding = (typeof ENCODINGS)[number];

/** Half of all appends are encoded. */
export function drawEncoding(random: Random): Encoding | undefined {
  return ENCODINGS[random.below(2 * ENCODINGS.length)];
}

/** The parts of an append that are each atomic. */
export function batchesOf(
  records: readonly NewRecord[],
  encoding?: Encoding,
): (readonly NewRecord[])[] {
  const half = encoding === "two batches" ? records.length >> 1 : 0;
  return half === 0 ? [records] : [records.slice(0, half), records.slice(half)];
}

export function encodeAs(records: readonly NewRecord[], encoding: Encoding): Buffer {
  const batches = batchesOf(records, encoding).map(encodeBatch);
  return encoding === "one gzip batch" ? gzipped(batches[0]!) : Buffer.concat(batches);
}

function gzipped(batch: Uint8Array): Buffer {
  const records = gzipSync(batch.subarray(BATCH_HEADER_BYTES));
  const compressed = Buffer.concat([batch.subarray(0, BATCH_HEADER_BYTES), records]);
  compressed.writeUInt16BE(GZIP, ATTRIBUTES_AT);
  return resealed(compressed);
}

/** Makes the length and the checksum of a changed batch right again. */
export function resealed(batch: Buffer): Buffer {
  batch.writeUInt32BE(batch.length - LEADER_EPOCH_AT, LENGTH_AT);
  batch.writeUInt32BE(crc32c(batch, ATTRIBUTES_AT, batch.length), CHECKSUM_AT);
  return batch;
}

export async function appendAs(
  partition: Partition,
  records: readonly NewRecord[],
  encoding?: Encoding,
): Promise<number> {
  if (encoding === undefined) return partition.append(records);
  return partition.appendEncoded!(encodeAs(records, encoding));
}

/** One fetch gives whole, intact batches that begin with `expected`, the records from `offset` on. */
export async function assertFetches(
  partition: Partition,
  offset: number,
  maxBytes: number,
  expected: readonly NewRecord[],
): Promise<number> {
  const call = `fetch(${offset}, ${maxBytes})`;
  const bytes = await partition.fetch!(offset, maxBytes);
  assert.ok(bytes instanceof Uint8Array, `${call} gave no Uint8Array`);
  assert.equal(bytes.length > 0, expected.length > 0, `${call} gave ${bytes.length} bytes`);
  const header = new BatchHeader();
  for (let start = 0; start < bytes.length; start += header.sizeBytes) {
    header.parseExtent(bytes, start);
    const isWhole = start + Math.max(header.sizeBytes, BATCH_HEADER_BYTES) <= bytes.length;
    assert.ok(isWhole && header.parseChecked(bytes, start), `${call} gave a cut or damaged batch`);
    assert.ok(header.lastOffset >= offset, `${call} gave a batch that ends below its offset`);
    assert.ok(start === 0 || bytes.length <= maxBytes, `${call} gave ${bytes.length} bytes`);
  }
  const records: StoredRecord[] = [];
  for (const cursor = new RecordCursor(bytes, offset); cursor.next(); ) {
    records.push(cursor.toRecord());
  }
  assertRecords(records, offset, expected.slice(0, records.length));
  return records.length;
}

/** Fetches give exactly these records, from `startOffset` to the end. */
export async function assertFetchesAll(
  partition: Partition,
  startOffset: number,
  expected: readonly NewRecord[],
): Promise<void> {
  for (let done = 0; done < expected.length; ) {
    done += await assertFetches(partition, startOffset + done, 2 ** 16, expected.slice(done));
  }
}
