// A segment that Kafka wrote. Its indexes have no checksum, so an entry is only a hint: it is held
// against the batch that it names before it is used. A time entry also speaks for all the batches
// before that one, so their headers are read once.

import { unlessCorrupt } from "../../errors.ts";
import {
  BatchReader,
  checkedBatches,
  type IndexedSegment,
  type LogExtent,
} from "../../segmented-log/reader.ts";
import type { LogWatcher, WatchedIndex } from "../../segmented-log/watcher.ts";
import {
  BATCH_HEADER_BYTES,
  type BatchHeader,
  MAX_TIMESTAMP_AT,
  readInt64,
} from "../../shared/records/kafka-batch.ts";
import { firstAtLeast } from "../../shared/segments/bisect.ts";
import type { Folder } from "../../shared/store/folder.ts";
import type { StoreFile } from "../../shared/store/store-file.ts";
import type { Entry, IndexEntries, IndexKind } from "./index-entries.ts";
import { hasChanged, type LogFile, openIndex } from "./layout.ts";

/** An entry may fail only because its batch is damaged, so those before it get a try. */
const ENTRIES_TRIED = 3;
/** An offset index that stops this far short of its segment's end is not worth having. */
const MAX_UNINDEXED_BYTES = 4 * 2 ** 20;
/** After a batch this large, it is cheaper to read the next header alone than to read ahead. */
const LARGE_BATCH_BYTES = 16 * 1024;

/** About two of Kafka's default index intervals. */
const FIRST_READ_BYTES = 8192;

/** An index, and the entry that a search chose: -1 if none served. */
interface IndexSearch extends WatchedIndex {
  chosen: number;
  entryAt: (entry: number) => Entry;
}

/** How many time entries, from the first on, have no higher timestamp before them. */
interface TrueTimes {
  count: number;
  /** Whether the next one has. If not, it lies beyond damage or the end, or there is none. */
  isRefuted: boolean;
}

export class KafkaSegment implements IndexedSegment {
  readonly isForeign = true;
  /** Not known without reading them all. */
  readonly meanBatchBytes = FIRST_READ_BYTES;
  readonly file: StoreFile;
  readonly sizeBytes: number;
  readonly baseOffset: number;
  readonly endOffset: number;
  readonly #folder: Folder;
  readonly #log: LogFile;
  readonly #warn: (text: string) => void;
  readonly #indexes: Partial<Record<IndexKind, IndexEntries>> = {};
  #scanned: ScannedIndex | null = null;
  #trueTimes: TrueTimes | null = null;
  #maxTimestamp: number | null;

  constructor(
    folder: Folder,
    log: LogFile,
    warn: (text: string) => void,
    maxTimestamp: number | null,
  ) {
    this.file = log.file;
    this.sizeBytes = log.sizeBytes;
    this.baseOffset = log.baseOffset;
    this.endOffset = log.endOffset;
    this.#folder = folder;
    this.#log = log;
    this.#warn = warn;
    this.#maxTimestamp = maxTimestamp;
  }

  /** Kafka takes the last time entry's word for it. We read on from there, in case entries are lost. */
  get maxTimestamp(): number {
    if (this.#maxTimestamp !== null) return this.#maxTimestamp;
    const { chosen, entryAt } = this.#search("time", Infinity);
    let [maxTimestamp, offset] = chosen < 0 ? [-1, this.baseOffset] : entryAt(chosen);
    const position = positionOf(this.#search("offset", offset + 1));
    const reader = new BatchReader();
    reader.open(this, position);
    for (let hasBatch = reader.advanceTo(offset); hasBatch; hasBatch = reader.next()) {
      reader.verify();
      maxTimestamp = Math.max(maxTimestamp, reader.header.maxTimestamp);
    }
    return (this.#maxTimestamp = maxTimestamp);
  }

  approach(reader: BatchReader, offset: number, wantedBytes: number): void {
    const search = this.#search("offset", offset + 1);
    reader.watcher?.searchedOffsets(search, search.chosen, offset);
    reader.open(this, positionOf(search));
    reader.window.aheadBytes = Math.max(FIRST_READ_BYTES, wantedBytes);
  }

  firstCandidate(timestamp: number, watcher: LogWatcher | null): number {
    const search = this.#search("time", timestamp);
    const offset = search.chosen < 0 ? this.baseOffset : search.entryAt(search.chosen)[1];
    watcher?.searchedTimes(search, search.chosen, timestamp, offset);
    return offset;
  }

  hasChanged(): boolean {
    return hasChanged(this.#folder, this.#log);
  }

  /** The last entry below a key that the log bears out: from Kafka's index, or else from a scan. */
  #search(kind: IndexKind, key: number): IndexSearch {
    if (this.#scanned?.isWhole) return this.#scanned.search(kind, key);
    const index = (this.#indexes[kind] ??= openIndex(this.#folder, this.#log, kind));
    const { file, fileBytes, count } = index;
    const entryAt = (entry: number) => index.entryAt(entry);
    const trueTimes = kind === "time" ? (this.#trueTimes ??= checkTimes(this, index)) : null;
    const last = Math.min(index.lastBelow(key), (trueTimes?.count ?? count) - 1);
    const isShort =
      last === count - 1 &&
      (kind === "offset" || last < 0) &&
      this.sizeBytes - (last < 0 ? 0 : entryAt(last)[1]) > MAX_UNINDEXED_BYTES;
    const isUsable = fileBytes !== null && !isShort && trueTimes?.isRefuted !== true;
    for (let chosen = last; isUsable && chosen > last - ENTRIES_TRIED; chosen--) {
      if (chosen < 0 || this.#bearsOut(kind, entryAt(chosen), key)) {
        return { file: { path: file.path, count }, chosen, entryAt };
      }
    }
    const isFaulty = fileBytes === null ? this.sizeBytes > 0 : !isShort;
    if (isFaulty && this.#scanned === null && !this.hasChanged()) {
      const problem = fileBytes === null ? "is missing" : "does not match its segment";
      this.#warn(`${file.path} ${problem}, so the segment was scanned instead`);
    }
    return (this.#scanned ??= new ScannedIndex(this)).search(kind, key);
  }

  #bearsOut(kind: IndexKind, [key, value]: Entry, belowKey: number): boolean {
    if (key >= belowKey) return false;
    if (kind === "offset") {
      const header = this.#batchHolding(key, value);
      return header !== null && mayBeIndexed(header, key, true);
    }
    const position = positionOf(this.#search("offset", value + 1));
    return this.#batchHolding(value, position)?.maxTimestamp === key;
  }

  /** Kafka may index several batches with one entry, so the batch can lie beyond the position. */
  #batchHolding(offset: number, position: number): BatchHeader | null {
    const reader = new BatchReader();
    reader.open(this, position);
    reader.window.aheadBytes = FIRST_READ_BYTES;
    return unlessCorrupt(() => {
      if (!reader.advanceTo(offset)) return null;
      reader.verify();
      return reader.header.baseOffset <= offset ? reader.header : null;
    });
  }
}

/**
 * An offset entry names a batch's last offset or, after compaction, its last surviving record. Up to
 * Kafka 1.1 it named the first offset of the batch at its position.
 */
export function mayBeIndexed(header: BatchHeader, offset: number, isAtPosition: boolean): boolean {
  if (offset === header.baseOffset && isAtPosition) return true;
  return offset === header.lastOffset || header.recordCount < header.offsetCount;
}

/** Kafka itself leaves entries that fail this, when it goes on after losing a time index. */
function checkTimes(log: LogExtent, index: IndexEntries): TrueTimes {
  const found = { count: 0, isRefuted: false };
  const reader = new BatchReader();
  const { header, window } = reader;
  const usualAheadBytes = window.aheadBytes;
  reader.open(log);
  let highest = -1;
  unlessCorrupt(() => {
    for (let at = 0; at < log.sizeBytes && found.count < index.count; at = reader.endPosition) {
      reader.readHeader(at);
      const start = window.cover(at, BATCH_HEADER_BYTES);
      const maxTimestamp = readInt64(window.bytes, start + MAX_TIMESTAMP_AT);
      // If the batch is damaged, the index is not to blame.
      if (maxTimestamp > index.entryAt(found.count)[0]) reader.verifyChecksum();
      for (; found.count < index.count; found.count++) {
        const [timestamp, offset] = index.entryAt(found.count);
        if (offset > header.lastOffset) break;
        found.isRefuted = timestamp < highest;
        if (found.isRefuted) return;
      }
      highest = Math.max(highest, maxTimestamp);
      window.aheadBytes = header.sizeBytes < LARGE_BATCH_BYTES ? usualAheadBytes : 0;
    }
  });
  return found;
}

function positionOf({ chosen, entryAt }: IndexSearch): number {
  return chosen < 0 ? 0 : entryAt(chosen)[1];
}

/** Keeps the index of a 1 GiB segment under half a megabyte. */
const INTERVAL_BYTES = 64 * 1024;

/** Both indexes of a segment, made by reading it, for when Kafka's are missing or wrong. */
class ScannedIndex {
  /** False if the scan met damage. Lookups beyond the last entry then meet it too. */
  readonly isWhole: boolean;
  readonly #lastOffsets: number[] = [];
  readonly #positions: number[] = [];
  /** The highest timestamp up to and including each entry's batch. */
  readonly #maxima: number[] = [];

  constructor(log: LogExtent) {
    const scanned = unlessCorrupt(() => {
      let maxTimestamp = -1;
      for (const { header, position } of checkedBatches(log)) {
        maxTimestamp = Math.max(maxTimestamp, header.maxTimestamp);
        if (position - (this.#positions.at(-1) ?? 0) < INTERVAL_BYTES) continue;
        this.#lastOffsets.push(header.lastOffset);
        this.#positions.push(position);
        this.#maxima.push(maxTimestamp);
      }
    });
    this.isWhole = scanned !== null;
  }

  /** The last entry whose key is below `key`, as in Kafka's index of that kind. */
  search(kind: IndexKind, key: number) {
    const keys = kind === "offset" ? this.#lastOffsets : this.#maxima;
    const values = kind === "offset" ? this.#positions : this.#lastOffsets;
    const entryAt = (entry: number): Entry => [keys[entry]!, values[entry]!];
    return {
      file: { path: null, count: keys.length },
      chosen: firstAtLeast(keys, key) - 1,
      entryAt,
    };
  }
}
