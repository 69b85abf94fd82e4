// How a segment comes back. What the last checkpoint covered is described in the side file, so it is
// not read. What was written after that is replayed, batch by batch, into the indexes.
//
//   .log   [ batch ][ batch ][ batch ] │ [ batch ][ batch ][ torn bat
//           known from its summary     │  checked and indexed   cut
//                                 checkpoint
//
// shared/segments/recovery.ts decides whether a bad batch is a torn write or damage.

import { BATCH_HEADER_BYTES, nextBaseOffset } from "../shared/records/kafka-batch.ts";
import { MAX_EXPANDED_BYTES } from "../shared/records/kafka-codecs.ts";
import type { Extent } from "../shared/segments/file-window.ts";
import { checkSummary, type SegmentFormat } from "../shared/segments/segment.ts";
import {
  type PartitionState,
  readSideFile,
  type SegmentSummary,
} from "../shared/segments/side-file.ts";
import type { Folder } from "../shared/store/folder.ts";
import type { LogOptions } from "./log-options.ts";
import { OFFSET_INDEX_SUFFIX } from "./offset-index.ts";
import { type BatchReader, checkedBatches } from "./reader.ts";
import { LogSegment } from "./segment.ts";
import { TIME_INDEX_SUFFIX } from "./time-index.ts";

export const INDEX_SUFFIXES = [OFFSET_INDEX_SUFFIX, TIME_INDEX_SUFFIX];

/** The places of the log's own numbers in a summary, after the four that every engine has. */
export const EXTRA = {
  offsetEntries: 0,
  offsetChecksum: 1,
  timeEntries: 2,
  timeChecksum: 3,
  /** Relative to the segment's base. */
  offsetOfMax: 4,
  lastIndexedTimestamp: 5,
  batchCount: 6,
  firstTimestamp: 7,
  flags: 8,
} as const;

const EXTRA_COUNT = Object.keys(EXTRA).length;

/** The segment was adopted from Kafka. */
const FOREIGN = 1;
/** None of the segment's batches has a timestamp, so its maximum of 0 stands for none. */
const UNTIMED = 2;

export function logFormat(options: LogOptions): SegmentFormat<LogSegment> {
  return {
    dataSuffix: ".log",
    indexSuffixes: INDEX_SUFFIXES,
    extraCount: EXTRA_COUNT,
    isPossible,
    headerBytes: BATCH_HEADER_BYTES,
    nextMark: nextBaseOffset,
    open: (home, file, summary) =>
      restore(new LogSegment(home, file, summary.baseOffset, options), summary),
    summarize,
    replay,
  };
}

/** Writes the indexes, and describes the segment. */
export function summarize(segment: LogSegment): SegmentSummary {
  const { baseOffset, endOffset, sizeBytes, maxTimestamp, offsets, times } = segment;
  const extras = [
    ...offsets.file.summarize(),
    ...times.file.summarize(),
    times.offsetOfMax - baseOffset,
    times.lastIndexedTimestamp,
    segment.batchCount,
    segment.firstTimestamp,
    segment.isForeign ? FOREIGN | (times.maxTimestamp < 0 ? UNTIMED : 0) : 0,
  ];
  return { baseOffset, endOffset, sizeBytes, maxTimestamp, extras };
}

function restore(segment: LogSegment, summary: SegmentSummary): LogSegment {
  const { offsets, times } = segment;
  const extra = (name: keyof typeof EXTRA) => summary.extras[EXTRA[name]]!;
  segment.endOffset = summary.endOffset;
  segment.sizeBytes = segment.syncedBytes = summary.sizeBytes;
  segment.batchCount = extra("batchCount");
  segment.firstTimestamp = extra("firstTimestamp");
  segment.isForeign = isForeign(summary);
  offsets.file.restore(extra("offsetEntries"), extra("offsetChecksum"));
  times.file.restore(extra("timeEntries"), extra("timeChecksum"));
  times.offsetOfMax = summary.baseOffset + extra("offsetOfMax");
  times.lastIndexedTimestamp = extra("lastIndexedTimestamp");
  if (summary.sizeBytes > 0 && !(extra("flags") & UNTIMED))
    times.maxTimestamp = summary.maxTimestamp;
  return segment;
}

export function replay(segment: LogSegment, extent: Extent): void {
  segment.distrustIndexFiles();
  for (const { header } of tailBatches(extent, segment.sizeBytes, segment.endOffset)) {
    segment.add(header);
  }
}

/** What follows a checkpoint is always our own, even in an adopted segment, and has no known end. */
export function tailBatches(
  { file, sizeBytes }: Extent,
  position: number,
  baseOffset: number,
): Iterable<BatchReader> {
  const endOffset = Number.MAX_SAFE_INTEGER;
  return checkedBatches({ file, sizeBytes, baseOffset, endOffset, isForeign: false }, position);
}

/** Reads the whole segment, and throws `CORRUPT` unless its summary and indexes agree with it. */
export function checkSegment(segment: LogSegment): void {
  let endOffset = segment.baseOffset;
  let maxTimestamp = 0;
  for (const batch of checkedBatches(segment)) {
    const { header, position } = batch;
    const { floor, ceiling } = segment.spanOf(header.lastOffset);
    const isEntry = ceiling?.lastOffset === header.lastOffset;
    if (isEntry ? ceiling.position !== position : (floor?.lastOffset ?? -1) >= endOffset) {
      throw batch.damage("the offset index points into this batch, but not at its start");
    }
    const timestamp = Math.min(header.maxTimestamp, Number.MAX_SAFE_INTEGER);
    if (timestamp > maxTimestamp) {
      maxTimestamp = timestamp;
      if (segment.firstCandidate(maxTimestamp, null) > header.baseOffset) {
        throw batch.damage("the time index skips this batch");
      }
    }
    endOffset = header.lastOffset + 1;
  }
  checkSummary(segment, segment.isForeign ? segment.endOffset : endOffset, maxTimestamp);
}

export function readLogSideFile(folder: Folder): PartitionState {
  return readSideFile(folder, EXTRA_COUNT, isPossible);
}

export function isForeign(summary: SegmentSummary): boolean {
  return (summary.extras[EXTRA.flags]! & FOREIGN) !== 0;
}

/** An index is written at the place that its count gives, so no count may be taken on trust. */
function isPossible(summary: SegmentSummary): boolean {
  const { baseOffset, endOffset, sizeBytes, extras } = summary;
  const batchCount = extras[EXTRA.batchCount]!;
  const entryCount = Math.max(extras[EXTRA.offsetEntries]!, extras[EXTRA.timeEntries]!);
  if (entryCount > batchCount || batchCount * BATCH_HEADER_BYTES > sizeBytes) return false;
  // A compressed record may take less than a byte, but not once it is expanded.
  return isForeign(summary) || endOffset - baseOffset <= batchCount * MAX_EXPANDED_BYTES;
}
