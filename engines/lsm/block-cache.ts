import { BlockMemory, type Shelf, Slot } from "./block-memory.ts";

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
