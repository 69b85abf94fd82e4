// Kafka's retention: whole segments go, oldest first, up to the first that must stay.

import type { Retention } from "../contract.ts";
import { checkLimit, checkOptions, checkWholeNumber } from "../shared/store/arguments.ts";
import type { LogSegment } from "./log-segment.ts";

const UNLIMITED = -1;
const KEYS = ["retentionMs", "retentionBytes", "now"];

/** How many of the oldest segments go. The last may be among them, unless it is empty. */
export function countExpired(segments: readonly LogSegment[], retention: Retention): number {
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
      const { hasTimestamps, maxTimestamp } = segments[next]!;
      // Kafka would go by the file's age. Without a clock, it goes when a later segment does.
      if (!hasTimestamps) continue;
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
