// Operations on ranges of bytes. They take positions, because making a view costs more than they do.

/** Below this length a loop beats making the view that `set` needs. */
const LOOP_BELOW_BYTES = 32;

export function copyBytes(
  source: Uint8Array,
  sourceStart: number,
  length: number,
  target: Uint8Array,
  targetStart: number,
): void {
  if (length < LOOP_BELOW_BYTES) {
    for (let index = 0; index < length; index++) {
      target[targetStart + index] = source[sourceStart + index]!;
    }
  } else {
    target.set(new Uint8Array(source.buffer, source.byteOffset + sourceStart, length), targetStart);
  }
}

/** For many copies out of one array: asking an array for its buffer costs more than a short copy. */
export class Copier {
  #source: Uint8Array | null = null;
  #buffer: ArrayBufferLike = new ArrayBuffer(0);
  #byteOffset = 0;

  copy(source: Uint8Array, start: number, length: number, target: Uint8Array, at: number): void {
    if (length < LOOP_BELOW_BYTES) {
      copyBytes(source, start, length, target, at);
      return;
    }
    if (source !== this.#source) {
      this.#source = source;
      this.#buffer = source.buffer;
      this.#byteOffset = source.byteOffset;
    }
    target.set(new Uint8Array(this.#buffer, this.#byteOffset + start, length), at);
  }
}

/** Dictionary order of unsigned bytes: negative if the left range sorts first, 0 if equal. */
export function compareBytes(
  left: Uint8Array,
  leftStart: number,
  leftLength: number,
  right: Uint8Array,
  rightStart: number,
  rightLength: number,
): number {
  const shared = leftLength < rightLength ? leftLength : rightLength;
  for (let index = 0; index < shared; index++) {
    const difference = left[leftStart + index]! - right[rightStart + index]!;
    if (difference !== 0) return difference;
  }
  return leftLength - rightLength;
}

/** Returns `buffer` if it holds `neededBytes`, else a larger one that starts with its `keptBytes`. */
export function ensureRoom(buffer: Buffer, neededBytes: number, keptBytes = 0): Buffer {
  if (neededBytes <= buffer.length) return buffer;
  const larger = Buffer.allocUnsafeSlow(Math.max(neededBytes, 2 * buffer.length));
  buffer.copy(larger, 0, 0, keptBytes);
  return larger;
}
