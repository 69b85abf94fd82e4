// CRC-32C (Castagnoli), the checksum of Kafka's batches and of all our formats.

import { createRequire } from "node:module";

type NativeCrc = (bytes: Uint8Array, seed: number) => number;

/** A call into native code costs about as much as this many bytes take in JavaScript. */
const NATIVE_FROM_BYTES = 200;
const REVERSED_POLYNOMIAL = 0x82f63b78;

const native = loadNative();
const table = buildTable();

/** False where the optional package is missing, which makes every engine slower. */
export const hasHardwareCrc = native !== null;

/** The checksum of `bytes[start, end)`. Passing an earlier result as `seed` continues it. */
export function crc32c(bytes: Uint8Array, start: number, end: number, seed = 0): number {
  if (native === null || end - start < NATIVE_FROM_BYTES) {
    return softwareCrc32c(bytes, start, end, seed);
  }
  return native(new Uint8Array(bytes.buffer, bytes.byteOffset + start, end - start), seed);
}

/** Slicing by 8: eight independent table lookups a turn, in place of eight that wait on each other. */
export function softwareCrc32c(bytes: Uint8Array, start: number, end: number, seed = 0): number {
  let crc = ~seed;
  let at = start;
  for (; at + 8 <= end; at += 8) {
    crc =
      table[0x700 + ((crc ^ bytes[at]!) & 0xff)]! ^
      table[0x600 + (((crc >>> 8) ^ bytes[at + 1]!) & 0xff)]! ^
      table[0x500 + (((crc >>> 16) ^ bytes[at + 2]!) & 0xff)]! ^
      table[0x400 + ((crc >>> 24) ^ bytes[at + 3]!)]! ^
      table[0x300 + bytes[at + 4]!]! ^
      table[0x200 + bytes[at + 5]!]! ^
      table[0x100 + bytes[at + 6]!]! ^
      table[bytes[at + 7]!]!;
  }
  for (; at < end; at++) crc = table[(crc ^ bytes[at]!) & 0xff]! ^ (crc >>> 8);
  return ~crc >>> 0;
}

/** Row n holds the checksum of each byte followed by n zero bytes. */
function buildTable(): Int32Array {
  const rows = new Int32Array(8 * 256);
  for (let byte = 0; byte < 256; byte++) {
    let crc = byte;
    for (let bit = 0; bit < 8; bit++) crc = crc & 1 ? (crc >>> 1) ^ REVERSED_POLYNOMIAL : crc >>> 1;
    rows[byte] = crc;
  }
  for (let at = 256; at < rows.length; at++) {
    const above = rows[at - 256]!;
    rows[at] = rows[above & 0xff]! ^ (above >>> 8);
  }
  return rows;
}

function loadNative(): NativeCrc | null {
  try {
    return (createRequire(import.meta.url)("@node-rs/crc32") as { crc32c: NativeCrc }).crc32c;
  } catch {
    return null;
  }
}
