import type { LogPoint } from "../shared/ordered/log-frames.ts";
import type { LsmContext } from "./context.ts";
import type { Levels } from "./levels.ts";
import { Memtable } from "./memtable.ts";
import { RunWriter } from "./run-writer.ts";
import { SkipListSource } from "./skip-list.ts";
import { TableCutter } from "./table-cutter.ts";

interface Flush {
  memtable: Memtable;
  writer: RunWriter;
  /** Where the write-ahead log goes on after this memtable. Null during recovery. */
  logPoint: LogPoint | null;
}

/** The memtable that takes writes, and the full one on its way to level 0. They swap buffers. */
export class Memtables {
  /** Newest first. */
  readonly all: Memtable[];
  flush: Flush | null = null;
  readonly #context: LsmContext;
  readonly #levels: Levels;
  #spare: ArrayBuffer | null = null;

  constructor(context: LsmContext, levels: Levels) {
    this.#context = context;
    this.#levels = levels;
    this.all = [this.#makeEmpty()];
  }

  get active(): Memtable {
    return this.all[0]!;
  }

  get memoryBytes(): number {
    const spareBytes = this.#spare?.byteLength ?? 0;
    return this.all.reduce((total, { buffer }) => total + buffer.byteLength, spareBytes);
  }

  /** Puts a larger memtable in the place of the active one, which is empty. */
  enlarge(larger: Memtable): void {
    this.#spare = this.active.buffer;
    this.all[0] = larger;
  }

  /** Begins to flush the active memtable. No other flush is under way. */
  freeze(logPoint: LogPoint | null): void {
    const memtable = this.active;
    const { entries } = memtable;
    const levels = this.#levels;
    const writer = new RunWriter(this.#context, {
      source: new SkipListSource(entries),
      cutter: new TableCutter(this.#context, [], (range) => entries.bytesIn(range)),
      mayExistBelow: (key) => levels.runs.some((run) => run.tableAt(key) !== null),
      takeTableNumber: () => levels.takeTableNumber(),
    });
    this.all.unshift(this.#makeEmpty());
    this.flush = { memtable, writer, logPoint };
  }

  /** Forgets the frozen memtable, whose tables are now in the levels. */
  endFlush(): void {
    const { buffer } = this.all.pop()!;
    if (buffer.byteLength === this.#context.options.memtableBytes) this.#spare = buffer;
    this.flush = null;
  }

  #makeEmpty(): Memtable {
    const buffer = this.#spare ?? new ArrayBuffer(this.#context.options.memtableBytes);
    this.#spare = null;
    return new Memtable(buffer);
  }
}
