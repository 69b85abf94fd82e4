import { copyBytes } from "../records/bytes.ts";
import { type Block, BlockReader, CHECKSUM_BYTES } from "./block.ts";
import type { Shelf } from "./block-cache.ts";
import { BlockIndex } from "./block-index.ts";
import { filterAdmits } from "./bloom-filter.ts";
import type { LsmContext } from "./context.ts";
import { compareKeys, type Key, keyAfter, type KeyRange, overlapping } from "./keys.ts";
import { RangeSet } from "./range-set.ts";
import type { Item } from "./source.ts";
import { fileBytesOf, TableFile, tableFileName, type TableInfo } from "./table-file.ts";

/** In the cache a block's part number is its own, from 0. */
const INDEX_PART = -1;
const FILTER_PART = -2;

/** About what a range tombstone takes in the manifest, which a rewrite of its table frees too. */
const RANGE_TOMBSTONE_BYTES = 32;

/** What the manifest holds of a table. */
export interface TableState {
  readonly info: TableInfo;
  /** The range tombstones that came after the table was written, and overlap it. */
  readonly tombstones: RangeSet;
  /** An estimate of what they cover. */
  readonly hiddenBytes: number;
}

/** Follows a search that is being explained. */
export interface BlockWatcher {
  sawBlock(table: Table, index: BlockIndex, number: number, block: Block): void;
}

const reader = new BlockReader();

/** A live table, read through the cache. Its reads ignore its range tombstones. */
export class Table implements TableState, KeyRange {
  readonly info: TableInfo;
  readonly from: Key;
  readonly to: Key;
  readonly sizeBytes: number;
  readonly parts: TableFile;
  tombstones: RangeSet;
  hiddenBytes: number;
  readonly #context: LsmContext;
  readonly #shelf: Shelf = new Map();

  constructor(context: LsmContext, { info, tombstones, hiddenBytes }: TableState) {
    this.info = info;
    this.from = info.smallest;
    this.to = keyAfter(info.largest);
    this.sizeBytes = fileBytesOf(info);
    this.parts = new TableFile(context.folder, info);
    this.tombstones = tombstones;
    this.hiddenBytes = hiddenBytes;
    this.#context = context;
  }

  /** Whether one tombstone covers every key, so that the file can go unread. */
  get isCovered(): boolean {
    const range = this.tombstones.covering(this.from);
    return range !== null && compareKeys(range.to, this.to) >= 0;
  }

  mayHold(keyHash: number): boolean {
    if (this.info.filterBytes === 0) return true;
    const cached = this.#context.cache.get(this.#shelf, FILTER_PART);
    return filterAdmits(cached ?? this.#keep(FILTER_PART, this.parts.readFilter()), keyHash);
  }

  get(key: Key, watcher: BlockWatcher | null): Item | null {
    const index = this.index();
    const block = index.find(key);
    if (block === index.blockCount) return null;
    const loaded = this.block(index, block, 0);
    watcher?.sawBlock(this, index, block, loaded);
    reader.open(loaded);
    const item = reader.seek(key);
    return item?.compareTo(key) === 0 ? item : null;
  }

  keyBelow(bound: Key): Key | null {
    if (compareKeys(this.info.largest, bound) < 0) return this.info.largest;
    const index = this.index();
    const block = Math.min(index.find(bound), index.blockCount - 1);
    let below = block === 0 ? null : index.lastKey(block - 1);
    reader.open(this.block(index, block, 0));
    for (let item = reader.next(); item && item.compareTo(bound) < 0; item = reader.next()) {
      below = item.copyKey();
    }
    return below;
  }

  /** An estimate from the index alone: the size of the blocks whose last key is in the range. */
  bytesIn({ from, to }: KeyRange): number {
    if (compareKeys(from, this.from) <= 0 && compareKeys(to, this.to) >= 0) {
      return this.info.dataBytes;
    }
    const index = this.index();
    return index.position(index.find(to)) - index.position(index.find(from));
  }

  addTombstones(newer: RangeSet): void {
    const added = overlapping(newer.ranges, this);
    if (added.length === 0) return;
    // A copy, because a merge may be part of the way through the old set.
    const tombstones = new RangeSet(this.tombstones.ranges);
    for (const range of added) tombstones.add(range);
    this.hiddenBytes = tombstones.ranges.reduce(
      (total, range) => total + this.bytesIn(range) + RANGE_TOMBSTONE_BYTES,
      0,
    );
    this.tombstones = tombstones;
  }

  index(): BlockIndex {
    const cached = this.#context.cache.get(this.#shelf, INDEX_PART);
    return new BlockIndex(cached ?? this.#keep(INDEX_PART, this.parts.readIndex()));
  }

  /** On a miss, the same call brings the following blocks into the cache, up to a total size. */
  block(index: BlockIndex, block: number, readAheadBytes: number): Block {
    const cached = this.#context.cache.get(this.#shelf, block);
    const bytes = cached ?? this.#load(index, block, readAheadBytes);
    const position = index.position(block);
    return { bytes, start: 0, end: bytes.length, path: this.parts.file.path, position };
  }

  /** Only for a table that no durable manifest names. */
  remove(): void {
    this.#context.cache.clear(this.#shelf);
    this.parts.file.close();
    this.#context.folder.remove(tableFileName(this.info.number));
  }

  #load(index: BlockIndex, first: number, readAheadBytes: number): Uint8Array {
    const buffer = this.#context.readAheadBuffer;
    const start = index.position(first);
    const limit = start + Math.min(readAheadBytes, buffer.length);
    let end = first + 1;
    while (end < index.blockCount && index.position(end + 1) <= limit && !this.#shelf.has(end)) {
      end++;
    }
    const length = index.position(end) - start;
    const { memory } = this.#context.cache;
    const { verifyChecksums } = this.#context.reads;
    if (end === first + 1) {
      const part = this.parts.readPart(start, length, memory.take(length), verifyChecksums);
      return this.#keep(first, part);
    }

    this.parts.file.read(buffer, 0, length, start);
    const copyOut = (block: number): Uint8Array => {
      const position = index.position(block);
      const partBytes = index.position(block + 1) - position;
      if (verifyChecksums) this.parts.check(buffer, position - start, partBytes, position);
      const copy = memory.take(partBytes);
      copyBytes(buffer, position - start, partBytes, copy, 0);
      return this.#keep(block, copy.subarray(0, partBytes - CHECKSUM_BYTES));
    };
    const bytes = copyOut(first);
    for (let block = first + 1; block < end; block++) copyOut(block);
    return bytes;
  }

  #keep(part: number, bytes: Uint8Array): Uint8Array {
    this.#context.cache.put(this.#shelf, part, bytes);
    return bytes;
  }
}

export function totalBytes(tables: readonly Table[]): number {
  return tables.reduce((total, table) => total + table.sizeBytes, 0);
}
