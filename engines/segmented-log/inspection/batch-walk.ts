import { unlessCorrupt } from "../../damage.ts";
import { type Corruption, corruptionOf } from "../../errors.ts";
import {
  BATCH_HEADER_BYTES,
  MAGIC,
  MAGIC_AT,
  readInt64,
} from "../../shared/records/kafka-batch.ts";
import { FileWindow } from "../../shared/segments/file-window.ts";
import { BatchCursor, verifiedBatches } from "../batch-cursor.ts";
import { foreignBatches, type LogExtent, MAX_SEGMENT_OFFSETS } from "../foreign-batches.ts";

/** Each false start costs a checksum of up to 64 MiB, so a search does not try them all. */
const MAX_FALSE_STARTS = 100;
const SEARCH_BYTES = 64 * 1024;

/** Every intact batch, verified. After damage it goes on from the next that is intact. */
export function* batchesAndDamage(
  log: LogExtent,
  isForeign: boolean,
): Generator<BatchCursor | Corruption> {
  let nextOffset = log.baseOffset;
  for (let position = 0; position < log.sizeBytes; ) {
    const batches = isForeign
      ? foreignBatches({ ...log, baseOffset: nextOffset }, position)
      : verifiedBatches(log, position, nextOffset);
    try {
      for (const cursor of batches) {
        position = cursor.endPosition;
        nextOffset = cursor.header.lastOffset + 1;
        yield cursor;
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
function nextIntactBatch(log: LogExtent, from: number, lowestOffset: number): BatchCursor | null {
  const endOffset = Math.min(log.endOffset, log.baseOffset + MAX_SEGMENT_OFFSETS);
  const cursor = new BatchCursor("fresh");
  cursor.open(log);
  cursor.window.aheadBytes = 0;
  let falseStarts = 0;
  for (const { position, baseOffset } of possibleStarts(log, from)) {
    if (baseOffset < lowestOffset || baseOffset >= endOffset) continue;
    if (unlessCorrupt(() => cursor.readHeader(position)) === null) continue;
    if (unlessCorrupt(() => cursor.verifyChecksum()) !== null) return cursor;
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
