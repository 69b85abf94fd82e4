// One partition of the hash index. An append writes a batch to the last data file and enters its
// records in the table. A read probes the table once, and then follows the file.

import type { NewRecord, StoredRecord } from "../contract.ts";
import { corrupt } from "../errors.ts";
import {
  CACHE_BYTES,
  GRANULARITY,
  type OptionsOf,
  type OptionTable,
  VERIFY_CHECKSUMS,
} from "../options.ts";
import { readUint32 } from "../shared/records/integers.ts";
import {
  FetchedBatches,
  IncomingBatches,
  type NumberedBatch,
} from "../shared/records/stored-batches.ts";
import { indexOfOffset } from "../shared/segments/bisect.ts";
import type { SegmentChain } from "../shared/segments/segment-chain.ts";
import { SEGMENT_BYTES } from "../shared/segments/segment.ts";
import { checkBatch, checkFetch } from "../shared/store/arguments.ts";
import { BasePartition } from "../shared/store/base-engine.ts";
import {
  BLOCK_HEADER_BYTES,
  BlockCursor,
  BlockWriter,
  LENGTH_AT,
  MAX_BLOCK_ROWS,
  recordCountOf,
} from "./block.ts";
import type { DataSegment } from "./data-segment.ts";
import { MapTable, type OffsetTable } from "./offset-table.ts";
import { TypedTable } from "./typed-table.ts";
import { watcherOf } from "./watcher.ts";

export const HASH_OPTIONS = {
  cacheBytes: CACHE_BYTES,
  segmentBytes: SEGMENT_BYTES,
  granularity: GRANULARITY,
  verifyChecksums: VERIFY_CHECKSUMS,
  table: {
    kind: "choice",
    help: "A hash table in typed arrays, or a JavaScript Map of objects",
    choices: ["typed-arrays", "map"],
    naiveLabels: { map: "JS Map" },
  },
  scan: {
    kind: "choice",
    help: "Whether a scan follows the file, or probes the table and reads for each record",
    choices: ["file", "probe"],
    naiveLabels: { probe: "probe per record" },
  },
  timeIndex: {
    kind: "switch",
    help: "Use the sorted files of times; without them a lookup by time reads its data file from the start",
    default: true,
    naiveLabel: "no time index",
  },
} as const satisfies OptionTable;

type HashOptions = OptionsOf<typeof HASH_OPTIONS>;

/** A time lookup reads on in steps of this size, as it does not know where its batch ends. */
const TIME_SCAN_BYTES = 4096;
const UNINDEXED_SCAN_BYTES = 64 * 1024;
/** A scan reads this much more than it expects to need, since its ends lie inside blocks. */
const SPARE_BYTES = 2048;

/** The table grows for a longer batch only once that has proved valid, at the cost of a second check. */
const TRUSTED_BATCH_RECORDS = 2 ** 16;

/** Calls come one at a time, so all partitions of a store can use the same buffers. */
interface Shared {
  options: HashOptions;
  incoming: IncomingBatches;
  writer: BlockWriter;
  lookupCursor: BlockCursor;
  scanCursor: BlockCursor;
}

export function sharedByPartitions(options: HashOptions): Shared {
  return {
    options,
    incoming: new IncomingBatches(),
    writer: new BlockWriter(),
    lookupCursor: new BlockCursor("reused", options.verifyChecksums),
    scanCursor: new BlockCursor("fresh", options.verifyChecksums),
  };
}

export class HashPartition extends BasePartition {
  readonly chain: SegmentChain<DataSegment>;
  /** These two exist only with an entry for each batch. */
  declare readonly appendEncoded?: (bytes: Uint8Array) => number;
  declare readonly fetch?: (offset: number, maxBytes: number) => Uint8Array;
  readonly table: OffsetTable;
  readonly #shared: Shared;
  /** How many records one entry of the table may stand for. */
  readonly #entryRows: number;

  constructor(chain: SegmentChain<DataSegment>, shared: Shared) {
    super(chain.home.store, chain.startOffset, chain.active.endOffset);
    this.chain = chain;
    this.#shared = shared;
    this.table = shared.options.table === "map" ? new MapTable() : new TypedTable();
    this.#entryRows = shared.options.granularity === "record" ? 1 : MAX_BLOCK_ROWS;
    this.#forEachLiveBlock(({ firstOffset, endOffset, position, endPosition }) => {
      const rowCount = endOffset - firstOffset;
      this.table.reserve(Math.ceil(rowCount / this.#entryRows));
      this.#enter(firstOffset, rowCount, position, endPosition - position);
    });
    if (shared.options.granularity === "batch") {
      this.appendEncoded = (bytes) => this.#appendEncoded(bytes);
      this.fetch = (offset, maxBytes) => this.#fetch(offset, maxBytes);
    }
  }

  get tableBytes(): number {
    return this.table.memoryBytes;
  }

  /** A full table refuses the batch before anything is written, so the store stays usable. */
  override append(records: readonly NewRecord[]): number {
    this.store.checkWritable();
    if (Array.isArray(records)) {
      if (records.length > TRUSTED_BATCH_RECORDS) checkBatch(records);
      this.table.reserve(Math.ceil(records.length / this.#entryRows));
    }
    return super.append(records);
  }

  check(): void {
    for (const segment of this.chain.segments) segment.check();
    let entryCount = 0;
    this.#forEachLiveBlock((cursor) => {
      let offset = Math.max(cursor.firstOffset, this.startOffset);
      for (; offset < cursor.endOffset; entryCount++) {
        const entry = this.table.find(offset);
        if (entry?.position !== cursor.position) {
          throw cursor.damage(`the hash table does not lead from offset ${offset} to this block`);
        }
        offset = entry.firstOffset + entry.rowCount;
      }
    });
    if (entryCount !== this.table.count) {
      const problem = `the hash table has ${this.table.count} entries, and the files ${entryCount}`;
      throw corrupt(this.chain.home.folder.path, 0, problem);
    }
  }

  protected appendBatch(records: readonly NewRecord[], boundBytes: number): void {
    const { chain, endOffset } = this;
    const { incoming, writer, options } = this.#shared;
    if (options.granularity === "batch") {
      return this.#storeBatches(incoming.encode(records, endOffset, boundBytes));
    }
    writer.encode(records, endOffset, boundBytes);
    this.#makeRoom(writer.sizeBytes);
    const position = chain.active.sizeBytes;
    chain.active.write(writer.bytes, 0, writer.sizeBytes);
    chain.active.addBatch(writer.sizeBytes, records.length, writer.maxTimestamp);
    let firstOffset = endOffset;
    for (let at = 0; at < writer.sizeBytes; ) {
      const rowCount = recordCountOf(writer.bytes, at);
      const blockBytes = readUint32(writer.bytes, at + LENGTH_AT);
      this.#enter(firstOffset, rowCount, position + at, blockBytes);
      firstOffset += rowCount;
      at += blockBytes;
    }
  }

  protected readRun(offset: number, maxRecords: number, maxBytes: number): StoredRecord[] {
    const { options, lookupCursor, scanCursor } = this.#shared;
    const followsFile = maxRecords > 1 && options.scan === "file";
    const cursor = followsFile ? scanCursor : lookupCursor;
    const records: StoredRecord[] = [];
    let segment = this.chain.segmentOf(offset);
    watcherOf(this.store)?.choseFile(this.chain.segments, segment, "offset");
    for (let bytesLeft = maxBytes; records.length < maxRecords; ) {
      const nextOffset = offset + records.length;
      const mustSeek = records.length === 0 || nextOffset === segment.endOffset || !followsFile;
      if (nextOffset === segment.endOffset) segment = this.chain.segmentOf(nextOffset);
      if (mustSeek || nextOffset === cursor.endOffset) {
        const { meanRecordBytes } = segment;
        const wantedBytes = Math.min((maxRecords - records.length) * meanRecordBytes, bytesLeft);
        cursor.window.aheadBytes = followsFile ? wantedBytes + SPARE_BYTES : 0;
      }
      if (mustSeek) {
        this.#seek(cursor, segment, nextOffset);
        watcherOf(this.store)?.enteredBlock(cursor, segment);
      }
      cursor.nextRow();
      bytesLeft -= cursor.payloadBytes;
      if (bytesLeft < 0 && records.length > 0) break;
      records.push(cursor.toRecord());
    }
    return records;
  }

  protected findTime(timestamp: number): number | null {
    const { chain, startOffset } = this;
    const { segments } = chain;
    const first = Math.max(indexOfOffset(segments, startOffset), chain.indexOfTime(timestamp));
    // The first file tried has the answer, unless its maximum belongs to a deleted record.
    for (let index = first; index < segments.length; index++) {
      const segment = segments[index]!;
      if (segment.sizeBytes === 0 || segment.maxTimestamp < timestamp) continue;
      const found = this.#findTimeIn(segment, timestamp, Math.max(startOffset, segment.baseOffset));
      // The batch of a failed append may lie beyond the end.
      if (found !== null) return found < this.endOffset ? found : null;
    }
    watcherOf(this.store)?.choseFile(segments, null, "time");
    return null;
  }

  protected dropBefore(offset: number): void {
    this.chain.deleteBefore(offset, this.#shared.options.segmentBytes);
    this.table.dropBetween(this.startOffset, offset);
  }

  /** The lowest offset in the file, from `fromOffset` on, whose record reaches the timestamp. */
  #findTimeIn(segment: DataSegment, timestamp: number, fromOffset: number): number | null {
    const cursor = this.#shared.lookupCursor;
    watcherOf(this.store)?.choseFile(this.chain.segments, segment, "time");
    const { timeIndex } = this.#shared.options;
    const offset = Math.max(fromOffset, timeIndex ? segment.firstCandidate(timestamp) : 0);
    if (offset >= segment.endOffset) return null;
    cursor.window.aheadBytes = timeIndex ? TIME_SCAN_BYTES : UNINDEXED_SCAN_BYTES;
    this.#seek(cursor, segment, offset);
    let found: number | null = null;
    while (found === null && cursor.nextOffset < segment.endOffset) {
      cursor.nextRow();
      if (cursor.timestamp >= timestamp) found = cursor.nextOffset - 1;
    }
    watcherOf(this.store)?.scanned(cursor, segment, offset, found);
    return found;
  }

  #appendEncoded(bytes: Uint8Array): number {
    this.store.checkWritable();
    const batches = this.#shared.incoming.accept(bytes, this.endOffset);
    const recordCount = batches.at(-1)!.endOffset - this.endOffset;
    this.table.reserve(batches.length + Math.floor(recordCount / this.#entryRows));
    this.store.change(() => this.#storeBatches(batches));
    return this.acknowledgeAppend(recordCount);
  }

  /** With one write to each file that they reach. */
  #storeBatches(batches: readonly NumberedBatch[]): void {
    const { writer, options } = this.#shared;
    const blockBytes = (index: number) => BLOCK_HEADER_BYTES + batches[index]!.bytes.length;
    writer.wrap(batches);
    for (let first = 0, start = 0; first < batches.length; ) {
      this.#makeRoom(blockBytes(first));
      const segment = this.chain.active;
      const limit = start + options.segmentBytes - segment.sizeBytes;
      let next = first;
      let end = start;
      do end += blockBytes(next++);
      while (next < batches.length && end + blockBytes(next) <= limit);
      segment.write(writer.bytes, start, end);
      for (; first < next; first++) {
        const { firstOffset, endOffset, maxTimestamp } = batches[first]!;
        const position = segment.sizeBytes;
        segment.addBatch(blockBytes(first), endOffset - firstOffset, maxTimestamp);
        this.#enter(firstOffset, endOffset - firstOffset, position, blockBytes(first));
      }
      start = end;
    }
  }

  #makeRoom(batchBytes: number): void {
    const { chain } = this;
    chain.beginChanges();
    const { sizeBytes } = chain.active;
    if (sizeBytes > 0 && sizeBytes + batchBytes > this.#shared.options.segmentBytes) chain.roll();
  }

  /** One probe, and then along the file, up to its end at most. */
  #fetch(offset: number, maxBytes: number): Uint8Array {
    this.store.checkOpen();
    checkFetch(offset, maxBytes, this);
    if (offset === this.endOffset) return new Uint8Array(0);
    const { lookupCursor: cursor, options } = this.#shared;
    const segment = this.chain.segmentOf(offset);
    const fetched = new FetchedBatches(
      offset,
      Math.min(segment.endOffset, this.endOffset),
      maxBytes,
    );
    const followsFile = options.scan === "file";
    for (let isFirst = true; fetched.wantsMore; isFirst = false) {
      cursor.window.aheadBytes = followsFile ? fetched.roomBytes : 0;
      if (isFirst || !followsFile) this.#seek(cursor, segment, fetched.nextOffset);
      else cursor.nextBlock();
      cursor.addTo(fetched);
    }
    return fetched.bytes;
  }

  /** Enters a block's retained records in the table, which has room for them. */
  #enter(firstOffset: number, rowCount: number, position: number, sizeBytes: number): void {
    const [table, entryRows, startOffset] = [this.table, this.#entryRows, this.startOffset];
    const endOffset = firstOffset + rowCount;
    for (let offset = firstOffset; offset < endOffset; offset += entryRows) {
      const count = Math.min(entryRows, endOffset - offset);
      if (offset + count > startOffset) table.insert(offset, count, position, sizeBytes);
    }
  }

  /** Probes the table, reads the block, and stands before the offset's row. */
  #seek(cursor: BlockCursor, segment: DataSegment, offset: number): void {
    const watcher = watcherOf(this.store);
    const { position, sizeBytes } = this.table.find(offset, watcher)!;
    watcher?.foundEntry(this.table, offset, position, sizeBytes);
    cursor.open(segment, position, offset);
    cursor.window.aheadBytes = Math.max(sizeBytes, cursor.window.aheadBytes);
    cursor.enterBlockAt(offset);
  }

  /** Reads every file, and visits the blocks that hold a retained record. */
  #forEachLiveBlock(visit: (cursor: BlockCursor) => void): void {
    const cursor = new BlockCursor("fresh");
    for (const segment of this.chain.segments) {
      cursor.open(segment, 0, segment.baseOffset);
      while (cursor.endPosition < segment.sizeBytes) {
        cursor.nextBlock();
        if (cursor.endOffset > this.startOffset) visit(cursor);
      }
      if (cursor.endOffset !== segment.endOffset) {
        throw cursor.damage(`the file should end at offset ${segment.endOffset}`);
      }
    }
  }
}
