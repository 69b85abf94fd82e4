// Writing tables. A flush and a merge both hand a source to `RunWriter`, which feeds it to one
// `TableBuilder` after another. `TableCutter` says where a table ends early.

import {
  compareKeys,
  type Key,
  type KeyRange,
  LOWEST_KEY,
  RangeSet,
} from "../shared/ordered/keys.ts";
import { MAX_KEY_BYTES } from "../shared/ordered/ordered-store.ts";
import { ensureRoom } from "../shared/records/bytes.ts";
import { writeUint32 } from "../shared/records/integers.ts";
import type { StoreFile } from "../shared/store/store-file.ts";
import {
  BlockEncoder,
  buildIndex,
  CHECKSUM_BYTES,
  type IndexRow,
  MAX_ENTRY_HEADER_BYTES,
} from "./block.ts";
import { buildFilter, hashKey } from "./bloom-filter.ts";
import type { LsmContext } from "./context.ts";
import { DELETED, type Item, type Source } from "./source.ts";
import { partChecksum, tableFileName, type TableInfo } from "./table-file.ts";
import { Table } from "./table.ts";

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

/** A search steps through its block, so smaller entries count as this much towards filling one. */
const MIN_ENTRY_BYTES = 32;

/** Writes one table from items in key order. table-file.ts has the format. */
class TableBuilder {
  readonly file: StoreFile;
  readonly #context: LsmContext;
  readonly #number: number;
  readonly #encoder = new BlockEncoder();
  readonly #rows: IndexRow[] = [];
  #buffer: Buffer;
  #bufferedBytes = 0;
  #writtenBytes = 0;
  /** Where in the buffer the unfinished part starts. */
  #partStart = 0;
  #hashes = new Int32Array(256);
  #blockEntries = 0;
  #entryCount = 0;
  #deletedCount = 0;
  #smallest: Key = LOWEST_KEY;

  constructor(context: LsmContext, number: number, buffer: Buffer) {
    this.#context = context;
    this.#number = number;
    this.#buffer = buffer;
    this.file = context.folder.newFile(tableFileName(number));
  }

  get sizeBytes(): number {
    return this.#writtenBytes + this.#bufferedBytes;
  }

  add(item: Item): void {
    if (this.#entryCount === 0) this.#smallest = item.copyKey();
    if (this.#entryCount === this.#hashes.length) this.#growHashes();
    this.#hashes[this.#entryCount++] = hashKey(item.key, item.keyStart, item.keyLength);
    if (item.valueLength === DELETED) this.#deletedCount++;
    this.#reserve(MAX_ENTRY_HEADER_BYTES + item.keyLength + item.valueLength);
    this.#bufferedBytes = this.#encoder.write(item, this.#buffer, this.#bufferedBytes);
    const fillBytes = Math.max(
      this.#bufferedBytes - this.#partStart,
      ++this.#blockEntries * MIN_ENTRY_BYTES,
    );
    if (fillBytes >= this.#context.options.blockBytes) this.#endBlock();
  }

  /** Leaves the file open and unsynced. At least one item was added. */
  finish(): TableInfo {
    if (this.#bufferedBytes > this.#partStart) this.#endBlock();
    const { bloomBitsPerKey } = this.#context.options;
    const hashes = this.#hashes.subarray(0, this.#entryCount);
    const dataBytes = this.sizeBytes;
    const indexBytes = this.#addPart(buildIndex(this.#rows));
    const filterBytes =
      bloomBitsPerKey === 0 ? 0 : this.#addPart(buildFilter(hashes, bloomBitsPerKey));
    this.#writeFinishedParts();
    return {
      number: this.#number,
      dataBytes,
      indexBytes,
      filterBytes,
      entryCount: this.#entryCount,
      deletedCount: this.#deletedCount,
      smallest: this.#smallest,
      largest: this.#rows.at(-1)!.lastKey,
    };
  }

  discard(): void {
    this.file.close();
    this.#context.folder.remove(tableFileName(this.#number));
  }

  #endBlock(): void {
    this.#endPart();
    this.#rows.push({ blockEnd: this.sizeBytes, lastKey: this.#encoder.lastKey() });
    this.#encoder.beginBlock();
    this.#blockEntries = 0;
  }

  /** Returns the part's size in the file. */
  #addPart(bytes: Uint8Array): number {
    this.#reserve(bytes.length);
    this.#buffer.set(bytes, this.#bufferedBytes);
    this.#bufferedBytes += bytes.length;
    this.#endPart();
    return bytes.length + CHECKSUM_BYTES;
  }

  #endPart(): void {
    const place = this.#number + this.#writtenBytes + this.#partStart;
    const checksum = partChecksum(this.#buffer, this.#partStart, this.#bufferedBytes, place);
    writeUint32(this.#buffer, this.#bufferedBytes, checksum);
    this.#bufferedBytes += CHECKSUM_BYTES;
    this.#partStart = this.#bufferedBytes;
  }

  /** Makes room for more of the unfinished part, and for its checksum. */
  #reserve(bytes: number): void {
    if (this.#bufferedBytes + bytes + CHECKSUM_BYTES <= this.#buffer.length) return;
    this.#writeFinishedParts();
    const neededBytes = this.#bufferedBytes + bytes + CHECKSUM_BYTES;
    this.#buffer = ensureRoom(this.#buffer, neededBytes, this.#bufferedBytes);
  }

  #writeFinishedParts(): void {
    this.file.write(this.#buffer, 0, this.#partStart, this.#writtenBytes);
    this.#buffer.copyWithin(0, this.#partStart, this.#bufferedBytes);
    this.#writtenBytes += this.#partStart;
    this.#bufferedBytes -= this.#partStart;
    this.#partStart = 0;
  }

  #growHashes(): void {
    const larger = new Int32Array(2 * this.#hashes.length);
    larger.set(this.#hashes);
    this.#hashes = larger;
  }
}

/**
 * Chooses where one output table ends and the next begins, apart from size.
 *
 * Keys with one prefix form a series that grows only at its high end, such as a partition's
 * records. A table that holds one series alone overlaps nothing written before or after, so it can
 * sink through the levels unmerged. Only a long series is cut out, or files would be tiny.
 */
export class TableCutter {
  readonly #context: LsmContext;
  readonly #fences: readonly Key[];
  readonly #bytesIn: (range: KeyRange) => number;
  #passedFences = 0;
  #seriesEnd: Key = LOWEST_KEY;
  #isSeriesLong = false;
  /** The next fence or the series' end, so that most items cost one comparison. */
  #nextBoundary: Key = LOWEST_KEY;

  /** No table may span a fence. They ascend. `bytesIn` estimates how much input a range holds. */
  constructor(context: LsmContext, fences: readonly Key[], bytesIn: (range: KeyRange) => number) {
    this.#context = context;
    this.#fences = fences;
    this.#bytesIn = bytesIn;
  }

  /** Must see every item that is written, in order. */
  cutsBefore(item: Item): boolean {
    if (item.compareTo(this.#nextBoundary) <= 0) return false;
    const fencesBefore = this.#passedFences;
    let fence = this.#fences[fencesBefore];
    while (fence !== undefined && item.compareTo(fence) > 0) {
      fence = this.#fences[++this.#passedFences];
    }
    let cuts = this.#passedFences > fencesBefore;
    if (item.compareTo(this.#seriesEnd) > 0) {
      const wasLong = this.#isSeriesLong;
      this.#enterSeries(item.copyKey());
      cuts ||= wasLong || this.#isSeriesLong;
    }
    const isFenceFirst = fence !== undefined && compareKeys(fence, this.#seriesEnd) < 0;
    this.#nextBoundary = isFenceFirst ? fence! : this.#seriesEnd;
    return cuts;
  }

  #enterSeries(from: Key): void {
    const { options, smallTableBytes } = this.#context;
    const to = new Uint8Array(MAX_KEY_BYTES).fill(0xff);
    for (let at = 0; at < Math.min(options.seriesPrefixBytes, from.length); at++)
      to[at] = from[at]!;
    this.#seriesEnd = to;
    this.#isSeriesLong = this.#bytesIn({ from, to }) >= smallTableBytes;
  }
}
