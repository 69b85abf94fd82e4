// Where a partition's last segment ends. A broker may be appending to it as we read, and its write
// can show in part, so a torn batch is given a moment to become whole.

import { type Corruption, unlessCorrupt } from "../../errors.ts";
import { checkedBatches, type LogExtent } from "../../segmented-log/reader.ts";
import { batchesAndDamage, isZeroFrom } from "./intact-part.ts";
import { BATCH_HEADER_BYTES } from "../../shared/records/kafka-batch.ts";

/** Half a second in all. Linux holds up a writer of dirty pages for at most 200 ms at a time. */
const PAUSES_MS = [0, 1, 2, 4, 8, 16, 32, 64, 128, 256];

export type Pause = (durationMs: number) => void;

export function sleep(durationMs: number): void {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, durationMs);
}

interface ActivePart {
  /** Up to the end of the last intact batch. */
  sizeBytes: number;
  endOffset: number;
  /** Where that batch starts. */
  lastPosition: number;
  /** Null if some batch among them could not be read. */
  maxTimestamp: number | null;
  fileBytes: number;
  /** What follows them. Null for nothing, or for a batch that was being written. */
  tail: "zeros" | Corruption | null;
}

/** Reads and verifies the whole file. */
export function activePart(log: LogExtent, pause: Pause): ActivePart {
  const part = walk({ ...log, sizeBytes: log.file.size() });
  if (part.tail === null || part.tail === "zeros") return part;
  for (const durationMs of PAUSES_MS) {
    pause(durationMs);
    const sizeBytes = log.file.size();
    // A roll trims a preallocated file, and a follower cuts off what its leader lacks.
    if (sizeBytes < part.fileBytes) return activePart(log, pause);
    const rest = checkedBatches({ ...log, sizeBytes, baseOffset: part.endOffset }, part.sizeBytes);
    if (unlessCorrupt(() => rest.next())?.done === false) return { ...part, tail: null };
  }
  return part;
}

/** Returns a test of whether the last batch has given way to others, as after a follower's cut. */
export function watchLastBatch({ file }: LogExtent, { lastPosition }: ActivePart): () => boolean {
  const readHeader = () => {
    const header = Buffer.alloc(BATCH_HEADER_BYTES);
    file.readUpTo(header, 0, header.length, lastPosition);
    return header;
  };
  const before = readHeader();
  return () => !readHeader().equals(before);
}

export function describeZeros({ file }: LogExtent, position: number): string {
  return `${file.path} holds only zeros from byte ${position} on, as a preallocated file does`;
}

function walk(log: LogExtent): ActivePart {
  const part: ActivePart = {
    sizeBytes: 0,
    endOffset: log.baseOffset,
    lastPosition: 0,
    maxTimestamp: -1,
    fileBytes: log.sizeBytes,
    tail: null,
  };
  for (const batch of batchesAndDamage(log)) {
    if ("problem" in batch) {
      if (isZeroFrom(log, part.sizeBytes)) return { ...part, tail: "zeros" };
      part.tail ??= batch;
      continue;
    }
    const { lastOffset, maxTimestamp } = batch.header;
    part.maxTimestamp =
      part.tail === null && part.maxTimestamp !== null
        ? Math.max(part.maxTimestamp, maxTimestamp)
        : null;
    part.lastPosition = batch.position;
    part.sizeBytes = batch.endPosition;
    part.endOffset = lastOffset + 1;
    part.tail = null;
  }
  return part;
}
