import { corrupt } from "../../errors.ts";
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
  /** Writes the indexes, and returns what `open` will need. */
  summarize(segment: Own): SegmentSummary;
  /** Grows a segment over the batches that follow in its file. Throws `CORRUPT` at the first bad one. */
  replay(segment: Own, extent: Extent): void;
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
export interface Segment extends Extent {
  readonly baseOffset: number;
  readonly endOffset: number;
  /** 0 while the segment is empty. */
  readonly maxTimestamp: number;
  readonly indexBytes: number;
  syncedBytes: number;
  /** Completes and writes the indexes, when the segment rolls or the store closes. */
  seal(): void;
  /** Gives up the indexes' memory and descriptors, without writing. */
  discardIndexes(): void;
}

/** Compares what a segment says of itself with what a scan of its whole file found. */
export function checkSummary(segment: Segment, endOffset: number, maxTimestamp: number): void {
  if (endOffset === segment.endOffset && maxTimestamp === segment.maxTimestamp) return;
  const found = `it ends at offset ${endOffset} with maximum timestamp ${maxTimestamp}`;
  const noted = `${segment.endOffset} and ${segment.maxTimestamp}`;
  throw corrupt(segment.file.path, 0, `${found}, but its summary says ${noted}`);
}
