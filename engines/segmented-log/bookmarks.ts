import type { ByteCache, CacheItem } from "../shared/segments/byte-cache.ts";
import type { LogReader, Place } from "./log-reader.ts";

/** Consumers beyond this many in one partition go through the index for each read. */
const MAX_BOOKMARKS = 8;

/** Where a read ended, and the reader that made it for as long as the cache has room for it. */
export class Bookmark implements CacheItem {
  readonly offset: number;
  readonly place: Place;
  readonly sizeBytes: number;
  reader: LogReader | null;
  chances = 0;

  constructor(offset: number, place: Place, reader: LogReader | null) {
    this.offset = offset;
    this.place = place;
    this.sizeBytes = reader?.heldBytes ?? 0;
    this.reader = this.sizeBytes > 0 ? reader : null;
  }

  onEvicted(): void {
    this.reader = null;
  }
}

/** Where the last few reads of a partition ended, since that is where the next tend to start. */
export class Bookmarks {
  readonly #cache: ByteCache;
  readonly #ring: Bookmark[] = [];
  #oldest = 0;

  constructor(cache: ByteCache) {
    this.#cache = cache;
  }

  find(offset: number): Bookmark | null {
    let found: Bookmark | null = null;
    for (const bookmark of this.#ring) {
      if (bookmark.offset !== offset) continue;
      if (bookmark.reader !== null) return bookmark;
      found = bookmark;
    }
    return found;
  }

  /** A reader serves one caller, so that no two callers get views of the same record. */
  takeReader(bookmark: Bookmark): LogReader | null {
    const { reader } = bookmark;
    if (reader !== null) this.#cache.remove(bookmark);
    bookmark.reader = null;
    return reader;
  }

  add(bookmark: Bookmark): void {
    const replaced = this.#ring[this.#oldest];
    if (replaced !== undefined) this.takeReader(replaced);
    this.#ring[this.#oldest] = bookmark;
    this.#oldest = (this.#oldest + 1) % MAX_BOOKMARKS;
    if (bookmark.reader !== null) this.#cache.add(bookmark);
  }
}
