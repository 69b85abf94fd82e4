import { Copier } from "./bytes.ts";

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
