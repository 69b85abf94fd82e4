import type { NewRecord, StoredRecord } from "../contract.ts";
import { corrupt } from "../errors.ts";
import { readUint32 } from "../records/integers.ts";
import { ChainPartition } from "../segments/chain-partition.ts";
import type { SegmentChain } from "../segments/segment-chain.ts";
import type { DataSegment } from "./data-segment.ts";
import { EntryWriter, LENGTH_AT } from "./entry.ts";
import { EntryCursor } from "./entry-cursor.ts";
import type { HashOptions } from "./hash-options.ts";
import { MapTable } from "./map-table.ts";
import type { OffsetTable } from "./offset-table.ts";
import { TypedTable } from "./typed-table.ts";

/** A time lookup reads on in steps of this size, as it does not know where its batch ends. */
const TIME_SCAN_BYTES = 4096;

/** Calls come one at a time, so all partitions of a store can use the same buffers. */
interface Shared {
  options: HashOptions;
  writer: EntryWriter;
  lookupCursor: EntryCursor;
  scanCursor: EntryCursor;
}

export function sharedByPartitions(options: HashOptions): Shared {
  return {
    options,
    writer: new EntryWriter(options.granularity),
    lookupCursor: new EntryCursor("reused"),
    scanCursor: new EntryCursor("fresh"),
  };
}

export class HashPartition extends ChainPartition<DataSegment> {
  readonly #shared: Shared;
  readonly #table: OffsetTable;

  constructor(chain: SegmentChain<DataSegment>, shared: Shared) {
    super(chain, shared.options.segmentBytes);
    this.#shared = shared;
    this.#table = shared.options.table === "map" ? new MapTable() : new TypedTable();
    this.#forEachLiveEntry(({ firstOffset, endOffset, position, endPosition }) => {
      this.#table.reserve(1);
      this.#table.insert(firstOffset, endOffset - firstOffset, position, endPosition - position);
    });
  }

  override get tableBytes(): number {
    return this.#table.memoryBytes;
  }

  /** A full table refuses the batch before anything is written, so the store stays usable. */
  override append(records: readonly NewRecord[]): number {
    this.store.checkWritable();
    if (Array.isArray(records)) {
      this.#table.reserve(Math.ceil(records.length / this.#shared.writer.rowsPerEntry));
    }
    return super.append(records);
  }

  override check(): void {
    super.check();
    let entryCount = 0;
    this.#forEachLiveEntry((cursor) => {
      const found = this.#table.find(cursor.endOffset - 1);
      if (found?.position !== cursor.position || found.firstOffset !== cursor.firstOffset) {
        throw cursor.damage("the hash table does not point to this entry");
      }
      entryCount++;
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
    for (let first = 0, at = 0; first < records.length; first += writer.rowsPerEntry) {
      const rowCount = Math.min(writer.rowsPerEntry, records.length - first);
      const entryBytes = readUint32(writer.bytes, at + LENGTH_AT);
      this.#table.insert(endOffset + first, rowCount, position + at, entryBytes);
      at += entryBytes;
    }
  }

  protected readRun(offset: number, maxRecords: number, maxBytes: number): StoredRecord[] {
    const { options, lookupCursor, scanCursor } = this.#shared;
    const followsFile = maxRecords > 1 && options.scan === "file";
    const cursor = followsFile ? scanCursor : lookupCursor;
    const records: StoredRecord[] = [];
    let segment = this.chain.segmentOf(offset);
    for (let bytesLeft = maxBytes; records.length < maxRecords; ) {
      const nextOffset = offset + records.length;
      const leavesSegment = nextOffset === segment.endOffset;
      if (leavesSegment) segment = this.chain.segmentOf(nextOffset);
      const recordsLeft = maxRecords - records.length;
      const wantedBytes = followsFile
        ? Math.min(recordsLeft * segment.meanRecordBytes, bytesLeft + segment.meanRecordBytes)
        : 0;
      if (records.length === 0 || leavesSegment || !followsFile) {
        this.#seek(cursor, segment, nextOffset, wantedBytes);
      }
      cursor.window.aheadBytes = wantedBytes;
      cursor.nextRow();
      bytesLeft -= cursor.row.payloadBytes;
      if (bytesLeft < 0 && records.length > 0) break;
      records.push(cursor.toRecord());
    }
    return records;
  }

  protected findTimeIn(segment: DataSegment, timestamp: number, fromOffset: number): number | null {
    const cursor = this.#shared.lookupCursor;
    const offset = Math.max(fromOffset, segment.firstCandidate(timestamp));
    if (offset >= segment.endOffset) return null;
    this.#seek(cursor, segment, offset, TIME_SCAN_BYTES);
    while (cursor.nextOffset < segment.endOffset) {
      cursor.nextRow();
      if (cursor.row.timestamp >= timestamp) return cursor.nextOffset - 1;
    }
    return null;
  }

  protected override dropBefore(offset: number): void {
    super.dropBefore(offset);
    this.#table.dropBetween(this.startOffset, offset);
  }

  /** Probes the table, reads the entry, and stands before the offset's row. */
  #seek(cursor: EntryCursor, segment: DataSegment, offset: number, wantedBytes: number): void {
    const { firstOffset, position, sizeBytes } = this.#table.find(offset)!;
    cursor.open(segment, position, firstOffset);
    cursor.window.aheadBytes = Math.max(sizeBytes, wantedBytes);
    cursor.nextEntry();
    while (cursor.nextOffset < offset) cursor.nextRow();
  }

  /** Reads every file, and visits the entries that hold a retained record. */
  #forEachLiveEntry(visit: (cursor: EntryCursor) => void): void {
    const cursor = new EntryCursor("fresh");
    for (const segment of this.chain.segments) {
      cursor.open(segment, 0, segment.baseOffset);
      while (cursor.endPosition < segment.sizeBytes) {
        cursor.nextEntry();
        if (cursor.endOffset > this.startOffset) visit(cursor);
      }
      if (cursor.endOffset !== segment.endOffset) {
        throw cursor.damage(`the file should end at offset ${segment.endOffset}`);
      }
    }
  }
}
