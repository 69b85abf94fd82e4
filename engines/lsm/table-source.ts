// Runs and tables as sources, for reads through the cache and for merges that go round it.

import { compareKeys, firstEndingAfter, type Key, LOWEST_KEY } from "../shared/ordered/keys.ts";
import { ensureRoom } from "../shared/records/bytes.ts";
import { type Block, BlockIndex, BlockReader } from "./block.ts";
import { hide, type Item, type Source, unreadItem } from "./source.ts";
import type { BlockWatcher, Table } from "./table.ts";

/**
 * A run's tables one after another, without what their range tombstones hide.
 *
 * A read usually ends long before it needs most runs. So for a read, which gives its `end`, a seek
 * that lands before a table answers with the table's first key, `UNREAD`, and touches no file.
 */
export class RunSource implements Source {
  readonly #tables: readonly Table[];
  readonly #open: (table: Table) => Source;
  readonly #end: Key | null;
  #position = -1;
  /** Null while the table at the position is unread. */
  #source: Source | null = null;

  constructor(tables: readonly Table[], open: (table: Table) => Source, end: Key | null) {
    this.#tables = tables;
    this.#open = open;
    this.#end = end;
  }

  seek(key: Key): Item | null {
    const position = firstEndingAfter(this.#tables, key);
    const table = this.#tables[position];
    const mayWait =
      this.#end !== null &&
      table !== undefined &&
      compareKeys(key, table.from) < 0 &&
      table.tombstones.covering(table.from) === null;
    if (!mayWait) return this.#seekFrom(position, key);
    this.#position = position;
    this.#source = null;
    return unreadItem(table.from);
  }

  next(): Item | null {
    if (this.#source === null && this.#seekFrom(this.#position, LOWEST_KEY) === null) return null;
    return this.#source!.next() ?? this.#seekFrom(this.#position + 1, LOWEST_KEY);
  }

  #seekFrom(first: number, key: Key): Item | null {
    for (let position = first; position < this.#tables.length; position++) {
      const table = this.#tables[position]!;
      if (this.#end !== null && compareKeys(table.from, this.#end) >= 0) break;
      if (position !== this.#position || this.#source === null) {
        this.#source = hide(this.#open(table), table.tombstones);
      }
      this.#position = position;
      const item = this.#source.seek(compareKeys(key, table.from) > 0 ? key : table.from);
      if (item !== null) return item;
    }
    return null;
  }
}

const NOT_AS_INDEXED = "the block's keys are not those that the index gives";

/** All that one table holds, block by block. Subclasses say where the blocks come from. */
abstract class TableSource implements Source {
  /** The block of the current item. */
  block = 0;
  protected readonly table: Table;
  protected readonly index: BlockIndex;
  /** The block in which the last seek landed. */
  protected soughtBlock = 0;
  readonly #reader = new BlockReader();

  constructor(table: Table, index: BlockIndex) {
    this.table = table;
    this.index = index;
  }

  protected abstract load(block: number): Block;

  seek(key: Key): Item | null {
    this.soughtBlock = this.index.find(key);
    if (!this.#enter(this.soughtBlock)) return null;
    const item = this.#reader.seek(key);
    if (item === null) throw this.#reader.damage(NOT_AS_INDEXED);
    return item;
  }

  next(): Item | null {
    return this.#reader.next() ?? this.#firstOfNextBlock();
  }

  /** With the reader's check within a block, this keeps a merge from writing keys out of order. */
  #firstOfNextBlock(): Item | null {
    const reader = this.#reader;
    const passed = this.block;
    if (this.#compareToEndOf(passed, reader.latest) !== 0) throw reader.damage(NOT_AS_INDEXED);
    if (!this.#enter(passed + 1)) return null;
    const item = reader.next()!;
    if (this.#compareToEndOf(passed, item) <= 0) throw reader.damage(NOT_AS_INDEXED);
    return item;
  }

  #compareToEndOf(block: number, { key, keyLength }: Item): number {
    return -this.index.compareLastKey(block, key, keyLength);
  }

  #enter(block: number): boolean {
    if (block >= this.index.blockCount) return false;
    this.block = block;
    this.#reader.open(this.load(block));
    return true;
  }
}

/** For reads. The longer one goes on, the further it reads ahead. */
export class CachedTableSource extends TableSource {
  readonly #watcher: BlockWatcher | null;

  constructor(table: Table, watcher: BlockWatcher | null = null) {
    super(table, table.index());
    this.#watcher = watcher;
  }

  protected load(block: number): Block {
    const passedBytes = this.index.position(block) - this.index.position(this.soughtBlock);
    const loaded = this.table.block(this.index, block, 2 * passedBytes);
    this.#watcher?.sawBlock(this.table, this.index, block, loaded);
    return loaded;
  }
}

/** Memory that one table after another is read into. */
interface StreamBuffer {
  bytes: Buffer;
}

/** For merges: large reads that go round the cache, where they would push out what reads need. */
export class StreamedTableSource extends TableSource {
  readonly #buffer: StreamBuffer;
  /** The part of the file that is in the buffer. */
  #start = 0;
  #end = 0;

  constructor(table: Table, buffer: StreamBuffer) {
    super(table, new BlockIndex(table.parts.readIndex()));
    this.#buffer = buffer;
  }

  protected load(block: number): Block {
    const position = this.index.position(block);
    const length = this.index.position(block + 1) - position;
    if (position < this.#start || position >= this.#end) this.#fillFrom(block, length);
    return this.table.parts.check(this.#buffer.bytes, position - this.#start, length, position);
  }

  /** Reads as many whole blocks as fit. */
  #fillFrom(first: number, firstBytes: number): void {
    const index = this.index;
    const bytes = ensureRoom(this.#buffer.bytes, firstBytes);
    const start = index.position(first);
    let end = first + 1;
    while (end < index.blockCount && index.position(end + 1) - start <= bytes.length) end++;
    this.table.parts.file.read(bytes, 0, index.position(end) - start, start);
    this.#buffer.bytes = bytes;
    this.#start = start;
    this.#end = index.position(end);
  }
}
