// Where the good batches of one of Kafka's segments end, and what it is that follows them.

import { createRequire } from "node:module";
import { EngineError, invalid, isCorrupt } from "../../errors.ts";
import { crc32c } from "../../shared/records/crc32c.ts";
import { readUint32 } from "../../shared/records/integers.ts";
import {
  ATTRIBUTES_AT,
  CHECKSUM_AT,
  LEADER_EPOCH_AT,
  LENGTH_AT,
  MAGIC,
  MAGIC_AT,
} from "../../shared/records/kafka-batch.ts";
import type { BatchCursor } from "../../segmented-log/batch-cursor.ts";
import { foreignBatches, type LogExtent } from "../../segmented-log/foreign-batches.ts";
import type { Extent } from "../../shared/segments/file-window.ts";
import { MAX_BATCH_BYTES } from "../../shared/store/arguments.ts";
import type { StoreFile } from "../../shared/store/store-file.ts";

const CHUNK_BYTES = 64 * 1024;
/** A message of format v0 with a null key and value. */
const SMALLEST_MESSAGE_BYTES = 26;

interface IntactPart {
  sizeBytes: number;
  /** After the last good batch. */
  endOffset: number;
  /** Null if the good batches fill the file. */
  damage: EngineError | null;
}

/** Reads and verifies the whole file, up to the first batch that is torn or damaged. */
export function intactPart(log: LogExtent, onBatch?: (cursor: BatchCursor) => void): IntactPart {
  const part: IntactPart = { sizeBytes: 0, endOffset: log.baseOffset, damage: null };
  try {
    for (const cursor of foreignBatches(log)) {
      onBatch?.(cursor);
      part.sizeBytes = cursor.endPosition;
      part.endOffset = cursor.header.lastOffset + 1;
    }
  } catch (error) {
    if (!isCorrupt(error)) throw error;
    refuseUnreadable(log, part.sizeBytes);
    part.damage = error;
  }
  return part;
}

export function isZeroFrom(log: Extent, position: number): boolean {
  const zeros = Buffer.alloc(CHUNK_BYTES);
  for (const chunk of chunks(log.file, position, log.sizeBytes)) {
    if (!chunk.equals(zeros.subarray(0, chunk.length))) return false;
  }
  return true;
}

/** Throws if what starts at a position is sound data that we cannot read, and so is not damage. */
export function refuseUnreadable(log: Extent, position: number): void {
  const head = Buffer.alloc(ATTRIBUTES_AT);
  if (log.file.readUpTo(head, 0, head.length, position) < head.length) return;
  const sizeBytes = LEADER_EPOCH_AT + readUint32(head, LENGTH_AT);
  if (sizeBytes < SMALLEST_MESSAGE_BYTES || position + sizeBytes > log.sizeBytes) return;
  const checksumFrom = (start: number, sum: (chunk: Buffer, seed: number) => number) => {
    let checksum = 0;
    for (const chunk of chunks(log.file, position + start, position + sizeBytes)) {
      checksum = sum(chunk, checksum);
    }
    return checksum;
  };
  const magic = head[MAGIC_AT]!;
  const place = `byte ${position} of ${log.file.path}`;
  // A zero among newer batches is more likely damage, unless the old format's CRC-32 vouches for it.
  const isV0 = () =>
    position === 0 || checksumFrom(MAGIC_AT, crc32) === readUint32(head, LEADER_EPOCH_AT);
  if (magic === 1 || (magic === 0 && isV0())) {
    throw invalid(
      `${place} holds message format v${magic} (magic ${magic}); only v2, which Kafka has written since 0.11, is supported`,
    );
  }
  if (magic !== MAGIC || sizeBytes <= MAX_BATCH_BYTES) return;
  const checksum = checksumFrom(ATTRIBUTES_AT, (chunk, seed) =>
    crc32c(chunk, 0, chunk.length, seed),
  );
  if (checksum === readUint32(head, CHECKSUM_AT)) {
    const limit = `${MAX_BATCH_BYTES / 2 ** 20} MiB`;
    throw new EngineError("TOO_LARGE", `the batch at ${place} is over the limit of ${limit}`);
  }
}

/** Loaded on demand, like the codecs. */
function crc32(chunk: Buffer, seed: number): number {
  const zlib = createRequire(import.meta.url)("node:zlib") as typeof import("node:zlib");
  return zlib.crc32(chunk, seed);
}

/** The buffer is the same each time. A running broker may have trimmed the file meanwhile. */
export function* chunks(file: StoreFile, start: number, end: number): Generator<Buffer> {
  const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
  for (let at = start; at < end; at += CHUNK_BYTES) {
    yield buffer.subarray(0, file.readUpTo(buffer, 0, Math.min(CHUNK_BYTES, end - at), at));
  }
}
