// One partition's segments, and what it takes to make them durable.
//
// Appending and rolling sync nothing. `sync` syncs the files that grew, and records the durable
// point. Only now and then does it make a checkpoint, which describes every segment in the side file.
// A segment's files are removed only after a start beyond it is durable, so a missing file is damage.

import { basename } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { PartitionName } from "../../contract.ts";
import { firstAtLeast, indexOfOffset } from "./bisect.ts";
import type { Catalog } from "./catalog.ts";
import type { Home } from "./index-file.ts";
import { openClosed, recover } from "./recovery.ts";
import { type Segment, type SegmentFormat, segmentFileName } from "./segment.ts";
import {
  emptySummary,
  encodeSideFile,
  type PartitionState,
  SIDE_FILE,
  StartFile,
} from "./side-file.ts";

/** How far the side file may lag a sync, which bounds what recovery reads of the synced data. */
const CHECKPOINT_BYTES = 64 * 2 ** 20;

/** An emptied segment smaller than this is not worth the syncs that dropping it takes. */
const WORTH_DROPPING_BYTES = 64 * 1024;

export class SegmentChain<Own extends Segment> {
  readonly home: Home;
  /** Oldest first, and never none. */
  readonly segments: Own[] = [];
  /** The last segment, which takes the appends. */
  active: Own;
  startOffset: number;
  readonly #format: SegmentFormat<Own>;
  readonly #catalog: Catalog;
  readonly #directory: string;
  readonly #startFile: StartFile;
  /** What the side file says. */
  #recorded: PartitionState;
  #durableStart: number;
  /** With the active segment's size, this makes the bytes that the side file does not describe. */
  #lagBytes = 0;
  /** For each closed segment, the highest timestamp up to its end. */
  readonly #runningMaxima: number[] = [];
  #hasUnsyncedNames = false;
  #hasUnsyncedSideFile = false;
  #isPointStale = false;

  static create<Own extends Segment>(
    home: Home,
    format: SegmentFormat<Own>,
    catalog: Catalog,
    name: PartitionName,
    startOffset: number,
  ): SegmentChain<Own> {
    const state = { name, startOffset, summaries: [emptySummary(startOffset, format.extraCount)] };
    // It may be torn, but until the catalog lists the partition that only means it never existed.
    const bytes = encodeSideFile(state);
    home.folder.use(SIDE_FILE, "create", (file) => file.write(bytes, 0, bytes.length, 0));
    const first = createSegment(home, format, startOffset);
    const startFile = new StartFile(home.folder, []);
    const chain = new SegmentChain(home, format, catalog, startFile, state, [first]);
    chain.#hasUnsyncedSideFile = true;
    chain.#hasUnsyncedNames = true;
    return chain;
  }

  static open<Own extends Segment>(
    home: Home,
    format: SegmentFormat<Own>,
    catalog: Catalog,
    recorded: PartitionState,
  ): SegmentChain<Own> {
    const directory = basename(home.folder.path);
    const point = catalog.pointOf(directory);
    const names = home.folder.list();
    const startFile = new StartFile(home.folder, names);
    const state = startFile.applyTo(recorded);
    const lowestOwnOffset = Math.max(
      recorded.summaries[0]!.baseOffset,
      point?.firstBaseOffset ?? 0,
    );
    const found = { home, format, catalog, names: new Set(names), state, lowestOwnOffset };
    const wasClosed = catalog.wasClosed && catalog.lists(directory);
    const segments = wasClosed ? openClosed(found) : recover(found, point);
    const chain = new SegmentChain(home, format, catalog, startFile, recorded, segments);
    chain.#lagBytes -= state.summaries.reduce((total, { sizeBytes }) => total + sizeBytes, 0);
    chain.#durableStart = state.startOffset;
    // A deletion may have outlived the unsynced records that it deleted.
    const startOffset = Math.max(state.startOffset, point?.startOffset ?? 0);
    chain.startOffset = Math.min(startOffset, chain.active.endOffset);
    if (!wasClosed) chain.#finishRecovery();
    return chain;
  }

  private constructor(
    home: Home,
    format: SegmentFormat<Own>,
    catalog: Catalog,
    startFile: StartFile,
    recorded: PartitionState,
    segments: Own[],
  ) {
    this.home = home;
    this.#format = format;
    this.#catalog = catalog;
    this.#directory = basename(home.folder.path);
    this.#startFile = startFile;
    this.#recorded = recorded;
    this.startOffset = recorded.startOffset;
    this.#durableStart = recorded.startOffset;
    this.active = segments[0]!;
    this.segments.push(this.active);
    for (const segment of segments.slice(1)) this.#add(segment);
  }

  /** Call before the first write to `active` after a sync. */
  beginChanges(): void {
    this.#isPointStale = true;
    this.#catalog.beginChanges();
  }

  segmentOf(offset: number): Own {
    return this.segments[indexOfOffset(this.segments, offset)]!;
  }

  /** No segment before this place in `segments` reaches the timestamp. */
  indexOfTime(timestamp: number): number {
    return firstAtLeast(this.#runningMaxima, timestamp);
  }

  roll(): void {
    this.beginChanges();
    this.active.seal();
    this.#beginSegment();
  }

  /** Moves the start. This touches the disk only if a closed segment falls wholly below it. */
  dropBefore(offset: number): void {
    const count = indexOfOffset(this.segments, offset);
    if (count > 0) this.#moveStart(this.segments[count]!.baseOffset, offset);
    this.startOffset = offset;
    if (count === 0) return;
    const dropped = this.segments.splice(0, count);
    this.#runningMaxima.splice(0, count);
    this.#lowerMaxima();
    for (const segment of dropped) {
      this.#remove(segment);
      this.home.store.emit("deletion");
    }
  }

  /** Like `dropBefore`, but if that empties the partition, the active segment may go too. */
  deleteBefore(offset: number, segmentBytes: number): void {
    const { endOffset, sizeBytes } = this.active;
    if (offset === endOffset && sizeBytes >= Math.min(WORTH_DROPPING_BYTES, segmentBytes / 4)) {
      // Its indexes are not written first, so a full disk is no obstacle.
      this.beginChanges();
      this.#beginSegment();
    }
    this.dropBefore(offset);
  }

  /** Swaps the first segment for one that `fill` makes of its records from `baseOffset` on. */
  replaceFirst(baseOffset: number, fill: (copy: Own) => void): void {
    this.beginChanges();
    const first = this.segments[0]!;
    const copy = createSegment(this.home, this.#format, baseOffset);
    fill(copy);
    // The copy must last before the start that points to it does.
    syncSegment(copy);
    this.#syncNames();
    this.#moveStart(baseOffset, this.startOffset);
    this.segments[0] = copy;
    this.active = this.segments.at(-1)!;
    this.#lowerMaxima();
    this.#remove(first);
    this.#checkpoint();
    this.home.store.emit("compaction");
  }

  sync(): void {
    if (this.#lagBytes + this.active.sizeBytes > CHECKPOINT_BYTES) this.#checkpoint();
    else this.#syncFiles();
  }

  /** Call after `sync`, once the catalog lists the partition. */
  recordPoint(): void {
    if (!this.#isPointStale) return;
    const { active } = this;
    this.#catalog.recordPoint(this.#directory, {
      firstBaseOffset: this.segments[0]!.baseOffset,
      startOffset: this.startOffset,
      lastBaseOffset: active.baseOffset,
      lastSizeBytes: active.sizeBytes,
      endOffset: active.endOffset,
    });
    this.#isPointStale = false;
  }

  shutDown(): void {
    this.active.seal();
    if (isDeepStrictEqual(this.#state(), this.#recorded)) this.#syncFiles();
    else this.#checkpoint();
  }

  /** Makes no checkpoint, since the indexes that it would write may not fit on the disk. */
  #finishRecovery(): void {
    this.beginChanges();
    // The side file of a partition that was never synced may be in the cache alone.
    const startOffset = Math.min(this.#recorded.startOffset, this.startOffset);
    if (!this.#catalog.lists(this.#directory) || startOffset < this.#recorded.startOffset) {
      this.#record({ ...this.#recorded, startOffset });
    }
    this.#hasUnsyncedNames = true;
    this.#syncFiles();
    this.home.store.reportKept([{ ...this.#recorded.name, endOffset: this.active.endOffset }]);
  }

  #syncFiles(): void {
    const { segments } = this;
    // Only those that have rolled since the last sync are looked at.
    let first = segments.length - 1;
    while (first > 0 && !isSynced(segments[first - 1]!)) first--;
    for (let index = first; index < segments.length; index++) syncSegment(segments[index]!);
    if (this.#hasUnsyncedSideFile) this.home.folder.use(SIDE_FILE, "write", (file) => file.sync());
    this.#hasUnsyncedSideFile = false;
    if (this.startOffset !== this.#durableStart)
      this.#moveStart(segments[0]!.baseOffset, this.startOffset);
    if (this.#hasUnsyncedNames) this.#syncNames();
  }

  #checkpoint(): void {
    this.#hasUnsyncedSideFile = false;
    const state = this.#state();
    // Data and names must last before the side file that promises them does.
    this.#syncFiles();
    this.#record(state);
    this.#lagBytes = -this.active.sizeBytes;
  }

  #moveStart(baseOffset: number, startOffset: number): void {
    this.beginChanges();
    this.#startFile.move(baseOffset, startOffset);
    this.#syncNames();
    this.#durableStart = startOffset;
  }

  #syncNames(): void {
    this.home.folder.sync();
    this.#hasUnsyncedNames = false;
  }

  #state(): PartitionState {
    const summaries = this.segments.map((segment) => this.#format.summarize(segment));
    return { name: this.#recorded.name, startOffset: this.startOffset, summaries };
  }

  #record(state: PartitionState): void {
    this.beginChanges();
    this.home.folder.replace(SIDE_FILE, encodeSideFile(state));
    this.#recorded = state;
  }

  #beginSegment(): void {
    this.#hasUnsyncedNames = true;
    this.#add(createSegment(this.home, this.#format, this.active.endOffset));
    this.home.store.emit("roll");
  }

  #remove(segment: Own): void {
    const { folder } = this.home;
    this.#hasUnsyncedNames = true;
    segment.discardIndexes();
    segment.file.close();
    folder.remove(segmentFileName(segment.baseOffset, this.#format.dataSuffix));
    for (const suffix of this.#format.indexSuffixes) {
      const name = segmentFileName(segment.baseOffset, suffix);
      if (folder.stat(name) !== null) folder.remove(name);
    }
  }

  #add(segment: Own): void {
    const { maxTimestamp, sizeBytes } = this.active;
    this.#runningMaxima.push(Math.max(maxTimestamp, this.#runningMaxima.at(-1) ?? 0));
    this.#lagBytes += sizeBytes;
    this.segments.push(segment);
    this.active = segment;
  }

  /** Takes deleted records out of the running maxima. Where one is unchanged, so are all after it. */
  #lowerMaxima(): void {
    const maxima = this.#runningMaxima;
    for (let index = 0; index < maxima.length; index++) {
      const maximum = Math.max(this.segments[index]!.maxTimestamp, maxima[index - 1] ?? 0);
      if (maximum === maxima[index]) return;
      maxima[index] = maximum;
    }
  }
}

function isSynced({ syncedBytes, sizeBytes }: Segment): boolean {
  return syncedBytes === sizeBytes;
}

function syncSegment(segment: Segment): void {
  if (isSynced(segment)) return;
  segment.file.sync();
  segment.syncedBytes = segment.sizeBytes;
}

function createSegment<Own extends Segment>(
  home: Home,
  format: SegmentFormat<Own>,
  baseOffset: number,
): Own {
  const file = home.folder.newFile(segmentFileName(baseOffset, format.dataSuffix));
  return format.open(home, file, emptySummary(baseOffset, format.extraCount));
}
