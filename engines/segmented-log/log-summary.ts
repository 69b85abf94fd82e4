// The log's own numbers in a segment's summary, after the four that every engine has.

import { BATCH_HEADER_BYTES } from "../shared/records/kafka-batch.ts";
import { MAX_EXPANDED_BYTES } from "../shared/records/kafka-codecs.ts";
import {
  type PartitionState,
  readSideFile,
  type SegmentSummary,
} from "../shared/segments/side-file.ts";
import type { Folder } from "../shared/store/folder.ts";

/** Their places among the summary's `extras`. */
export const EXTRA = {
  offsetEntries: 0,
  offsetChecksum: 1,
  timeEntries: 2,
  timeChecksum: 3,
  /** Relative to the segment's base. */
  offsetOfMax: 4,
  lastIndexedTimestamp: 5,
  batchCount: 6,
  /** The first batch's maximum, from which `segmentMs` counts. */
  firstTimestamp: 7,
  flags: 8,
} as const;

export const EXTRA_COUNT = Object.keys(EXTRA).length;

/** The segment was adopted from Kafka, so its batches may be foreign (foreign-batches.ts). */
export const FOREIGN = 1;
/** None of the segment's batches has a timestamp, so its maximum of 0 stands for none. */
export const UNTIMED = 2;

export function hasFlag(summary: SegmentSummary, flag: number): boolean {
  return (summary.extras[EXTRA.flags]! & flag) !== 0;
}

export function isForeign(summary: SegmentSummary): boolean {
  return hasFlag(summary, FOREIGN);
}

/** An index is written at the place that its count gives, so no count may be taken on trust. */
export function isPossible(summary: SegmentSummary): boolean {
  const { extras, sizeBytes } = summary;
  const batchCount = extras[EXTRA.batchCount]!;
  const entryCount = Math.max(extras[EXTRA.offsetEntries]!, extras[EXTRA.timeEntries]!);
  const areCountsPossible =
    entryCount <= batchCount && batchCount * BATCH_HEADER_BYTES <= sizeBytes;
  // Compressed records may take less than a byte each.
  const hasRoom = summary.endOffset - summary.baseOffset <= batchCount * MAX_EXPANDED_BYTES;
  return areCountsPossible && (isForeign(summary) || hasRoom);
}

export function readLogSideFile(folder: Folder): PartitionState {
  return readSideFile(folder, EXTRA_COUNT, isPossible);
}
