import { MAX_KEY_BYTES } from "../shared/ordered/ordered-store.ts";
import { readUint32 } from "../shared/records/integers.ts";

/**
 * A key that is about to be compared with many others. A log's keys differ only near their end, so
 * it is held as big-endian words, and four bytes are compared at a time.
 */
export class SearchKey {
  length = 0;
  /** Padded with zeros. There is room for one byte more than a key has, for `successor`. */
  readonly #words = new Uint32Array(MAX_KEY_BYTES / 4 + 1);

  set(bytes: Uint8Array, start = 0, length = bytes.length): this {
    this.length = length;
    const wholeWords = length >>> 2;
    for (let word = 0; word < wholeWords; word++) {
      this.#words[word] = readUint32(bytes, start + 4 * word);
    }
    let rest = 0;
    for (let at = 4 * wholeWords; at < length; at++) rest |= bytes[start + at]! << shiftOf(at);
    this.#words[wholeWords] = rest;
    return this;
  }

  /** Becomes the very next key in dictionary order, which has a zero byte added. */
  successor(): this {
    this.length++;
    return this;
  }

  /** Negative if the key in `view` sorts before this one, 0 if they are equal. */
  rank(view: DataView, start: number, length: number): number {
    const words = this.#words;
    const shared = length < this.length ? length : this.length;
    let at = 0;
    for (; at + 4 <= shared; at += 4) {
      const other = view.getUint32(start + at);
      const own = words[at >>> 2]!;
      if (other !== own) return other < own ? -1 : 1;
    }
    for (; at < shared; at++) {
      const difference = view.getUint8(start + at) - ((words[at >>> 2]! >>> shiftOf(at)) & 0xff);
      if (difference !== 0) return difference;
    }
    return length - this.length;
  }
}

function shiftOf(byteIndex: number): number {
  return 24 - 8 * (byteIndex & 3);
}
