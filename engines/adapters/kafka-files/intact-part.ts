// Where the good batches of one of Kafka's segments end, and what it is that follows them.

import { createRequire } from "node:module";
import {
  type Corruption,
  corruptionOf,
  EngineError,
  invalid,
  isCorrupt,
  unlessCorrupt,
} from "../../errors.ts";
import {
  BatchReader,
  checkedBatches,
  type LogExtent,
  MAX_SEGMENT_OFFSETS,
} from "../../segmented-log/reader.ts";
import { crc32c } from "../../shared/records/crc32c.ts";
import { readUint32 } from "../../shared/records/integers.ts";
import {
  ATTRIBUTES_AT,
  BATCH_HEADER_BYTES,
  CHECKSUM_AT,
  LEADER_EPOCH_AT,
  LENGTH_AT,
  MAGIC,
  MAGIC_AT,
  readInt64,
} from "../../shared/records/kafka-batch.ts";
import { type Extent, FileWindow } from "../../shared/segments/file-window.ts";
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
export function intactPart(log: LogExtent, onBatch?: (reader: BatchReader) => void): IntactPart {
  const part: IntactPart = { sizeBytes: 0, endOffset: log.baseOffset, damage: null };
  try {
    for (const reader of checkedBatches(log)) {
      onBatch?.(reader);
      part.sizeBytes = reader.endPosition;
      part.endOffset = reader.header.lastOffset + 1;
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

/** Each false start costs a checksum of up to 64 MiB, so a search does not try them all. */
const MAX_FALSE_STARTS = 100;
const SEARCH_BYTES = 64 * 1024;

/** Every intact batch, verified. After damage it goes on from the next that is intact. */
export function* batchesAndDamage(log: LogExtent): Generator<BatchReader | Corruption> {
  let nextOffset = log.baseOffset;
  for (let position = 0; position < log.sizeBytes; ) {
    const batches = checkedBatches(log, position, nextOffset);
    try {
      for (const reader of batches) {
        position = reader.endPosition;
        nextOffset = reader.header.lastOffset + 1;
        yield reader;
      }
    } catch (error) {
      yield corruptionOf(error);
      // The file may have been cut or deleted since it was measured.
      const next = unlessCorrupt(() => nextIntactBatch(log, position + 1, nextOffset));
      if (next === null) return;
      position = next.position;
      nextOffset = next.header.baseOffset;
    }
  }
}

/** A damaged length cannot say where the next batch is, so this looks for its magic byte. */
function nextIntactBatch(log: LogExtent, from: number, lowestOffset: number): BatchReader | null {
  const endOffset = Math.min(log.endOffset, log.baseOffset + MAX_SEGMENT_OFFSETS);
  const reader = new BatchReader();
  reader.open(log);
  reader.window.aheadBytes = 0;
  let falseStarts = 0;
  for (const { position, baseOffset } of possibleStarts(log, from)) {
    if (baseOffset < lowestOffset || baseOffset >= endOffset) continue;
    if (unlessCorrupt(() => reader.readHeader(position)) === null) continue;
    if (unlessCorrupt(() => reader.verifyChecksum()) !== null) return reader;
    if (++falseStarts === MAX_FALSE_STARTS) break;
  }
  return null;
}

function* possibleStarts(log: LogExtent, from: number) {
  const window = new FileWindow("fresh");
  window.open(log);
  window.aheadBytes = 0;
  for (let first = from; first + BATCH_HEADER_BYTES <= log.sizeBytes; first += SEARCH_BYTES) {
    const length = Math.min(SEARCH_BYTES + MAGIC_AT, log.sizeBytes - first);
    const start = window.cover(first, length);
    const bytes = window.bytes.subarray(start, start + length);
    for (let at = bytes.indexOf(MAGIC, MAGIC_AT); at >= 0; at = bytes.indexOf(MAGIC, at + 1)) {
      yield { position: first + at - MAGIC_AT, baseOffset: readInt64(bytes, at - MAGIC_AT) };
    }
  }
}
