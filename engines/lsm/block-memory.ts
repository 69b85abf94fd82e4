/** Sizes are rounded up to a multiple of this, so that blocks of about one size can swap memory. */
const GRAIN_BYTES = 64;

/**
 * Memory for cached blocks. A new buffer costs about as much as reading a block into it, so those
 * of evicted blocks are used again: not at once, since a cursor may stand on one, but from the
 * next read on.
 */
export class BlockMemory {
  /** In buffers that wait to be used again. */
  heldBytes = 0;
  readonly #limitBytes: number;
  readonly #evicted: ArrayBufferLike[] = [];
  readonly #free: ArrayBufferLike[] = [];

  constructor(limitBytes: number) {
    this.#limitBytes = limitBytes;
  }

  /** At least `length` bytes, not zeroed, from the start of a buffer. */
  take(length: number): Uint8Array {
    const buffer = this.#free.pop();
    if (buffer !== undefined) {
      this.heldBytes -= buffer.byteLength;
      const spareBytes = buffer.byteLength - length;
      if (spareBytes >= 0 && spareBytes <= length / 8) return new Uint8Array(buffer);
    }
    const roundedBytes = Math.ceil(length / GRAIN_BYTES) * GRAIN_BYTES;
    return new Uint8Array(Buffer.allocUnsafeSlow(roundedBytes).buffer);
  }

  giveBack(buffer: ArrayBufferLike): void {
    if (this.heldBytes + buffer.byteLength > this.#limitBytes) return;
    this.heldBytes += buffer.byteLength;
    this.#evicted.push(buffer);
  }

  /** Call when no cursor or entry is alive. */
  beginRead(): void {
    while (this.#evicted.length > 0) this.#free.push(this.#evicted.pop()!);
  }
}
