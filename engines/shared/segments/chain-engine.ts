// A store with a directory for each partition, which holds a chain of append-only segments. The
// segmented log and the hash index are both this; they differ in what a segment holds, and in how
// they find a record.

import type { EngineStatistics, Partition, PartitionName } from "../../contract.ts";
import { corrupt, invalid, isCorrupt } from "../../errors.ts";
import { nameText } from "../store/arguments.ts";
import { BaseEngine } from "../store/base-engine.ts";
import { type Folder, TEMPORARY_SUFFIX } from "../store/folder.ts";
import type { Store } from "../store/store.ts";
import { isCutFile, isRecoveryFile } from "../store/tail.ts";
import { ByteCache } from "./byte-cache.ts";
import { Catalog } from "./catalog.ts";
import type { Home } from "./index-file.ts";
import { SegmentChain } from "./segment-chain.ts";
import { isSegmentFile, type Segment, type SegmentFormat } from "./segment.ts";
import { isStartFile, type PartitionState, readSideFile, SIDE_FILE } from "./side-file.ts";

export interface ChainPartition<Own extends Segment> extends Partition {
  readonly chain: SegmentChain<Own>;
  /** Bytes of index that live only in memory, outside the cache. */
  readonly tableBytes?: number;
  /** Reads all data, and throws `CORRUPT` unless the summaries and the indexes agree with it. */
  check(): void;
}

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
      tableBytes += partition.tableBytes ?? 0;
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
