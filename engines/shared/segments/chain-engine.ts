// A store with a directory for each partition, which holds a chain of append-only segments. The
// segmented log and the hash index are both this; they differ in what a segment holds, and in how
// they find a record.

import type { EngineStatistics, PartitionName } from "../../contract.ts";
import { corrupt, invalid, isCorrupt } from "../../errors.ts";
import { nameText } from "../store/arguments.ts";
import { BaseEngine, BasePartition } from "../store/base-engine.ts";
import { type Folder, TEMPORARY_SUFFIX } from "../store/folder.ts";
import type { Store } from "../store/store.ts";
import { isCutFile, isRecoveryFile } from "../store/tail.ts";
import { ByteCache } from "./byte-cache.ts";
import { Catalog } from "./catalog.ts";
import type { Home } from "./index-file.ts";
import { SegmentChain } from "./segment-chain.ts";
import { isSegmentFile, type Segment, type SegmentFormat } from "./segment.ts";
import { isStartFile, type PartitionState, readSideFile, SIDE_FILE } from "./side-file.ts";

interface ChainDesign<Own extends Segment> {
  format: SegmentFormat<Own>;
  makePartition(chain: SegmentChain<Own>): ChainPartition<Own>;
  /** What to do about a directory that another program wrote. */
  strangerAdvice?: string;
}

export class ChainEngine<Own extends Segment> extends BaseEngine<ChainPartition<Own>> {
  readonly #design: ChainDesign<Own>;
  readonly #cache: ByteCache;
  readonly #catalog: Catalog;

  constructor(store: Store, cacheBytes: number, design: ChainDesign<Own>) {
    super(store);
    this.#design = design;
    this.#cache = new ByteCache(cacheBytes, () => store.emit("eviction"));
    this.#catalog = new Catalog(store.folder, (folder) => reportSetAside(store, folder));
    const names = new Set<string>();
    for (const directory of this.#catalog.found) this.#openDirectory(directory, names);
    this.#recordSync();
  }

  protected createPartition(name: PartitionName, startOffset: number): ChainPartition<Own> {
    const home = this.#homeIn(this.#catalog.makeDirectory(name));
    const chain = SegmentChain.create(home, this.#design.format, this.#catalog, name, startOffset);
    return this.#design.makePartition(chain);
  }

  protected syncAll(): void {
    for (const partition of this.allPartitions()) partition.chain.sync();
    this.#recordSync();
  }

  protected shutDown(): void {
    for (const partition of this.allPartitions()) partition.chain.shutDown();
    this.#catalog.shutDown();
  }

  protected measure(): EngineStatistics {
    const details = { segments: 0, dataBytes: 0, indexFileBytes: 0 };
    let tableBytes = 0;
    for (const partition of this.allPartitions()) {
      tableBytes += partition.tableBytes;
      for (const segment of partition.chain.segments) {
        details.segments++;
        details.dataBytes += segment.sizeBytes;
        details.indexFileBytes += segment.indexBytes;
      }
    }
    return {
      indexBytes: details.indexFileBytes + tableBytes,
      memoryBytes: this.#cache.usedBytes + tableBytes,
      details,
    };
  }

  protected checkStructure(): void {
    for (const partition of this.allPartitions()) partition.check();
  }

  /** Call once every partition is synced. */
  #recordSync(): void {
    this.#catalog.sync();
    for (const partition of this.allPartitions()) partition.chain.recordPoint();
  }

  #homeIn(folder: Folder): Home {
    return { store: this.store, folder, cache: this.#cache };
  }

  #openDirectory(directory: string, namesSeen: Set<string>): void {
    const catalog = this.#catalog;
    const folder = this.store.folder.child(directory);
    const isListed = catalog.lists(directory);
    let state: PartitionState;
    try {
      const { extraCount, isPossible } = this.#design.format;
      state = readSideFile(folder, extraCount, isPossible);
    } catch (error) {
      if (isListed || !isCorrupt(error)) throw error;
      this.#dismissUnsynced(directory);
      return;
    }
    const name = nameText(state.name);
    if (namesSeen.has(name)) {
      throw corrupt(folder.pathOf(SIDE_FILE), 0, `another directory also holds ${name}`);
    }
    namesSeen.add(name);
    const home = this.#homeIn(folder);
    const chain = SegmentChain.open(home, this.#design.format, catalog, state);
    if (!isListed) catalog.add(directory);
    this.register(state.name, this.#design.makePartition(chain));
  }

  /** Deals with what may be a partition that a power cut caught before its first sync. */
  #dismissUnsynced(directory: string): void {
    const folder = this.store.folder.child(directory);
    const names = folder.list();
    const stranger = names.find((name) => this.#catalog.wasClosed || !this.#couldBeOurs(name));
    if (stranger !== undefined) {
      const advice = this.#design.strangerAdvice ?? "move it elsewhere";
      throw invalid(
        `${folder.path} is not a partition of this store (it holds "${stranger}"); ${advice}`,
      );
    }
    const holdsData = (name: string) =>
      !name.startsWith(SIDE_FILE) && folder.stat(name)!.sizeBytes > 0;
    if (names.some(holdsData)) {
      // Without a side file it may be Kafka's, and then `adopt` can still take it where it is.
      if (names.includes(SIDE_FILE)) this.#catalog.setAside(directory);
      else this.#catalog.markDoubtful(directory);
      return;
    }
    for (const name of names) folder.remove(name);
    // The files must not come back among those of a new partition.
    if (!this.#catalog.wasClosed) folder.sync();
    this.#catalog.markVacant(directory);
  }

  #couldBeOurs(name: string): boolean {
    if (name === SIDE_FILE || name === SIDE_FILE + TEMPORARY_SUFFIX) return true;
    const isOwn = isStartFile(name) || isRecoveryFile(name) || isCutFile(name);
    return isOwn || isSegmentFile(name, this.#design.format);
  }
}

function reportSetAside(store: Store, folder: Folder): void {
  for (const name of folder.list())
    store.noteKept(folder.pathOf(name), folder.stat(name)!.sizeBytes);
  store.reportKept([]);
}

/** An emptied segment smaller than this is not worth the syncs that dropping it takes. */
const WORTH_DROPPING_BYTES = 64 * 1024;

/** What is the same for every partition that is a chain of segments: time lookup and retention. */
export abstract class ChainPartition<Own extends Segment> extends BasePartition {
  readonly chain: SegmentChain<Own>;
  readonly #worthDroppingBytes: number;

  constructor(chain: SegmentChain<Own>, segmentBytes: number) {
    super(chain.home.store, chain.startOffset, chain.active.endOffset);
    this.chain = chain;
    this.#worthDroppingBytes = Math.min(WORTH_DROPPING_BYTES, segmentBytes / 4);
  }

  /** The lowest offset in the segment, from `fromOffset` on, whose record reaches the timestamp. */
  protected abstract findTimeIn(segment: Own, timestamp: number, fromOffset: number): number | null;

  /** Bytes of index that live only in memory, outside the cache. */
  get tableBytes(): number {
    return 0;
  }

  check(): void {
    for (const segment of this.chain.segments) segment.check();
  }

  protected findTime(timestamp: number): number | null {
    const { chain, startOffset } = this;
    const first = Math.max(chain.indexOfOffset(startOffset), chain.indexOfTime(timestamp));
    // The first segment tried has the answer, unless its maximum belongs to a deleted record.
    for (let index = first; index < chain.segments.length; index++) {
      const segment = chain.segments[index]!;
      if (segment.sizeBytes === 0 || segment.maxTimestamp < timestamp) continue;
      const found = this.findTimeIn(segment, timestamp, Math.max(startOffset, segment.baseOffset));
      // The batch of a failed append may lie beyond the end.
      if (found !== null) return found < this.endOffset ? found : null;
    }
    return null;
  }

  protected dropBefore(offset: number): void {
    const isEmptied = offset === this.endOffset;
    if (isEmptied && this.chain.active.sizeBytes >= this.#worthDroppingBytes) this.chain.dropAll();
    else this.chain.dropBefore(offset);
  }
}
