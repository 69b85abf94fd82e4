// A data file is a sequence of blocks, each the rows of some records of one batch:
//
//   CRC-32C of the rest (4 bytes) | length of the block (4) | first offset (7) |
//   row count and end mark (2) | rows
//
// The top bit of the count marks a batch's last block; recovery keeps no batch that lacks it.

import type { NewRecord } from "../contract.ts";
import { ensureRoom } from "../shared/records/bytes.ts";
import { crc32c } from "../shared/records/crc32c.ts";
import { writeUint32, writeUint56 } from "../shared/records/integers.ts";
import { writeRow } from "../shared/records/row.ts";

export const LENGTH_AT = 4;
export const FIRST_OFFSET_AT = 8;
export const COUNT_AT = 15;
export const BLOCK_HEADER_BYTES = 17;
/** In the count's first byte. */
export const ENDS_BATCH = 0x80;

/** So that a count fits in a slot of the table beside a 53-bit offset. */
export const MAX_BLOCK_ROWS = 2 ** 11;

/**
 * A block that single records point to ends once it has this size. Reading it costs little more than
 * reading one row, while a checksum for each small row would cost more than the rest of an append.
 */
const SMALL_BLOCK_BYTES = 1024;

export function rowCountOf(bytes: Uint8Array, start: number): number {
  return ((bytes[start + COUNT_AT]! & ~ENDS_BATCH) << 8) | bytes[start + COUNT_AT + 1]!;
}

export class BlockWriter {
  /** The last batch's blocks lie in `[0, sizeBytes)`. */
  bytes: Buffer = Buffer.allocUnsafeSlow(4096);
  sizeBytes = 0;
  maxTimestamp = 0;
  readonly #fullBytes: number;

  constructor(granularity: "record" | "batch") {
    this.#fullBytes = granularity === "record" ? SMALL_BLOCK_BYTES : Infinity;
  }

  /** The encoded records must fit in `boundBytes`. */
  encode(records: readonly NewRecord[], firstOffset: number, boundBytes: number): void {
    const bytes = ensureRoom(this.bytes, boundBytes);
    let maxTimestamp = 0;
    let at = 0;
    for (let index = 0; index < records.length; ) {
      const first = index;
      const end = Math.min(first + MAX_BLOCK_ROWS, records.length);
      const start = at;
      for (at += BLOCK_HEADER_BYTES; index < end && at - start < this.#fullBytes; index++) {
        const record = records[index]!;
        if (record.timestamp > maxTimestamp) maxTimestamp = record.timestamp;
        at = writeRow(bytes, at, record);
      }
      const rowCount = index - first;
      writeUint32(bytes, start + LENGTH_AT, at - start);
      writeUint56(bytes, start + FIRST_OFFSET_AT, firstOffset + first);
      bytes[start + COUNT_AT] = (rowCount >>> 8) | (index === records.length ? ENDS_BATCH : 0);
      bytes[start + COUNT_AT + 1] = rowCount;
      writeUint32(bytes, start, crc32c(bytes, start + LENGTH_AT, at));
    }
    this.bytes = bytes;
    this.sizeBytes = at;
    this.maxTimestamp = maxTimestamp;
  }
}
