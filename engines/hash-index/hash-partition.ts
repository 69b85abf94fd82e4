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
import { ChainPartition } from "../shared/segments/chain-engine.ts";
import type { SegmentChain } from "../shared/segments/segment-chain.ts";
import { SEGMENT_BYTES } from "../shared/segments/segment.ts";
import { checkBatch } from "../shared/store/arguments.ts";
import { BlockCursor, BlockWriter, LENGTH_AT, MAX_BLOCK_ROWS, rowCountOf } from "./block.ts";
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
  writer: BlockWriter;
  lookupCursor: BlockCursor;
  scanCursor: BlockCursor;
}

export function sharedByPartitions(options: HashOptions): Shared {
  return {
    options,
    writer: new BlockWriter(options.granularity),
    lookupCursor: new BlockCursor("reused", options.verifyChecksums),
    scanCursor: new BlockCursor("fresh", options.verifyChecksums),
  };
}

export class HashPartition extends ChainPartition<DataSegment> {
  readonly #shared: Shared;
  readonly #table: OffsetTable;
  /** How many records one entry of the table may stand for. */
  readonly #entryRows: number;

  constructor(chain: SegmentChain<DataSegment>, shared: Shared) {
    super(chain, shared.options.segmentBytes);
    this.#shared = shared;
    this.#table = shared.options.table === "map" ? new MapTable() : new TypedTable();
    this.#entryRows = shared.options.granularity === "record" ? 1 : MAX_BLOCK_ROWS;
    this.#forEachLiveBlock(({ firstOffset, endOffset, position, endPosition }) => {
      const rowCount = endOffset - firstOffset;
      this.#table.reserve(Math.ceil(rowCount / this.#entryRows));
      this.#enter(firstOffset, rowCount, position, endPosition - position);
    });
  }

  override get tableBytes(): number {
    return this.#table.memoryBytes;
  }

  /** A full table refuses the batch before anything is written, so the store stays usable. */
  override append(records: readonly NewRecord[]): number {
    this.store.checkWritable();
    if (Array.isArray(records)) {
      if (records.length > TRUSTED_BATCH_RECORDS) checkBatch(records);
      this.#table.reserve(Math.ceil(records.length / this.#entryRows));
    }
    return super.append(records);
  }

  override check(): void {
    super.check();
    let entryCount = 0;
    this.#forEachLiveBlock((cursor) => {
      let offset = Math.max(cursor.firstOffset, this.startOffset);
      for (; offset < cursor.endOffset; entryCount++) {
        const entry = this.#table.find(offset);
        if (entry?.position !== cursor.position) {
          throw cursor.damage(`the hash table does not lead from offset ${offset} to this block`);
        }
        offset = entry.firstOffset + entry.rowCount;
      }
    });
    if (entryCount !== this.#table.count) {
      const problem = `the hash table has ${this.#table.count} entries, and the files ${entryCount}`;
      throw corrupt(this.chain.home.folder.path, 0, problem);
    }
  }

  protected appendBatch(records: readonly NewRecord[], boundBytes: number): void {
    const { chain, endOffset } = this;
    const { writer, options } = this.#shared;
    writer.encode(records, endOffset, boundBytes);
    chain.beginChanges();
    const { sizeBytes } = chain.active;
    if (sizeBytes > 0 && sizeBytes + writer.sizeBytes > options.segmentBytes) chain.roll();
    const position = chain.active.sizeBytes;
    chain.active.append(writer, records.length);
    let firstOffset = endOffset;
    for (let at = 0; at < writer.sizeBytes; ) {
      const rowCount = rowCountOf(writer.bytes, at);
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
      bytesLeft -= cursor.row.payloadBytes;
      if (bytesLeft < 0 && records.length > 0) break;
      records.push(cursor.toRecord());
    }
    return records;
  }

  protected override findTime(timestamp: number): number | null {
    const found = super.findTime(timestamp);
    if (found === null) watcherOf(this.store)?.choseFile(this.chain.segments, null, "time");
    return found;
  }

  protected findTimeIn(segment: DataSegment, timestamp: number, fromOffset: number): number | null {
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
      if (cursor.row.timestamp >= timestamp) found = cursor.nextOffset - 1;
    }
    watcherOf(this.store)?.scanned(cursor, segment, offset, found);
    return found;
  }

  protected override dropBefore(offset: number): void {
    super.dropBefore(offset);
    this.#table.dropBetween(this.startOffset, offset);
  }

  /** Enters a block's records in the table, which has room for them. */
  #enter(firstOffset: number, rowCount: number, position: number, sizeBytes: number): void {
    const table = this.#table;
    if (this.#entryRows > 1) {
      table.insert(firstOffset, rowCount, position, sizeBytes);
      return;
    }
    const endOffset = firstOffset + rowCount;
    for (let offset = Math.max(firstOffset, this.startOffset); offset < endOffset; offset++) {
      table.insert(offset, 1, position, sizeBytes);
    }
  }

  /** Probes the table, reads the block, and stands before the offset's row. */
  #seek(cursor: BlockCursor, segment: DataSegment, offset: number): void {
    const watcher = watcherOf(this.store);
    const { position, sizeBytes } =
      watcher === null ? this.#table.find(offset)! : watcher.find(this.#table, offset);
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
