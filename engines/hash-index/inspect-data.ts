// A data file's batches, blocks and records, for `loglab inspect`.

import { unlessCorrupt } from "../damage.ts";
import { type Damage, damageOf, type InspectScope, type Item, item } from "../inspection.ts";
import { readUint32, readUint56 } from "../shared/records/integers.ts";
import { type Extent, FileWindow } from "../shared/segments/file-window.ts";
import { BLOCK_HEADER_BYTES, FIRST_OFFSET_AT, LENGTH_AT } from "./block.ts";
import { BlockCursor } from "./block-cursor.ts";
import { type Batch, wholeBatches } from "./data-segment.ts";

/** A place in a data file where a block starts. */
interface Place {
  position: number;
  offset: number;
}

/** Every batch that is intact. After damage it goes on from the next intact block. */
export function* batchesAndDamage(
  extent: Extent,
  baseOffset: number,
  endOffset: number,
): Generator<Batch | Damage> {
  for (let place: Place | null = { position: 0, offset: baseOffset }; place !== null; ) {
    try {
      yield* wholeBatches(extent, place.position, place.offset);
      return;
    } catch (error) {
      const damage = damageOf(error);
      yield damage;
      place = nextIntactBlock(extent, damage.position + 1, place.offset + 1, endOffset);
    }
  }
}

/** Reads the batch a second time, so that its own facts can come before its parts. */
export function* batchItems(
  extent: Extent,
  batch: Batch,
  detail: InspectScope["detail"],
  depth: number,
): Generator<Item> {
  const { position, firstOffset, recordCount, sizeBytes, maxTimestamp } = batch;
  const cursor = new BlockCursor("fresh");
  cursor.open({ file: extent.file, sizeBytes: position + sizeBytes }, position, firstOffset);
  const facts = { firstOffset, recordCount, position, sizeBytes, maxTimestamp };
  yield item("batch", depth, facts);
  while (cursor.endOffset < firstOffset + recordCount) {
    cursor.nextBlock();
    // A batch of one block has said all that there is to say about that block.
    const isOnlyBlock = cursor.endPosition - cursor.position === sizeBytes;
    if (!isOnlyBlock) yield blockItem(cursor, depth + 1);
    if (detail !== "records") continue;
    while (cursor.nextOffset < cursor.endOffset) {
      cursor.nextRow();
      const { headers, ...record } = cursor.toRecord();
      const recordFacts = { ...record, headers: headers.map((header) => ({ ...header })) };
      yield item("record", depth + (isOnlyBlock ? 1 : 2), recordFacts);
    }
  }
}

function blockItem(
  { firstOffset, endOffset, position, endPosition }: BlockCursor,
  depth: number,
): Item {
  const [recordCount, sizeBytes] = [endOffset - firstOffset, endPosition - position];
  return item("block", depth, { firstOffset, recordCount, position, sizeBytes });
}

/** A damaged length cannot say where the next block is, so this tries every byte. */
function nextIntactBlock(
  extent: Extent,
  fromPosition: number,
  lowestOffset: number,
  endOffset: number,
): Place | null {
  const window = new FileWindow("reused");
  const cursor = new BlockCursor("fresh");
  window.open(extent);
  for (let position = fromPosition; position + BLOCK_HEADER_BYTES < extent.sizeBytes; position++) {
    const start = window.cover(position, BLOCK_HEADER_BYTES);
    const offset = readUint56(window.bytes, start + FIRST_OFFSET_AT);
    if (offset < lowestOffset || offset >= endOffset) continue;
    const sizeBytes = readUint32(window.bytes, start + LENGTH_AT);
    if (sizeBytes <= BLOCK_HEADER_BYTES || position + sizeBytes > extent.sizeBytes) continue;
    cursor.open(extent, position, offset);
    if (unlessCorrupt(() => cursor.nextBlock()) !== null) return { position, offset };
  }
  return null;
}
