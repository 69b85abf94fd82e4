import { attempt, corrupt, type EngineError } from "../../errors.ts";
import type { StoreFile } from "../store/store-file.ts";
import type { Extent } from "./file-window.ts";
import type { Home } from "./index-file.ts";
import type { SegmentSummary } from "./side-file.ts";

/** Kafka's indexes hold positions and relative offsets as signed 32-bit integers. */
export const MAX_SEGMENT_BYTES = 2 ** 31 - 1;

export const SEGMENT_BYTES = {
  kind: "bytes",
  help: "A partition begins a new file when a batch would take the last one past this size",
  default: 2 ** 30,
  minimum: 1,
  maximum: MAX_SEGMENT_BYTES,
} as const;

/** How one engine lays out its segments. */
export interface SegmentFormat<Own extends Segment> {
  dataSuffix: string;
  indexSuffixes: readonly string[];
  /** The length of a summary's `extras`. */
  extraCount: number;
  /** Whether the engine could have written a summary. `isDense` by default. */
  isPossible?: (summary: SegmentSummary) => boolean;
  /** These two tell a torn write from a damaged length, in `isTornWrite`. */
  headerBytes: number;
  nextMark: (header: Buffer) => Uint8Array;
  /** Touches nothing on disk. */
  open(home: Home, file: StoreFile, summary: SegmentSummary): Own;
}

export function segmentFileName(baseOffset: number, suffix: string): string {
  return String(baseOffset).padStart(20, "0") + suffix;
}

/** Null unless the file belongs to a segment. */
export function baseOffsetOf(fileName: string): number | null {
  return /^\d{20}\./.test(fileName) ? Number.parseInt(fileName, 10) : null;
}

export type Suffixes = Pick<SegmentFormat<Segment>, "dataSuffix" | "indexSuffixes">;

/** Whether a name is exactly that of a segment or an index, unlike that of a backup of one. */
export function isSegmentFile(name: string, { dataSuffix, indexSuffixes }: Suffixes): boolean {
  const suffix = name.slice(name.indexOf("."));
  return baseOffsetOf(name) !== null && (suffix === dataSuffix || indexSuffixes.includes(suffix));
}

/** An append-only file of whole batches, and the indexes derived from it. */
export abstract class Segment {
  readonly file: StoreFile;
  readonly baseOffset: number;
  endOffset: number;
  sizeBytes: number;
  maxTimestamp: number;
  syncedBytes: number;
  protected readonly home: Home;

  constructor(home: Home, file: StoreFile, summary: SegmentSummary) {
    this.home = home;
    this.file = file;
    this.baseOffset = summary.baseOffset;
    this.endOffset = summary.endOffset;
    this.sizeBytes = summary.sizeBytes;
    this.maxTimestamp = summary.maxTimestamp;
    this.syncedBytes = summary.sizeBytes;
  }

  /** Completes and writes the indexes, when the segment rolls or the store closes. */
  abstract seal(): void;
  /** Gives up the indexes' memory and descriptors, without writing. */
  abstract discardIndexes(): void;
  /** Reads all data, and throws `CORRUPT` unless the summary and the indexes agree with it. */
  abstract check(): void;
  abstract get indexBytes(): number;
  /** Grows over the batches from `sizeBytes` on, and throws `CORRUPT` at the first bad one. */
  protected abstract adoptBatches(extent: Extent): void;
  /** Writes the indexes, and returns the `extras` that describe them. */
  protected abstract summarizeIndexes(): number[];

  get isSynced(): boolean {
    return this.syncedBytes === this.sizeBytes;
  }

  get meanRecordBytes(): number {
    return this.sizeBytes / (this.endOffset - this.baseOffset);
  }

  /** Takes in the batches that follow in the file. Returns what is wrong with the first bad one. */
  adoptTail(fileBytes: number): EngineError | null {
    return attempt(() => this.adoptBatches({ file: this.file, sizeBytes: fileBytes })) ?? null;
  }

  summarize(): SegmentSummary {
    const { baseOffset, endOffset, sizeBytes, maxTimestamp } = this;
    return { baseOffset, endOffset, sizeBytes, maxTimestamp, extras: this.summarizeIndexes() };
  }

  sync(): void {
    if (this.isSynced) return;
    this.file.sync();
    this.syncedBytes = this.sizeBytes;
  }

  /** Notes a batch that now lies at the end of the file. */
  protected grow(sizeBytes: number, recordCount: number, maxTimestamp: number): void {
    this.sizeBytes += sizeBytes;
    this.endOffset += recordCount;
    if (maxTimestamp > this.maxTimestamp) this.maxTimestamp = maxTimestamp;
  }

  /** Compares the summary with what a scan of the whole file found. */
  protected checkSummary(endOffset: number, maxTimestamp: number): void {
    if (endOffset !== this.endOffset || maxTimestamp !== this.maxTimestamp) {
      const found = `it ends at offset ${endOffset} with maximum timestamp ${maxTimestamp}`;
      const noted = `${this.endOffset} and ${this.maxTimestamp}`;
      throw corrupt(this.file.path, 0, `${found}, but its summary says ${noted}`);
    }
  }
}
