import type { LsmContext } from "./context.ts";
import { type Key, LOWEST_KEY } from "../shared/ordered/keys.ts";
import { RangeSet } from "../shared/ordered/range-set.ts";
import { DELETED, type Item, type Source } from "./source.ts";
import { Table } from "./table.ts";
import { TableBuilder } from "./table-builder.ts";
import type { TableCutter } from "./table-cutter.ts";

/** A table this large is synced at once, or one commit would pay for many of them. */
const SYNC_AT_ONCE_BYTES = 4 * 2 ** 20;

interface RunInput {
  source: Source;
  cutter: TableCutter;
  /** Whether an older table may hold a key. If none does, its tombstone has done its work. */
  mayExistBelow(key: Key): boolean;
  takeTableNumber(): number;
}

/** Turns a source into tables a block at a time: the work of both a flush and a merge. */
export class RunWriter {
  /** Finished, in key order. */
  readonly tables: Table[] = [];
  isDone = false;
  readonly #context: LsmContext;
  readonly #input: RunInput;
  readonly #buffer: Buffer;
  #builder: TableBuilder | null = null;
  /** The next item to write. Null before the first step. */
  #item: Item | null = null;

  constructor(context: LsmContext, input: RunInput) {
    this.#context = context;
    this.#input = input;
    this.#buffer = Buffer.allocUnsafeSlow(context.transferBytes);
  }

  /** The files that exist so far. */
  get fileCount(): number {
    return this.tables.length + (this.#builder === null ? 0 : 1);
  }

  /** Takes about a block from the source, and returns how many bytes that was. */
  step(): number {
    const { source } = this.#input;
    const { blockBytes } = this.#context.options;
    let item = this.#item ?? source.seek(LOWEST_KEY);
    let workBytes = 0;
    for (; item !== null && workBytes < blockBytes; item = source.next()) {
      workBytes += item.keyLength + Math.max(0, item.valueLength);
      if (item.valueLength !== DELETED || this.#input.mayExistBelow(item.copyKey())) {
        this.#add(item);
      }
    }
    this.#item = item;
    if (item === null) {
      this.#finishTable();
      this.isDone = true;
    }
    return workBytes;
  }

  /** Removes all that was written. */
  discard(): void {
    this.#builder?.discard();
    for (const table of this.tables) table.remove();
  }

  #add(item: Item): void {
    const context = this.#context;
    const isFull = this.#builder !== null && this.#builder.sizeBytes >= context.options.tableBytes;
    if (this.#input.cutter.cutsBefore(item) || isFull) this.#finishTable();
    this.#builder ??= new TableBuilder(context, this.#input.takeTableNumber(), this.#buffer);
    this.#builder.add(item);
  }

  #finishTable(): void {
    if (this.#builder === null) return;
    const state = { info: this.#builder.finish(), tombstones: new RangeSet(), hiddenBytes: 0 };
    const table = new Table(this.#context, state, this.#builder.file);
    this.tables.push(table);
    this.#builder = null;
    if (table.sizeBytes >= SYNC_AT_ONCE_BYTES) table.sync();
  }
}
