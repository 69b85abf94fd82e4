// Kafka's signed varints. Zigzag moves the sign to the lowest bit (0, -1, 1, -2 become 0, 1, 2, 3),
// and the result is stored seven bits a byte, lowest first. The top bit says that more follow:
//
//   100  →  200  →  1|1001000 0|0000001
//
// A difference of timestamps then needs 54 bits, one more than a double holds, so the sign and the
// magnitude are handled apart. Nearly all varints have one or two bytes, and those paths are kept
// short enough for the compiler to inline.

/** The first byte holds the sign and six bits of the magnitude. */
const FIRST_BYTE_RANGE = 64;
const MAX_INT32_BYTES = 5;
export const MAX_INT64_BYTES = 10;
/** Two bytes hold 14 bits. */
export const SHORT_VARINT_RANGE = 2 ** 14;

export function zigzagBytes(value: number): number {
  if (value >= -64 && value < 64) return 1;
  return value >= -(2 ** 13) && value < 2 ** 13 ? 2 : longZigzagBytes(value);
}

function longZigzagBytes(value: number): number {
  const magnitude = value < 0 ? -value - 1 : value;
  let bytes = 1;
  for (let range = FIRST_BYTE_RANGE; magnitude >= range; range *= 128) bytes++;
  return bytes;
}

/** Returns the position after the varint. */
export function writeZigzag(bytes: Uint8Array, start: number, value: number): number {
  if (value >= -(2 ** 13) && value < 2 ** 13) {
    const folded = (value << 1) ^ (value >> 31);
    if (folded < 0x80) {
      bytes[start] = folded;
      return start + 1;
    }
    bytes[start] = folded | 0x80;
    bytes[start + 1] = folded >> 7;
    return start + 2;
  }
  return writeLongZigzag(bytes, start, value);
}

function writeLongZigzag(bytes: Uint8Array, start: number, value: number): number {
  const magnitude = value < 0 ? -value - 1 : value;
  let at = start;
  bytes[at++] = 0x80 | ((magnitude & 0x3f) << 1) | (value < 0 ? 1 : 0);
  let rest = Math.floor(magnitude / FIRST_BYTE_RANGE);
  for (; rest >= 0x80; rest = Math.floor(rest / 0x80)) bytes[at++] = 0x80 | (rest & 0x7f);
  bytes[at] = rest;
  return at + 1;
}

/** NaN for a varint that is longer than `maxBytes`, which Kafka too would refuse. */
export function readZigzag(bytes: Uint8Array, at: number, maxBytes = MAX_INT32_BYTES): number {
  let folded = bytes[at]!;
  if (folded >= 0x80) {
    const second = bytes[at + 1]!;
    if (second >= 0x80) return readLongZigzag(bytes, at, maxBytes);
    folded = (folded & 0x7f) | (second << 7);
  }
  return (folded >> 1) ^ -(folded & 1);
}

function readLongZigzag(bytes: Uint8Array, at: number, maxBytes: number): number {
  let magnitude = (bytes[at]! & 0x7f) >> 1;
  for (let count = 1, weight = FIRST_BYTE_RANGE; count < maxBytes; count++, weight *= 0x80) {
    const byte = bytes[at + count]!;
    magnitude += (byte & 0x7f) * weight;
    if (byte < 0x80) return bytes[at]! & 1 ? -magnitude - 1 : magnitude;
  }
  return Number.NaN;
}

/** The position after the varint that starts at `start`. */
export function skipZigzag(bytes: Uint8Array, start: number): number {
  let at = start;
  while (bytes[at++]! >= 0x80);
  return at;
}
