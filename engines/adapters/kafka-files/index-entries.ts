import { unlessCorrupt } from "../../errors.ts";
import { readUint32 } from "../../shared/records/integers.ts";
import { readExactInt64, readInt64 } from "../../shared/records/kafka-batch.ts";
import type { Folder } from "../../shared/store/folder.ts";
import type { StoreFile } from "../../shared/store/store-file.ts";

const PAGE_ENTRIES = 256;

export type IndexKind = "offset" | "time";

/** An offset and its position, or a timestamp and its offset. Offsets are absolute. */
export type Entry = readonly [key: number, value: number];

/** The entries of a `.index` or `.timeindex` as they lie. They may be anything. */
export class IndexEntries {
  readonly file: StoreFile;
  /** Null if the file is missing. */
  readonly fileBytes: number | null;
  readonly entryBytes: number;
  /** Without the zeros that Kafka preallocates. */
  readonly count: number;
  readonly #kind: IndexKind;
  readonly #baseOffset: number;
  #page = Buffer.alloc(0);
  #firstInPage = -Infinity;

  /** Our own indexes are not preallocated, so for them `maxCount` says how many entries to take. */
  constructor(
    folder: Folder,
    name: string,
    kind: IndexKind,
    baseOffset: number,
    maxCount?: number,
  ) {
    this.file = folder.file(name, "read");
    this.fileBytes = unlessCorrupt(() => this.file.size());
    this.entryBytes = kind === "offset" ? 8 : 12;
    this.#kind = kind;
    this.#baseOffset = baseOffset;
    const slots = Math.floor((this.fileBytes ?? 0) / this.entryBytes);
    const isZero = (entry: number) => this.#isZero(entry);
    this.count = maxCount === undefined ? firstWhere(slots, isZero) : Math.min(slots, maxCount);
  }

  entryAt(entry: number): Entry {
    const bytes = this.#bytesOf(entry);
    return this.#kind === "offset"
      ? [this.#baseOffset + readUint32(bytes, 0), readUint32(bytes, 4)]
      : [readInt64(bytes, 0), this.#baseOffset + readUint32(bytes, 8)];
  }

  exactTimeAt(entry: number): number | bigint {
    return readExactInt64(this.#bytesOf(entry), 0);
  }

  /** Whether a running broker has added an entry since they were counted. */
  hasGrown(): boolean {
    if ((this.count + 1) * this.entryBytes > (this.fileBytes ?? 0)) return false;
    this.#firstInPage = -Infinity;
    return !this.#isZero(this.count);
  }

  /** The last entry whose key is below `key`, or -1. */
  lastBelow(key: number): number {
    return firstWhere(this.count, (entry) => this.entryAt(entry)[0] >= key) - 1;
  }

  #isZero(entry: number): boolean {
    return this.#bytesOf(entry).every((byte) => byte === 0);
  }

  #bytesOf(entry: number): Buffer {
    const firstInPage = entry - (entry % PAGE_ENTRIES);
    if (firstInPage !== this.#firstInPage) {
      const page = Buffer.alloc(PAGE_ENTRIES * this.entryBytes);
      const position = firstInPage * this.entryBytes;
      const length = Math.min(page.length, (this.fileBytes ?? 0) - position);
      // What a running broker has since trimmed or deleted reads as zeros.
      unlessCorrupt(() => this.file.readUpTo(page, 0, length, position));
      this.#page = page;
      this.#firstInPage = firstInPage;
    }
    const start = (entry - firstInPage) * this.entryBytes;
    return this.#page.subarray(start, start + this.entryBytes);
  }
}

/** By binary search, the first of `count` places that passes a test which all later ones pass too. */
function firstWhere(count: number, passes: (place: number) => boolean): number {
  let low = 0;
  let high = count;
  while (low < high) {
    const middle = Math.floor((low + high) / 2);
    if (passes(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}
