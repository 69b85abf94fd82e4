// One partition of a peer: a table of records, a table of times, and its entry in the catalog.

import type { Awaitable, NewRecord, Partition, ReadLimit, StoredRecord } from "../../contract.ts";
import { after } from "../../shared/awaitable.ts";
import { type CatalogEntry, KEY_BYTES, RECORDS, TIMES } from "../../shared/ordered/log-layout.ts";
import { readUint56, UINT56_BYTES, writeUint56 } from "../../shared/records/integers.ts";
import {
  FetchedBatches,
  type IncomingBatches,
  type NumberedBatch,
} from "../../shared/records/stored-batches.ts";
import {
  checkBatch,
  checkFetch,
  checkOffset,
  checkOffsetsLeft,
  checkWholeNumber,
  readLimitOf,
} from "../../shared/store/arguments.ts";
import { type Table, visitAll } from "./database.ts";
import { EntryReader, type RowWriter, RunCollector, TimeSearch } from "./entries.ts";
import type { PeerStore } from "./peer-store.ts";

/** What all partitions of one store share. */
export interface PeerContext {
  peer: PeerStore;
  catalog: Table;
  granularity: "record" | "batch";
  rows: RowWriter;
  incoming: IncomingBatches;
}

/** Follows the rules of `BasePartition`, whose subclasses cannot answer with a promise. */
export class PeerPartition implements Partition {
  /** These two exist only with an entry for each batch. */
  declare readonly appendEncoded?: (bytes: Uint8Array) => Awaitable<number>;
  declare readonly fetch?: (offset: number, maxBytes: number) => Awaitable<Uint8Array>;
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
    this.#reader = new EntryReader(found.records, database, store.folder.path);
    this.#entry = entry;
    this.#endOffset = Math.max(entry.startOffset, found.lastOffset + 1);
    if (context.granularity === "batch") {
      this.appendEncoded = (bytes) => this.#appendEncoded(bytes);
      this.fetch = (offset, maxBytes) => this.#fetch(offset, maxBytes);
    }
  }

  get startOffset(): number {
    return this.#entry.startOffset;
  }

  get endOffset(): number {
    return this.#endOffset;
  }

  append(records: readonly NewRecord[]): Awaitable<number> {
    const { peer, granularity, rows, incoming } = this.#context;
    peer.checkReadyForChange();
    const boundBytes = checkBatch(records);
    const firstOffset = this.#endOffset;
    checkOffsetsLeft(firstOffset, records.length);
    if (granularity === "batch") {
      return this.#appendBatches(incoming.encode(records, firstOffset, boundBytes));
    }
    const entries = rows.encode(records, boundBytes);
    return this.#appendUpTo(firstOffset + records.length, () => {
      this.#records.append(firstOffset, entries);
      this.times.add(rows.maxTimestamp, firstOffset);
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

  #appendEncoded(bytes: Uint8Array): Awaitable<number> {
    const { peer, incoming } = this.#context;
    peer.checkReadyForChange();
    return this.#appendBatches(incoming.accept(bytes, this.#endOffset));
  }

  #appendBatches(batches: readonly NumberedBatch[]): Awaitable<number> {
    return this.#appendUpTo(batches.at(-1)!.endOffset, () => {
      for (const { bytes, firstOffset, endOffset, maxTimestamp } of batches) {
        this.#records.append(endOffset - 1, [bytes]);
        this.times.add(maxTimestamp, firstOffset);
      }
    });
  }

  /** In one transaction. Returns the first offset. */
  #appendUpTo(endOffset: number, change: () => void): Awaitable<number> {
    const { peer } = this.#context;
    const firstOffset = this.#endOffset;
    return peer.change(() =>
      after(peer.database.write(change), () => {
        this.#endOffset = endOffset;
        peer.progress.advance(endOffset - firstOffset);
        peer.store.acknowledge();
        return firstOffset;
      }),
    );
  }

  #fetch(offset: number, maxBytes: number): Awaitable<Uint8Array> {
    const { peer } = this.#context;
    peer.store.checkOpen();
    checkFetch(offset, maxBytes, this);
    if (offset === this.#endOffset) return new Uint8Array(0);
    const fetched = new FetchedBatches(offset, this.#endOffset, maxBytes);
    return peer.read(() => after(this.#reader.fetch(fetched), () => fetched.bytes));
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
  #maxTimestamp: number;
  /** Starting here spares an LSM tree a walk over its tombstones. */
  #droppedBelow = 0;

  constructor(table: Table, maxTimestamp: number | undefined) {
    this.#table = table;
    this.#maxTimestamp = maxTimestamp ?? -1;
  }

  /** Within a write. */
  add(maxTimestamp: number, firstOffset: number): void {
    if (maxTimestamp <= this.#maxTimestamp) return;
    // A write may add several, and each must last until it has finished.
    const value = Buffer.allocUnsafe(UINT56_BYTES);
    writeUint56(value, 0, firstOffset);
    this.#table.append(maxTimestamp, [value]);
    this.#maxTimestamp = maxTimestamp;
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
