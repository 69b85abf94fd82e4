// A consumer's next `read` starts where its last one ended, which is often inside a batch. A bookmark
// keeps that place, so that the batch is not found, read, checked and expanded again. Lookups and
// `fetch` do without: they go through the index each time, as in Kafka.
//
//   [ batch ][ batch ][ batch ][ batch ][ batch ]
//                 ▲                     ▲
//            one consumer            another

import type { StoredRecord } from "../contract.ts";
import { indexOfOffset } from "../shared/segments/bisect.ts";
import type { ByteCache, CacheItem } from "../shared/segments/byte-cache.ts";
import type { LogExtent, ReadableLog } from "./reader.ts";
import { bytesToRead, RecordReader } from "./records.ts";

/** Consumers beyond this many in one partition go through the index for each read. */
const MAX_BOOKMARKS = 8;

/** Where a read ended, and the reader that made it for as long as the cache has room for it. */
class Bookmark implements CacheItem {
  readonly offset: number;
  /** Where another reader would have to begin: at the start of a batch, or the end of the segment. */
  readonly segment: LogExtent;
  readonly position: number;
  readonly baseOffset: number;
  readonly sizeBytes: number;
  reader: RecordReader | null;
  chances = 0;

  constructor(offset: number, reader: RecordReader) {
    const { segment, header, window, position, endPosition } = reader.batches;
    const isInBatch = offset <= header.lastOffset;
    this.offset = offset;
    this.segment = segment;
    this.position = isInBatch ? position : endPosition;
    this.baseOffset = isInBatch ? header.baseOffset : offset;
    this.sizeBytes = reader.heldBytes;
    this.reader = isInBatch || window.holds(endPosition) ? reader : null;
  }

  onEvicted(): void {
    this.reader = null;
  }
}

export class Bookmarks {
  readonly #log: ReadableLog;
  readonly #cache: ByteCache;
  readonly #checksChecksums: boolean;
  readonly #ring: Bookmark[] = [];
  #oldest = 0;

  constructor(log: ReadableLog, cache: ByteCache, checksChecksums: boolean) {
    this.#log = log;
    this.#cache = cache;
    this.#checksChecksums = checksChecksums;
  }

  read(offset: number, maxRecords: number, maxBytes: number): StoredRecord[] {
    const reader = this.#readerAt(offset, maxRecords, maxBytes);
    if (reader === null) return [];
    const records = reader.read(this.#log, maxRecords, maxBytes);
    if (records.length > 0) this.#add(new Bookmark(records.at(-1)!.offset + 1, reader));
    return records;
  }

  /** The cheapest way to an offset: a reader left there, a known position, or else the index. */
  #readerAt(offset: number, maxRecords: number, maxBytes: number): RecordReader | null {
    const log = this.#log;
    const segment = log.segments[indexOfOffset(log.segments, offset)]!;
    const bookmark = this.#find(offset);
    const waiting = bookmark && this.#takeReader(bookmark);
    if (bookmark?.segment !== segment) {
      const reader = new RecordReader("fresh", this.#checksChecksums);
      const wantedBytes = bytesToRead(segment, log.endOffset - offset, maxRecords, maxBytes);
      // The offset may lie at the end of its batch.
      return reader.seek(log, offset, segment.meanBatchBytes + wantedBytes) ? reader : null;
    }
    log.watcher?.choseSegment(log.segments, segment, { offset });
    log.watcher?.usedBookmark(offset, bookmark.position);
    if (waiting !== null) return waiting;
    const reader = new RecordReader("fresh", this.#checksChecksums);
    reader.resume(segment, bookmark.position, bookmark.baseOffset, offset);
    return reader;
  }

  #find(offset: number): Bookmark | null {
    let found: Bookmark | null = null;
    for (const bookmark of this.#ring) {
      if (bookmark.offset !== offset) continue;
      if (bookmark.reader !== null) return bookmark;
      found = bookmark;
    }
    return found;
  }

  /** A reader serves one caller, so that no two callers get views of the same record. */
  #takeReader(bookmark: Bookmark): RecordReader | null {
    const { reader } = bookmark;
    if (reader !== null) this.#cache.remove(bookmark);
    bookmark.reader = null;
    return reader;
  }

  #add(bookmark: Bookmark): void {
    const replaced = this.#ring[this.#oldest];
    if (replaced !== undefined) this.#takeReader(replaced);
    this.#ring[this.#oldest] = bookmark;
    this.#oldest = (this.#oldest + 1) % MAX_BOOKMARKS;
    if (bookmark.reader !== null) this.#cache.add(bookmark);
  }
}
