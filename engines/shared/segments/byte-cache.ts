export interface CacheItem {
  readonly sizeBytes: number;
  /** How often the clock's hand may pass before it evicts. The owner restores it on every use. */
  chances: number;
  /** Tells the owner to let go of the item. */
  onEvicted(): void;
}

/**
 * Keeps a store's memory within a budget, evicting by the clock algorithm. Owners hold and find
 * their own items, so a hit costs them one assignment. No item is dirty, so evicting never writes.
 */
export class ByteCache {
  readonly #capacityBytes: number;
  readonly #onEviction: () => void;
  readonly #items = new Set<CacheItem>();
  #hand = this.#items.values();
  #itemBytes = 0;
  #reservedBytes = 0;

  constructor(capacityBytes: number, onEviction: () => void) {
    this.#capacityBytes = capacityBytes;
    this.#onEviction = onEviction;
  }

  get usedBytes(): number {
    return this.#itemBytes + this.#reservedBytes;
  }

  /** An item that cannot fit is evicted at once, and alone. */
  add(item: CacheItem): void {
    if (item.sizeBytes > this.#capacityBytes - this.#reservedBytes) {
      item.onEvicted();
      return;
    }
    this.#makeRoom(item.sizeBytes);
    this.#items.add(item);
    this.#itemBytes += item.sizeBytes;
  }

  remove(item: CacheItem): void {
    if (this.#items.delete(item)) this.#itemBytes -= item.sizeBytes;
  }

  /** Sets aside memory that cannot be evicted. False if that would take over half the budget. */
  tryReserve(bytes: number): boolean {
    if (this.#reservedBytes + bytes > this.#capacityBytes / 2) return false;
    this.#makeRoom(bytes);
    this.#reservedBytes += bytes;
    return true;
  }

  release(reservedBytes: number): void {
    this.#reservedBytes -= reservedBytes;
  }

  #makeRoom(bytes: number): void {
    while (this.usedBytes + bytes > this.#capacityBytes) {
      const item = this.#hand.next().value;
      if (item === undefined) {
        this.#hand = this.#items.values();
      } else if (item.chances > 0) {
        item.chances--;
      } else {
        this.remove(item);
        item.onEvicted();
        this.#onEviction();
      }
    }
  }
}
