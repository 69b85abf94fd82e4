// One partition of the segmented log. An append adds a batch to the last segment, and a read goes
// from the segment through its index to the batch.

import type { NewRecord, Retention, StoredRecord } from "../contract.ts";
import { corrupt } from "../errors.ts";
import { BatchHeader } from "../shared/records/kafka-batch.ts";
import { ProducedBatches } from "../shared/records/produced-batches.ts";
import { BatchWriter } from "../shared/records/kafka-records.ts";
import { ChainPartition } from "../shared/segments/chain-engine.ts";
import type { SegmentChain } from "../shared/segments/segment-chain.ts";
import {
  checkLimit,
  checkOffset,
  checkOptions,
  checkWholeNumber,
} from "../shared/store/arguments.ts";
import { copyRange } from "../shared/store/store-file.ts";
import { BatchCursor } from "./batch-cursor.ts";
import { findForeignTime, foreignBatches, ForeignReader } from "./foreign-batches.ts";
import type { LogOptions } from "./log-options.ts";
import { Bookmark, Bookmarks, LogReader } from "./log-reader.ts";
import type { LogSegment } from "./log-segment.ts";
import { watcherOf } from "./watcher.ts";

/** Calls come one at a time, so all partitions of a store can use the same buffers. */
interface Shared {
  options: LogOptions;
  writer: BatchWriter;
  produced: ProducedBatches;
  lookupReader: LogReader;
  foreignReader: ForeignReader;
}

export function sharedByPartitions(options: LogOptions): Shared {
  return {
    options,
    writer: new BatchWriter(options.leaderEpoch),
    produced: new ProducedBatches(options.leaderEpoch),
    lookupReader: new LogReader("reused", options.verifyChecksums),
    foreignReader: new ForeignReader(),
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

  appendEncoded(bytes: Uint8Array): number {
    const { chain } = this;
    const { produced } = this.#shared;
    this.store.checkWritable();
    produced.accept(bytes, this.endOffset);
    this.store.change(() => {
      const header = new BatchHeader();
      chain.beginChanges();
      for (let start = 0; start < produced.sizeBytes; start += header.sizeBytes) {
        header.parseExtent(produced.bytes, start);
        header.parseRest(produced.bytes, start);
        if (chain.active.mustRollFor(header, header.recordCount)) chain.roll();
        chain.active.append(produced.bytes, start, header, header.recordCount);
      }
    });
    return this.acknowledgeAppend(produced.recordCount);
  }

  fetch(offset: number, maxBytes: number): Uint8Array {
    this.store.checkOpen();
    checkLimit("maxBytes", maxBytes, 0);
    checkOffset(offset, this.startOffset, this);
    if (offset === this.endOffset) return new Uint8Array(0);
    const segment = this.chain.segmentOf(offset);
    const parts: Uint8Array[] = [];
    let sizeBytes = 0;
    for (const { header, window, start } of this.#batchesFrom(segment, offset, maxBytes)) {
      sizeBytes += header.sizeBytes;
      if (parts.length > 0 && (sizeBytes > maxBytes || header.lastOffset >= this.endOffset)) break;
      parts.push(window.bytes.subarray(start, start + header.sizeBytes));
    }
    if (parts.length === 0) return this.fetch(segment.endOffset, maxBytes);
    const joined = Buffer.concat(parts);
    return new Uint8Array(joined.buffer, joined.byteOffset, joined.length);
  }

  *#batchesFrom(segment: LogSegment, offset: number, maxBytes: number): Generator<BatchCursor> {
    if (segment.isForeign)
      return yield* foreignBatches(segment, segment.positionFor(offset), offset);
    const cursor = new BatchCursor("fresh", this.#shared.options.verifyChecksums);
    segment.seek(cursor, offset, maxBytes);
    const endPosition = Math.min(segment.sizeBytes, cursor.position + maxBytes);
    for (;;) {
      cursor.verify();
      yield cursor;
      if (cursor.endPosition >= endPosition) return;
      cursor.moveTo(cursor.endPosition, cursor.header.lastOffset + 1);
    }
  }

  expire(retention: Retention): number {
    const { chain, store } = this;
    store.checkWritable();
    const count = countExpired(chain.segments, retention);
    if (count === 0) return 0;
    const { endOffset } = chain.segments[count - 1]!;
    store.change(() => {
      if (count === chain.segments.length) {
        chain.roll();
        chain.active.distrustIndexFiles();
      }
      // `deleteBefore` may have emptied a last segment that it found too small to drop.
      if (endOffset <= this.startOffset) chain.dropBefore(this.startOffset);
    });
    this.deleteBefore(endOffset);
    return count;
  }

  protected appendBatch(records: readonly NewRecord[], boundBytes: number): void {
    const { chain } = this;
    const { writer } = this.#shared;
    writer.encode(records, this.endOffset, boundBytes);
    chain.beginChanges();
    if (chain.active.mustRollFor(writer, records.length)) chain.roll();
    chain.active.append(writer.bytes, 0, writer, records.length);
  }

  protected readRun(offset: number, maxRecords: number, maxBytes: number): StoredRecord[] {
    const segment = this.chain.segmentOf(offset);
    if (segment.isForeign) return this.#readForeign(offset, maxRecords, maxBytes);
    watcherOf(this.store)?.choseSegment(this.chain.segments, segment, { offset });
    const reader = this.#readerAt(segment, offset, maxRecords, maxBytes);
    const records = reader.read(this.chain, maxRecords, maxBytes);
    const ownReader = reader === this.#shared.lookupReader ? null : reader;
    this.#bookmarks.add(new Bookmark(offset + records.length, reader.place, ownReader));
    return records;
  }

  protected override findTime(timestamp: number): number | null {
    const found = super.findTime(timestamp);
    if (found === null) watcherOf(this.store)?.foundNoSegment(this.chain.segments, timestamp);
    return found;
  }

  protected findTimeIn(segment: LogSegment, timestamp: number, fromOffset: number): number | null {
    const watcher = watcherOf(this.store);
    watcher?.choseSegment(this.chain.segments, segment, { timestamp });
    if (segment.isForeign) return findForeignTime(segment, timestamp, fromOffset, watcher);
    return this.#shared.lookupReader.findTime(segment, timestamp, fromOffset);
  }

  protected override dropBefore(offset: number): void {
    super.dropBefore(offset);
    if (!this.#shared.options.roll && offset < this.endOffset) this.#copyLiveBatches(offset);
  }

  /** Adopted segments come before all others, so this reader may go on into ours. */
  #readForeign(offset: number, maxRecords: number, maxBytes: number): StoredRecord[] {
    const { chain, store } = this;
    const records = this.#shared.foreignReader.read(
      chain,
      offset,
      maxRecords,
      maxBytes,
      watcherOf(store),
    );
    // The batch of a failed append may lie beyond the end.
    return records.filter((record) => record.offset < this.endOffset);
  }

  /** The cheapest way to an offset: a reader left there, a known position, or else the index. */
  #readerAt(segment: LogSegment, offset: number, maxRecords: number, maxBytes: number): LogReader {
    const bookmark = this.#bookmarks.find(offset);
    if (bookmark === null) {
      const reader = maxRecords === 1 ? this.#shared.lookupReader : this.#newReader();
      reader.seek(segment, offset, maxRecords, maxBytes);
      return reader;
    }
    const waiting = this.#bookmarks.takeReader(bookmark);
    const isInSegment = bookmark.place.segment === segment;
    if (isInSegment) watcherOf(this.store)?.usedBookmark(offset, bookmark.place.position);
    if (isInSegment && waiting !== null) return waiting;
    const reader = this.#newReader();
    if (isInSegment) reader.resume(bookmark.place, offset, maxRecords, maxBytes);
    else reader.seek(segment, offset, maxRecords, maxBytes);
    return reader;
  }

  #newReader(): LogReader {
    return new LogReader("fresh", this.#shared.options.verifyChecksums);
  }

  /** Retention without segments: once half of the file is dead, the rest is copied to a new one. */
  #copyLiveBatches(startOffset: number): void {
    const old = this.chain.segments[0]!;
    if (old.isForeign) return;
    const cursor = new BatchCursor("fresh");
    old.seek(cursor, startOffset, 0);
    const liveBytes = old.sizeBytes - cursor.position;
    if (liveBytes > cursor.position) return;
    this.chain.replaceFirst(cursor.header.baseOffset, (copy) => {
      copyRange(old.file, cursor.position, liveBytes, copy.file, 0);
      if (copy.adoptTail(liveBytes) !== null) {
        throw corrupt(old.file.path, cursor.position + copy.sizeBytes, "the batch is not intact");
      }
    });
  }
}

// Kafka's retention: whole segments go, oldest first, up to the first that must stay.

const UNLIMITED = -1;
const KEYS = ["retentionMs", "retentionBytes", "now"];

/** How many of the oldest segments go. The last may be among them, unless it is empty. */
function countExpired(segments: readonly LogSegment[], retention: Retention): number {
  checkRetention(retention);
  const { retentionMs = UNLIMITED, retentionBytes = UNLIMITED, now = 0 } = retention;
  const most = segments.length - (segments.at(-1)!.sizeBytes === 0 ? 1 : 0);
  let count = 0;
  if (retentionBytes !== UNLIMITED) {
    let spareBytes = segments.reduce((sum, { sizeBytes }) => sum + sizeBytes, 0) - retentionBytes;
    while (count < most && segments[count]!.sizeBytes <= spareBytes) {
      spareBytes -= segments[count++]!.sizeBytes;
    }
  }
  if (retentionMs !== UNLIMITED) {
    for (let next = count; next < most; next++) {
      const { hasTimestamps, maxTimestamp } = segments[next]!;
      // Kafka would go by the file's age. Without a clock, it goes when a later segment does.
      if (!hasTimestamps) continue;
      if (now - maxTimestamp <= retentionMs) break;
      count = next + 1;
    }
  }
  return count;
}

function checkRetention(retention: Retention): void {
  checkOptions("expire(", retention, KEYS);
  const { retentionMs = UNLIMITED, retentionBytes = UNLIMITED, now } = retention;
  checkLimit("retentionMs", retentionMs, UNLIMITED);
  checkLimit("retentionBytes", retentionBytes, UNLIMITED);
  if (retentionMs !== UNLIMITED) checkWholeNumber("now, which retentionMs needs,", now as number);
}
