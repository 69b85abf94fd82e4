// One partition of a peer: a table of records, a table of times, and its entry in the catalog.

import type { Awaitable, NewRecord, Partition, ReadLimit, StoredRecord } from "../../contract.ts";
import { after } from "../../shared/awaitable.ts";
import { type CatalogEntry, KEY_BYTES, RECORDS, TIMES } from "../../shared/ordered/log-layout.ts";
import { readUint56, UINT56_BYTES, writeUint56 } from "../../shared/records/integers.ts";
import {
  checkBatch,
  checkOffset,
  checkOffsetsLeft,
  checkWholeNumber,
  readLimitOf,
} from "../../shared/store/arguments.ts";
import { type Table, visitAll } from "./database.ts";
import { EntryReader, type EntryWriter, RunCollector, TimeSearch } from "./entries.ts";
import type { PeerStore } from "./peer-store.ts";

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

/** As in our own ordered stores: running maximum timestamp → first offset of that batch. */
class PeerTimeIndex {
  readonly #table: Table;
  readonly #value = [new Uint8Array(UINT56_BYTES)] as const;
  #maxTimestamp: number;
  /** Starting here spares an LSM tree a walk over its tombstones. */
  #droppedBelow = 0;

  constructor(table: Table, maxTimestamp: number | undefined) {
    this.#table = table;
    this.#maxTimestamp = maxTimestamp ?? -1;
  }

  /** Within a write. */
  add(records: readonly NewRecord[], firstOffset: number): void {
    let highest = 0;
    for (const { timestamp } of records) if (timestamp > highest) highest = timestamp;
    if (highest <= this.#maxTimestamp) return;
    writeUint56(this.#value[0], 0, firstOffset);
    this.#table.append(highest, this.#value);
    this.#maxTimestamp = highest;
  }

  /** An offset before which no retained record reaches the time, or null if none does at all. */
  lowerBound(timestamp: number): Awaitable<number | null> {
    if (timestamp > this.#maxTimestamp) return null;
    let offset: number | null = null;
    const from = Math.max(timestamp, this.#droppedBelow);
    const scan = this.#table.scan(from, 1, (_key, value) => {
      offset = readUint56(value, 0);
      return false;
    });
    return after(scan, () => offset);
  }

  /**
   * Within a write. Given the time of the first retained record, drops the entries below it. The
   * next entry is that record's batch or an earlier one, so it stands for them all.
   */
  dropBelow(timestamp: number): void {
    const kept = Math.min(timestamp, this.#maxTimestamp);
    if (kept <= this.#droppedBelow) return;
    this.#table.deleteRange(this.#droppedBelow, kept);
    this.#droppedBelow = kept;
  }

  /** Counted as in our own ordered stores. */
  async sizeBytes(): Promise<number> {
    let count = 0;
    await visitAll(this.#table, () => count++);
    return count * (KEY_BYTES + UINT56_BYTES);
  }
}

// The catalog: partition id → start offset (7 bytes) | partition index (4) | topic

const TOPIC_AT = UINT56_BYTES + 4;

/** Within a write. */
export function putInCatalog(catalog: Table, { id, name, startOffset }: CatalogEntry): void {
  const value = Buffer.alloc(TOPIC_AT + name.topic.length);
  writeUint56(value, 0, startOffset);
  value.writeUInt32BE(name.index, UINT56_BYTES);
  value.write(name.topic, TOPIC_AT, "latin1");
  catalog.put(id, value);
}

/** By ascending id. */
export async function listCatalog(catalog: Table): Promise<CatalogEntry[]> {
  const entries: CatalogEntry[] = [];
  await visitAll(catalog, (id, bytes) => {
    const value = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
    const topic = value.toString("latin1", TOPIC_AT);
    const index = value.readUInt32BE(UINT56_BYTES);
    entries.push({ id, name: { topic, index }, startOffset: readUint56(value, 0) });
  });
  return entries;
}
