// A file of fixed-width entries with ascending keys, as Kafka's `.index` and `.timeindex` are.
//
//   [ page of 128 entries ][ page ][ page ]   [ the newest entries ]
//     in the file, and cached when used         in a buffer
//
// It is never synced and has no checksum of its own. Its length and checksum are in the side file;
// if it does not match them, a search throws `CORRUPT` and the owner builds it again from the data.

import { crc32c } from "../records/crc32c.ts";
import { readUint32, writeUint32 } from "../records/integers.ts";
import { readInt64, writeInt64 } from "../records/kafka-batch.ts";
import type { Folder } from "../store/folder.ts";
import type { StoreFile } from "../store/store-file.ts";
import type { Store } from "../store/store.ts";
import { firstAtLeast } from "./bisect.ts";
import type { ByteCache, CacheItem } from "./byte-cache.ts";
import { allocate } from "./file-window.ts";
import { IndexOutline, PAGE_ENTRIES } from "./index-outline.ts";

/** An entry of an index file is a key of this many bytes, then a value of four. */
type KeyBytes = 4 | 8;
const VALUE_BYTES = 4;

/** Losing an outline means reading its whole file again, so it outlasts pages in the cache. */
const OUTLINE_CHANCES = 4;
const FIRST_BUFFER_ENTRIES = 4;
const NO_BYTES = new Uint8Array(0);

/** Where a partition's files are, and what all partitions share. */
export interface Home {
  store: Store;
  folder: Folder;
  cache: ByteCache;
}

interface Page extends CacheItem {
  bytes: Uint8Array;
}

export class IndexFile {
  /** False while the file may be missing, or hold more than the written entries. */
  isTrimmed = true;
  readonly entryBytes: number;
  readonly #home: Home;
  readonly #name: string;
  readonly #reader: StoreFile;
  readonly #keyBytes: KeyBytes;
  readonly #isCached: boolean;
  readonly #pages = new Map<number, Page>();
  #outline: IndexOutline | null = null;
  #writtenCount = 0;
  /** Of the written entries. */
  #checksum = 0;
  /** The newest entries wait here, so that an append to the data stays one write. */
  #buffer: Uint8Array = NO_BYTES;
  #bufferedCount = 0;

  /** An empty index. Unless it `isCached`, every search gets its page from the file again. */
  constructor(home: Home, name: string, keyBytes: KeyBytes, isCached = true) {
    this.entryBytes = keyBytes + VALUE_BYTES;
    this.#home = home;
    this.#name = name;
    this.#reader = home.folder.file(name, "read");
    this.#keyBytes = keyBytes;
    this.#isCached = isCached;
  }

  get path(): string {
    return this.#reader.path;
  }

  get count(): number {
    return this.#writtenCount + this.#bufferedCount;
  }

  get sizeBytes(): number {
    return this.count * this.entryBytes;
  }

  /** The newest entries, which are not yet in the file. */
  get buffered(): Uint8Array {
    return this.#buffer.subarray(0, this.#bufferedCount * this.entryBytes);
  }

  /** Writes only if the cache has no room for another entry. */
  add(key: number, value: number): void {
    if (this.#bufferedCount * this.entryBytes === this.#buffer.length && !this.#growBuffer()) {
      this.flush();
      this.#growBuffer();
    }
    const hasBuffer = this.#buffer.length > 0;
    const target = hasBuffer ? this.#buffer : new Uint8Array(this.entryBytes);
    const at = this.#bufferedCount * this.entryBytes;
    if (this.#keyBytes === 4) writeUint32(target, at, key);
    else writeInt64(target, at, key);
    writeUint32(target, at + this.#keyBytes, value);
    if (hasBuffer) this.#bufferedCount++;
    else this.#write(target, 1);
  }

  /** Makes the file hold exactly the entries, and gives up the buffer. */
  flush(): void {
    if (this.#bufferedCount > 0 || !this.isTrimmed) this.#write(this.#buffer, this.#bufferedCount);
    this.#dropBuffer();
  }

  /** Flushes, and returns the count and the checksum that `restore` will need. */
  summarize(): [number, number] {
    this.flush();
    return [this.#writtenCount, this.#checksum];
  }

  /** Takes the file to hold what `summarize` once said. The first search checks that. */
  restore(count: number, checksum: number): void {
    this.#writtenCount = count;
    this.#checksum = checksum;
  }

  /** The number of the first entry whose key is at least `key`, or `count` if there is none. */
  search(key: number): number {
    if (!this.#isCached) this.#dropPages();
    if (this.#bufferedCount > 0 && key >= this.keyIn(this.#buffer, 0)) {
      return this.#writtenCount + this.#searchIn(this.#buffer, this.#bufferedCount, key);
    }
    if (this.#writtenCount === 0) return 0;
    const pageNumber = Math.max(0, firstAtLeast(this.#checkedOutline().firstKeys, key) - 1);
    const bytes = this.#page(pageNumber);
    return pageNumber * PAGE_ENTRIES + this.#searchIn(bytes, bytes.length / this.entryBytes, key);
  }

  keyAt(entry: number): number {
    return this.keyIn(this.#bytesOf(entry), this.#startOf(entry));
  }

  valueAt(entry: number): number {
    return readUint32(this.#bytesOf(entry), this.#startOf(entry) + this.#keyBytes);
  }

  keyIn(bytes: Uint8Array, at: number): number {
    return this.#keyBytes === 4 ? readUint32(bytes, at) : readInt64(bytes, at);
  }

  /** Whether an entry can be had without a read. */
  isInMemory(entry: number): boolean {
    return entry >= this.#writtenCount || this.#pages.has(Math.floor(entry / PAGE_ENTRIES));
  }

  /** Gives up all memory and the descriptor, without writing. */
  discard(): void {
    this.#dropBuffer();
    this.#dropPages();
    if (this.#outline !== null) this.#home.cache.remove(this.#outline);
    this.#outline = null;
    this.#reader.close();
  }

  #dropPages(): void {
    for (const page of this.#pages.values()) this.#home.cache.remove(page);
    this.#pages.clear();
  }

  #searchIn(bytes: Uint8Array, count: number, key: number): number {
    let low = 0;
    let high = count;
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (this.keyIn(bytes, middle * this.entryBytes) < key) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  #bytesOf(entry: number): Uint8Array {
    if (entry >= this.#writtenCount) return this.#buffer;
    return this.#page(Math.floor(entry / PAGE_ENTRIES));
  }

  #startOf(entry: number): number {
    const isBuffered = entry >= this.#writtenCount;
    return (isBuffered ? entry - this.#writtenCount : entry % PAGE_ENTRIES) * this.entryBytes;
  }

  #page(pageNumber: number): Uint8Array {
    const page = this.#pages.get(pageNumber) ?? this.#loadPage(pageNumber);
    page.chances = 1;
    return page.bytes;
  }

  #loadPage(pageNumber: number): Page {
    // A page that stays must not keep a pool of other memory alive.
    const memory = this.#isCached ? (length: number) => new Uint8Array(length) : allocate;
    const bytes = this.#checkedOutline().readPage(pageNumber, memory);
    const onEvicted = () => void this.#pages.delete(pageNumber);
    const page = { bytes, sizeBytes: bytes.length, chances: 1, onEvicted };
    this.#pages.set(pageNumber, page);
    this.#home.cache.add(page);
    return page;
  }

  #checkedOutline(): IndexOutline {
    const outline = this.#outline ?? this.#check();
    outline.chances = OUTLINE_CHANCES;
    return outline;
  }

  #check(): IndexOutline {
    const outline = new IndexOutline(this.#reader, this, () => (this.#outline = null));
    outline.check(this.#writtenCount, this.#checksum);
    this.#outline = outline;
    this.#home.cache.add(outline);
    return outline;
  }

  #growBuffer(): boolean {
    if (!this.#isCached && this.#bufferedCount >= PAGE_ENTRIES) return false;
    const addedBytes = Math.max(this.#buffer.length, FIRST_BUFFER_ENTRIES * this.entryBytes);
    if (!this.#home.cache.tryReserve(addedBytes)) return false;
    const larger = new Uint8Array(this.#buffer.length + addedBytes);
    larger.set(this.#buffer);
    this.#buffer = larger;
    return true;
  }

  #dropBuffer(): void {
    this.#home.cache.release(this.#buffer.length);
    this.#buffer = NO_BYTES;
    this.#bufferedCount = 0;
  }

  /** `bytes` holds the `count` entries that follow the written ones. */
  #write(bytes: Uint8Array, count: number): void {
    const { store, folder, cache } = this.#home;
    const position = this.#writtenCount * this.entryBytes;
    const length = count * this.entryBytes;
    try {
      const isNew = position === 0 || folder.stat(this.#name) === null;
      const file = folder.file(this.#name, isNew ? "create" : "write");
      file.write(bytes, 0, length, position);
      if (!isNew && !this.isTrimmed) file.truncate(position + length);
      file.close();
    } catch (error) {
      // A rebuild writes from within a read, where nothing else would stop the store.
      throw store.fail(error);
    }
    const lastPage = this.#pages.get(Math.floor(this.#writtenCount / PAGE_ENTRIES));
    if (lastPage !== undefined) {
      cache.remove(lastPage);
      lastPage.onEvicted();
    }
    const outline = this.#outline;
    if (outline !== null) {
      cache.remove(outline);
      outline.extend(bytes, count);
      cache.add(outline);
    }
    this.#checksum = crc32c(bytes, 0, length, this.#checksum);
    this.#writtenCount += count;
    this.isTrimmed = true;
  }
}
