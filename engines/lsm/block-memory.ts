import type { Block } from "./block.ts";

/** Sizes are rounded up to a multiple of this, so that blocks of about one size can swap memory. */
const GRAIN_BYTES = 64;

/** The cached parts of one table, by part number. */
export type Shelf = Map<number, Slot>;

/** The memory of one cached part, which starts at its first byte. */
export class Slot implements Block {
  readonly bytes: Uint8Array;
  readonly start = 0;
  end = 0;
  path = "";
  position = 0;
  /** The number of the last read that may have stood on it. */
  lastRead = -1;

  // These four belong to the cache.
  shelf: Shelf | null = null;
  part = 0;
  newer: Slot = this;
  older: Slot = this;

  constructor(bytes: Uint8Array) {
    this.bytes = bytes;
  }
}

/**
 * Memory for cached blocks. A new buffer costs about as much as reading a block into it, so the
 * slots of evicted blocks are used again. One that a cursor may stand on waits for the next read.
 */
export class BlockMemory {
  /** In slots that wait to be used again. */
  heldBytes = 0;
  readonly #limitBytes: number;
  readonly #inUse: Slot[] = [];
  readonly #free: Slot[] = [];
  #readNumber = 0;

  constructor(limitBytes: number) {
    this.#limitBytes = limitBytes;
  }

  /** At least `length` bytes, not zeroed. */
  take(length: number): Slot {
    const slot = this.#free.pop();
    if (slot !== undefined) {
      this.heldBytes -= slot.bytes.length;
      const spareBytes = slot.bytes.length - length;
      if (spareBytes >= 0 && spareBytes < GRAIN_BYTES + length / 8) return slot;
    }
    const roundedBytes = Math.ceil(length / GRAIN_BYTES) * GRAIN_BYTES;
    return new Slot(new Uint8Array(Buffer.allocUnsafeSlow(roundedBytes).buffer));
  }

  /** Keeps a slot's bytes as they are until the next read begins, even if it is given back. */
  pin(slot: Slot): void {
    slot.lastRead = this.#readNumber;
  }

  giveBack(slot: Slot): void {
    if (this.heldBytes + slot.bytes.length > this.#limitBytes) return;
    this.heldBytes += slot.bytes.length;
    (slot.lastRead === this.#readNumber ? this.#inUse : this.#free).push(slot);
  }

  /** Call when no cursor or entry is alive. */
  beginRead(): void {
    this.#readNumber++;
    while (this.#inUse.length > 0) this.#free.push(this.#inUse.pop()!);
  }
}
