// A data file is a sequence of entries. Each is what one slot of the table points to:
//
//   CRC-32C of the rest (4 bytes) | length of the entry (4) | row count and end mark (2) | rows
//
// The top bit of the count marks a batch's last entry; recovery keeps no batch that lacks it. The
// checksum starts from the low 32 bits of the entry's first offset, which ties the entry to its
// offset without storing it.

import type { NewRecord } from "../contract.ts";
import { ensureRoom } from "../records/bytes.ts";
import { crc32c } from "../records/crc32c.ts";
import { writeUint32 } from "../records/integers.ts";
import { writeRow } from "../records/row.ts";

export const LENGTH_AT = 4;
export const COUNT_AT = 8;
export const ENTRY_HEADER_BYTES = 10;
export const ENDS_BATCH = 0x8000;

/** A longer batch takes several entries, so that a count fits in a slot beside a 53-bit offset. */
export const MAX_ENTRY_ROWS = 2 ** 11;

export function entryChecksum(
  bytes: Uint8Array,
  start: number,
  end: number,
  firstOffset: number,
): number {
  return crc32c(bytes, start + LENGTH_AT, end, firstOffset >>> 0);
}

export class EntryWriter {
  /** The last batch's entries lie in `[0, sizeBytes)`. */
  bytes: Buffer = Buffer.allocUnsafeSlow(4096);
  sizeBytes = 0;
  maxTimestamp = 0;
  readonly rowsPerEntry: number;

  constructor(granularity: "record" | "batch") {
    this.rowsPerEntry = granularity === "record" ? 1 : MAX_ENTRY_ROWS;
  }

  /** The encoded records must fit in `boundBytes`. */
  encode(records: readonly NewRecord[], firstOffset: number, boundBytes: number): void {
    const bytes = ensureRoom(this.bytes, boundBytes);
    let maxTimestamp = 0;
    let at = 0;
    for (let first = 0; first < records.length; first += this.rowsPerEntry) {
      const end = Math.min(first + this.rowsPerEntry, records.length);
      const start = at;
      at += ENTRY_HEADER_BYTES;
      for (let index = first; index < end; index++) {
        const record = records[index]!;
        if (record.timestamp > maxTimestamp) maxTimestamp = record.timestamp;
        at = writeRow(bytes, at, record);
      }
      const countAndMark = (end - first) | (end === records.length ? ENDS_BATCH : 0);
      writeUint32(bytes, start + LENGTH_AT, at - start);
      bytes[start + COUNT_AT] = countAndMark >>> 8;
      bytes[start + COUNT_AT + 1] = countAndMark;
      writeUint32(bytes, start, entryChecksum(bytes, start, at, firstOffset + first));
    }
    this.bytes = bytes;
    this.sizeBytes = at;
    this.maxTimestamp = maxTimestamp;
  }
}
