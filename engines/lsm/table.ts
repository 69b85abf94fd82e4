import { copyBytes } from "../shared/records/bytes.ts";
import type { StoreFile } from "../shared/store/store-file.ts";
import { type Block, BlockIndex, CHECKSUM_BYTES } from "./block.ts";
import { type Shelf, Slot } from "./block-cache.ts";
import { filterAdmits } from "./bloom-filter.ts";
import type { LsmContext } from "./context.ts";
import {
  compareKeys,
  type Key,
  keyAfter,
  type KeyRange,
  overlapping,
  RangeSet,
} from "../shared/ordered/keys.ts";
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
  /** The file as its builder left it, until it is synced. */
  #unsynced: StoreFile | null;

  constructor(context: LsmContext, state: TableState, unsynced: StoreFile | null = null) {
    const { info, tombstones, hiddenBytes } = state;
    this.#unsynced = unsynced;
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
    const cached = this.#context.cache.get(this.#shelf, FILTER_PART)?.bytes;
    return filterAdmits(cached ?? this.#keep(FILTER_PART, this.parts.readFilter()), keyHash);
  }

  get(key: Key, watcher: BlockWatcher | null): Item | null {
    const index = this.index();
    const block = index.find(key);
    if (block === index.blockCount) return null;
    const loaded = this.block(index, block, 0);
    watcher?.sawBlock(this, index, block, loaded);
    const { reader } = this.#context;
    reader.open(loaded);
    const item = reader.seek(key);
    return item?.compareTo(key) === 0 ? item : null;
  }

  keyBelow(bound: Key): Key | null {
    if (compareKeys(this.info.largest, bound) < 0) return this.info.largest;
    const index = this.index();
    const block = Math.min(index.find(bound), index.blockCount - 1);
    let below = block === 0 ? null : index.lastKey(block - 1);
    const { reader } = this.#context;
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
    const cached = this.#context.cache.get(this.#shelf, INDEX_PART)?.bytes;
    return new BlockIndex(cached ?? this.#keep(INDEX_PART, this.parts.readIndex()));
  }

  /** On a miss, the same call brings the following blocks into the cache, up to a total size. */
  block(index: BlockIndex, block: number, readAheadBytes: number): Block {
    const { cache } = this.#context;
    const cached = cache.get(this.#shelf, block);
    if (cached === null) return this.#load(index, block, readAheadBytes);
    cache.memory.pin(cached);
    return cached;
  }

  /** Makes its bytes durable, but not its name. */
  sync(): void {
    this.#unsynced?.sync();
    this.#unsynced?.close();
    this.#unsynced = null;
  }

  /** Only for a table that no durable manifest names. */
  remove(): void {
    this.#context.cache.clear(this.#shelf);
    this.#unsynced?.close();
    this.parts.file.close();
    this.#context.folder.remove(tableFileName(this.info.number));
  }

  #load(index: BlockIndex, first: number, readAheadBytes: number): Block {
    const { cache, readAheadBuffer, verifiesReads } = this.#context;
    const start = index.position(first);
    const limit = start + Math.min(readAheadBytes, readAheadBuffer.length);
    let end = first + 1;
    while (end < index.blockCount && index.position(end + 1) <= limit && !this.#shelf.has(end)) {
      end++;
    }
    const slot = cache.memory.take(index.position(first + 1) - start);
    cache.memory.pin(slot);
    const isAlone = end === first + 1;
    const target = isAlone ? slot.bytes : readAheadBuffer;
    this.parts.file.read(target, 0, index.position(end) - start, start);
    for (let block = first; block < end; block++) {
      const position = index.position(block);
      const length = index.position(block + 1) - position;
      if (verifiesReads) this.parts.check(target, position - start, length, position);
      const filled = block === first ? slot : cache.memory.take(length);
      if (!isAlone) copyBytes(target, position - start, length, filled.bytes, 0);
      this.#keepBlock(block, filled, position, length);
    }
    return slot;
  }

  #keepBlock(block: number, slot: Slot, position: number, length: number): void {
    slot.end = length - CHECKSUM_BYTES;
    slot.path = this.parts.file.path;
    slot.position = position;
    this.#context.cache.put(this.#shelf, block, slot);
  }

  #keep(part: number, bytes: Uint8Array): Uint8Array {
    this.#context.cache.put(this.#shelf, part, new Slot(bytes));
    return bytes;
  }
}

export function totalBytes(tables: readonly Table[]): number {
  return tables.reduce((total, table) => total + table.sizeBytes, 0);
}
