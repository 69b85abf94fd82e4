// LevelDB's keys: space (1 byte) | partition id (4) | number (8), with seven bits in each byte.
// So a key is also text, and a scan gets its keys as strings, which cost less to make than buffers.

const ID_AT = 1;
const NUMBER_AT = 5;
const KEY_BYTES = 13;
const FOUR_DIGITS = 2 ** 28;

export class AsciiKeys {
  readonly #key = Buffer.alloc(KEY_BYTES);

  constructor(space: number, partitionId: number) {
    this.#key[0] = space;
    writeFourDigits(this.#key, ID_AT, partitionId);
  }

  /** It lasts until the next call. */
  bytes(number: number): Buffer {
    const high = Math.floor(number / FOUR_DIGITS);
    writeFourDigits(this.#key, NUMBER_AT, high);
    writeFourDigits(this.#key, NUMBER_AT + 4, number - high * FOUR_DIGITS);
    return this.#key;
  }

  range(from: number, to: number): { gte: string; lt: string; keyEncoding: "utf8" } {
    return { gte: this.bytes(from).toString(), lt: this.bytes(to).toString(), keyEncoding: "utf8" };
  }
}

export function numberIn(key: string): number {
  let number = 0;
  for (let at = NUMBER_AT; at < KEY_BYTES; at++) number = number * 128 + key.charCodeAt(at);
  return number;
}

function writeFourDigits(key: Uint8Array, at: number, value: number): void {
  key[at] = value >>> 21;
  key[at + 1] = (value >>> 14) & 127;
  key[at + 2] = (value >>> 7) & 127;
  key[at + 3] = value & 127;
}
