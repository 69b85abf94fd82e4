import { ensureRoom } from "../records/bytes.ts";
import { type Block, BlockReader } from "./block.ts";
import { BlockIndex } from "./block-index.ts";
import type { Key } from "./keys.ts";
import type { Item, Source } from "./source.ts";
import type { Table } from "./table.ts";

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
    return this.#enter(this.soughtBlock) ? this.#reader.seek(key) : null;
  }

  next(): Item | null {
    return this.#reader.next() ?? (this.#enter(this.block + 1) ? this.#reader.next() : null);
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
  constructor(table: Table) {
    super(table, table.index());
  }

  protected load(block: number): Block {
    const passedBytes = this.index.position(block) - this.index.position(this.soughtBlock);
    return this.table.block(this.index, block, 2 * passedBytes);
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
