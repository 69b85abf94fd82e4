// Old records go in the order that they came, so retention moves the start and removes whole files.
// Nothing is rewritten, and the records below the start in the first segment just wait their turn.
//
//   [ removed ] [ removed ] [ dead │ live ] [ live ] [ active
//                                start

import type { Retention } from "../contract.ts";
import { corrupt, unlessCorrupt } from "../errors.ts";
import type { SegmentChain } from "../shared/segments/segment-chain.ts";
import { checkLimit, checkOptions, checkWholeNumber } from "../shared/store/arguments.ts";
import { copyRange } from "../shared/store/store-file.ts";
import type { LogOptions } from "./log-options.ts";
import { BatchReader } from "./reader.ts";
import { replay } from "./recovery.ts";
import type { LogSegment } from "./segment.ts";

type Chain = SegmentChain<LogSegment>;

const UNLIMITED = -1;
const KEYS = ["retentionMs", "retentionBytes", "now"];

export function dropRecords(chain: Chain, startOffset: number, options: LogOptions): void {
  chain.deleteBefore(startOffset, options.segmentBytes);
  if (!options.roll && startOffset < chain.active.endOffset) copyLiveBatches(chain, startOffset);
}

/** Retention without segments: once half of the file is dead, the rest is copied to a new one. */
function copyLiveBatches(chain: Chain, startOffset: number): void {
  const old = chain.segments[0]!;
  if (old.isForeign) return;
  const reader = new BatchReader();
  reader.seekIn(old, startOffset, 0);
  const { position, header } = reader;
  const liveBytes = old.sizeBytes - position;
  if (liveBytes > position) return;
  chain.replaceFirst(header.baseOffset, (copy) => {
    copyRange(old.file, position, liveBytes, copy.file, 0);
    if (unlessCorrupt(() => replay(copy, { file: copy.file, sizeBytes: liveBytes })) === null) {
      throw corrupt(old.file.path, position + copy.sizeBytes, "the batch is not intact");
    }
  });
}

/** Kafka's retention: whole segments go, oldest first, up to the first that must stay. */
export function expireSegments(
  chain: Chain,
  retention: Retention,
  deleteBefore: (offset: number) => void,
): number {
  const count = countExpired(chain.segments, retention);
  if (count === 0) return 0;
  const { endOffset } = chain.segments[count - 1]!;
  chain.home.store.change(() => {
    if (count === chain.segments.length) {
      chain.roll();
      chain.active.distrustIndexFiles();
    }
    // `deleteBefore` may have emptied a last segment that it found too small to drop.
    if (endOffset <= chain.startOffset) chain.dropBefore(chain.startOffset);
  });
  deleteBefore(endOffset);
  return count;
}

/** How many of the oldest segments go. The last may be among them, unless it is empty. */
function countExpired(segments: readonly LogSegment[], retention: Retention): number {
  checkRetention(retention);
  const { retentionMs = UNLIMITED, retentionBytes = UNLIMITED, now = 0 } = retention;
  const most = segments.length - (segments.at(-1)!.sizeBytes === 0 ? 1 : 0);
  let count = 0;
  if (retentionBytes !== UNLIMITED) {
    let spareBytes = segments.reduce((sum, { sizeBytes }) => sum + sizeBytes, 0) - retentionBytes;
    while (count < most && segments[count]!.sizeBytes <= spareBytes) {
      spareBytes -= segments[count++]!.sizeBytes;
    }
  }
  if (retentionMs !== UNLIMITED) {
    for (let next = count; next < most; next++) {
      const { maxTimestamp } = segments[next]!.times;
      // Kafka would go by the file's age. Without a clock, it goes when a later segment does.
      if (maxTimestamp < 0) continue;
      if (now - maxTimestamp <= retentionMs) break;
      count = next + 1;
    }
  }
  return count;
}

function checkRetention(retention: Retention): void {
  checkOptions("expire(", retention, KEYS);
  const { retentionMs = UNLIMITED, retentionBytes = UNLIMITED, now } = retention;
  checkLimit("retentionMs", retentionMs, UNLIMITED);
  checkLimit("retentionBytes", retentionBytes, UNLIMITED);
  if (retentionMs !== UNLIMITED) checkWholeNumber("now, which retentionMs needs,", now as number);
}
