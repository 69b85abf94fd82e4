// An index file has one checksum, in the side file. Checking it reads the whole file, so the check also
// notes each page's first key and checksum. With that outline a search reads one page, and notices if
// that page has changed on disk since the check. Pages leave no mark in the file.

import { corrupt } from "../../errors.ts";
import { crc32c } from "../records/crc32c.ts";
import type { StoreFile } from "../store/store-file.ts";
import type { CacheItem } from "./byte-cache.ts";

export const PAGE_ENTRIES = 128;
const CHECK_CHUNK_ENTRIES = 64 * PAGE_ENTRIES;

interface EntryLayout {
  readonly entryBytes: number;
  keyIn(bytes: Uint8Array, at: number): number;
}

export class IndexOutline implements CacheItem {
  readonly firstKeys: number[] = [];
  chances = 0;
  readonly onEvicted: () => void;
  readonly #checksums: number[] = [];
  readonly #file: StoreFile;
  readonly #layout: EntryLayout;
  #entryCount = 0;

  constructor(file: StoreFile, layout: EntryLayout, onEvicted: () => void) {
    this.#file = file;
    this.#layout = layout;
    this.onEvicted = onEvicted;
  }

  get sizeBytes(): number {
    return 2 * Float64Array.BYTES_PER_ELEMENT * this.firstKeys.length;
  }

  /** Takes in the file's first `entryCount` entries, and throws `CORRUPT` unless they have this checksum. */
  check(entryCount: number, expected: number): void {
    const { entryBytes } = this.#layout;
    const chunk = new Uint8Array(Math.min(CHECK_CHUNK_ENTRIES, entryCount) * entryBytes);
    let checksum = 0;
    for (let done = 0; done < entryCount; done += CHECK_CHUNK_ENTRIES) {
      const count = Math.min(CHECK_CHUNK_ENTRIES, entryCount - done);
      this.#file.read(chunk, 0, count * entryBytes, done * entryBytes);
      checksum = crc32c(chunk, 0, count * entryBytes, checksum);
      this.extend(chunk, count);
    }
    if (checksum !== expected) {
      throw corrupt(this.#file.path, 0, "the checksum does not match the side file's");
    }
  }

  /** Takes in the next `count` entries of the file. */
  extend(bytes: Uint8Array, count: number): void {
    const { entryBytes } = this.#layout;
    for (let done = 0; done < count; ) {
      const filled = this.#entryCount % PAGE_ENTRIES;
      const taken = Math.min(PAGE_ENTRIES - filled, count - done);
      const start = done * entryBytes;
      if (filled === 0) this.firstKeys.push(this.#layout.keyIn(bytes, start));
      const seed = filled === 0 ? 0 : this.#checksums.pop()!;
      this.#checksums.push(crc32c(bytes, start, start + taken * entryBytes, seed));
      this.#entryCount += taken;
      done += taken;
    }
  }

  readPage(pageNumber: number, allocate: (length: number) => Uint8Array): Uint8Array {
    const { entryBytes } = this.#layout;
    const firstEntry = pageNumber * PAGE_ENTRIES;
    const bytes = allocate(Math.min(PAGE_ENTRIES, this.#entryCount - firstEntry) * entryBytes);
    const position = firstEntry * entryBytes;
    this.#file.read(bytes, 0, bytes.length, position);
    if (crc32c(bytes, 0, bytes.length) === this.#checksums[pageNumber]) return bytes;
    throw corrupt(this.#file.path, position, "the entries changed after they were checked");
  }
}
