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

const SLAB_BYTES = 64 * 1024;

const copier = new Copier();

let slab = new ArrayBuffer(0);
let slabBytes = new Uint8Array(slab);
let usedBytes = 0;

/**
 * A copy that no engine touches again, fit to hand to a caller. Small copies are cut from a slab
 * that is filled once and then left to the garbage collector: an allocation each would cost more
 * than the rest of a read.
 */
export function keepBytes(source: Uint8Array, start: number, length: number): Uint8Array {
  if (length > SLAB_BYTES / 8) {
    return new Uint8Array(source.buffer, source.byteOffset + start, length).slice();
  }
  if (usedBytes + length > slabBytes.length) {
    slab = new ArrayBuffer(SLAB_BYTES);
    slabBytes = new Uint8Array(slab);
    usedBytes = 0;
  }
  copier.copy(source, start, length, slabBytes, usedBytes);
  usedBytes += length;
  return new Uint8Array(slab, usedBytes - length, length);
}
