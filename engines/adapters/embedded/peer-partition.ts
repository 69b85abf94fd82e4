import { after } from "../../awaitable.ts";
import type { Awaitable, NewRecord, Partition, ReadLimit, StoredRecord } from "../../contract.ts";
import type { CatalogEntry } from "../../shared/ordered/catalog.ts";
import { RECORDS, TIMES } from "../../shared/ordered/log-keys.ts";
import {
  checkBatch,
  checkOffset,
  checkOffsetsLeft,
  checkWholeNumber,
  readLimitOf,
} from "../../shared/store/arguments.ts";
import type { Table } from "./database.ts";
import { EntryReader, type EntryWriter } from "./entries.ts";
import { putInCatalog } from "./peer-catalog.ts";
import type { PeerStore } from "./peer-store.ts";
import { PeerTimeIndex } from "./peer-time-index.ts";
import { RunCollector, TimeSearch } from "./row-consumers.ts";

/** What all partitions of one store share. */
export interface PeerContext {
  peer: PeerStore;
  catalog: Table;
  writer: EntryWriter;
}

/** Follows the rules of `BasePartition`, whose subclasses cannot answer with a promise. */
export class PeerPartition implements Partition {
  readonly times: PeerTimeIndex;
  readonly #context: PeerContext;
  readonly #records: Table;
  readonly #reader: EntryReader;
  #entry: CatalogEntry;
  #endOffset: number;
  /** 0 at first, so that the first deletion also takes what a crash left of an earlier one. */
  #deletedBelow = 0;

  static open(context: PeerContext, entry: CatalogEntry): Awaitable<PeerPartition> {
    const records = context.peer.database.table(RECORDS, entry.id);
    const times = context.peer.database.table(TIMES, entry.id);
    return after(records.lastKey(), (lastOffset = -1) =>
      after(times.lastKey(), (maxTimestamp) => {
        const index = new PeerTimeIndex(times, maxTimestamp);
        return new PeerPartition(context, entry, { records, index, lastOffset });
      }),
    );
  }

  private constructor(
    context: PeerContext,
    entry: CatalogEntry,
    found: { records: Table; index: PeerTimeIndex; lastOffset: number },
  ) {
    const { database, store } = context.peer;
    this.times = found.index;
    this.#context = context;
    this.#records = found.records;
    this.#reader = new EntryReader(found.records, database.getsPerScan, store.folder.path);
    this.#entry = entry;
    this.#endOffset = Math.max(entry.startOffset, found.lastOffset + 1);
  }

  get startOffset(): number {
    return this.#entry.startOffset;
  }

  get endOffset(): number {
    return this.#endOffset;
  }

  append(records: readonly NewRecord[]): Awaitable<number> {
    const { peer, writer } = this.#context;
    peer.store.checkWritable();
    const boundBytes = checkBatch(records);
    const firstOffset = this.#endOffset;
    checkOffsetsLeft(firstOffset, records.length);
    const endOffset = firstOffset + records.length;
    return peer.change(() => {
      const entries = writer.encode(records, boundBytes);
      const written = peer.database.write(() => {
        this.#records.append(endOffset - entries.length, entries);
        this.times.add(records, firstOffset);
      });
      return after(written, () => {
        this.#endOffset = endOffset;
        peer.progress.advance(records.length);
        peer.store.acknowledge();
        return firstOffset;
      });
    });
  }

  read(offset: number, limit?: ReadLimit): Awaitable<StoredRecord[]> {
    const { peer } = this.#context;
    peer.store.checkOpen();
    const { maxRecords, maxBytes } = readLimitOf(limit);
    checkOffset(offset, this.startOffset, this);
    return peer.read(() => this.#readRun(offset, maxRecords, maxBytes));
  }

  offsetForTime(timestamp: number): Awaitable<number | null> {
    const { peer } = this.#context;
    peer.store.checkOpen();
    checkWholeNumber("a timestamp", timestamp);
    if (this.startOffset === this.#endOffset) return null;
    return peer.read(() =>
      after(this.times.lowerBound(timestamp), (bound) => {
        if (bound === null) return null;
        const search = new TimeSearch(timestamp);
        const from = Math.max(bound, this.startOffset);
        return after(this.#reader.walk(from, this.#endOffset, search), () => search.offset);
      }),
    );
  }

  deleteBefore(offset: number): Awaitable<void> {
    const { peer } = this.#context;
    peer.store.checkWritable();
    checkOffset(offset, -Infinity, this);
    if (offset <= this.startOffset) return;
    return peer.change(() =>
      after(this.#readRun(offset, 1, 0), ([first]) => this.#drop(offset, first?.timestamp)),
    );
  }

  #readRun(offset: number, maxRecords: number, maxBytes: number): Awaitable<StoredRecord[]> {
    if (offset === this.#endOffset) return [];
    if (maxRecords > 1) return this.#walkRun(offset, maxRecords, maxBytes);
    return after(this.#reader.get(offset), (record) =>
      record === null ? this.#walkRun(offset, 1, maxBytes) : [record],
    );
  }

  #walkRun(offset: number, maxRecords: number, maxBytes: number): Awaitable<StoredRecord[]> {
    const run = new RunCollector(maxBytes);
    const endOffset = Math.min(this.#endOffset, offset + maxRecords);
    return after(this.#reader.walk(offset, endOffset, run), () => run.records);
  }

  #drop(startOffset: number, firstTimestamp = Infinity): Awaitable<void> {
    const { peer, catalog } = this.#context;
    peer.progress.advance(startOffset - this.startOffset);
    // After a failure some of the records may be gone, so reads must not look for them.
    this.#entry = { ...this.#entry, startOffset };
    const written = peer.database.write(() => {
      putInCatalog(catalog, this.#entry);
      this.#records.deleteRange(this.#deletedBelow, startOffset);
      this.times.dropBelow(firstTimestamp);
    });
    this.#deletedBelow = startOffset;
    return after(written, () => peer.store.acknowledge());
  }
}
