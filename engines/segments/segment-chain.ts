// One partition's segments, and what it takes to make them durable.
//
// Appending and rolling sync nothing. `sync` syncs the files that grew, and only now and then makes
// a checkpoint, which moves the durable point in the side file. A segment's files are removed only
// after a side file without it is durable, so a missing file is always damage.

import { isDeepStrictEqual } from "node:util";
import type { PartitionName } from "../contract.ts";
import { EngineError } from "../errors.ts";
import { firstAtLeast } from "./bisect.ts";
import type { Catalog } from "./catalog.ts";
import type { Home } from "./index-file.ts";
import { recoverSegments } from "./recovery.ts";
import { type Segment, type SegmentFormat, segmentFileName } from "./segment.ts";
import { emptySummary, encodeSideFile, type PartitionState, SIDE_FILE } from "./side-file.ts";

/** How far the durable point may lag a sync, which bounds what recovery writes again. */
const CHECKPOINT_BYTES = 64 * 2 ** 20;

export class SegmentChain<Own extends Segment> {
  readonly home: Home;
  /** Oldest first, and never none. */
  segments: Own[] = [];
  /** The last segment, which takes the appends. */
  active: Own;
  startOffset: number;
  readonly #format: SegmentFormat<Own>;
  readonly #catalog: Catalog;
  /** What the side file says. */
  #recorded: PartitionState;
  /** For each closed segment, its end offset and the highest timestamp up to there. */
  #endOffsets: number[] = [];
  #runningMaxima: number[] = [];
  #hasUnsyncedNames = false;
  /** Whether the side file and the first segment have not been synced since they were created. */
  #isNew = false;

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
    const sideFile = home.folder.file(SIDE_FILE, "create");
    sideFile.write(bytes, 0, bytes.length, 0);
    sideFile.close();
    const first = createSegment(home, format, startOffset);
    const chain = new SegmentChain(home, format, catalog, state, [first]);
    chain.#isNew = true;
    return chain;
  }

  static open<Own extends Segment>(
    home: Home,
    format: SegmentFormat<Own>,
    catalog: Catalog,
    state: PartitionState,
    isListed: boolean,
  ): SegmentChain<Own> {
    const { segments, wasRepaired } = recoverSegments(home, format, catalog, state);
    const chain = new SegmentChain(home, format, catalog, state, segments);
    // A deletion may have outlived the unsynced records that it deleted.
    chain.startOffset = Math.min(state.startOffset, chain.active.endOffset);
    chain.#hasUnsyncedNames = wasRepaired || !isListed;
    chain.sync();
    return chain;
  }

  private constructor(
    home: Home,
    format: SegmentFormat<Own>,
    catalog: Catalog,
    state: PartitionState,
    segments: Own[],
  ) {
    this.home = home;
    this.#format = format;
    this.#catalog = catalog;
    this.#recorded = state;
    this.startOffset = state.startOffset;
    this.active = segments.at(-1)!;
    this.#setSegments(segments);
  }

  /** Call before writing to `active`. */
  beginChanges(): void {
    this.#catalog.beginChanges();
  }

  /** The place in `segments` of the one that holds an offset, or would hold it next. */
  indexOfOffset(offset: number): number {
    if (offset < this.segments[0]!.baseOffset) {
      throw new EngineError("IO", `offset ${offset} went in a deletion that then failed; reopen`);
    }
    return firstAtLeast(this.#endOffsets, offset + 1);
  }

  segmentOf(offset: number): Own {
    return this.segments[this.indexOfOffset(offset)]!;
  }

  /** No segment before this place in `segments` reaches the timestamp. */
  indexOfTime(timestamp: number): number {
    return firstAtLeast(this.#runningMaxima, timestamp);
  }

  roll(): void {
    this.beginChanges();
    const closed = this.active;
    closed.seal();
    this.#hasUnsyncedNames = true;
    this.active = createSegment(this.home, this.#format, closed.endOffset);
    this.segments.push(this.active);
    this.#noteClosed(closed);
    this.home.store.emit("roll");
  }

  /** Moves the start. This touches the disk only if a closed segment falls wholly below it. */
  dropBefore(offset: number): void {
    const dropped = this.segments.slice(0, this.indexOfOffset(offset));
    if (dropped.length > 0) {
      const { baseOffset } = this.segments[dropped.length]!;
      // The durable point stays where it was, so that no data has to be synced.
      const summaries = this.#recorded.summaries.filter((each) => each.baseOffset >= baseOffset);
      if (summaries.length === 0) summaries.push(emptySummary(baseOffset, this.#format.extraCount));
      this.#record({ ...this.#recorded, startOffset: offset, summaries });
      this.#setSegments(this.segments.slice(dropped.length));
    }
    this.startOffset = offset;
    for (const segment of dropped) {
      this.#remove(segment);
      this.home.store.emit("deletion");
    }
  }

  /** Swaps the first segment for one that `fill` makes of its records from `baseOffset` on. */
  replaceFirst(baseOffset: number, fill: (copy: Own) => void): void {
    this.beginChanges();
    const [first, ...rest] = this.segments;
    const copy = createSegment(this.home, this.#format, baseOffset);
    this.#hasUnsyncedNames = true;
    fill(copy);
    this.#setSegments([copy, ...rest]);
    this.#checkpoint();
    this.#remove(first!);
    this.home.store.emit("compaction");
  }

  sync(): void {
    const lagBytes = this.active.sizeBytes - this.#recorded.summaries.at(-1)!.sizeBytes;
    const hasStartMoved = this.startOffset !== this.#recorded.startOffset;
    if (this.#hasUnsyncedNames || hasStartMoved || lagBytes > CHECKPOINT_BYTES) {
      this.#checkpoint();
      return;
    }
    this.active.sync();
    if (this.#isNew) {
      const sideFile = this.home.folder.file(SIDE_FILE, "write");
      sideFile.sync();
      sideFile.close();
      this.#syncNames();
    }
  }

  shutDown(): void {
    this.active.seal();
    if (isDeepStrictEqual(this.#state(), this.#recorded)) this.sync();
    else this.#checkpoint();
  }

  #checkpoint(): void {
    // Data and names must last before the side file that promises them does.
    for (const segment of this.segments) segment.sync();
    const state = this.#state();
    if (this.#hasUnsyncedNames || this.#isNew) this.#syncNames();
    this.#record(state);
  }

  #syncNames(): void {
    this.home.folder.sync();
    this.#hasUnsyncedNames = false;
    this.#isNew = false;
  }

  #state(): PartitionState {
    const summaries = this.segments.map((segment) => segment.summarize());
    return { name: this.#recorded.name, startOffset: this.startOffset, summaries };
  }

  #record(state: PartitionState): void {
    this.beginChanges();
    this.home.folder.replace(SIDE_FILE, encodeSideFile(state));
    this.#recorded = state;
  }

  #remove(segment: Own): void {
    const { folder } = this.home;
    segment.discardIndexes();
    segment.file.close();
    folder.remove(segmentFileName(segment.baseOffset, this.#format.dataSuffix));
    for (const suffix of this.#format.indexSuffixes) {
      const name = segmentFileName(segment.baseOffset, suffix);
      if (folder.stat(name) !== null) folder.remove(name);
    }
  }

  #setSegments(segments: Own[]): void {
    this.segments = segments;
    this.active = segments.at(-1)!;
    this.#endOffsets = [];
    this.#runningMaxima = [];
    for (const segment of segments.slice(0, -1)) this.#noteClosed(segment);
  }

  #noteClosed({ endOffset, maxTimestamp }: Own): void {
    this.#endOffsets.push(endOffset);
    this.#runningMaxima.push(Math.max(maxTimestamp, this.#runningMaxima.at(-1) ?? 0));
  }
}

function createSegment<Own extends Segment>(
  home: Home,
  format: SegmentFormat<Own>,
  baseOffset: number,
): Own {
  const file = home.folder.file(segmentFileName(baseOffset, format.dataSuffix), "create");
  return format.open(home, file, emptySummary(baseOffset, format.extraCount));
}
