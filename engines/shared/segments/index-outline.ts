import { crc32c } from "../records/crc32c.ts";
import { readUint32 } from "../records/integers.ts";
import { readInt64 } from "../records/kafka-batch.ts";
import type { CacheItem } from "./byte-cache.ts";

/** An entry of an index file is a key of this many bytes, then a value of four. */
export type KeyBytes = 4 | 8;
export const VALUE_BYTES = 4;

/** An index file is read and cached in pages of this many entries. They leave no mark on disk. */
export const PAGE_ENTRIES = 128;

/** Losing an outline means reading its whole file again, so it outlasts pages in the cache. */
export const OUTLINE_CHANCES = 4;

export function readKey(bytes: Uint8Array, at: number, keyBytes: KeyBytes): number {
  return keyBytes === 4 ? readUint32(bytes, at) : readInt64(bytes, at);
}

/**
 * Each page's first key and checksum, noted while an index file is checked. With it a search reads
 * one page, and notices if that page has changed on disk since the check.
 */
export class IndexOutline implements CacheItem {
  readonly firstKeys: number[] = [];
  readonly checksums: number[] = [];
  chances = OUTLINE_CHANCES;
  readonly onEvicted: () => void;
  readonly #keyBytes: KeyBytes;
  #entryCount = 0;

  constructor(keyBytes: KeyBytes, onEvicted: () => void) {
    this.#keyBytes = keyBytes;
    this.onEvicted = onEvicted;
  }

  get sizeBytes(): number {
    return 2 * Float64Array.BYTES_PER_ELEMENT * this.firstKeys.length;
  }

  /** Takes in the next `count` entries of the file. */
  extend(bytes: Uint8Array, count: number): void {
    const entryBytes = this.#keyBytes + VALUE_BYTES;
    for (let done = 0; done < count; ) {
      const filled = this.#entryCount % PAGE_ENTRIES;
      const taken = Math.min(PAGE_ENTRIES - filled, count - done);
      const start = done * entryBytes;
      if (filled === 0) this.firstKeys.push(readKey(bytes, start, this.#keyBytes));
      const seed = filled === 0 ? 0 : this.checksums.pop()!;
      this.checksums.push(crc32c(bytes, start, start + taken * entryBytes, seed));
      this.#entryCount += taken;
      done += taken;
    }
  }
}
