// The block cache: the parts of tables that reads keep in memory, and the buffers that hold them.

import type { Block } from "./block.ts";

/** Of the budget, for the memory of evicted blocks. */
const SPARE_SHARE = 1 / 32;

/** About what the objects around a cached part take. */
const SLOT_BYTES = 192;

/** Blocks, indexes and filters within one budget; the least recently used leaves first. */
export class BlockCache {
  hits = 0;
  misses = 0;
  readonly memory: BlockMemory;
  #cachedBytes = 0;
  readonly #capacityBytes: number;
  readonly #onEviction: () => void;
  /** Joins the ends of a ring: `older` is the newest slot, and `newer` the oldest. */
  readonly #ring = new Slot(new Uint8Array(0));

  constructor(capacityBytes: number, onEviction: () => void) {
    this.memory = new BlockMemory(SPARE_SHARE * capacityBytes);
    this.#capacityBytes = (1 - SPARE_SHARE) * capacityBytes;
    this.#onEviction = onEviction;
  }

  get usedBytes(): number {
    return this.#cachedBytes + this.memory.heldBytes;
  }

  get(shelf: Shelf, part: number): Slot | null {
    const slot = shelf.get(part);
    if (slot === undefined) {
      this.misses++;
      return null;
    }
    this.hits++;
    unlink(slot);
    this.#linkAsNewest(slot);
    return slot;
  }

  /** The part is not on the shelf yet. One that is larger than the cache stays out. */
  put(shelf: Shelf, part: number, slot: Slot): void {
    const costBytes = slot.bytes.length + SLOT_BYTES;
    if (costBytes > this.#capacityBytes) return;
    while (this.#cachedBytes + costBytes > this.#capacityBytes) {
      this.#remove(this.#ring.newer);
      this.#onEviction();
    }
    slot.shelf = shelf;
    slot.part = part;
    shelf.set(part, slot);
    this.#linkAsNewest(slot);
    this.#cachedBytes += costBytes;
  }

  clear(shelf: Shelf): void {
    for (const slot of shelf.values()) this.#remove(slot);
  }

  #remove(slot: Slot): void {
    unlink(slot);
    slot.shelf!.delete(slot.part);
    this.#cachedBytes -= slot.bytes.length + SLOT_BYTES;
    // Indexes and filters, whose part numbers are negative, have sizes that no block could use.
    if (slot.part >= 0) this.memory.giveBack(slot);
  }

  #linkAsNewest(slot: Slot): void {
    slot.older = this.#ring.older;
    slot.newer = this.#ring;
    slot.older.newer = slot;
    this.#ring.older = slot;
  }
}

function unlink(slot: Slot): void {
  slot.older.newer = slot.newer;
  slot.newer.older = slot.older;
}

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
