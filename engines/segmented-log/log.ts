// One partition: a row of segments, of which only the last is written. The log handles batches as
// bytes. It adds them to the end as they came, and gives them back as they lie.
//
//   fetch(offset)                                         appendEncoded(batches)
//        │ the last segment that starts at or below it              │
//        ▼                                                          ▼
//   [ 0 … 1499 ] [ 1500 … 2999 ] [ 3000 … 4499 ] [ 4500 …, the active segment
//
// Records are a layer above: `append` encodes a batch first, and `read` decodes batches afterwards.

import type { NewRecord, Partition, ReadLimit, Retention, StoredRecord } from "../contract.ts";
import { Batches, type BatchHeader } from "../shared/records/kafka-batch.ts";
import { BatchWriter } from "../shared/records/kafka-records.ts";
import { ProducedBatches } from "../shared/records/produced-batches.ts";
import type { SegmentChain } from "../shared/segments/segment-chain.ts";
import {
  checkBatch,
  checkFetch,
  checkOffset,
  checkOffsetsLeft,
  checkWholeNumber,
  readLimitOf,
} from "../shared/store/arguments.ts";
import type { Store } from "../shared/store/store.ts";
import { Bookmarks } from "./bookmarks.ts";
import type { LogOptions } from "./log-options.ts";
import { BatchReader, type ReadableLog } from "./reader.ts";
import { RecordReader } from "./records.ts";
import { checkSegment } from "./recovery.ts";
import { dropRecords, expireSegments } from "./retention.ts";
import type { LogSegment } from "./segment.ts";
import type { LogWatcher } from "./watcher.ts";

/** A fetch of less than this copies its batches out, since most of what it reads is passed over. */
const SMALL_FETCH_BYTES = 4096;

/** Calls come one at a time, so all partitions of a store can use the same buffers. */
export function sharedByLogs(options: LogOptions) {
  return {
    options,
    produced: new ProducedBatches(options.leaderEpoch),
    writer: new BatchWriter(options.leaderEpoch),
    accepted: new Batches(),
    smallFetches: new BatchReader("reused", options.verifyChecksums),
    largeFetches: new BatchReader("fresh", options.verifyChecksums),
    lookups: new RecordReader("reused", options.verifyChecksums),
  };
}

export class Log implements Partition, ReadableLog {
  /** Keeps the segments, and makes them durable. */
  readonly chain: SegmentChain<LogSegment>;
  readonly segments: readonly LogSegment[];
  readonly #store: Store;
  readonly #shared: ReturnType<typeof sharedByLogs>;
  readonly #bookmarks: Bookmarks;
  #startOffset: number;
  /** After a failed append, the segments may hold batches beyond it. */
  #endOffset: number;
  #lastReadEnd = -1;

  constructor(chain: SegmentChain<LogSegment>, shared: ReturnType<typeof sharedByLogs>) {
    this.chain = chain;
    this.segments = chain.segments;
    this.#store = chain.home.store;
    this.#shared = shared;
    this.#bookmarks = new Bookmarks(this, chain.home.cache, shared.options.verifyChecksums);
    this.#startOffset = chain.startOffset;
    this.#endOffset = chain.active.endOffset;
  }

  get startOffset(): number {
    return this.#startOffset;
  }

  get endOffset(): number {
    return this.#endOffset;
  }

  get watcher(): LogWatcher | null {
    return this.#store.watcher as LogWatcher | null;
  }

  appendEncoded(bytes: Uint8Array): number {
    const { produced, accepted } = this.#shared;
    this.#store.checkWritable();
    produced.accept(bytes, this.#endOffset);
    for (accepted.reset(produced.bytes, produced.sizeBytes); accepted.next(); ) {
      this.#write(accepted.header, accepted.bytes, accepted.start);
    }
    return this.#acknowledge();
  }

  fetch(offset: number, maxBytes: number): Uint8Array {
    this.#store.checkOpen();
    checkFetch(offset, maxBytes, this);
    const { smallFetches, largeFetches } = this.#shared;
    const reader = maxBytes < SMALL_FETCH_BYTES ? smallFetches : largeFetches;
    if (offset === this.#endOffset || !reader.seek(this, offset, maxBytes))
      return new Uint8Array(0);
    return reader.take(maxBytes, this.#endOffset);
  }

  append(records: readonly NewRecord[]): number {
    const { writer } = this.#shared;
    this.#store.checkWritable();
    const boundBytes = checkBatch(records);
    checkOffsetsLeft(this.#endOffset, records.length);
    writer.encode(records, this.#endOffset, boundBytes);
    this.#write(writer.header, writer.bytes, 0);
    return this.#acknowledge();
  }

  read(offset: number, limit?: ReadLimit): StoredRecord[] {
    this.#store.checkOpen();
    const { maxRecords, maxBytes } = readLimitOf(limit);
    checkOffset(offset, this.#startOffset, this);
    if (offset === this.#endOffset) return [];
    const isLookup = maxRecords === 1 && offset !== this.#lastReadEnd;
    const records = isLookup
      ? this.#shared.lookups.lookUp(this, offset)
      : this.#bookmarks.read(offset, maxRecords, maxBytes);
    this.#lastReadEnd = (records.at(-1)?.offset ?? offset) + 1;
    return records;
  }

  offsetForTime(timestamp: number): number | null {
    this.#store.checkOpen();
    checkWholeNumber("a timestamp", timestamp);
    if (this.#startOffset === this.#endOffset) return null;
    return this.#shared.lookups.findTime(this, timestamp, this.chain.indexOfTime(timestamp));
  }

  deleteBefore(offset: number): void {
    this.#store.checkWritable();
    checkOffset(offset, -Infinity, this);
    if (offset <= this.#startOffset) return;
    // The start moves first: after a failure some of the records may be gone.
    this.#startOffset = offset;
    this.#store.change(() => dropRecords(this.chain, offset, this.#shared.options));
    this.#store.acknowledge();
  }

  expire(retention: Retention): number {
    this.#store.checkWritable();
    return expireSegments(this.chain, retention, (offset) => this.deleteBefore(offset));
  }

  check(): void {
    for (const segment of this.segments) checkSegment(segment);
  }

  /** The batch is sound, and has its offsets. */
  #write(header: BatchHeader, bytes: Uint8Array, start: number): void {
    const { chain } = this;
    try {
      if (chain.active.mustRollFor(header)) chain.roll();
      // Recovery must be told of the first write after a sync.
      if (chain.active.syncedBytes === chain.active.sizeBytes) chain.beginChanges();
      chain.active.append(header, bytes, start);
    } catch (error) {
      throw this.#store.fail(error);
    }
  }

  /** Lets readers see what has been written, and returns its first offset. */
  #acknowledge(): number {
    const firstOffset = this.#endOffset;
    this.#endOffset = this.chain.active.endOffset;
    this.#store.acknowledge();
    return firstOffset;
  }
}
