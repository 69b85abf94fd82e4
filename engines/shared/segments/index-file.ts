// A file of fixed-width entries with ascending keys, as Kafka's `.index` and `.timeindex` are.
//
// It is never synced and has no checksum of its own. Its length and checksum are in the side file;
// if it does not match them, a search throws `CORRUPT` and the owner builds it again from the data.

import { corrupt } from "../../errors.ts";
import { crc32c } from "../records/crc32c.ts";
import { readUint32, writeUint32 } from "../records/integers.ts";
import { readInt64, writeInt64 } from "../records/kafka-batch.ts";
import type { Folder } from "../store/folder.ts";
import type { StoreFile } from "../store/store-file.ts";
import type { Store } from "../store/store.ts";
import { firstAtLeast } from "./bisect.ts";
import type { ByteCache, CacheItem } from "./byte-cache.ts";
import { allocate } from "./file-window.ts";

/** An entry of an index file is a key of this many bytes, then a value of four. */
type KeyBytes = 4 | 8;
const VALUE_BYTES = 4;

/** An index file is read and cached in pages of this many entries. They leave no mark on disk. */
const PAGE_ENTRIES = 128;

/** Losing an outline means reading its whole file again, so it outlasts pages in the cache. */
const OUTLINE_CHANCES = 4;
const FIRST_BUFFER_ENTRIES = 4;
const CHECK_CHUNK_ENTRIES = 64 * PAGE_ENTRIES;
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
  readonly #home: Home;
  readonly #name: string;
  readonly #reader: StoreFile;
  readonly #keyBytes: KeyBytes;
  readonly #entryBytes: number;
  readonly #isCached: boolean;
  readonly #pages = new Map<number, Page>();
  #outline: IndexOutline | null = null;
  #writtenCount: number;
  /** Of the written entries. */
  #checksum: number;
  /** The newest entries wait here, so that an append to the data stays one write. */
  #buffer: Uint8Array = NO_BYTES;
  #bufferedCount = 0;

  /** Unless it `isCached`, every search gets its page from the file again. */
  constructor(
    home: Home,
    name: string,
    keyBytes: KeyBytes,
    count = 0,
    checksum = 0,
    isCached = true,
  ) {
    this.#isCached = isCached;
    this.#home = home;
    this.#name = name;
    this.#reader = home.folder.file(name, "read");
    this.#keyBytes = keyBytes;
    this.#entryBytes = keyBytes + VALUE_BYTES;
    this.#writtenCount = count;
    this.#checksum = checksum;
  }

  get path(): string {
    return this.#reader.path;
  }

  get count(): number {
    return this.#writtenCount + this.#bufferedCount;
  }

  get sizeBytes(): number {
    return this.count * this.#entryBytes;
  }

  /** Writes only if the cache has no room for another entry. */
  add(key: number, value: number): void {
    if (this.#bufferedCount * this.#entryBytes === this.#buffer.length && !this.#growBuffer()) {
      this.flush();
      this.#growBuffer();
    }
    const hasBuffer = this.#buffer.length > 0;
    const target = hasBuffer ? this.#buffer : new Uint8Array(this.#entryBytes);
    const at = this.#bufferedCount * this.#entryBytes;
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

  /** Flushes, and returns the count and the checksum with which to open the file again. */
  summarize(): [number, number] {
    this.flush();
    return [this.#writtenCount, this.#checksum];
  }

  /** The number of the first entry whose key is at least `key`, or `count` if there is none. */
  search(key: number): number {
    if (!this.#isCached) this.#dropPages();
    if (this.#bufferedCount > 0 && key >= readKey(this.#buffer, 0, this.#keyBytes)) {
      return this.#writtenCount + this.#searchIn(this.#buffer, this.#bufferedCount, key);
    }
    if (this.#writtenCount === 0) return 0;
    const pageNumber = Math.max(0, firstAtLeast(this.#checkedOutline().firstKeys, key) - 1);
    const bytes = this.#page(pageNumber);
    return pageNumber * PAGE_ENTRIES + this.#searchIn(bytes, bytes.length / this.#entryBytes, key);
  }

  keyAt(entry: number): number {
    return readKey(this.#bytesOf(entry), this.#startOf(entry), this.#keyBytes);
  }

  valueAt(entry: number): number {
    return readUint32(this.#bytesOf(entry), this.#startOf(entry) + this.#keyBytes);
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
      if (readKey(bytes, middle * this.#entryBytes, this.#keyBytes) < key) low = middle + 1;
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
    return (isBuffered ? entry - this.#writtenCount : entry % PAGE_ENTRIES) * this.#entryBytes;
  }

  #page(pageNumber: number): Uint8Array {
    const page = this.#pages.get(pageNumber) ?? this.#loadPage(pageNumber);
    page.chances = 1;
    return page.bytes;
  }

  #loadPage(pageNumber: number): Page {
    const expected = this.#checkedOutline().checksums[pageNumber];
    const firstEntry = pageNumber * PAGE_ENTRIES;
    const sizeBytes = Math.min(PAGE_ENTRIES, this.#writtenCount - firstEntry) * this.#entryBytes;
    const position = firstEntry * this.#entryBytes;
    const bytes = this.#isCached ? new Uint8Array(sizeBytes) : allocate(sizeBytes);
    this.#reader.read(bytes, 0, sizeBytes, position);
    if (crc32c(bytes, 0, sizeBytes) !== expected) {
      throw corrupt(this.#reader.path, position, "the entries changed after they were checked");
    }
    const onEvicted = () => void this.#pages.delete(pageNumber);
    const page = { bytes, sizeBytes, chances: 1, onEvicted };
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
    const outline = new IndexOutline(this.#keyBytes, () => (this.#outline = null));
    const chunk = new Uint8Array(
      Math.min(CHECK_CHUNK_ENTRIES, this.#writtenCount) * this.#entryBytes,
    );
    let checksum = 0;
    for (let done = 0; done < this.#writtenCount; done += CHECK_CHUNK_ENTRIES) {
      const count = Math.min(CHECK_CHUNK_ENTRIES, this.#writtenCount - done);
      this.#reader.read(chunk, 0, count * this.#entryBytes, done * this.#entryBytes);
      checksum = crc32c(chunk, 0, count * this.#entryBytes, checksum);
      outline.extend(chunk, count);
    }
    if (checksum !== this.#checksum) {
      throw corrupt(this.#reader.path, 0, "the checksum does not match the side file's");
    }
    this.#outline = outline;
    this.#home.cache.add(outline);
    return outline;
  }

  #growBuffer(): boolean {
    if (!this.#isCached && this.#bufferedCount >= PAGE_ENTRIES) return false;
    const addedBytes = Math.max(this.#buffer.length, FIRST_BUFFER_ENTRIES * this.#entryBytes);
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
    const position = this.#writtenCount * this.#entryBytes;
    const length = count * this.#entryBytes;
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

function readKey(bytes: Uint8Array, at: number, keyBytes: KeyBytes): number {
  return keyBytes === 4 ? readUint32(bytes, at) : readInt64(bytes, at);
}

/**
 * Each page's first key and checksum, noted while an index file is checked. With it a search reads
 * one page, and notices if that page has changed on disk since the check.
 */
class IndexOutline implements CacheItem {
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
