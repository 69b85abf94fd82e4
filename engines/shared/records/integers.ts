// Big-endian integers and varints on plain byte arrays. Big-endian, so that keys sort as numbers.

const TWO_TO_32 = 2 ** 32;

export function readUint32(bytes: Uint8Array, at: number): number {
  return (
    ((bytes[at]! << 24) | (bytes[at + 1]! << 16) | (bytes[at + 2]! << 8) | bytes[at + 3]!) >>> 0
  );
}

export function writeUint32(bytes: Uint8Array, at: number, value: number): void {
  bytes[at] = value >>> 24;
  bytes[at + 1] = value >>> 16;
  bytes[at + 2] = value >>> 8;
  bytes[at + 3] = value;
}

/** Seven bytes hold any offset or timestamp, which end at 2^53 - 1. */
export const UINT56_BYTES = 7;

export function readUint56(bytes: Uint8Array, at: number): number {
  const high = (bytes[at]! << 16) | (bytes[at + 1]! << 8) | bytes[at + 2]!;
  return high * TWO_TO_32 + readUint32(bytes, at + 3);
}

export function writeUint56(bytes: Uint8Array, at: number, value: number): void {
  const high = Math.floor(value / TWO_TO_32);
  bytes[at] = high >>> 16;
  bytes[at + 1] = high >>> 8;
  bytes[at + 2] = high;
  writeUint32(bytes, at + 3, value - high * TWO_TO_32);
}

/** Varints here hold lengths and counts below 2^28: seven bits a byte, lowest first. */
export function varintBytes(value: number): number {
  if (value < 2 ** 7) return 1;
  if (value < 2 ** 14) return 2;
  return value < 2 ** 21 ? 3 : 4;
}

/** Returns the position after the varint. */
export function writeVarint(bytes: Uint8Array, start: number, value: number): number {
  let at = start;
  let rest = value;
  for (; rest >= 0x80; rest >>>= 7) bytes[at++] = rest | 0x80;
  bytes[at] = rest;
  return at + 1;
}

/** What a padded or endless varint reads as: more than any batch holds, so that its reader refuses it. */
const IMPOSSIBLE_LENGTH = 2 ** 28 - 1;

/** Takes `varintBytes(result)` bytes. Never negative and always ends, whatever the bytes are. */
export function readVarint(bytes: Uint8Array, at: number): number {
  const first = bytes[at]!;
  if (first < 0x80) return first;
  let value = first & 0x7f;
  for (let index = 1; index < 4; index++) {
    const byte = bytes[at + index]!;
    value |= (byte & 0x7f) << (7 * index);
    if (byte < 0x80) return byte === 0 ? IMPOSSIBLE_LENGTH : value;
  }
  return IMPOSSIBLE_LENGTH;
}

export function uint56Bytes(value: number): Uint8Array {
  const bytes = new Uint8Array(UINT56_BYTES);
  writeUint56(bytes, 0, value);
  return bytes;
}
