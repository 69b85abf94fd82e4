// Kafka's signed varints. Zigzag moves the sign to the lowest bit (0, -1, 1, -2 become 0, 1, 2, 3),
// and the result is stored seven bits a byte, lowest first. A difference of timestamps then needs
// 54 bits, one more than a double holds, so the sign and the magnitude are handled apart.

/** The first byte holds the sign and six bits of the magnitude. */
const FIRST_BYTE_RANGE = 64;
const MAX_ZIGZAG_BYTES = 10;

export function zigzagBytes(value: number): number {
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

/** Reads one varint after another. Every read moves forward and ends, whatever the bytes are. */
export class ZigzagReader {
  bytes: Uint8Array = new Uint8Array(0);
  at = 0;

  read(): number {
    const first = this.bytes[this.at++]!;
    if (first < 0x80) return (first >> 1) ^ -(first & 1);
    const second = this.bytes[this.at++]!;
    const folded = (first & 0x7f) | ((second & 0x7f) << 7);
    if (second < 0x80) return (folded >> 1) ^ -(folded & 1);
    return this.#readLong(folded);
  }

  #readLong(lowBits: number): number {
    let magnitude = lowBits >> 1;
    let weight = 2 ** 13;
    for (let count = 2; count < MAX_ZIGZAG_BYTES; count++) {
      const byte = this.bytes[this.at++]!;
      magnitude += (byte & 0x7f) * weight;
      if (byte < 0x80) break;
      weight *= 0x80;
    }
    return lowBits & 1 ? -magnitude - 1 : magnitude;
  }
}
