// Writes gather in a memtable, sorted. A full one is frozen and flushed while the next takes writes.

import { type KeyRange, rangeOf, RangeSet } from "../shared/ordered/keys.ts";
import {
  BATCH_START,
  ChangeReader,
  DELETE,
  DELETE_RANGE,
  type WriteBatch,
} from "../shared/ordered/ordered-store.ts";
import type { LogPoint } from "../shared/ordered/write-ahead-log.ts";
import type { LsmContext } from "./context.ts";
import type { Levels } from "./levels.ts";
import { EMPTY_LIST_BYTES, NODE_BYTES, SkipList, SkipListSource } from "./skip-list.ts";
import { DELETED } from "./source.ts";
import { RunWriter, TableCutter } from "./table-writer.ts";

/** A range tombstone lives on the heap, and is charged to the memtable so that they stay few. */
const RANGE_TOMBSTONE_BYTES = 128;
const ALIGNMENT_BYTES = 3;

/** What a batch asks of a memtable. */
export interface Demand {
  bytes: number;
  pointTombstones: number;
  deletedRanges: KeyRange[];
}

export function demandOf(batch: WriteBatch): Demand {
  const demand: Demand = {
    bytes: batch.end - BATCH_START + ALIGNMENT_BYTES,
    pointTombstones: 0,
    deletedRanges: [],
  };
  for (const change = new ChangeReader(batch); change.next(); ) {
    demand.bytes += change.kind === DELETE_RANGE ? RANGE_TOMBSTONE_BYTES : NODE_BYTES;
    if (change.kind === DELETE) demand.pointTombstones++;
    if (change.kind === DELETE_RANGE) demand.deletedRanges.push(rangeOf(change));
  }
  return demand;
}

/**
 * The latest changes, sorted in memory. A range delete removes the memtable's own keys at once, so
 * its tombstone hides only what is older than the memtable, and no entry needs a sequence number.
 */
export class Memtable {
  readonly buffer: ArrayBuffer;
  readonly entries: SkipList;
  readonly tombstones = new RangeSet();
  /** The bytes in this memtable, and so in the write-ahead log, that were replaced or deleted. */
  deadBytes = 0;
  /** Whether it replaces or deletes anything, as far as it knows. */
  hasGarbage = false;
  usedBytes = EMPTY_LIST_BYTES;

  constructor(buffer: ArrayBuffer) {
    this.buffer = buffer;
    this.entries = new SkipList(buffer);
  }

  /** A memtable just large enough for one batch. */
  static sizedFor(demand: Demand): Memtable {
    return new Memtable(new ArrayBuffer(EMPTY_LIST_BYTES + demand.bytes));
  }

  get isEmpty(): boolean {
    return this.usedBytes === EMPTY_LIST_BYTES;
  }

  hasRoomFor(demand: Demand): boolean {
    return this.usedBytes + demand.bytes <= this.buffer.byteLength;
  }

  apply(batch: WriteBatch, demand: Demand): void {
    this.usedBytes += demand.bytes;
    const { buffer, byteOffset } = batch.bytes;
    const changes = new Uint8Array(buffer, byteOffset + BATCH_START, batch.end - BATCH_START);
    const shift = this.entries.store(changes) - BATCH_START;
    for (const change = new ChangeReader(batch); change.next(); ) {
      if (change.kind === DELETE_RANGE) {
        this.#deleteRange(rangeOf(change));
      } else {
        const valueLength = change.kind === DELETE ? DELETED : change.valueLength;
        this.deadBytes += this.entries.set(change.keyStart + shift, change.keyLength, valueLength);
      }
    }
    this.hasGarbage ||= this.deadBytes + demand.pointTombstones + demand.deletedRanges.length > 0;
  }

  #deleteRange(range: KeyRange): void {
    this.deadBytes += this.entries.bytesIn(range);
    this.entries.remove(range);
    this.tombstones.add(range);
  }
}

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
