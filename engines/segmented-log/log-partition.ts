import type { NewRecord, StoredRecord } from "../contract.ts";
import { corrupt } from "../errors.ts";
import { BatchWriter } from "../records/kafka-batch-writer.ts";
import { ChainPartition } from "../segments/chain-partition.ts";
import { copyExtent } from "../segments/file-window.ts";
import type { SegmentChain } from "../segments/segment-chain.ts";
import { BatchCursor } from "./batch-cursor.ts";
import { Bookmark, Bookmarks } from "./bookmarks.ts";
import type { LogOptions } from "./log-options.ts";
import { LogReader } from "./log-reader.ts";
import type { LogSegment } from "./log-segment.ts";

/** Calls come one at a time, so all partitions of a store can use the same buffers. */
interface Shared {
  options: LogOptions;
  writer: BatchWriter;
  lookupReader: LogReader;
}

export function sharedByPartitions(options: LogOptions): Shared {
  return {
    options,
    writer: new BatchWriter(options.leaderEpoch),
    lookupReader: new LogReader("reused"),
  };
}

export class LogPartition extends ChainPartition<LogSegment> {
  readonly #shared: Shared;
  readonly #bookmarks: Bookmarks;

  constructor(chain: SegmentChain<LogSegment>, shared: Shared) {
    super(chain, shared.options.segmentBytes);
    this.#shared = shared;
    this.#bookmarks = new Bookmarks(chain.home.cache);
  }

  protected appendBatch(records: readonly NewRecord[], boundBytes: number): void {
    const { chain } = this;
    const { writer } = this.#shared;
    writer.encode(records, this.endOffset, boundBytes);
    chain.beginChanges();
    if (chain.active.mustRollFor(writer)) chain.roll();
    chain.active.append(writer, records.length);
  }

  protected readRun(offset: number, maxRecords: number, maxBytes: number): StoredRecord[] {
    const reader = this.#readerAt(offset, maxRecords, maxBytes);
    const records = reader.read(this.chain, maxRecords, maxBytes);
    const ownReader = reader === this.#shared.lookupReader ? null : reader;
    this.#bookmarks.add(new Bookmark(offset + records.length, reader.place, ownReader));
    return records;
  }

  protected findTimeIn(segment: LogSegment, timestamp: number, fromOffset: number): number | null {
    return this.#shared.lookupReader.findTime(segment, timestamp, fromOffset);
  }

  protected override dropBefore(offset: number): void {
    super.dropBefore(offset);
    if (!this.#shared.options.roll && offset < this.endOffset) this.#copyLiveBatches(offset);
  }

  /** The cheapest way to an offset: a reader left there, a known position, or else the index. */
  #readerAt(offset: number, maxRecords: number, maxBytes: number): LogReader {
    const segment = this.chain.segmentOf(offset);
    const bookmark = this.#bookmarks.find(offset);
    if (bookmark === null) {
      const reader = maxRecords === 1 ? this.#shared.lookupReader : new LogReader("fresh");
      reader.seek(segment, offset, maxRecords, maxBytes);
      return reader;
    }
    const waiting = this.#bookmarks.takeReader(bookmark);
    const isInSegment = bookmark.place.segment === segment;
    if (isInSegment && waiting !== null) return waiting;
    const reader = new LogReader("fresh");
    if (isInSegment) reader.resume(bookmark.place, offset, maxRecords, maxBytes);
    else reader.seek(segment, offset, maxRecords, maxBytes);
    return reader;
  }

  /** Retention without segments: once half of the file is dead, the rest is copied to a new one. */
  #copyLiveBatches(startOffset: number): void {
    const old = this.chain.segments[0]!;
    const cursor = new BatchCursor("fresh");
    old.seek(cursor, startOffset, 0);
    const liveBytes = old.sizeBytes - cursor.position;
    if (liveBytes > cursor.position) return;
    this.chain.replaceFirst(cursor.header.baseOffset, (copy) => {
      copyExtent(old, cursor.position, copy.file, 0);
      copy.adoptTail(liveBytes);
      if (copy.endOffset !== old.endOffset) {
        throw corrupt(old.file.path, cursor.position + copy.sizeBytes, "the batch is not intact");
      }
    });
  }
}
