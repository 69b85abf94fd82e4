/** About what the objects around a cached part take. */
const SLOT_BYTES = 192;

/** The cached parts of one table, by part number. */
export type Shelf = Map<number, Slot>;

class Slot {
  newer: Slot = this;
  older: Slot = this;
  readonly shelf: Shelf;
  readonly part: number;
  readonly bytes: Uint8Array;

  constructor(shelf: Shelf, part: number, bytes: Uint8Array) {
    this.shelf = shelf;
    this.part = part;
    this.bytes = bytes;
  }
}

/**
 * Blocks, indexes and filters within one budget; the least recently used leaves first. Evicted
 * bytes are left to the garbage collector, so a cursor that stands on them needs no pin.
 */
export class BlockCache {
  usedBytes = 0;
  hits = 0;
  misses = 0;
  readonly #capacityBytes: number;
  readonly #onEviction: () => void;
  /** Joins the ends of a ring: `older` is the newest slot, and `newer` the oldest. */
  readonly #ring = new Slot(new Map(), 0, new Uint8Array(0));

  constructor(capacityBytes: number, onEviction: () => void) {
    this.#capacityBytes = capacityBytes;
    this.#onEviction = onEviction;
  }

  get(shelf: Shelf, part: number): Uint8Array | null {
    const slot = shelf.get(part);
    if (slot === undefined) {
      this.misses++;
      return null;
    }
    this.hits++;
    unlink(slot);
    this.#linkAsNewest(slot);
    return slot.bytes;
  }

  /** The part is not on the shelf yet. One that is larger than the cache stays out. */
  put(shelf: Shelf, part: number, bytes: Uint8Array): void {
    const costBytes = bytes.length + SLOT_BYTES;
    if (costBytes > this.#capacityBytes) return;
    while (this.usedBytes + costBytes > this.#capacityBytes) {
      this.#remove(this.#ring.newer);
      this.#onEviction();
    }
    const slot = new Slot(shelf, part, bytes);
    shelf.set(part, slot);
    this.#linkAsNewest(slot);
    this.usedBytes += costBytes;
  }

  clear(shelf: Shelf): void {
    for (const slot of shelf.values()) this.#remove(slot);
  }

  #remove(slot: Slot): void {
    unlink(slot);
    slot.shelf.delete(slot.part);
    this.usedBytes -= slot.bytes.length + SLOT_BYTES;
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
